#include "backends/cuda/event.h"

namespace hyb::backends::cuda {

absl::StatusOr<std::chrono::nanoseconds> TimeBetween(const DriverContext& context, RawEvent start, RawEvent stop) {
  float milliseconds = 0;
  HYB_RETURN_IF_ERROR(context.Check(context.Enter().cuEventElapsedTime(&milliseconds, start, stop), "read a timer"));
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double, std::milli>(milliseconds));
}

absl::StatusOr<std::chrono::nanoseconds> EventClock::TimeOf(const Handle& event) {
  // Up to here a float of milliseconds is as fine as the device's clock.
  constexpr std::chrono::milliseconds kReach(250);
  // Leaves room below for an event of another queue that happened earlier.
  constexpr std::chrono::hours kFirstTime(24 * 365);
  HYB_RETURN_IF_ERROR(context_.Check(context_.Enter().cuEventSynchronize(event->get()), "wait for an event"));
  const std::lock_guard lock(mutex_);
  if (!anchor_) {
    anchor_ = event;
    return anchor_time_ = kFirstTime;
  }
  HYB_ASSIGN_OR_RETURN(const std::chrono::nanoseconds since, TimeBetween(context_, anchor_->get(), event->get()));
  if (since < kReach) return anchor_time_ + since;
  anchor_ = event;
  return anchor_time_ += since;
}

}  // namespace hyb::backends::cuda
