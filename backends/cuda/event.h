// Events, and their times.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "backends/backend.h"
#include "backends/cuda/driver_context.h"

namespace hyb::backends::cuda {

// The driver tells only the time between two events, as a float. So each is measured from a recent one.
class EventClock {
 public:
  using Handle = std::shared_ptr<const Owned<RawEvent>>;

  explicit EventClock(const DriverContext& context) : context_(context) {}

  // Waits for the event.
  absl::StatusOr<std::chrono::nanoseconds> TimeOf(const Handle& event);

 private:
  const DriverContext& context_;
  std::mutex mutex_;
  Handle anchor_;
  std::chrono::nanoseconds anchor_time_{0};
};

class CudaEvent final : public Event {
 public:
  CudaEvent(EventClock& clock, Owned<RawEvent> event)
      : clock_(clock), event_(std::make_shared<const Owned<RawEvent>>(std::move(event))) {}

  RawEvent get() const { return event_->get(); }
  absl::StatusOr<std::chrono::nanoseconds> Time() override { return clock_.TimeOf(event_); }

 private:
  EventClock& clock_;
  EventClock::Handle event_;
};

// Both must have happened.
absl::StatusOr<std::chrono::nanoseconds> TimeBetween(const DriverContext& context, RawEvent start, RawEvent stop);

}  // namespace hyb::backends::cuda
