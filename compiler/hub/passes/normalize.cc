#include <llvm/IR/AttributeMask.h>

#include <algorithm>

#include "compiler/hub/checks.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"
#include "compiler/hub/tiles/tiles.h"

namespace hyb::hub::passes {
namespace {

void ResolveAliases(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
}

void NormalizeAttributes(llvm::Function& function) {
  llvm::AttributeMask unwanted;
  unwanted.addAttribute(llvm::Attribute::NoInline).addAttribute(llvm::Attribute::OptimizeNone);
  unwanted.addAttribute(llvm::Attribute::OptimizeForSize).addAttribute(llvm::Attribute::MinSize);
  unwanted.addAttribute("target-cpu").addAttribute("target-features");
  function.removeFnAttrs(unwanted);
  function.setConvergent();  // Until it is inlined, any function may hide a barrier.
  for (llvm::CallInst* call : Collect<llvm::CallInst>(function)) {
    if (const std::optional<Intrinsic> intrinsic = IntrinsicOf(*call)) {
      if (intrinsic == Intrinsic::kWholeGang) {  // It is not a source's to ask.
        Replace(*call, call->getArgOperand(0));
        continue;
      }
      Declare(*function.getParent(), *intrinsic);
      // A front end may say of a shuffle that all lanes make it in step. Equal ones in a row are then one.
      const bool shareable = intrinsic == Intrinsic::kWarpShuffle && call->doesNotAccessMemory();
      const bool aligned = IsAligned(*call);
      call->setAttributes({});
      if (aligned) MarkAligned(*call);
      if (shareable) call->setDoesNotAccessMemory();
    }
  }
}

// The optimiser takes two globals to be two objects.
void MergeDynamicSharedMemory(llvm::Module& module) {
  llvm::GlobalVariable* first = nullptr;
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    if (global.getAddressSpace() != kSharedSpace || !global.isDeclaration()) continue;
    if (first == nullptr) {
      first = &global;
      continue;
    }
    first->setAlignment(std::max(first->getAlign().valueOrOne(), global.getAlign().valueOrOne()));
    global.replaceAllUsesWith(first);
    global.eraseFromParent();
  }
}

}  // namespace

absl::Status Normalize(Unit& unit) {
  ResolveAliases(unit.module);
  RemoveUnreferenced(unit);
  for (llvm::Function& function : unit.module) {
    if (!function.isDeclaration()) NormalizeAttributes(function);
  }
  DeclareChecks(unit.module);
  MergeDynamicSharedMemory(unit.module);
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
