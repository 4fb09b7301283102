#include "backends/vulkan/device/describe.h"

#include <absl/strings/str_split.h>
#include <spirv/unified1/spirv.hpp11>

#include <algorithm>
#include <cstdlib>

#include "backends/vulkan/device/matrices.h"
#include "base/abi/block_memory.h"
#include "base/abi/vulkan.h"
#include "base/abi/vulkan_shader.h"

namespace hyb::backends::vulkan {
namespace {

// Mesa's CPU driver counts a dispatch's blocks in a signed 32-bit integer.
constexpr Shape kLavapipeDispatch = {65535, 4096, 8};

// NVIDIA's compiler fails, with no reason given, on 15.5 KiB. Lavapipe's takes a minute over 32 KiB.
constexpr std::int64_t kMostPrivateBytes = 12 << 10;

std::uint64_t DeviceMemoryBytes(const Adapter& adapter) {
  std::uint64_t largest = 0;
  for (const VkMemoryHeap& heap : std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
    if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) largest = std::max(largest, heap.size);
  }
  return largest;
}

DeviceLimits LimitsOf(const Adapter& adapter) {
  const VkPhysicalDeviceLimits& given = adapter.limits();
  const bool lavapipe = adapter.properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  DeviceLimits limits;
  limits.block_threads =
      std::min({limits.block_threads, given.maxComputeWorkGroupInvocations, given.maxComputeWorkGroupSize[0]});
  if (adapter.CanChooseSubgroupSize()) {
    const VkPhysicalDeviceSubgroupSizeControlProperties& sizes = adapter.subgroup_sizes;
    const std::uint64_t lanes = std::clamp(kWarpSize, sizes.minSubgroupSize, sizes.maxSubgroupSize);
    limits.block_threads = std::min<std::uint64_t>(limits.block_threads, lanes * sizes.maxComputeWorkgroupSubgroups);
  }
  for (int axis = 0; axis < 3; ++axis) {
    limits.block[axis] = std::min({limits.block[axis], limits.block_threads, given.maxComputeWorkGroupSize[axis]});
    limits.dispatch[axis] =
        std::min(lavapipe ? kLavapipeDispatch[axis] : kMaxGrid[axis], given.maxComputeWorkGroupCount[axis]);
  }
  limits.shared_bytes = std::max(given.maxComputeSharedMemorySize, abi::block_memory::kLeastSharedBytes);
  limits.cluster_blocks = abi::block_memory::kClusterBlocks;

  std::uint64_t bytes = std::min(adapter.properties11.maxMemoryAllocationSize, DeviceMemoryBytes(adapter));
  if (const std::uint64_t most = adapter.maintenance4_properties.maxBufferSize) bytes = std::min(bytes, most);
  // An allocation has room to align its start.
  limits.buffer_bytes = (bytes / kBufferAlignment - 1) * kBufferAlignment;
  return limits;
}

// The sum of the widths for which a float control may be set, whether or not it is set for 32 bits.
std::int64_t IndependentWidths(VkShaderFloatControlsIndependence independence, VkBool32 has16, VkBool32 has32,
                               VkBool32 has64) {
  const std::int64_t widths = (has16 ? 16 : 0) + (has32 ? 32 : 0) + (has64 ? 64 : 0);
  switch (independence) {
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL: return widths;
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY: return has16 && has64 ? widths : widths & 32;
    default: return 0;
  }
}

void AddFeatures(const Adapter& adapter, DeviceInfo& info) {
  using namespace abi::vulkan;         // NOLINT(google-build-using-namespace): the table names all of it.
  using namespace abi::vulkan_shader;  // NOLINT(google-build-using-namespace)
  const VkPhysicalDeviceFeatures& has = adapter.features.features;
  const VkPhysicalDeviceVulkan12Features& has12 = adapter.features12;
  const VkPhysicalDeviceVulkan12Properties& floats = adapter.properties12;
  const VkPhysicalDeviceLimits& limits = adapter.limits();
  const bool sizes = adapter.CanChooseSubgroupSize();
  const bool nvidia = adapter.properties12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  const bool lavapipe = adapter.properties12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  // NVIDIA rounds to nearest unasked. Asked, it has no quick reciprocal, and keeps denormals in only some instructions.
  const VkBool32 rounds_floats = floats.shaderRoundingModeRTEFloat32 && !nvidia;
  const std::pair<std::string_view, std::int64_t> features[] = {
      {kPushConstantBytes, std::min(limits.maxPushConstantsSize, kMaxPushConstantBytes)},
      {abi::block_memory::kDriverSharedBytes, limits.maxComputeSharedMemorySize},
      {abi::block_memory::kDriverPrivateBytes, nvidia || lavapipe ? kMostPrivateBytes : 0},
      {kRobustBuffers, adapter.robustness.robustBufferAccess2},
      {kUsualSubgroupSize, adapter.properties11.subgroupSize},
      {kMinSubgroupSize, sizes ? adapter.subgroup_sizes.minSubgroupSize : adapter.properties11.subgroupSize},
      {kMaxSubgroupSize, sizes ? adapter.subgroup_sizes.maxSubgroupSize : adapter.properties11.subgroupSize},
      {kInt8, has12.shaderInt8},
      {kInt16, has.shaderInt16},
      {kFloat16, has12.shaderFloat16},
      {kFloat64, has.shaderFloat64},
      {kStorage8, has12.storageBuffer8BitAccess},
      {kStorage16, adapter.features11.storageBuffer16BitAccess},
      {kBufferInt64Atomics, has12.shaderBufferInt64Atomics},
      {kSharedInt64Atomics, has12.shaderSharedInt64Atomics},
      {kBufferFloat32AtomicAdd, adapter.float_atomics.shaderBufferFloat32AtomicAdd},
      {kSharedFloat32AtomicAdd, adapter.float_atomics.shaderSharedFloat32AtomicAdd},
      {kBufferFloat64AtomicAdd, adapter.float_atomics.shaderBufferFloat64AtomicAdd},
      {kSharedFloat64AtomicAdd, adapter.float_atomics.shaderSharedFloat64AtomicAdd},
      {kMemoryModel, has12.vulkanMemoryModel && has12.vulkanMemoryModelDeviceScope},
      {kMaximalReconvergence, adapter.reconvergence.shaderMaximalReconvergence},
      {kBarriersOrderBuffers, nvidia},
      {kCloseExp2, nvidia},
      {kDenormPreserve, IndependentWidths(floats.denormBehaviorIndependence, floats.shaderDenormPreserveFloat16,
                                          floats.shaderDenormPreserveFloat32, floats.shaderDenormPreserveFloat64)},
      {kSignedZeroInfNanPreserve,
       IndependentWidths(VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL, floats.shaderSignedZeroInfNanPreserveFloat16,
                         floats.shaderSignedZeroInfNanPreserveFloat32, floats.shaderSignedZeroInfNanPreserveFloat64)},
      {kRoundToNearestEven, IndependentWidths(floats.roundingModeIndependence, floats.shaderRoundingModeRTEFloat16,
                                              rounds_floats, floats.shaderRoundingModeRTEFloat64)},
      {kTiesHalvesToDoubles, floats.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL ||
                                 floats.roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL},
      {kMaxStorageBuffers,
       std::min({limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers, kMaxDescriptors})},
      {kMaxUniformBuffers,
       std::min({limits.maxPerStageDescriptorUniformBuffers, limits.maxDescriptorSetUniformBuffers, kMaxDescriptors})},
      {kMaxUniformBytes, limits.maxUniformBufferRange},
  };
  for (const auto& [name, value] : features) {
    if (value != 0) info.features.emplace(name, value);
  }
}

// Those that the probe finds come later.
void AddFaults(const Adapter& adapter, DeviceInfo& info) {
  using namespace abi::vulkan::fault;  // NOLINT(google-build-using-namespace)
  const bool nvidia = adapter.properties12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  const std::pair<std::string_view, bool> faults[] = {
      {kSubgroupsTakeTurns, info.software},
      {kMisroundsDoubles, info.software},
      {kUnmaskedUniformLoads, info.software},
      {kCrashesOnWideMask, info.software && adapter.properties11.subgroupSize >= 16},
      {kFoldsFloatZeros, true},     // Seen on lavapipe, and no other is known to be free of it.
      {kDropsHalfRoundTrip, true},  // Seen on NVIDIA's, and Mesa's has the same rule.
      {kNegatesWideFactor, nvidia},
      {kMiscountsBytes, nvidia},
      {kNarrowsConversions, nvidia},
      {kLosesChosenIndex, nvidia},
      {kCrashesOnInnerBreak, nvidia},
      {kMisreadsTurns, nvidia},
      {kFlattensAnyway, nvidia},
  };
  for (const auto& [name, present] : faults) {
    if (present) info.features.emplace(name, 1);
  }
}

// The conditions are those of the Vulkan specification's appendix on SPIR-V. An atomic's capability does not say in
// which memory it is used, so it takes both.
void AddCapabilities(const Adapter& adapter, DeviceInfo& info) {
  using enum spv::Capability;
  const VkPhysicalDeviceFeatures& has = adapter.features.features;
  const VkPhysicalDeviceVulkan11Features& has11 = adapter.features11;
  const VkPhysicalDeviceVulkan12Features& has12 = adapter.features12;
  const VkPhysicalDeviceVulkan12Properties& floats = adapter.properties12;
  const VkSubgroupFeatureFlags subgroups = adapter.properties11.subgroupSupportedOperations;
  const std::pair<spv::Capability, std::uint32_t> capabilities[] = {
      {Matrix, 1},
      {Shader, 1},
      {DeviceGroup, 1},
      {PhysicalStorageBufferAddresses, 1},
      {Int8, has12.shaderInt8},
      {Int16, has.shaderInt16},
      {Int64, has.shaderInt64},
      {Float16, has12.shaderFloat16},
      {Float64, info.feature(abi::vulkan::kFloat64) != 0},
      {Int64Atomics, has12.shaderBufferInt64Atomics & has12.shaderSharedInt64Atomics},
      {StorageBuffer8BitAccess, has12.storageBuffer8BitAccess},
      {UniformAndStorageBuffer8BitAccess, has12.uniformAndStorageBuffer8BitAccess},
      {StoragePushConstant8, has12.storagePushConstant8},
      {StorageBuffer16BitAccess, has11.storageBuffer16BitAccess},
      {UniformAndStorageBuffer16BitAccess, has11.uniformAndStorageBuffer16BitAccess},
      {StoragePushConstant16, has11.storagePushConstant16},
      {VariablePointersStorageBuffer, has11.variablePointersStorageBuffer},
      {VariablePointers, has11.variablePointers},
      {UniformBufferArrayDynamicIndexing, has.shaderUniformBufferArrayDynamicIndexing},
      {StorageBufferArrayDynamicIndexing, has.shaderStorageBufferArrayDynamicIndexing},
      {ShaderNonUniform, 1},
      {RuntimeDescriptorArray, has12.runtimeDescriptorArray},
      {UniformBufferArrayNonUniformIndexing, has12.shaderUniformBufferArrayNonUniformIndexing},
      {StorageBufferArrayNonUniformIndexing, has12.shaderStorageBufferArrayNonUniformIndexing},
      {VulkanMemoryModel, has12.vulkanMemoryModel},
      {VulkanMemoryModelDeviceScope, has12.vulkanMemoryModelDeviceScope},
      {GroupNonUniform, subgroups & VK_SUBGROUP_FEATURE_BASIC_BIT},
      {GroupNonUniformVote, subgroups & VK_SUBGROUP_FEATURE_VOTE_BIT},
      {GroupNonUniformArithmetic, subgroups & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT},
      {GroupNonUniformBallot, subgroups & VK_SUBGROUP_FEATURE_BALLOT_BIT},
      {GroupNonUniformShuffle, subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_BIT},
      {GroupNonUniformShuffleRelative, subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT},
      {GroupNonUniformClustered, subgroups & VK_SUBGROUP_FEATURE_CLUSTERED_BIT},
      {GroupNonUniformQuad, subgroups & VK_SUBGROUP_FEATURE_QUAD_BIT},
      {GroupNonUniformPartitionedNV, subgroups & VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV},
      {SubgroupBallotKHR, adapter.Enables(VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME)},
      {SubgroupVoteKHR, adapter.Enables(VK_EXT_SHADER_SUBGROUP_VOTE_EXTENSION_NAME)},
      {DenormPreserve,
       floats.shaderDenormPreserveFloat16 | floats.shaderDenormPreserveFloat32 | floats.shaderDenormPreserveFloat64},
      {DenormFlushToZero, floats.shaderDenormFlushToZeroFloat16 | floats.shaderDenormFlushToZeroFloat32 |
                              floats.shaderDenormFlushToZeroFloat64},
      {SignedZeroInfNanPreserve, info.features.contains(abi::vulkan::kSignedZeroInfNanPreserve)},
      {RoundingModeRTE,
       floats.shaderRoundingModeRTEFloat16 | floats.shaderRoundingModeRTEFloat32 | floats.shaderRoundingModeRTEFloat64},
      {RoundingModeRTZ,
       floats.shaderRoundingModeRTZFloat16 | floats.shaderRoundingModeRTZFloat32 | floats.shaderRoundingModeRTZFloat64},
      {AtomicFloat16AddEXT,
       adapter.float_atomics2.shaderBufferFloat16AtomicAdd & adapter.float_atomics2.shaderSharedFloat16AtomicAdd},
      {AtomicFloat32AddEXT,
       adapter.float_atomics.shaderBufferFloat32AtomicAdd & adapter.float_atomics.shaderSharedFloat32AtomicAdd},
      {AtomicFloat64AddEXT,
       adapter.float_atomics.shaderBufferFloat64AtomicAdd & adapter.float_atomics.shaderSharedFloat64AtomicAdd},
      {AtomicFloat16MinMaxEXT,
       adapter.float_atomics2.shaderBufferFloat16AtomicMinMax & adapter.float_atomics2.shaderSharedFloat16AtomicMinMax},
      {AtomicFloat32MinMaxEXT,
       adapter.float_atomics2.shaderBufferFloat32AtomicMinMax & adapter.float_atomics2.shaderSharedFloat32AtomicMinMax},
      {AtomicFloat64MinMaxEXT,
       adapter.float_atomics2.shaderBufferFloat64AtomicMinMax & adapter.float_atomics2.shaderSharedFloat64AtomicMinMax},
      {DotProduct, adapter.dot_product.shaderIntegerDotProduct},
      {DotProductInputAll, adapter.dot_product.shaderIntegerDotProduct},
      {DotProductInput4x8Bit, adapter.dot_product.shaderIntegerDotProduct},
      {DotProductInput4x8BitPacked, adapter.dot_product.shaderIntegerDotProduct},
      {WorkgroupMemoryExplicitLayoutKHR, adapter.shared_layout.workgroupMemoryExplicitLayout},
      {WorkgroupMemoryExplicitLayout8BitAccessKHR, adapter.shared_layout.workgroupMemoryExplicitLayout8BitAccess},
      {WorkgroupMemoryExplicitLayout16BitAccessKHR, adapter.shared_layout.workgroupMemoryExplicitLayout16BitAccess},
      {ShaderClockKHR, adapter.clock.shaderSubgroupClock},
      {CooperativeMatrixKHR, adapter.matrices.cooperativeMatrix},
      {BFloat16TypeKHR, adapter.bfloats.shaderBFloat16Type},
      {BFloat16CooperativeMatrixKHR, adapter.bfloats.shaderBFloat16CooperativeMatrix},
  };
  for (const auto& [capability, present] : capabilities) {
    if (present)
      info.features.emplace(abi::vulkan_shader::CapabilityFeature(static_cast<std::uint32_t>(capability)), 1);
  }
}

void AddExtensions(const Adapter& adapter, DeviceInfo& info) {
  // With the Vulkan extension that each needs, unless it is part of Vulkan 1.2.
  constexpr std::pair<std::string_view, std::string_view> kExtensions[] = {
      {"SPV_KHR_storage_buffer_storage_class", {}},
      {"SPV_KHR_variable_pointers", {}},
      {"SPV_KHR_8bit_storage", {}},
      {"SPV_KHR_16bit_storage", {}},
      {"SPV_KHR_device_group", {}},
      {"SPV_KHR_float_controls", {}},
      {"SPV_KHR_physical_storage_buffer", {}},
      {"SPV_KHR_vulkan_memory_model", {}},
      {"SPV_EXT_descriptor_indexing", {}},
      {"SPV_KHR_shader_ballot", VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME},
      {"SPV_KHR_subgroup_vote", VK_EXT_SHADER_SUBGROUP_VOTE_EXTENSION_NAME},
      {"SPV_NV_shader_subgroup_partitioned", VK_NV_SHADER_SUBGROUP_PARTITIONED_EXTENSION_NAME},
      {"SPV_KHR_integer_dot_product", VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME},
      {"SPV_EXT_shader_atomic_float_add", VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME},
      {"SPV_EXT_shader_atomic_float16_add", VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME},
      {"SPV_EXT_shader_atomic_float_min_max", VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME},
      {"SPV_KHR_workgroup_memory_explicit_layout", VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME},
      {"SPV_KHR_subgroup_uniform_control_flow", VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME},
      {"SPV_KHR_maximal_reconvergence", VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME},
      {"SPV_KHR_shader_clock", VK_KHR_SHADER_CLOCK_EXTENSION_NAME},
      {"SPV_KHR_cooperative_matrix", VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME},
      {"SPV_KHR_bfloat16", VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME},
  };
  for (const auto& [name, needed] : kExtensions) {
    if (needed.empty() || adapter.Enables(needed)) info.features.emplace(abi::vulkan_shader::ExtensionFeature(name), 1);
  }
}

}  // namespace

void OverrideFeatures(DeviceInfo& info) {
  const char* const list = std::getenv("HYB_VULKAN_FEATURES");
  for (const absl::string_view item : absl::StrSplit(list != nullptr ? list : "", ',', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> setting = absl::StrSplit(item, '=');
    info.features[setting.first] = std::strtoll(setting.second.c_str(), nullptr, 10);
  }
}

DeviceInfo Describe(const Adapter& adapter, std::uint32_t index) {
  DeviceInfo info{
      .kind = DeviceKind::kVulkan,
      .index = index,
      .name = adapter.properties.properties.deviceName,
      .driver = fmt::format("{} {}", adapter.properties12.driverName, adapter.properties12.driverInfo),
      .software = adapter.properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
      .memory_bytes = DeviceMemoryBytes(adapter),
      .limits = LimitsOf(adapter),
      .architecture = fmt::format("vulkan1.{}", VK_API_VERSION_MINOR(adapter.version)),
  };
  AddFeatures(adapter, info);
  AddMatrices(adapter, info);
  AddFaults(adapter, info);
  OverrideFeatures(info);
  AddCapabilities(adapter, info);
  AddExtensions(adapter, info);
  return info;
}

}  // namespace hyb::backends::vulkan
