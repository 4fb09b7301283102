#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {
namespace {

bool IsHint(const llvm::IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::donothing:
    case llvm::Intrinsic::prefetch:
    case llvm::Intrinsic::stackrestore: return true;
    default:
      return call.isAssumeLikeIntrinsic() &&
             (call.use_empty() || call.getIntrinsicID() == llvm::Intrinsic::invariant_start);
  }
}

void RemoveHints(llvm::Function& kernel) {
  bool scopes_repeat = false;
  for (llvm::IntrinsicInst* call : Collect<llvm::IntrinsicInst>(kernel)) {
    if (!IsHint(*call)) continue;
    scopes_repeat |= llvm::isa<llvm::NoAliasScopeDeclInst>(call) && !call->getParent()->isEntryBlock();
    if (!call->use_empty()) call->replaceAllUsesWith(llvm::PoisonValue::get(call->getType()));
    call->eraseFromParent();
  }
  // Without its marker, a `__restrict__` that holds for one round of a loop would seem to hold for all.
  if (!scopes_repeat) return;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    instruction.setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
    instruction.setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
  }
}

// A way out that is never taken would still keep the threads of a switch from meeting after it.
void RemoveImpossibleDefault(llvm::SwitchInst& choice) {
  if (!choice.defaultDestUndefined() || choice.getNumCases() == 0) return;
  choice.getDefaultDest()->removePredecessor(choice.getParent());
  choice.setDefaultDest(choice.case_begin()->getCaseSuccessor());
  choice.removeCase(choice.case_begin());
  choice.setMetadata(llvm::LLVMContext::MD_prof, nullptr);
}

}  // namespace

absl::Status StripHints(Unit& unit) {
  llvm::Function& kernel = unit.kernel;
  for (llvm::SwitchInst* choice : Collect<llvm::SwitchInst>(kernel)) RemoveImpossibleDefault(*choice);
  llvm::removeUnreachableBlocks(kernel);
  for (llvm::UnreachableInst* end : Collect<llvm::UnreachableInst>(kernel)) {
    llvm::IRBuilder<>(end).CreateRetVoid();
    end->eraseFromParent();
  }
  kernel.removeFnAttr(llvm::Attribute::NoReturn);
  RemoveHints(kernel);
  // A shuffle that the optimiser could share with its like is an exchange like any other from here on.
  for (llvm::CallInst* call : Collect<llvm::CallInst>(kernel)) {
    if (IntrinsicOf(*call) == Intrinsic::kWarpShuffle) call->removeFnAttr(llvm::Attribute::Memory);
  }
  unit.optimizer.Run(kernel, "lower-constant-intrinsics,dce");
  for (llvm::AllocaInst* variable : Collect<llvm::AllocaInst>(kernel)) {
    if (variable != &kernel.getEntryBlock().front()) variable->moveBefore(&kernel.getEntryBlock().front());
  }
  RemoveUnreferenced(unit);
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
