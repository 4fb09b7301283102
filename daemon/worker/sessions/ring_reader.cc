#include "daemon/worker/sessions/ring_reader.h"

#include <cstring>

#include "base/command_rules.h"
#include "base/futex.h"

namespace hyb::worker {
namespace {

using ring::Kind;

constexpr std::size_t kHandleBytes = sizeof(std::uint64_t);

bool IsWellFormed(const ring::Entry& entry) {
  const std::size_t body = entry.bytes - sizeof(entry);
  if (entry.bytes < sizeof(entry) || entry.bytes > ring::kMaxEntryBytes || entry.answer > ring::kAnswers) return false;
  switch (entry.kind) {
    case Kind::kRepeat: return body >= kHandleBytes;
    case Kind::kSynchronize: return body == 0 && entry.answer != 0;
    case Kind::kRead: return body == sizeof(ring::Place) && entry.answer != 0 && entry.answer <= ring::kInboxes;
    case Kind::kWrite:
    case Kind::kFill: return body >= sizeof(ring::Place);
    case Kind::kCopy: return body == 2 * sizeof(ring::Place);
    case Kind::kRecordEvent:
    case Kind::kWaitEvent: return body == kHandleBytes;
  }
  return false;
}

// Takes it off the front of `bytes`.
template <typename T>
T Take(std::span<const std::byte>& bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof(value));
  bytes = bytes.subspan(sizeof(value));
  return value;
}

std::string Text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

void RingReader::Pass(std::uint64_t command) {
  passed_ = command;
  fenced_ = false;
}

absl::StatusOr<std::optional<ring::Entry>> RingReader::Next() {
  const std::uint32_t tail = tail_.load(std::memory_order_relaxed);
  const std::uint32_t written = head_ - tail;
  if (written == 0) return std::nullopt;
  ring::Entry entry;
  memory().Get(tail, std::as_writable_bytes(std::span(&entry, 1)));
  if (written > ring::kBytes || entry.bytes > written || !IsWellFormed(entry))
    return Aborted("the context's ring holds a malformed entry");
  if (entry.after > passed_) {
    fenced_ = true;
    return std::nullopt;
  }
  body_.resize(entry.bytes - sizeof(entry));
  memory().Get(tail + sizeof(entry), body_);
  tail_.store(tail + entry.bytes, std::memory_order_relaxed);
  return entry;
}

void RingReader::EndRound() {
  ring::Memory& ring = memory();
  ring.tail = tail_.load(std::memory_order_relaxed);
  if (ring.wants_room != 0 && ring.wants_room.exchange(0) != 0) Wake(ring.wants_room);
}

absl::Status RingReader::Translate(const ring::Entry& entry, std::uint32_t queue, std::vector<Step>& steps) {
  std::span<const std::byte> body = body_;
  if (entry.kind == Kind::kRepeat) {
    const auto handle = Take<std::uint64_t>(body);
    return prepared_.Repeat(handle, queue, body, steps);
  }
  Step& step = steps.emplace_back();
  if (entry.kind == Kind::kSynchronize) return absl::OkStatus();
  if (entry.kind == Kind::kRecordEvent || entry.kind == Kind::kWaitEvent) {
    const auto event = Take<std::uint64_t>(body);
    HYB_ASSIGN_OR_RETURN(step, entry.kind == Kind::kRecordEvent ? holdings_.Record(event) : holdings_.Await(event));
    return absl::OkStatus();
  }
  const auto range = Take<ring::Place>(body);
  HYB_ASSIGN_OR_RETURN(const Holdings::Buffer* const buffer, holdings_.FindRange(range));
  const Place place = Use(*buffer, range.offset, step);
  if (entry.kind == Kind::kRead) {
    if (range.bytes > ring::kMaxCopyBytes)
      return InvalidArgument("a read on the ring may have {} bytes", ring::kMaxCopyBytes);
    step.action = Read{place, range.bytes, memory().inboxes[entry.answer - 1].data()};
  } else if (entry.kind == Kind::kWrite) {
    if (range.bytes != body.size()) return InvalidArgument("a write of {} bytes brings {}", range.bytes, body.size());
    step.action = Write{place, Text(body)};
  } else if (entry.kind == Kind::kFill) {
    HYB_RETURN_IF_ERROR(CheckPattern(body.size(), range.offset, range.bytes));
    step.action = Fill{place, range.bytes, Text(body)};
  } else {
    auto to = Take<ring::Place>(body);
    to.bytes = range.bytes;
    HYB_ASSIGN_OR_RETURN(const Holdings::Buffer* const target, holdings_.FindRange(to));
    if (target == buffer) HYB_RETURN_IF_ERROR(CheckApart(range.offset, to.offset, range.bytes));
    step.action = Copy{place, Use(*target, to.offset, step), range.bytes, buffer->shared, target->shared};
  }
  return absl::OkStatus();
}

}  // namespace hyb::worker
