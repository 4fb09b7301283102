#include "hyb/launch.h"

#include "client/cpp/module_state.h"
#include "client/cpp/repeats.h"

namespace hyb::inline client {

const std::string& Kernel::name() const { return state_->signature.name; }

void Kernel::Launch(const LaunchOptions& options, std::span<const Argument> arguments) const {
  detail::QueueLaunch(*this, options, arguments, std::nullopt, /*asked=*/false);
}

void Kernel::LaunchWithBlock(const LaunchOptions& options, std::span<const std::byte> arguments) const {
  detail::QueueLaunch(*this, options, {}, arguments, /*asked=*/false);
}

Timing Kernel::Time(const LaunchOptions& options, std::span<const Argument> arguments) const {
  const auto start = std::chrono::steady_clock::now();
  const ring::Result result = detail::QueueLaunch(*this, options, arguments, std::nullopt, /*asked=*/true)->Await();
  return {.wall = std::chrono::steady_clock::now() - start,
          .device = std::chrono::nanoseconds(result.device_nanoseconds)};
}

}  // namespace hyb::inline client
