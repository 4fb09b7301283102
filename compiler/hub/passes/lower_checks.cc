#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/hub/checks.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {
namespace {

std::vector<llvm::CallInst*> ChecksOf(llvm::Function& kernel) {
  std::vector<llvm::CallInst*> checks = Collect<llvm::CallInst>(kernel);
  std::erase_if(checks, [](llvm::CallInst* call) { return AsCheck(*call) == nullptr; });
  return checks;
}

// The optimiser does not know that an address in shared memory is never null.
bool AlwaysHolds(llvm::Value* condition) {
  const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(condition);
  if (compare == nullptr) return condition == llvm::ConstantInt::getTrue(condition->getContext());
  return compare->getPredicate() == llvm::CmpInst::ICMP_NE && compare->getOperand(0)->getType()->isPointerTy() &&
         llvm::isa<llvm::ConstantPointerNull>(compare->getOperand(1)->stripPointerCasts()) &&
         llvm::isa<llvm::GlobalVariable, llvm::AllocaInst>(llvm::getUnderlyingObject(compare->getOperand(0)));
}

}  // namespace

void DropRedundantChecks(llvm::Function& kernel) {
  // Only the latest few of one condition are looked at, to keep this linear.
  constexpr std::size_t kMaxCompared = 8;
  const llvm::DominatorTree dominators(kernel);
  llvm::DenseMap<llvm::Value*, std::vector<llvm::CallInst*>> kept;
  for (llvm::CallInst* check : ChecksOf(kernel)) {
    llvm::Value* holds = check->getArgOperand(0);
    std::vector<llvm::CallInst*>& same = kept[holds];
    if (AlwaysHolds(holds) || llvm::any_of(llvm::ArrayRef(same).take_back(kMaxCompared),
                                           [&](auto* earlier) { return dominators.dominates(earlier, check); })) {
      check->eraseFromParent();
    } else {
      same.push_back(check);
    }
  }
}

absl::Status LowerChecks(Unit& unit) {
  const std::vector<llvm::CallInst*> checks = ChecksOf(unit.kernel);
  if (checks.empty()) return absl::OkStatus();
  llvm::LLVMContext& context = unit.kernel.getContext();
  llvm::BasicBlock* failure = llvm::BasicBlock::Create(context, "failure", &unit.kernel);
  llvm::IRBuilder<> builder(failure);
  llvm::PHINode* status = builder.CreatePHI(builder.getPtrTy(), checks.size());
  llvm::PHINode* fault = builder.CreatePHI(builder.getInt32Ty(), checks.size());
  constexpr llvm::AtomicOrdering kRelaxed = llvm::AtomicOrdering::Monotonic;
  builder
      .CreateAtomicCmpXchg(builder.CreateAddrSpaceCast(status, builder.getPtrTy(kGlobalSpace)), builder.getInt32(0),
                           fault, llvm::Align(4), kRelaxed, kRelaxed)
      ->setMetadata(kRecordsFault, llvm::MDNode::get(context, {}));
  builder.CreateRetVoid();

  llvm::MDNode* likely = llvm::MDBuilder(context).createLikelyBranchWeights();
  // From the last, so that no instruction is moved twice.
  for (llvm::CallInst* check : llvm::reverse(checks)) {
    llvm::BasicBlock* block = check->getParent();
    llvm::BasicBlock* rest = block->splitBasicBlock(check);
    block->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(block);
    builder.SetCurrentDebugLocation(check->getDebugLoc());
    builder.CreateCondBr(check->getArgOperand(0), rest, failure, likely);
    status->addIncoming(check->getArgOperand(1), block);
    fault->addIncoming(check->getArgOperand(2), block);
    check->eraseFromParent();
  }
  unit.optimizer.Run(unit.kernel,
                     "early-cse<memssa>,correlated-propagation,instcombine<no-verify-fixpoint>,simplifycfg,"
                     "loop-mssa(licm<allowspeculation>),gvn,adce,instcombine<no-verify-fixpoint>,simplifycfg");
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
