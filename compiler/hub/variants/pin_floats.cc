#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/hub/lower/lower.h"
#include "compiler/hub/variants/variants.h"

namespace hyb::hub::variants {
namespace {

// Of 0 and -0, x86 gives whichever comes second, and LLVM orders them by which is a constant. This form is still one
// instruction if the second is.
void PinExtremes(llvm::Function& kernel) {
  for (llvm::IntrinsicInst* call : passes::Collect<llvm::IntrinsicInst>(kernel)) {
    const bool greatest = call->getIntrinsicID() == llvm::Intrinsic::maxnum;
    if (!greatest && call->getIntrinsicID() != llvm::Intrinsic::minnum) continue;
    llvm::IRBuilder<> builder(call);
    llvm::Value* const first = call->getArgOperand(0);
    llvm::Value* const second = call->getArgOperand(1);
    llvm::Value* const wins = greatest ? builder.CreateFCmpOGT(first, second) : builder.CreateFCmpOLT(first, second);
    llvm::Value* const extreme = builder.CreateSelect(wins, first, second);
    passes::Replace(*call, builder.CreateSelect(builder.CreateFCmpUNO(second, second), first, extreme));
  }
}

}  // namespace

absl::Status PinFloats(passes::Unit& unit) {
  FuseProducts(unit.kernel, unit.options.fusion);
  if (unit.options.has_gangs) PinExtremes(unit.kernel);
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
