#include "client/cpp/transport/ring_link.h"

#include <array>

#include "base/unix_socket.h"
#include "client/cpp/connect/forks.h"

namespace hyb::inline client::detail {
namespace {

// A job of one launch is over sooner than a ring opens.
constexpr int kChancesBeforeOpening = 4;

}  // namespace

absl::Status SendMemory(const Descriptor& desk, std::string ticket, const Descriptor& file) {
  std::array<iovec, 1> message = {{{ticket.data(), ticket.size()}}};
  if (SendWithDescriptors(desk.get(), message, std::array{file.get()}) < 0)
    return SystemError("sending shared memory to the server");
  return absl::OkStatus();
}

absl::Status RingLink::Open() {
  if (ticket_.empty()) return Unimplemented("the server has no rings");
  HYB_ASSIGN_OR_RETURN(const Descriptor desk, connection_.OpenMemorySocket());
  HYB_ASSIGN_OR_RETURN(memory_, SharedMemory::Create(sizeof(ring::Memory)));
  HYB_RETURN_IF_ERROR(SendMemory(desk, ticket_, memory_->TakeFile()));
  writer_.emplace(*static_cast<ring::Memory*>(memory_->data()));
  stream_.OnEnd([this] { writer_->Close(); });
  v1::Command command;
  command.mutable_open_ring()->set_ticket(ticket_);
  command.mutable_open_ring()->set_version(ring::kVersion);
  opening_ = stream_.Post(std::move(command));
  return absl::OkStatus();
}

bool RingLink::IsOpen() {
  RefuseIfForked();
  if (const State state = state_; state >= State::kOpen) return state == State::kOpen;
  const std::lock_guard lock(mutex_);
  if (state_ == State::kUnopened && ++chances_ > kChancesBeforeOpening)
    state_ = Open().ok() ? State::kOpening : State::kNone;
  if (state_ == State::kOpening && stream_.IsDone(*opening_))
    state_ = opening_->done && !opening_->refusal ? State::kOpen : State::kNone;
  return state_ == State::kOpen;
}

int RingLink::Put(ring::Entry& entry, std::span<const std::byte> body, bool asked) {
  if (body.size() > ring::kMaxEntryBytes - sizeof(entry) || !IsOpen()) return ring::Writer::kClosed;
  entry.after = stream_.Fence(/*behind_releases=*/entry.kind == ring::Kind::kSynchronize);
  int result = ring::Writer::kAgain;
  while (result == ring::Writer::kAgain) result = writer_->Put(entry, body, asked);
  return result;
}

bool RingLink::Submit(ring::Kind kind, std::uint64_t queue, std::span<const std::byte> body) {
  ring::Entry entry{.kind = kind, .queue = queue};
  return Put(entry, body, /*asked=*/false) >= 0;
}

std::optional<RingLink::Asked> RingLink::Ask(ring::Kind kind, std::uint64_t queue, std::span<const std::byte> body) {
  ring::Entry entry{.kind = kind, .queue = queue};
  const int answer = Put(entry, body, /*asked=*/true);
  if (answer < 0) return std::nullopt;
  return Asked(*this, answer, entry.after);
}

RingLink::Asked::~Asked() {
  if (link_ != nullptr && !IsForked()) link_->writer_->Forget(answer_);
}

bool RingLink::Asked::done() const { return link_->writer_->IsDone(answer_) || link_->stream_.end(); }

ring::Result RingLink::Asked::Await() const {
  RefuseIfForked();
  CommandStream& stream = link_->stream_;
  ring::Writer& writer = *link_->writer_;
  stream.FlushUpTo(after_);
  int ending = ring::Writer::kAgain;
  while (ending == ring::Writer::kAgain) ending = writer.Await(answer_);
  if (ending == ring::Writer::kClosed) throw Error(*stream.end());
  if ((ending & ring::Writer::kNoticed) != 0) {
    const std::uint64_t notices = writer.notices();
    v1::Command echo;
    echo.mutable_echo();
    stream.AwaitQuietly(*stream.Ask(std::move(echo)));
    writer.CaughtUp(notices);
  }
  stream.ThrowOwnRefusal();
  if ((ending & ring::Writer::kRefused) != 0) {
    throw Error(ErrorCode::kFailedPrecondition, "the command was refused, for a reason that an earlier wait has given");
  }
  return writer.result(answer_);
}

}  // namespace hyb::inline client::detail
