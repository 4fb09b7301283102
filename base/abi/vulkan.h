// The contract between the SPIR-V writer and the Vulkan back end.
//
// DeviceCode::image is a SPIR-V module for Vulkan 1.2 with one entry point, "main". Buffers are reached by device
// address, so it has no descriptors. Shaders that stay SPIR-V from end to end follow base/abi/vulkan_shader.h instead.
// The work group is flat whatever the block's shape, and the module gives its size.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/abi/vulkan_faults.h"
#include "base/device_info.h"

namespace hyb::abi::vulkan {

// The first push constants. The argument block follows them where both fit in kPushConstantBytes.
struct LaunchHeader {
  std::uint32_t first_block[3];  // Added to the work group's id.
  std::uint32_t grid[3];
  std::uint64_t report;
  std::uint64_t constant_data;
  std::uint64_t arguments;  // The argument block's address where it is not pushed.
};
static_assert(sizeof(LaunchHeader) == 48);

// The debug name of the entry point's function if each work group must end before the next one starts.
inline constexpr std::string_view kSerialName = "hyb.serial_blocks";

// Specialisation constant: the launch's dynamic shared memory in bytes, rounded up to a multiple of 16, at least 16.
inline constexpr std::uint32_t kDynamicSharedConstant = 0;

// DeviceInfo::features. A device is listed only if it has Vulkan 1.2, bufferDeviceAddress, shaderInt64 and basic,
// vote, ballot and shuffle subgroup operations. The back end enables every feature that it reports.
inline constexpr std::string_view kPushConstantBytes = "push_constant_bytes";
// The driver's subgroups have the first size unless a pipeline asks for another, which lies between the other two.
inline constexpr std::string_view kUsualSubgroupSize = "usual_subgroup_size";
inline constexpr std::string_view kMinSubgroupSize = "min_subgroup_size";
inline constexpr std::string_view kMaxSubgroupSize = "max_subgroup_size";
// Past the end of a bound buffer, the driver reads zeros and drops writes.
inline constexpr std::string_view kRobustBuffers = "robust_buffers";
inline constexpr std::string_view kInt8 = "int8";
inline constexpr std::string_view kInt16 = "int16";
inline constexpr std::string_view kFloat16 = "float16";
inline constexpr std::string_view kFloat64 = "float64";
inline constexpr std::string_view kStorage8 = "storage8";    // In buffers.
inline constexpr std::string_view kStorage16 = "storage16";  // In buffers.
inline constexpr std::string_view kBufferInt64Atomics = "buffer_int64_atomics";
inline constexpr std::string_view kSharedInt64Atomics = "shared_int64_atomics";
inline constexpr std::string_view kBufferFloat32AtomicAdd = "buffer_float32_atomic_add";
inline constexpr std::string_view kSharedFloat32AtomicAdd = "shared_float32_atomic_add";
inline constexpr std::string_view kBufferFloat64AtomicAdd = "buffer_float64_atomic_add";
inline constexpr std::string_view kSharedFloat64AtomicAdd = "shared_float64_atomic_add";
inline constexpr std::string_view kMemoryModel = "memory_model";  // The Vulkan memory model, with device scope.
inline constexpr std::string_view kMaximalReconvergence = "maximal_reconvergence";
// A barrier that names only shared memory orders buffers too, and one that names both is much slower.
inline constexpr std::string_view kBarriersOrderBuffers = "barriers_order_buffers";
// A float's Exp2 is good to 2 ulp, where Vulkan promises 3 or more.
inline constexpr std::string_view kCloseExp2 = "close_exp2";

// Float controls. Each is the sum of the widths (16, 32, 64) for which the execution mode may be set.
inline constexpr std::string_view kDenormPreserve = "denorm_preserve";
inline constexpr std::string_view kSignedZeroInfNanPreserve = "signed_zero_inf_nan_preserve";
inline constexpr std::string_view kRoundToNearestEven = "round_to_nearest_even";
// What is set for one of the widths 16 and 64 must be set for the other.
inline constexpr std::string_view kTiesHalvesToDoubles = "ties_halves_to_doubles";
// Measured when the device opens.
inline constexpr std::string_view kFusedFma = "fused_fma";  // The sum of the widths whose Fma rounds once.
// The sum of the widths whose division and square root are correctly rounded.
inline constexpr std::string_view kExactDivideAndSqrt = "exact_divide_and_sqrt";

}  // namespace hyb::abi::vulkan
