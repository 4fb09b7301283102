#include "daemon/worker/sessions/ring_listeners.h"

#include <system_error>

#include "base/futex.h"

namespace hyb::worker {

RingListeners::~RingListeners() {
  stopping_ = true;
  // The client can undo any one ring of the bell.
  for (Wake(ring_.bell); stopped_ < threads_.size(); Wake(ring_.bell))
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  for (std::thread& thread : threads_) thread.join();
}

absl::Status RingListeners::Grow(std::size_t count) {
  try {
    while (threads_.size() < count) threads_.emplace_back([this] { Listen(); });
  } catch (const std::system_error& error) {
    return ResourceExhausted("the executor cannot start another thread: {}", error.what());
  }
  return absl::OkStatus();
}

void RingListeners::AwaitEntry(Spinner& spinner) {
  const Spinner::Wait wait(spinner);
  if (wait.polls()) ring_.bell.store(0, std::memory_order_relaxed);
  if (wait.Poll(std::cref(hooks_.ready))) return;
  while (!stopping_ && !hooks_.ready()) {
    ring_.bell = 1;
    if (!hooks_.ready()) SleepOn(ring_.bell, 1, std::chrono::hours(24));
  }
}

// Whoever sets the bell looks at the ring once more, as the client may just have found no need to ring it.
void RingListeners::Listen() {
  for (Spinner spinner; !stopping_;) {
    AwaitEntry(spinner);
    const std::optional<Job> job = hooks_.take(/*may_leave_job=*/true);
    if (!job) continue;
    std::uint64_t attended = job->queue + 1;
    ring_.attended.store(attended, std::memory_order_relaxed);
    ring_.bell = 1;
    if (hooks_.ready()) hooks_.take(/*may_leave_job=*/false);
    job->run();
    ring_.attended.compare_exchange_strong(attended, 0);
  }
  ++stopped_;
}

}  // namespace hyb::worker
