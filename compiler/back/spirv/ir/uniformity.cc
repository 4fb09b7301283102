#include "compiler/back/spirv/ir/uniformity.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/back/spirv/ir/native.h"

namespace hyb::back::spirv {
namespace {

// Whether threads may get different results from equal operands. A plain load from one address gives all the same,
// or else it races.
bool VariesOfItself(const llvm::Instruction& instruction, const Lowering& lowering) {
  const std::optional<Native> native = NativeOf(instruction);
  if (!native) return false;
  switch (native->kind) {
    case Native::Kind::kBuiltIn: return native->code != spv::BuiltInWorkgroupId;
    case Native::Kind::kTile:
    case Native::Kind::kCollective: return true;
    case Native::Kind::kAccess:
      return native->code != spv::OpLoad || native->sharing == Sharing::kCoherent ||
             (native->array != Cell::kGlobal && lowering.arrays[native->array].storage == spv::StorageClassFunction);
    default: return false;
  }
}

}  // namespace

Uniformity::Uniformity(const Lowering& lowering) : post_dominators_(lowering.kernel) {
  for (const llvm::Instruction& instruction : llvm::instructions(lowering.kernel)) {
    if (VariesOfItself(instruction, lowering)) Mark(instruction);
  }
  while (!unvisited_.empty()) {
    const llvm::Instruction* instruction = unvisited_.back();
    unvisited_.pop_back();
    for (const llvm::User* user : instruction->users()) {
      const auto& dependent = *llvm::cast<llvm::Instruction>(user);
      // What a branch within a divergent region can split is part of that region already.
      if (dependent.isTerminator() && IsReachedByAll(dependent.getParent())) Diverge(*dependent.getParent());
      Mark(dependent);
    }
  }
}

void Uniformity::Mark(const llvm::Instruction& instruction) {
  if (varying_.insert(&instruction).second) unvisited_.push_back(&instruction);
}

// Threads are apart from the branch to its post-dominator. All that they compute there counts as varying, which
// covers a value that leaves a loop in different rounds.
void Uniformity::Diverge(const llvm::BasicBlock& branch) {
  const llvm::BasicBlock* meeting = post_dominators_.getNode(&branch)->getIDom()->getBlock();
  llvm::SetVector<const llvm::BasicBlock*> apart(llvm::succ_begin(&branch), llvm::succ_end(&branch));
  for (std::size_t next = 0; next < apart.size(); ++next) {
    const llvm::BasicBlock* block = apart[next];
    if (block == meeting) {
      for (const llvm::PHINode& phi : block->phis()) Mark(phi);
      continue;
    }
    if (varying_.insert(block).second) {
      for (const llvm::Instruction& instruction : *block) Mark(instruction);
    }
    apart.insert(llvm::succ_begin(block), llvm::succ_end(block));
  }
}

}  // namespace hyb::back::spirv
