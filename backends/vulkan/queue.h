// Commands in order, over a ring of batches.
#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/vulkan/commands/event.h"
#include "backends/vulkan/device/logical_device.h"

namespace hyb::backends::vulkan {

// Its commands may reach into a buffer's padding.
absl::StatusOr<std::unique_ptr<Queue>> MakeQueue(const LogicalDevice& logical, HardwareQueue& hardware,
                                                 EventClock& clock);

}  // namespace hyb::backends::vulkan
