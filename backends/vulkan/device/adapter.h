// A physical device: what its driver says of it, and what hyb asks for when it opens it.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "backends/vulkan/device/instance.h"

namespace hyb::backends::vulkan {

// Its structures point at each other, so it stays where it was made. Those of absent extensions are all zeros.
struct Adapter {
  Adapter(const Instance& instance, VkPhysicalDevice device);
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;

  const VkPhysicalDeviceLimits& limits() const { return properties.properties.limits; }
  bool Enables(std::string_view extension) const;
  bool CanChooseSubgroupSize() const;

  VkPhysicalDevice handle;
  std::uint32_t version = 0;            // That both the instance and the device have.
  std::vector<const char*> extensions;  // To enable.

  VkPhysicalDeviceProperties2 properties{};
  VkPhysicalDeviceVulkan11Properties properties11{};
  VkPhysicalDeviceVulkan12Properties properties12{};
  VkPhysicalDeviceMaintenance4Properties maintenance4_properties{};
  VkPhysicalDeviceSubgroupSizeControlProperties subgroup_sizes{};
  VkPhysicalDeviceExternalMemoryHostPropertiesEXT host_memory{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkCooperativeMatrixPropertiesKHR> matrix_products;

  // To enable: all that the device has, but for those that slow kernels down for nothing.
  VkPhysicalDeviceFeatures2 features{};
  VkPhysicalDeviceVulkan11Features features11{};
  VkPhysicalDeviceVulkan12Features features12{};
  VkPhysicalDeviceMaintenance4Features maintenance4{};
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_control{};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot_product{};
  VkPhysicalDeviceZeroInitializeWorkgroupMemoryFeatures zeroed_shared{};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{};
  VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT float_atomics2{};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared_layout{};
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR uniform_control_flow{};
  VkPhysicalDeviceShaderClockFeaturesKHR clock{};
  VkPhysicalDeviceRobustness2FeaturesEXT robustness{};
  VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence{};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{};
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bfloats{};

  std::uint32_t family_index = 0;  // The queue family that hyb uses.
  VkQueueFamilyProperties family{};
};

// The devices that hyb can use: discrete GPUs, then other hardware, then software. Unavailable if there is none.
absl::StatusOr<std::vector<std::unique_ptr<Adapter>>> FindAdapters(const Instance& instance);

}  // namespace hyb::backends::vulkan
