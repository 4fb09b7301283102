// The threads that run a device's blocks and copies.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <span>
#include <thread>

namespace hyb::backends::cpu {

// There is a seat for each core, and a helper thread in each seat. Where the pool has all the cores that the process
// may use, each helper stays on its own: a scheduler often wakes two threads on one core, and takes milliseconds to
// part them. Helpers sleep when there is no work. Any number of threads may use the pool at once.
class Pool {
 public:
  using Duration = std::chrono::duration<double, std::nano>;
  using Work = absl::FunctionRef<void(std::uint64_t begin, std::uint64_t end, unsigned seat)>;

  // `allowed` are the numbers of the cores that the process may run on.
  Pool(unsigned seats, std::span<const int> allowed);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  unsigned seats() const { return seats_.size(); }

  // Calls `work` on ranges that cover 0 to `count`, never two at once with the same seat. The caller works too, in
  // place of its own core's helper, and alone if the job is over before another thread would wake. Ranges start in
  // rising order, so an item may wait for earlier ones. If items do, they should go out `singly`: else the first of a
  // range waits for all of the range before, and the threads work one after another.
  //
  // `pace` is the time that an item is expected to take. It need not be right. The result is the time that it took.
  Duration Run(std::uint64_t count, Duration pace, Work work, bool singly = false);

 private:
  struct Job;

  struct alignas(64) Seat {
    std::atomic<Job*> offer = nullptr;  // Whoever takes a job from here owes it one departure.
    std::atomic<bool> busy = false;     // From an offer until the helper is free again.
    std::atomic<std::uint32_t> bell = 0;
    int core = -1;
    std::thread helper;
  };

  unsigned SeatOfCaller() const;
  void Serve(unsigned index);
  void Recruit(Job& job);
  void Dismiss(Job& job);

  std::deque<Seat> seats_;
  std::atomic<std::uint32_t> departures_ = 0;  // Callers wait here: a job may be gone once its last helper has left.
  std::atomic<bool> closing_ = false;
};

}  // namespace hyb::backends::cpu
