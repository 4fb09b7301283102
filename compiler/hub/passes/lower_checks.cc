#include <llvm/ADT/SetVector.h>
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

// Whether the launch could show, after the thread has failed, that it got this far.
bool LeavesTrace(const llvm::Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  if (store == nullptr || !store->isSimple()) return instruction.mayHaveSideEffects();
  return store->getPointerAddressSpace() != kSharedSpace &&
         !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store->getPointerOperand()));
}

// Moves the check to just behind `anchor`, with all that it is worked out from, unless that reads memory which may
// change.
bool Raise(llvm::CallInst& check, llvm::Instruction& anchor, llvm::SmallPtrSetImpl<llvm::Value*>& between) {
  constexpr std::size_t kMaxMoved = 24;
  llvm::SmallSetVector<llvm::Instruction*, 8> needed;
  needed.insert(&check);
  for (std::size_t next = 0; next < needed.size(); ++next) {
    for (llvm::Value* operand : needed[next]->operands()) {
      if (!between.contains(operand)) continue;
      auto* step = llvm::cast<llvm::Instruction>(operand);
      const bool changes = step->mayReadOrWriteMemory() && !step->hasMetadata(llvm::LLVMContext::MD_invariant_load);
      if (changes || llvm::isa<llvm::CallInst>(step) || needed.size() == kMaxMoved) return false;
      needed.insert(step);
    }
  }
  llvm::SmallVector<llvm::Instruction*> last_first = needed.takeVector();
  llvm::sort(last_first, [](auto* a, auto* b) { return b->comesBefore(a); });
  for (llvm::Instruction* step : last_first) {
    step->moveAfter(&anchor);
    between.erase(step);
  }
  return true;
}

// Checks come first in each stretch of code, so that a GPU can have all its loads under way at once.
void GatherChecks(llvm::BasicBlock& block) {
  llvm::Instruction* anchor = nullptr;
  llvm::SmallPtrSet<llvm::Value*, 32> between;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
    llvm::CallInst* check = AsCheck(instruction);
    if (check == nullptr && !LeavesTrace(instruction)) {
      between.insert(&instruction);
      continue;
    }
    // Passing more would only keep more indices in registers.
    constexpr std::size_t kMaxPassed = 64;
    if (check == nullptr || anchor == nullptr || between.size() > kMaxPassed || !Raise(*check, *anchor, between))
      between.clear();
    anchor = &instruction;
  }
}

// A vote on a constant is that constant.
bool FoldVotes(llvm::Function& kernel) {
  bool any = false;
  for (llvm::CallInst* call : Collect<llvm::CallInst>(kernel)) {
    if (IntrinsicOf(*call) != Intrinsic::kWholeGang || !llvm::isa<llvm::Constant>(call->getArgOperand(0))) continue;
    Replace(*call, call->getArgOperand(0));
    any = true;
  }
  return any;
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
  if (ChecksOf(unit.kernel).empty()) return absl::OkStatus();
  for (llvm::BasicBlock& block : unit.kernel) GatherChecks(block);
  const std::vector<llvm::CallInst*> checks = ChecksOf(unit.kernel);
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
  if (FoldVotes(unit.kernel)) unit.optimizer.Run(unit.kernel, "simplifycfg,instcombine<no-verify-fixpoint>");
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
