#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/hub/lower/lower.h"
#include "compiler/hub/variants/variants.h"

namespace hyb::hub::variants {

absl::Status PinFloats(passes::Unit& unit) {
  FuseProducts(unit.kernel, unit.options.fusion);
  for (llvm::Instruction* instruction : passes::Collect(unit.kernel)) {
    if (!llvm::isa<llvm::FPMathOperator>(instruction)) continue;
    // LLVM would fold it as fused, where the device would not run it so.
    if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(instruction);
        call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::fmuladd) {
      llvm::IRBuilder<> builder(instruction);
      llvm::Value* const product = builder.CreateFMul(call->getArgOperand(0), call->getArgOperand(1));
      passes::Replace(*instruction, builder.CreateFAdd(product, call->getArgOperand(2)));
      continue;
    }
    llvm::FastMathFlags kept;
    kept.setApproxFunc(instruction->hasApproxFunc() ||
                       (instruction->getOpcode() == llvm::Instruction::FDiv && instruction->hasAllowReciprocal()));
    instruction->copyFastMathFlags(kept);
  }
  return absl::OkStatus();
}

}  // namespace hyb::hub::variants
