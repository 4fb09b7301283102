// The threads that wait for a ring's entries. As in the crew, one that has read a command goes on to run it.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "base/ring/layout.h"
#include "base/spinner.h"
#include "base/status.h"

namespace hyb::worker {

class RingListeners {
 public:
  struct Job {
    std::uint64_t queue = 0;  // By the client's handle.
    std::function<void()> run;
  };

  struct Hooks {
    std::function<bool()> ready;  // Whether an entry can be taken.
    // Takes the entries. If it may, it leaves the caller one queue to run.
    std::function<std::optional<Job>(bool may_leave_job)> take;
  };

  RingListeners(ring::Memory& ring, Hooks hooks) : ring_(ring), hooks_(std::move(hooks)) {}
  // Waits for their jobs.
  ~RingListeners();

  // Each queue needs one, so that a queue that is busy holds up no other.
  absl::Status Grow(std::size_t count);

 private:
  void AwaitEntry(Spinner& spinner);
  void Listen();

  ring::Memory& ring_;
  const Hooks hooks_;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::size_t> stopped_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace hyb::worker
