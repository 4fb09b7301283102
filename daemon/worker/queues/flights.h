// The commands that a queue has given its device, and has not yet seen the end of.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/abi/report.h"
#include "daemon/worker/queues/session_shared.h"

namespace hyb::worker {

// A report's header takes this much of a buffer that holds many.
inline constexpr std::size_t kFaultBytes = kBufferAlignment;

// What it points to is kept alive by a task that ends no sooner.
struct Flight {
  std::uint64_t tick = 0;
  std::uint64_t command = 0;
  Clock::time_point arrival;
  const LoadedKernel* kernel = nullptr;
  SpecializedPointer variant;  // Its table may evict it meanwhile.
  bool runs_variant = false;
  std::uint64_t time_limit_ms = 0;
  const Program* graph = nullptr;  // In place of a kernel. With neither, it is a copy or a wait.
  const std::byte* report = nullptr;
  ReportPool::Item* printing = nullptr;
  Pace* pace = nullptr;
  float units = 0;
  float seconds = 0;  // That it is expected to take.

  bool launches() const { return kernel != nullptr || graph != nullptr; }
};

// What the flight's launches have printed, and their first fault, which names its kernel.
abi::Report ReportOf(const Flight& flight);

// Keeps the status page's account of the running launch true. Only the queue's thread changes the list.
class Flights {
 public:
  struct Running {
    std::uint64_t tick = 0;
    std::uint64_t serial = 0;
    std::uint64_t command = 0;
    const LoadedKernel* kernel = nullptr;
    std::uint64_t time_limit_ms = 0;
  };

  Flights(SessionShared& session, const backends::Queue& queue, proto::SessionStatus::Queue& status);
  Flights(const Flights&) = delete;
  Flights& operator=(const Flights&) = delete;
  ~Flights();

  const std::deque<Flight>& list() const { return list_; }
  void Push(const Flight& flight);
  void PopBack();
  void PopBefore(std::uint64_t tick, std::vector<Flight>& landed);

  // The launch that the device is at, or else the next.
  std::optional<Running> Suspect() const;

  // For the lookout, as the queue's thread may be waiting in the driver. Returns whether anything is under way.
  bool Look(bool crashing);

 private:
  std::deque<Flight>::const_iterator Current(const backends::Position& position) const;
  void Publish();

  SessionShared& session_;
  const backends::Queue& queue_;
  proto::SessionStatus::Queue& status_;
  std::mutex mutex_;
  std::deque<Flight> list_;
  std::uint64_t published_ = 0;
  int looks_at_fault_ = 0;
};

}  // namespace hyb::worker
