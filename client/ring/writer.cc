#include "client/ring/writer.h"

#include "base/futex.h"

namespace hyb::ring {
namespace {

constexpr std::chrono::milliseconds kPatience(100);

}  // namespace

std::uint32_t ThisThread() {
  thread_local const auto id = static_cast<std::uint32_t>(syscall(SYS_gettid));
  return id;
}

// The last one is tried first, so a client that waits after each command touches one line of memory.
int Writer::TakeAnswer(bool with_inbox) {
  const std::lock_guard lock(answers_mutex_);
  const std::uint32_t first = with_inbox ? 0 : kInboxes;
  const std::uint32_t count = with_inbox ? kInboxes : kAnswers - kInboxes;
  for (std::uint32_t tried = 0; tried < count; ++tried) {
    const std::uint32_t index = first + ((with_inbox ? 0 : last_answer_ - first) + tried) % count;
    if (held_[index] || (used_[index] && !IsDone(static_cast<int>(index)))) continue;
    held_[index] = used_[index] = true;
    if (!with_inbox) last_answer_ = index;
    memory_.answers[index].state.store(Answer::kPending, std::memory_order_relaxed);
    return static_cast<int>(index);
  }
  return kNoAnswer;
}

void Writer::Forget(int answer) {
  const std::lock_guard lock(answers_mutex_);
  held_[answer] = false;
}

void Writer::RingBell() {
  if (memory_.bell != 0 && memory_.bell.exchange(0) != 0) Wake(memory_.bell, 1);
}

bool Writer::AwaitRoom(std::uint32_t bytes) {
  const auto fits = [&] { return head_ - known_tail_ <= kBytes - bytes; };
  const auto fits_now = [&] {
    known_tail_ = memory_.tail;
    return fits();
  };
  if (fits() || fits_now()) return true;
  if (const Spinner::Wait wait(room_spinner_); !wait.Poll(fits_now)) {
    memory_.wants_room = 1;
    RingBell();  // The entries may all be for a queue that waits for this one.
    if (!fits_now() && !closed_) SleepOn(memory_.wants_room, 1, kPatience);
  }
  return fits_now();
}

int Writer::Put(Entry entry, std::span<const std::byte> body, bool asked) {
  entry.bytes = sizeof(entry) + body.size();
  entry.thread = ThisThread();
  std::unique_lock lock(mutex_);
  if (closed_) return kClosed;
  if (!AwaitRoom(entry.bytes)) return kAgain;
  const int answer = asked ? TakeAnswer(entry.kind == Kind::kRead) : 0;
  if (answer < 0) return answer;
  entry.answer = asked ? answer + 1 : 0;
  memory_.Put(head_, std::as_bytes(std::span(&entry, 1)));
  memory_.Put(head_ + sizeof(entry), body);
  memory_.head = head_ += entry.bytes;
  lock.unlock();
  if (memory_.attended != entry.queue + 1) RingBell();
  return answer;
}

int Writer::Await(int answer) {
  const auto done = [&] { return IsDone(answer); };
  if (!done()) {
    if (const Spinner::Wait wait(answer_spinner_); !wait.Poll(done)) {
      std::atomic<std::uint32_t>& state = memory_.answers[answer].state;
      std::uint32_t pending = Answer::kPending;
      state.compare_exchange_strong(pending, Answer::kSleptOn);
      if (!closed_) SleepOn(state, Answer::kSleptOn, kPatience);
    }
  }
  if (!done()) return closed_ ? kClosed : kAgain;
  return (result(answer).refused != 0 ? kRefused : 0) | (notices() != caught_up_ ? kNoticed : 0);
}

void Writer::Close() {
  closed_ = true;
  memory_.wants_room = 0;
  Wake(memory_.wants_room);
  const std::lock_guard lock(answers_mutex_);
  for (std::uint32_t index = 0; index < kAnswers; ++index) {
    std::atomic<std::uint32_t>& state = memory_.answers[index].state;
    if (std::uint32_t slept_on = Answer::kSleptOn;
        held_[index] && state.compare_exchange_strong(slept_on, Answer::kPending))
      Wake(state);
  }
}

}  // namespace hyb::ring
