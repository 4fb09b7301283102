// SPIR-V cannot say that two addresses never meet, but it can say that memory is never written.
#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/back/spirv/passes.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/tiles/tiles.h"

namespace hyb::back::spirv {
namespace {

// The hub's intrinsics only order memory.
bool MayWriteBuffers(const llvm::Instruction& instruction) {
  if (!instruction.mayWriteToMemory() || hub::IntrinsicOf(instruction) || hub::KeptTileOperation(instruction) ||
      llvm::isa<llvm::FenceInst, llvm::LoadInst>(instruction)) {
    return false;
  }
  const auto* copy = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction);
  const auto written =
      copy != nullptr ? llvm::MemoryLocation::getForDest(copy) : llvm::MemoryLocation::getOrNone(&instruction);
  return !written || (written->Ptr->getType()->getPointerAddressSpace() != hub::kSharedSpace &&
                      !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(written->Ptr)));
}

}  // namespace

// Only `__restrict__` counts. What LLVM can prove of two addresses holds for one thread, not between two.
absl::Status MarkInvariantLoads(Lowering& lowering) {
  std::optional<llvm::SmallPtrSet<const llvm::Metadata*, 8>> unwritten;  // The scopes that every write stays out of.
  for (const llvm::Instruction& instruction : llvm::instructions(lowering.kernel)) {
    if (!MayWriteBuffers(instruction)) continue;
    const llvm::MDNode* avoided = instruction.getMetadata(llvm::LLVMContext::MD_noalias);
    if (avoided == nullptr) return absl::OkStatus();
    if (!unwritten) unwritten.emplace(avoided->op_begin(), avoided->op_end());
    unwritten->remove_if([&](const llvm::Metadata* scope) { return !llvm::is_contained(avoided->operands(), scope); });
  }
  if (!unwritten) return absl::OkStatus();
  for (llvm::Instruction& load : llvm::instructions(lowering.kernel)) {
    const llvm::MDNode* scopes = load.getMetadata(llvm::LLVMContext::MD_alias_scope);
    if (!llvm::isa<llvm::LoadInst>(load) || scopes == nullptr || scopes->getNumOperands() == 0) continue;
    if (llvm::getLoadStoreAddressSpace(&load) != hub::kGlobalSpace) continue;
    if (llvm::all_of(scopes->operands(), [&](const llvm::Metadata* scope) { return unwritten->contains(scope); })) {
      load.setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(load.getContext(), {}));
    }
  }
  return absl::OkStatus();
}

}  // namespace hyb::back::spirv
