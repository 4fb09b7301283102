// Vulkan does not say which lane has which element of a cooperative matrix. Where that is known to be as for mma.sync,
// a matrix can be made of a lane's registers and taken apart again, and the driver needs no instruction for either.
#include "base/abi/vulkan_matrices.h"
#include "base/abi/vulkan_shader.h"
#include "compiler/back/spirv/ir/editing.h"
#include "compiler/back/spirv/passes.h"

namespace hyb::back::spirv {

hub::TileOperations KeptTiles(const DeviceInfo& device) {
  namespace vulkan = abi::vulkan;
  using enum hub::TileOperation;
  hub::TileOperations kept;
  if (!device.feature(vulkan::kMatricesInQuads) || !device.feature(vulkan::kMemoryModel) ||
      device.feature(vulkan::kMinSubgroupSize) != kWarpSize) {
    return kept;
  }
  const auto keep = [&](hub::TileOperation operation, std::string_view needed, const vulkan::MatrixProduct& product) {
    kept[static_cast<int>(operation)] = device.feature(needed) != 0 && device.feature(ProductFeature(product)) != 0;
  };
  keep(kProductF16, vulkan::kFloat16, {16, 8, 16, "f16", "f16", "f32", "f32"});
  const bool can_place_shared = llvm::all_of(kSharedBlockCapabilities, [&](spv::Capability capability) {
    return device.feature(abi::vulkan_shader::CapabilityFeature(capability)) != 0;
  });
  for (const auto load : {kLoadRows, kLoadColumns}) {
    kept[static_cast<int>(load)] = can_place_shared && kept[static_cast<int>(kProductF16)];
  }
  keep(kProductBf16, vulkan::kFloat16, {16, 16, 16, "bf16", "bf16", "f32", "f32"});
  keep(kProductS8, vulkan::kInt8, {16, 8, 32, "s8", "s8", "s32", "s32"});
  keep(kProductU8, vulkan::kInt8, {16, 8, 32, "u8", "u8", "u32", "u32"});
  return kept;
}

absl::Status LowerTiles(Lowering& lowering) {
  for (llvm::Instruction* instruction : InstructionsOf(lowering.kernel)) {
    const std::optional<hub::TileOperation> operation = hub::KeptTileOperation(*instruction);
    if (!operation) continue;
    lowering.subgroup_size = kWarpSize;
    lowering.places_shared |= hub::IsLoad(*operation);
    if (hub::IsLoad(*operation)) continue;
    llvm::IRBuilder<> builder(instruction);
    const auto operands = llvm::to_vector_of<llvm::Value*>(llvm::cast<llvm::CallInst>(instruction)->args());
    Replace(*instruction, EmitTile(builder, *operation, instruction->getType(), operands));
  }
  return absl::OkStatus();
}

}  // namespace hyb::back::spirv
