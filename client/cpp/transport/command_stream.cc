#include "client/cpp/transport/command_stream.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "client/cpp/connect/forks.h"
#include "client/cpp/raise.h"
#include "client/ring/writer.h"
#include "proto/convert.h"

namespace hyb::inline client::detail {
namespace {

// How long a command may wait for others to share its message.
constexpr std::chrono::microseconds kTick{200};
constexpr std::chrono::milliseconds kRetryPause{100};
// A call that lasted this long had reached the server, so its end is a new break and not a failed attempt to resume.
constexpr std::chrono::seconds kSoundCall{1};
// Half of what the protocol allows between two reports of the replies received.
constexpr std::size_t kReportBytes = 2 << 20;

}  // namespace

// A caller that may drive the completion queue, which the tender then leaves to it. Made and ended under the lock.
class CommandStream::Waiter {
 public:
  explicit Waiter(CommandStream& stream) : stream_(stream) {
    ++stream_.activity_;
    ++stream_.waiters_;
    stream_.Send();
  }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() {
    if (--stream_.waiters_ == 0 && stream_.tender_state_ == Tender::kParked) stream_.tender_wake_.notify_one();
  }

 private:
  CommandStream& stream_;
};

CommandStream::CommandStream(const Connection& connection, const v1::Context& context, PrintSink print)
    : connection_(connection),
      stub_(connection.channel()),
      context_id_(context.id()),
      linger_(context.linger_ms()),
      print_(std::move(print)) {
  Open();
  tender_ = std::thread(&CommandStream::Tend, this);
}

CommandStream::~CommandStream() {
  End(Error(ErrorCode::kCancelled, "the context is closed", Error::Kind::kFailed));
  tender_.join();
  Lock lock(mutex_);
  while (call_ || retry_) Drive(lock, true);
  completions_.Shutdown();
  while (Drive(lock, true)) continue;
}

CommandStream::Lock CommandStream::Enter() {
  RefuseIfForked();
  return Lock(mutex_);
}

void CommandStream::Submit(v1::Command command) {
  Lock lock = Enter();
  AwaitRoom(lock);
  Enqueue(std::move(command), nullptr);
}

std::shared_ptr<const Answer> CommandStream::Ask(v1::Command command, std::span<std::byte> destination) {
  Lock lock = Enter();
  AwaitRoom(lock);
  return Enqueue(std::move(command), std::make_shared<Answer>(Answer{.destination = destination}));
}

std::shared_ptr<const Answer> CommandStream::Track(v1::Command command) {
  Lock lock = Enter();
  AwaitRoom(lock);
  return Enqueue(std::move(command), std::make_shared<Answer>(Answer{.left_to_others = true}));
}

void CommandStream::Flush() {
  Lock lock = Enter();
  // The last write holds up this one until its end has been seen.
  const Waiter waiter(*this);
  while (!driving_ && !end_ && Drive(lock, false)) continue;
}

void CommandStream::FlushUpTo(std::uint64_t command) {
  if (last_sent_ < command) Flush();
}

std::uint64_t CommandStream::Fence(bool behind_releases) {
  const Lock lock(mutex_);
  refusals_.NoteRingCaller(ring::ThisThread());
  return behind_releases ? backlog_.next_number() - 1 : last_ordered_;
}

std::shared_ptr<const Answer> CommandStream::Post(v1::Command command) {
  auto answer = std::make_shared<Answer>();
  if (IsForked()) return answer;
  const Lock lock(mutex_);
  return end_ ? answer : Enqueue(std::move(command), answer);
}

std::shared_ptr<const Answer> CommandStream::Enqueue(v1::Command command, std::shared_ptr<Answer> answer) {
  command.set_notify(answer != nullptr);
  const bool ordered = !command.has_release() && !command.has_prepare() && !command.has_echo();
  const std::uint64_t number = backlog_.Add(std::move(command));
  if (ordered) last_ordered_ = number;
  refusals_.NoteCaller(number);
  if (answer) awaited_.emplace(number, answer);
  ++activity_;
  // Otherwise the tender's next tick sends it, unless a wait does so sooner.
  if (tender_state_ != Tender::kTicking || waiters_ > 0 || backlog_.has_whole_batch()) Send();
  return answer;
}

// Returns early if the context ends.
template <typename Condition>
void CommandStream::WaitUntil(Lock& lock, Condition condition) {
  if (condition()) return;
  const Waiter waiter(*this);
  const Spinner::Wait wait(spinner_);
  while (!condition() && !end_) {
    if (driving_) {
      progress_.wait(lock);
    } else if (!Drive(lock, !wait.polls())) {
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    }
  }
}

void CommandStream::AwaitRoom(Lock& lock) {
  WaitUntil(lock, [&] { return !backlog_.full(); });
  if (end_) throw Error(*end_);
}

void CommandStream::Await(const Answer& answer) {
  Lock lock = Enter();
  WaitUntil(lock, [&] { return answer.done; });
  if (!answer.done) throw Error(*end_);
  if (const std::optional<Error> refusal = refusals_.Take()) throw Error(*refusal);
  if (answer.refusal) throw Error(*answer.refusal);
}

void CommandStream::AwaitQuietly(const Answer& answer) {
  Lock lock = Enter();
  WaitUntil(lock, [&] { return answer.done; });
  if (!answer.done) throw Error(*end_);
}

void CommandStream::ThrowOwnRefusal() {
  const Lock lock = Enter();
  if (const std::optional<Error> refusal = refusals_.Take()) throw Error(*refusal);
}

void CommandStream::ThrowAnyRefusal() {
  const Lock lock = Enter();
  if (const std::optional<Error> refusal = refusals_.Show()) throw Error(*refusal);
}

bool CommandStream::IsDone(const Answer& answer) {
  const Lock lock(mutex_);
  return answer.done || end_;
}

std::optional<Error> CommandStream::end() {
  const Lock lock(mutex_);
  return end_;
}

void CommandStream::End(const Error& reason) {
  const Lock lock(mutex_);
  EndLocked(reason);
}

void CommandStream::OnEnd(std::function<void()> call) {
  const Lock lock(mutex_);
  on_end_ = std::move(call);
}

void CommandStream::EndLocked(const Error& reason) {
  if (end_) return;
  end_ = reason;
  if (on_end_) on_end_();
  awaited_.clear();
  // Either of these completes an operation, which frees a thread that is blocked in Drive.
  if (call_) call_->context.TryCancel();
  if (retry_) retry_->Cancel();
  progress_.notify_all();
  tender_wake_.notify_one();
}

// While callers are busy, this ticks: it sends what they left queued, but leaves the completion queue free for their
// next wait. Once they fall quiet it sleeps, in the completion queue unless one of them is waiting there.
void CommandStream::Tend() {
  Lock lock(mutex_);
  while (!end_) {
    const std::uint64_t seen = activity_;
    tender_state_ = Tender::kTicking;
    tender_wake_.wait_for(lock, kTick);
    Send();
    if (activity_ != seen) {
      while (waiters_ == 0 && !end_ && Drive(lock, false)) continue;
    } else if (waiters_ > 0) {
      tender_state_ = Tender::kParked;
      tender_wake_.wait(lock, [&] { return waiters_ == 0 || activity_ != seen || end_; });
    } else {
      tender_state_ = Tender::kDriving;
      while (activity_ == seen && !end_) Drive(lock, true);
    }
  }
}

// Handles one completed operation, and returns whether there was one. One thread drives at a time.
bool CommandStream::Drive(Lock& lock, bool block) {
  // Starting a read sends the server a window update, which must delay neither an answer nor the next command.
  if (call_ && std::exchange(call_->read_due, false)) call_->stream->Read(&call_->incoming, Tag(Step::kRead));
  driving_ = true;
  lock.unlock();
  void* tag = nullptr;
  bool ok = false;
  const gpr_timespec deadline = block ? gpr_inf_future(GPR_CLOCK_MONOTONIC) : gpr_time_0(GPR_CLOCK_MONOTONIC);
  const bool completed = completions_.AsyncNext(&tag, &ok, deadline) == grpc::CompletionQueue::GOT_EVENT;
  // Only the driver touches what has been read, so a slow sink need not hold the lock.
  if (completed && ok && tag == Tag(Step::kRead)) {
    for (const v1::Reply& reply : call_->incoming.replies()) {
      if (reply.has_printed()) print_(reply.printed());
      if (reply.has_warnings()) std::fputs(reply.warnings().c_str(), stderr);
    }
  }
  lock.lock();
  driving_ = false;
  if (completed) Advance(static_cast<Step>(reinterpret_cast<std::uintptr_t>(tag)), ok);
  progress_.notify_all();
  return completed;
}

void CommandStream::Open() {
  call_ = std::make_unique<Call>();
  connection_.Authorize(call_->context);
  backlog_.Rewind();
  call_->stream = stub_.PrepareAsyncExecute(&call_->context, &completions_);
  call_->stream->StartCall(Tag(Step::kStart));
}

void CommandStream::Advance(Step step, bool ok) {
  switch (step) {
    case Step::kRetry:
      retry_.reset();
      if (!end_) Open();
      return;
    case Step::kFinish: return ResumeOrEnd();
    case Step::kStart:
      if (ok) call_->started = Clock::now();
      break;
    case Step::kRead:
      call_->reading = false;
      if (ok) Receive(call_->incoming);
      break;
    case Step::kWrite: call_->writing = false; break;
  }
  // After a failed write there may still be replies to read, and among them the reason.
  call_->broken |= !ok;
  if (ok && step != Step::kWrite) call_->reading = call_->read_due = true;
  if (call_->broken && !call_->reading && !call_->writing) call_->stream->Finish(&call_->status, Tag(Step::kFinish));
  Send();
}

void CommandStream::Send() {
  if (end_ || !call_ || !call_->started || call_->broken || call_->writing) return;
  v1::CommandBatch empty;
  v1::CommandBatch* batch = backlog_.TakeUnsent();
  if (batch == nullptr) {
    if (call_->introduced && unreported_reply_bytes_ < kReportBytes) return;
    empty.set_first_command(backlog_.next_number());
    batch = &empty;
  }
  if (!std::exchange(call_->introduced, true)) batch->set_context(context_id_);
  batch->set_replies_received(replies_received_);
  unreported_reply_bytes_ = 0;
  call_->writing = true;
  last_sent_ = batch->first_command() + batch->commands_size() - 1;
  call_->stream->Write(*batch, Tag(Step::kWrite));  // Serialises it at once.
  batch->clear_context();
}

void CommandStream::Receive(const v1::ReplyBatch& batch) {
  broken_since_.reset();
  backlog_.Acknowledge(batch.commands_taken());
  replies_received_ += batch.replies_size();
  unreported_reply_bytes_ += batch.ByteSizeLong();
  for (const v1::Reply& reply : batch.replies()) {
    if (reply.has_outcome()) Settle(reply);
    if (!reply.has_data() || end_) continue;
    const auto asked = awaited_.find(reply.command());
    const std::span<std::byte> into = asked == awaited_.end() ? std::span<std::byte>() : asked->second->destination;
    const std::string& data = reply.data().data();
    if (reply.data().offset() > into.size() || data.size() > into.size() - reply.data().offset()) {
      EndLocked(Error(ErrorCode::kInternal, "the server sent data that was not asked for", Error::Kind::kFailed));
    } else if (!data.empty()) {
      std::memcpy(&into[reply.data().offset()], data.data(), data.size());
    }
  }
}

void CommandStream::Settle(const v1::Reply& reply) {
  const v1::Outcome& outcome = reply.outcome();
  std::optional<Error> refusal;
  if (outcome.kind() == v1::Outcome::REFUSED) {
    refusal = ToError(proto::FromProto(outcome.error()));
  } else if (outcome.kind() != v1::Outcome::SUCCEEDED) {
    return EndLocked(ToError(proto::FromProto(outcome.error()), Error::Kind::kFailed));
  }
  const auto asked = awaited_.extract(reply.command());
  if (asked.empty() || asked.mapped()->left_to_others) {
    if (refusal) refusals_.Add(reply.command(), reply.thread(), *refusal);
    if (asked.empty()) return;
  }
  Answer& answer = *asked.mapped();
  answer.done = true;
  answer.refusal = std::move(refusal);
  answer.device_time = std::chrono::nanoseconds(outcome.device_nanoseconds());
  answer.event_time = std::chrono::nanoseconds(outcome.event_nanoseconds());
  answer.address = outcome.address();
}

void CommandStream::ResumeOrEnd() {
  const std::unique_ptr<Call> call = std::move(call_);
  if (end_) return;
  const Clock::time_point now = Clock::now();
  if (!broken_since_ || (call->started && now - *call->started > kSoundCall)) broken_since_ = now;
  const grpc::Status status = call->status.ok() ? grpc::Status(grpc::UNAVAILABLE, "it ended the stream") : call->status;
  if (status.error_code() != grpc::UNAVAILABLE || now - *broken_since_ >= linger_ || connection_.ServerIsGone()) {
    return EndLocked(connection_.Explain(status, Error::Kind::kFailed));
  }
  retry_ = std::make_unique<grpc::Alarm>();
  retry_->Set(&completions_, std::chrono::system_clock::now() + kRetryPause, Tag(Step::kRetry));
}

}  // namespace hyb::inline client::detail
