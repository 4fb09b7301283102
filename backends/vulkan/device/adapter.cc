#include "backends/vulkan/device/adapter.h"

#include <algorithm>
#include <string>

namespace hyb::backends::vulkan {
namespace {

constexpr std::uint32_t kFirstVersionWithReconvergence = VK_MAKE_API_VERSION(0, 1, 3, 276);
constexpr std::uint32_t kFirstVersionWithMatrices = VK_MAKE_API_VERSION(0, 1, 3, 255);
constexpr std::uint32_t kFirstVersionWithBfloats = VK_MAKE_API_VERSION(0, 1, 4, 311);

template <typename Head, typename Link>
void Chain(Head& head, Link& link, VkStructureType type) {
  link.sType = type;
  link.pNext = std::exchange(head.pNext, &link);
}

// A validation layer refuses structures and instructions that are newer than itself.
bool HasValidationLayerBefore(const Api& api, VkPhysicalDevice device, std::uint32_t version) {
  return std::ranges::any_of(
      Enumerate<VkLayerProperties>(api.vkEnumerateDeviceLayerProperties, device), [&](const VkLayerProperties& layer) {
        return std::string_view(layer.layerName) == kValidationLayer && layer.specVersion < version;
      });
}

void ChooseExtensions(const Api& api, Adapter& adapter) {
  const auto offered =
      Enumerate<VkExtensionProperties>(api.vkEnumerateDeviceExtensionProperties, adapter.handle, nullptr);
  const auto enable = [&](const char* name) {
    const bool found = std::ranges::any_of(
        offered, [&](const VkExtensionProperties& one) { return std::string_view(one.extensionName) == name; });
    if (found) adapter.extensions.push_back(name);
    return found;
  };
  const auto enable_with = [&](const char* name, auto& features, VkStructureType type) {
    if (enable(name)) Chain(adapter.features, features, type);
  };
  enable(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  enable(VK_AMD_BUFFER_MARKER_EXTENSION_NAME);
  enable(VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME);
  enable(VK_EXT_SHADER_SUBGROUP_VOTE_EXTENSION_NAME);
  enable(VK_NV_SHADER_SUBGROUP_PARTITIONED_EXTENSION_NAME);
  enable_with(VK_KHR_MAINTENANCE_4_EXTENSION_NAME, adapter.maintenance4,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES);
  enable_with(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, adapter.subgroup_control,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
  enable_with(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, adapter.dot_product,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES);
  enable_with(VK_KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY_EXTENSION_NAME, adapter.zeroed_shared,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES);
  enable_with(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, adapter.float_atomics,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
  enable_with(VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME, adapter.float_atomics2,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT);
  enable_with(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME, adapter.shared_layout,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR);
  enable_with(VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME, adapter.uniform_control_flow,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR);
  enable_with(VK_KHR_SHADER_CLOCK_EXTENSION_NAME, adapter.clock,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR);
  enable_with(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME, adapter.robustness,
              VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
  if (!HasValidationLayerBefore(api, adapter.handle, kFirstVersionWithReconvergence)) {
    enable_with(VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME, adapter.reconvergence,
                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR);
  }
  if (!HasValidationLayerBefore(api, adapter.handle, kFirstVersionWithMatrices)) {
    enable_with(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, adapter.matrices,
                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR);
  }
  if (!HasValidationLayerBefore(api, adapter.handle, kFirstVersionWithBfloats)) {
    enable_with(VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME, adapter.bfloats,
                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR);
  }
}

void QueryProperties(const Api& api, Adapter& adapter) {
  Chain(adapter.properties, adapter.properties11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  Chain(adapter.properties, adapter.properties12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  if (adapter.Enables(VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) {
    Chain(adapter.properties, adapter.maintenance4_properties,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
  }
  if (adapter.Enables(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) {
    Chain(adapter.properties, adapter.subgroup_sizes,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  }
  if (adapter.Enables(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) {
    Chain(adapter.properties, adapter.host_memory,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT);
  }
  api.vkGetPhysicalDeviceProperties2(adapter.handle, &adapter.properties);
  api.vkGetPhysicalDeviceMemoryProperties(adapter.handle, &adapter.memory);
}

void QueryFeatures(const Api& api, Adapter& adapter) {
  adapter.features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  Chain(adapter.features, adapter.features11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  Chain(adapter.features, adapter.features12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  api.vkGetPhysicalDeviceFeatures2(adapter.handle, &adapter.features);
  // Without its successor, it would let a read past the end give anything in the buffer.
  adapter.features.features.robustBufferAccess = adapter.robustness.robustBufferAccess2;
  adapter.features12.bufferDeviceAddressCaptureReplay = VK_FALSE;
  adapter.features12.bufferDeviceAddressMultiDevice = VK_FALSE;
  adapter.robustness.robustImageAccess2 = VK_FALSE;
}

void QueryMatrices(const Instance& instance, Adapter& adapter) {
  if (!adapter.matrices.cooperativeMatrix) return;
  const auto list = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
      instance.api().vkGetInstanceProcAddr(instance.handle(), "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  std::uint32_t count = 0;
  if (list == nullptr || list(adapter.handle, &count, nullptr) != VK_SUCCESS) return;
  adapter.matrix_products.assign(count, {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  if (list(adapter.handle, &count, adapter.matrix_products.data()) != VK_SUCCESS) count = 0;
  adapter.matrix_products.resize(count);
}

// The compute family that can tell the time and has the most queues.
void ChooseFamily(const Api& api, Adapter& adapter) {
  const auto merit = [](const VkQueueFamilyProperties& family) {
    return std::tuple((family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0, family.timestampValidBits != 0,
                      family.queueCount);
  };
  const auto families =
      Enumerate<VkQueueFamilyProperties>(api.vkGetPhysicalDeviceQueueFamilyProperties, adapter.handle);
  const auto best = std::ranges::max_element(families, {}, merit);
  adapter.family_index = best - families.begin();
  adapter.family = *best;
}

// Empty if it lacks nothing.
std::string_view WhatItLacks(const Adapter& adapter) {
  constexpr VkSubgroupFeatureFlags kOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                                 VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  if (adapter.version < VK_API_VERSION_1_2) return "Vulkan 1.2";
  if (!(adapter.family.queueFlags & VK_QUEUE_COMPUTE_BIT)) return "a compute queue";
  if (!adapter.features12.bufferDeviceAddress) return "buffer device addresses";
  if (!adapter.features12.timelineSemaphore) return "timeline semaphores";
  if (!adapter.features.features.shaderInt64) return "64-bit integers";
  if ((adapter.properties11.subgroupSupportedOperations & kOperations) != kOperations) return "subgroup operations";
  return {};
}

int Rank(const std::unique_ptr<Adapter>& adapter) {
  switch (adapter->properties.properties.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return 0;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return 2;
    default: return 1;
  }
}

}  // namespace

Adapter::Adapter(const Instance& instance, VkPhysicalDevice device) : handle(device) {
  const Api& api = instance.api();
  properties.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
  api.vkGetPhysicalDeviceProperties2(handle, &properties);
  version = std::min(instance.version(), properties.properties.apiVersion);
  if (version < VK_API_VERSION_1_2) return;
  ChooseExtensions(api, *this);
  QueryProperties(api, *this);
  QueryFeatures(api, *this);
  QueryMatrices(instance, *this);
  ChooseFamily(api, *this);
}

bool Adapter::Enables(std::string_view extension) const {
  return std::ranges::any_of(extensions, [&](const char* name) { return extension == name; });
}

bool Adapter::CanChooseSubgroupSize() const {
  return subgroup_control.subgroupSizeControl &&
         (subgroup_sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
         subgroup_sizes.minSubgroupSize < subgroup_sizes.maxSubgroupSize;
}

absl::StatusOr<std::vector<std::unique_ptr<Adapter>>> FindAdapters(const Instance& instance) {
  std::vector<std::unique_ptr<Adapter>> adapters;
  std::string reasons;
  for (VkPhysicalDevice device :
       Enumerate<VkPhysicalDevice>(instance.api().vkEnumeratePhysicalDevices, instance.handle())) {
    auto adapter = std::make_unique<Adapter>(instance, device);
    if (const std::string_view lack = WhatItLacks(*adapter); !lack.empty()) {
      reasons += fmt::format("; {} lacks {}", adapter->properties.properties.deviceName, lack);
    } else {
      const auto place = std::ranges::upper_bound(adapters, Rank(adapter), {}, Rank);
      adapters.insert(place, std::move(adapter));
    }
  }
  if (adapters.empty()) return Unavailable("no usable Vulkan device was found{}", reasons);
  return adapters;
}

}  // namespace hyb::backends::vulkan
