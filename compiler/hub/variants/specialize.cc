#include <llvm/IR/IntrinsicInst.h>

#include "compiler/hub/blocks/blocks.h"
#include "compiler/hub/variants/facts.h"
#include "compiler/hub/variants/variants.h"

namespace hyb::hub::variants {
namespace {

// Each lets the next see more: a quotient may be the next divisor, and an unrolled loop may index an array of sizes.
constexpr int kMaxRounds = 4;

// A device gives something for the leading zeros of 0, where LLVM would drop all that uses them.
void DefineSpecialCases(llvm::Function& kernel) {
  for (llvm::IntrinsicInst* call : passes::Collect<llvm::IntrinsicInst>(kernel)) {
    if (llvm::is_contained({llvm::Intrinsic::ctlz, llvm::Intrinsic::cttz, llvm::Intrinsic::abs},
                           call->getIntrinsicID())) {
      call->setArgOperand(1, llvm::ConstantInt::getFalse(kernel.getContext()));
      call->dropPoisonGeneratingAnnotations();
    }
  }
}

absl::Status UseFacts(passes::Unit& unit, const LaunchFacts& facts) {
  llvm::Function& kernel = unit.kernel;
  VeilDivisors(kernel);
  DefineSpecialCases(kernel);
  DescribePointers(kernel, facts.pointers);
  SubstituteValues(kernel, facts);
  unit.is_specialized = true;
  for (int round = 0; round < kMaxRounds; ++round) {
    unit.optimizer.Run(kernel, "sccp,instsimplify,simplifycfg");
    if (UnveilSafeDivisors(kernel)) continue;
    HYB_RETURN_IF_ERROR(passes::Simplify(unit));
    HYB_RETURN_IF_ERROR(passes::UnrollLoops(unit));
    const bool substituted = SubstituteValues(kernel, facts);
    if (!UnveilSafeDivisors(kernel) && !substituted) break;
  }
  HYB_RETURN_IF_ERROR(passes::ResolveAddressSpaces(unit));
  HYB_RETURN_IF_ERROR(passes::Optimize(unit));
  unit.optimizer.Run(kernel, "infer-alignment");
  return absl::OkStatus();
}

}  // namespace

absl::Status Specialize(passes::Unit& unit) {
  const std::optional<LaunchFacts> facts = FactsOf(unit.module);
  if (facts && blocks::PlanOf(unit.module)) {
    return FailedPrecondition("a kernel whose blocks keep their state in global memory is not specialised");
  }
  if (unit.options.approximates) VeilApproximations(unit.kernel);
  if (facts) HYB_RETURN_IF_ERROR(UseFacts(unit, *facts));
  LiftVeils(unit.kernel);
  if (facts) HideNullAddresses(unit.kernel);
  return absl::OkStatus();
}

}  // namespace hyb::hub::variants
