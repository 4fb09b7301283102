// An adapter in the terms that the rest of hyb uses.
#pragma once

#include "backends/vulkan/device/adapter.h"
#include "base/device_info.h"

namespace hyb::backends::vulkan {

// One dispatch has at most this many descriptors of each type.
inline constexpr std::uint32_t kMaxDescriptors = 1024;
inline constexpr std::uint32_t kMaxPushConstantBytes = 256;

// Has every feature of base/abi/vulkan.h and vulkan_shader.h but those that must be measured.
DeviceInfo Describe(const Adapter& adapter, std::uint32_t index);

// Sets what HYB_VULKAN_FEATURES lists, as in "float64=0,misrounds_doubles=1", so that one driver can stand in for
// another in tests.
void OverrideFeatures(DeviceInfo& info);

}  // namespace hyb::backends::vulkan
