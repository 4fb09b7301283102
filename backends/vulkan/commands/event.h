// Events, and their times.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>

#include "backends/backend.h"
#include "backends/vulkan/device/adapter.h"

namespace hyb::backends::vulkan {

// The end of a batch.
struct VulkanEvent final : Event {
  absl::StatusOr<std::chrono::nanoseconds> Time() override { return time; }

  VkSemaphore timeline = VK_NULL_HANDLE;
  std::uint64_t value = 0;
  std::chrono::nanoseconds time{0};  // Set when the batch is recycled.
};

// A timestamp may have as few as 36 bits, and so wrap within an hour. The host's clock tells how often it has.
class EventClock {
 public:
  explicit EventClock(const Adapter& adapter) : adapter_(adapter) {}

  // For a timestamp of a moment ago. A queue that has none gets the host's time.
  std::chrono::nanoseconds TimeOf(std::optional<std::uint64_t> timestamp);

 private:
  struct Reading {
    std::uint64_t timestamp = 0;
    std::chrono::nanoseconds host_time{0};
  };

  const Adapter& adapter_;
  std::once_flag started_;
  Reading first_;
};

}  // namespace hyb::backends::vulkan
