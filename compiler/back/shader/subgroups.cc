#include "compiler/back/shader/subgroups.h"

#include <algorithm>

#include "base/abi/vulkan.h"

namespace hyb::back::shader {
namespace {

bool DeclaresSubgroups(const Instruction& it) {
  return it.opcode == spv::OpCapability &&
         ((it[0] >= spv::CapabilityGroupNonUniform && it[0] <= spv::CapabilityGroupNonUniformQuad) ||
          it[0] == spv::CapabilitySubgroupBallotKHR || it[0] == spv::CapabilitySubgroupVoteKHR ||
          it[0] == spv::CapabilityGroupNonUniformPartitionedNV || it[0] == spv::CapabilityCooperativeMatrixKHR);
}

}  // namespace

absl::StatusOr<Shape> ArrangeSubgroups(Binary& module, const DeviceInfo& device, DeviceCode& code) {
  const Shape block = BlockOf(module);
  const auto uses_subgroups = [&](const Instruction& it) {
    return DeclaresSubgroups(it) ||
           (it.opcode == spv::OpControlBarrier && (*module.Find(it[0]))[0] == spv::ScopeSubgroup);
  };
  if (std::ranges::none_of(module.instructions, uses_subgroups)) return block;
  if (kWarpSize < device.feature(abi::vulkan::kMinSubgroupSize) ||
      kWarpSize > device.feature(abi::vulkan::kMaxSubgroupSize)) {
    return Unavailable("the driver of device {} has no subgroups of {} lanes", device.id(), kWarpSize);
  }
  const std::uint32_t threads = Volume(block);
  for (Instruction& it : module.instructions) {
    if (it.opcode == spv::OpExecutionMode && it[1] == spv::ExecutionModeLocalSize)
      it.operands = {it[0], it[1], threads, 1, 1};
  }
  // Left to itself, a driver may run fewer lanes than gl_SubgroupSize says.
  code.properties = VulkanProperties{.subgroup_size = kWarpSize, .full_subgroups = threads % kWarpSize == 0};
  return block;
}

}  // namespace hyb::back::shader
