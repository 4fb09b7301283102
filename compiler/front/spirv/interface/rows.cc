#include "compiler/front/spirv/interface/rows.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace hyb::front::spirv {

namespace {

// Whether it reads the grid's width, and no other side: to number the blocks, as in `y * width + x`.
bool FoldsRows(const Binary& binary, llvm::DenseSet<Id> grids) {
  llvm::DenseSet<Id> zeros;
  for (const Instruction& it : binary.instructions) {
    if (it.opcode == spv::OpConstant && it[0] == 0) zeros.insert(it.result);
    if (it.type == 0 || !grids.contains(it[0])) continue;
    if (it.opcode == spv::OpLoad) grids.insert(it.result);
    if (it.opcode == spv::OpCompositeExtract ? it[1] == 1 : it.opcode == spv::OpAccessChain && !zeros.contains(it[1]))
      return false;
  }
  return true;
}

}  // namespace

bool NeedsRows(const Binary& binary, const Shape& block) {
  llvm::DenseMap<Id, const Instruction*> definitions;
  llvm::DenseSet<Id> grids;
  llvm::DenseSet<Id> ids;  // The vectors that are made from an id, and the variables that hold one.
  for (const Instruction& it : binary.instructions) {
    definitions[it.result] = &it;
    if (it.opcode != spv::OpDecorate || it[1] != spv::DecorationBuiltIn) continue;
    if (it[2] == spv::BuiltInGlobalInvocationId || it[2] == spv::BuiltInWorkgroupId) ids.insert(it[0]);
    if (it[2] == spv::BuiltInNumWorkgroups) grids.insert(it[0]);
  }
  // Only a loop can step through the rows, and blocks of one row are numbered by all the sides.
  const bool loops = std::ranges::count(binary.instructions, spv::OpLoopMerge, &Instruction::opcode) > 0;
  const bool is_flat = Volume(block) == block[0];
  if (!loops && !is_flat && !FoldsRows(binary, grids)) grids.clear();
  bool rows = false;
  for (std::size_t before = 0; std::exchange(before, ids.size()) != ids.size();) {
    for (const Instruction& it : binary.instructions) {
      const bool takes_texel = it.opcode == spv::OpImageTexelPointer ||
                               (it.opcode >= spv::OpImageSampleImplicitLod && it.opcode <= spv::OpImageWrite);
      rows |= takes_texel && ids.contains(it[1]);
      if (it.type == 0 && it.opcode != spv::OpStore) continue;
      if (llvm::any_of(it.uses, [&](Id id) { return grids.contains(id); })) return false;
      if (llvm::none_of(it.uses, [&](Id id) { return ids.contains(id); })) continue;
      if (it.opcode == spv::OpStore) {
        if (ids.contains(it[1]) && definitions[it[0]]->opcode == spv::OpVariable) ids.insert(it[0]);
      } else if (it.opcode == spv::OpCompositeExtract) {
        rows |= it[1] != 0;
      } else if (it.opcode == spv::OpAccessChain || it.opcode == spv::OpInBoundsAccessChain) {
        rows |=
            it.operands.size() == 2 && definitions[it[1]]->opcode == spv::OpConstant && (*definitions[it[1]])[0] != 0;
      } else if (it.opcode == spv::OpFunctionCall) {
        // A function's parameters follow it, with at most lines between.
        const Instruction* parameter = definitions[it[0]];
        for (const Id argument : it.From(1)) {
          while ((++parameter)->opcode != spv::OpFunctionParameter) continue;
          if (ids.contains(argument)) ids.insert(parameter->result);
        }
      } else if (definitions[it.type]->opcode == spv::OpTypeVector) {
        ids.insert(it.result);
      }
    }
  }
  return rows;
}

}  // namespace hyb::front::spirv
