#include "daemon/server/tenants/usage.h"

#include <algorithm>
#include <utility>

namespace hyb::server {
namespace {

double InSeconds(Meter::Clock::duration time) { return std::chrono::duration<double>(time).count(); }

// A counter never falls, whatever the executor says.
template <typename Number>
void Advance(std::atomic<Number>& counter, Number& flushed, Number total) {
  if (total > flushed) counter += total - std::exchange(flushed, total);
}

}  // namespace

Usage& UsageBook::Of(const std::string& device) {
  const std::lock_guard lock(mutex_);
  return entries_[device];
}

void UsageBook::ForEach(const std::function<void(const std::string& device, const Usage&)>& visit) {
  const std::lock_guard lock(mutex_);
  for (const auto& [device, usage] : entries_) visit(device, usage);
}

Meter::Meter(Usage& usage, const proto::SessionStatus& status) : usage_(usage), status_(status) {
  ++usage_.contexts_opened;
}

void Meter::Flush() {
  const std::lock_guard lock(mutex_);
  FlushLocked();
}

void Meter::Stop() {
  const std::lock_guard lock(mutex_);
  FlushLocked();
  stopped_ = true;
}

void Meter::FlushLocked() {
  if (stopped_) return;
  // A kernel on the CPU can write to the page, so nothing counts beyond what the session's age makes possible.
  const double age = InSeconds(Clock::now() - start_);
  const auto most = static_cast<std::uint64_t>(age * 1e9);
  const std::uint64_t launches = std::min(status_.launches.load(), most);
  Advance(usage_.launches, flushed_launches_, launches);
  Advance(usage_.specialized_launches, flushed_specialized_launches_,
          std::min(status_.specialized_launches.load(), launches));
  Advance(usage_.ring_commands, flushed_ring_commands_, std::min(status_.from_ring.load(), most));
  double busy = 0;
  double waited = 0;
  for (const proto::SessionStatus::Queue& queue : status_.queues) {
    busy += std::clamp(InSeconds(queue.busy.Read()), 0.0, age);
    waited += queue.waited_seconds;
  }
  waited = std::min(age * static_cast<double>(launches), waited);  // In this order, NaN loses.
  const double held = InSeconds(Clock::duration(held_));
  Advance(usage_.device_time, flushed_device_time_, busy - held);
  Advance(usage_.queue_wait, flushed_queue_wait_, waited + held);
}

}  // namespace hyb::server
