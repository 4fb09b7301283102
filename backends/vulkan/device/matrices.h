// Tells the compiler which cooperative matrices a device has.
#pragma once

#include "backends/vulkan/device/adapter.h"
#include "base/device_info.h"

namespace hyb::backends::vulkan {

// Adds the features of base/abi/vulkan_matrices.h.
void AddMatrices(const Adapter& adapter, DeviceInfo& info);

}  // namespace hyb::backends::vulkan
