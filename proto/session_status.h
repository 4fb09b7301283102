// The shared memory through which hybd watches one context's work in an executor.
//
// It costs a launch no message, and it outlives a crash, so hybd can name the kernel. A kernel on the CPU can write
// to it, so hybd takes no index or size from it unchecked, and measures time with its own clock.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/abi/report.h"
#include "proto/window.h"

namespace hyb::proto {

inline constexpr std::uint32_t kMaxQueues = 64;
inline constexpr std::uint32_t kSharedReports = 8;

// One thread starts and stops it in turn, and any process can read it meanwhile.
class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  void Start(Clock::time_point now) { Add(-now.time_since_epoch().count()); }
  void Stop(Clock::time_point now) { Add(now.time_since_epoch().count()); }

  Clock::duration Read() const {
    const Clock::duration value(value_.load(std::memory_order_relaxed));
    return value.count() < 0 ? value + Clock::now().time_since_epoch() : value;
  }

 private:
  void Add(std::uint64_t ticks) {
    value_.store(value_.load(std::memory_order_relaxed) + ticks, std::memory_order_relaxed);
  }

  std::atomic<Clock::rep> value_;  // While it runs, the total less the time of its start, and so negative.
};

// When a launch gets a variant that is specialised for it.
enum class Specializing : std::uint8_t {
  kNever,
  kWhenEarned,
  kAlways,  // For tests and benchmarks: each launch waits for its own.
};

struct SessionStatus {
  struct Queue {
    std::atomic<std::uint64_t> serial;   // Of the launch that has the queue, or 0. Written after the next three.
    std::atomic<std::uint64_t> command;  // 0 for one of the ring.
    std::atomic<std::uint64_t> kernel;
    std::atomic<std::uint64_t> time_limit_ms;
    std::atomic<std::uint32_t> parked;   // The launch waits for its turn.
    Stopwatch busy;                      // Runs while launches have the queue.
    std::atomic<double> waited_seconds;  // The sum, over launches, from their arrival until they had the queue.
  };

  // The launch that has one of SessionMemory::reports.
  struct Report {
    std::atomic<std::uint64_t> kernel;
    std::atomic<std::uint64_t> order;
  };

  // Written by hybd.
  std::atomic<std::uint64_t> most_events;
  std::atomic<std::uint64_t> most_queued;  // What the tenant's quota leaves this context, for the ring.
  std::atomic<std::uint32_t> contended;    // Another tenant uses the device, so long grids run in short slices.
  std::atomic<std::uint32_t> paused;       // It is another tenant's turn: no further slice may start.
  std::atomic<std::uint32_t> traced;       // Each copy and launch is to be timed and reported.
  std::atomic<Specializing> specializing;
  // Written by both. After a failure or a close, tasks are dropped instead of run.
  std::atomic<std::uint32_t> ended;
  // Written by both. hybd's supervisor may be asleep, and must be told when the ring brings work.
  std::atomic<std::uint32_t> unwatched;

  // Written by the executor.
  std::atomic<std::uint64_t> from_ring;  // Commands that it has taken from there.
  std::atomic<std::uint64_t> retired;    // Those, and queued operations, that have ended.
  std::atomic<std::uint64_t> launches;
  std::atomic<std::uint64_t> specialized_launches;
  std::atomic<std::uint64_t> freed_bytes;  // Of buffers that are gone.
  std::array<Report, kSharedReports> reports;
  std::array<Queue, kMaxQueues> queues;
};

// Under a limit on file size, only the status is shared. The first byte of a file brings its whole page.
static_assert(sizeof(SessionStatus) <= 4096);

struct SessionMemory {
  SessionStatus status;
  Window uploads;
  Window downloads;
  // Report buffers for launches that print, where a device can use them. What a kernel has printed is then still there
  // when it has crashed, or been stopped.
  alignas(4096) std::array<std::array<std::byte, abi::kReportBytes>, kSharedReports> reports;
};

}  // namespace hyb::proto
