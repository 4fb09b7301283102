#include "backends/vulkan/commands/event.h"

#include <cmath>

namespace hyb::backends::vulkan {

std::chrono::nanoseconds EventClock::TimeOf(std::optional<std::uint64_t> timestamp) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  if (!timestamp) return now;
  std::call_once(started_, [&] { first_ = {*timestamp, now}; });
  const double period = adapter_.limits().timestampPeriod;
  const auto expected = static_cast<std::int64_t>(static_cast<double>((now - first_.host_time).count()) / period);
  const std::uint32_t unused_bits = 64 - adapter_.family.timestampValidBits;
  const std::int64_t error =
      static_cast<std::int64_t>((*timestamp - first_.timestamp - expected) << unused_bits) >> unused_bits;
  return first_.host_time + std::chrono::nanoseconds(std::llround(static_cast<double>(expected + error) * period));
}

}  // namespace hyb::backends::vulkan
