// Each innermost counted loop with checks gets a copy. One test before the two chooses the loop without those checks
// whose outcome it can tell, or else the copy, which fails exactly where the source does.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/hub/checks.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {
namespace {

// The copy of a longer loop costs more to compile than its checks do to run.
constexpr std::size_t kMaxLoopInstructions = 1500;

// An i32 that goes by equal steps, compared with one that the loop does not change.
struct Comparison {
  llvm::CmpInst::Predicate predicate;
  const llvm::SCEVAddRecExpr* moving;
  const llvm::SCEV* limit;
  llvm::Value* value;  // That moves.
};

std::optional<Comparison> ComparisonOf(llvm::Value* condition, const llvm::Loop& loop,
                                       llvm::ScalarEvolution& evolution) {
  auto* compare = llvm::dyn_cast<llvm::ICmpInst>(condition);
  if (compare == nullptr || !compare->getOperand(0)->getType()->isIntegerTy(32)) return std::nullopt;
  for (const unsigned side : {0U, 1U}) {
    const auto* moving = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(compare->getOperand(side)));
    const llvm::SCEV* limit = evolution.getSCEV(compare->getOperand(1 - side));
    if (moving != nullptr && moving->getLoop() == &loop && moving->isAffine() &&
        evolution.isLoopInvariant(limit, &loop))
      return Comparison{side == 0 ? compare->getPredicate() : compare->getSwappedPredicate(), moving, limit,
                        compare->getOperand(side)};
  }
  return std::nullopt;
}

// Hoists the unchanging loads that the first round makes unless a check fails. If an invariant one will, they read the
// status instead, as their address may then be no good.
void HoistLoads(llvm::Loop& loop, llvm::LoopInfo& loops, const llvm::DominatorTree& dominators) {
  llvm::SmallVector<llvm::BasicBlock*> ends;
  loop.getExitingBlocks(ends);
  ends.push_back(loop.getLoopLatch());
  llvm::LoopBlocksRPO order(&loop);
  order.perform(&loops);
  llvm::IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  llvm::Value* passes = builder.getTrue();
  llvm::Value* status = nullptr;
  bool changed = false;
  for (llvm::BasicBlock* block : order) {
    const bool always_runs = llvm::all_of(ends, [&](auto* end) { return dominators.dominates(block, end); });
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      llvm::CallInst* check = always_runs ? AsCheck(instruction) : nullptr;
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (check != nullptr && loop.isLoopInvariant(check->getArgOperand(0))) {
        if (!loop.isLoopInvariant(check->getArgOperand(1))) return;
        passes = builder.CreateAnd(builder.CreateFreeze(check->getArgOperand(0)), passes);
        status = check->getArgOperand(1);
      } else if (!loop.hasLoopInvariantOperands(&instruction)) {
        continue;
      } else if (load == nullptr) {
        loop.makeLoopInvariant(&instruction, changed);
      } else if (always_runs && load->hasMetadata(llvm::LLVMContext::MD_invariant_load) &&
                 load->getPointerAddressSpace() == kGlobalSpace &&
                 load->getDataLayout().getTypeStoreSize(load->getType()) <= 8) {
        if (status != nullptr) {
          llvm::Value* spare = builder.CreatePointerCast(status, load->getPointerOperandType());
          load->setOperand(0, builder.CreateSelect(passes, load->getPointerOperand(), spare));
        }
        load->moveBefore(&*builder.GetInsertPoint());
      }
    }
  }
}

bool IsCandidate(const llvm::Loop& loop) {
  if (!loop.isInnermost() || !loop.isLoopSimplifyForm() || !loop.isLoopExiting(loop.getLoopLatch())) return false;
  std::size_t size = 0;
  bool checks = false;
  for (llvm::BasicBlock* block : loop.blocks()) {
    size += block->size();
    for (llvm::Instruction& instruction : *block) {
      // Threads that took different copies would not meet.
      if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction); call && call->isConvergent()) return false;
      checks |= AsCheck(instruction) != nullptr;
    }
  }
  return checks && size <= kMaxLoopInstructions;
}

class Versioner {
 public:
  Versioner(llvm::Loop& loop, llvm::LoopInfo& loops, llvm::DominatorTree& dominators, llvm::ScalarEvolution& evolution)
      : loop_(loop),
        loops_(loops),
        dominators_(dominators),
        evolution_(evolution),
        builder_(loop.getHeader()->getContext()),
        expander_(evolution, loop.getHeader()->getDataLayout(), "range") {
    expander_.disableCanonicalMode();
  }

  void Run(bool has_gangs) {
    auto* latch = llvm::dyn_cast<llvm::BranchInst>(loop_.getLoopLatch()->getTerminator());
    if (latch == nullptr || !HasCounter()) return;
    llvm::BranchInst* choice = CopyLoop();
    builder_.SetInsertPoint(choice);
    guard_ = builder_.getTrue();
    const std::vector<llvm::CallInst*> checks = HoistInvariantChecks();
    evolution_.forgetLoop(&loop_);
    evolution_.forgetBlockAndLoopDispositions();
    if (llvm::Value* last = LastRound(*latch)) {
      for (llvm::CallInst* check : checks) {
        if (Prove(check->getArgOperand(0), last)) check->eraseFromParent();
      }
    }
    if (has_gangs) {
      // A gang's indices are best left as the sum of a scalar and of a vector that does not change.
      guard_ = Emit(builder_, Intrinsic::kWholeGang, {guard_});
    } else {
      for (const auto& [index, moving] : indices_) MakeCounter(*index, *moving);
    }
    choice->setCondition(guard_);
  }

 private:
  bool HasCounter() {
    return llvm::any_of(loop_.getHeader()->phis(), [&](llvm::PHINode& phi) {
      const auto* moving =
          phi.getType()->isIntegerTy(32) ? llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution_.getSCEV(&phi)) : nullptr;
      return moving != nullptr && llvm::isa<llvm::SCEVConstant>(moving->getStepRecurrence(evolution_));
    });
  }

  // Gives the branch that chooses, which so far always takes the original.
  llvm::BranchInst* CopyLoop() {
    llvm::BasicBlock* before = loop_.getLoopPreheader();
    llvm::BasicBlock* preheader = llvm::SplitBlock(before, before->getTerminator(), &dominators_, &loops_);
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::BasicBlock*> blocks;
    llvm::cloneLoopWithPreheader(preheader, before, &loop_, copies, ".checked", &loops_, &dominators_, blocks);
    llvm::remapInstructionsInBlocks(blocks, copies);
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop_.getUniqueExitBlocks(exits);
    for (llvm::BasicBlock* exit : exits) {
      for (llvm::PHINode& phi : exit->phis()) {
        evolution_.forgetLcssaPhiWithNewPredecessor(&loop_, &phi);
        for (unsigned i = 0, count = phi.getNumIncomingValues(); i < count; ++i) {
          llvm::Value* copy = copies.lookup(phi.getIncomingValue(i));
          phi.addIncoming(copy != nullptr ? copy : phi.getIncomingValue(i),
                          llvm::cast<llvm::BasicBlock>(copies[phi.getIncomingBlock(i)]));
        }
      }
    }
    auto* choice =
        llvm::BranchInst::Create(preheader, llvm::cast<llvm::BasicBlock>(copies[preheader]), builder_.getTrue());
    llvm::ReplaceInstWithInst(before->getTerminator(), choice);
    dominators_.recalculate(*before->getParent());
    return choice;
  }

  void Require(llvm::Value* condition) { guard_ = builder_.CreateAnd(builder_.CreateFreeze(condition), guard_); }

  // Moves invariant checks into the guard, and gives the others.
  std::vector<llvm::CallInst*> HoistInvariantChecks() {
    std::vector<llvm::CallInst*> others;
    for (llvm::BasicBlock* block : loop_.blocks()) {
      for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
        llvm::CallInst* check = AsCheck(instruction);
        if (check == nullptr) continue;
        llvm::Value* holds = check->getArgOperand(0);
        // One that always fails is a throw, which the loop's own branches avoid.
        if (!loop_.isLoopInvariant(holds) || llvm::isa<llvm::Constant>(holds)) {
          others.push_back(check);
        } else {
          Require(holds);
          check->eraseFromParent();
        }
      }
    }
    return others;
  }

  bool CanExpand(const Comparison& comparison) {
    const llvm::Instruction* at = &*builder_.GetInsertPoint();
    return expander_.isSafeToExpandAt(comparison.moving->getStart(), at) &&
           expander_.isSafeToExpandAt(comparison.limit, at) &&
           expander_.isSafeToExpandAt(comparison.moving->getOperand(1), at);
  }

  llvm::Value* Expand(const llvm::SCEV* value) {
    return expander_.expandCodeFor(value, value->getType(), builder_.GetInsertPoint());
  }

  llvm::Value* Wide(const llvm::SCEV* value, bool is_signed) {
    return builder_.CreateIntCast(Expand(value), builder_.getInt64Ty(), is_signed);
  }

  void RequireNoWrap(llvm::Value* wide, bool is_signed) {
    llvm::Value* narrow = builder_.CreateTrunc(wide, builder_.getInt32Ty());
    Require(builder_.CreateICmpEQ(builder_.CreateIntCast(narrow, wide->getType(), is_signed), wide));
  }

  // An i64 that the number of the last round, from 0, is at most; null if the latch does not tell.
  llvm::Value* LastRound(llvm::BranchInst& latch) {
    std::optional<Comparison> test = ComparisonOf(latch.getCondition(), loop_, evolution_);
    const auto* step = test ? llvm::dyn_cast<llvm::SCEVConstant>(test->moving->getOperand(1)) : nullptr;
    if (!test || step == nullptr || !CanExpand(*test)) return nullptr;
    const std::int64_t stride = step->getAPInt().getSExtValue();
    llvm::CmpInst::Predicate goes_on = test->predicate;
    if (latch.getSuccessor(0) != loop_.getHeader()) goes_on = llvm::CmpInst::getInversePredicate(goes_on);
    const bool is_exact = goes_on == llvm::CmpInst::ICMP_NE && std::abs(stride) == 1;
    const bool rises = llvm::ICmpInst::isLT(goes_on) || llvm::ICmpInst::isLE(goes_on);
    if (!is_exact && (llvm::ICmpInst::isEquality(goes_on) || rises != (stride > 0))) return nullptr;

    const bool is_signed = !llvm::CmpInst::isUnsigned(goes_on);
    llvm::Value *first = Wide(test->moving->getStart(), is_signed), *limit = Wide(test->limit, is_signed);
    llvm::Value* distance = stride > 0 ? builder_.CreateSub(limit, first) : builder_.CreateSub(first, limit);
    if (is_exact) Require(builder_.CreateIsNotNeg(distance));
    const std::int64_t rounding = std::abs(stride) - (llvm::CmpInst::isNonStrictPredicate(goes_on) ? 0 : 1);
    distance = builder_.CreateBinaryIntrinsic(
        llvm::Intrinsic::smax, builder_.CreateAdd(distance, builder_.getInt64(rounding)), builder_.getInt64(0));
    llvm::Value* last = builder_.CreateUDiv(distance, builder_.getInt64(std::abs(stride)));
    RequireNoWrap(builder_.CreateAdd(first, builder_.CreateMul(last, builder_.getInt64(stride))), is_signed);
    return last;
  }

  // An order that holds in the first and the last round, with no wrap between, holds in all.
  bool Prove(llvm::Value* condition, llvm::Value* last_round) {
    const std::optional<Comparison> test = ComparisonOf(condition, loop_, evolution_);
    if (!test || llvm::ICmpInst::isEquality(test->predicate) || !CanExpand(*test)) return false;
    const bool is_signed = llvm::CmpInst::isSigned(test->predicate);
    llvm::Value *first = Wide(test->moving->getStart(), is_signed), *limit = Wide(test->limit, is_signed);
    llvm::Value* last =
        builder_.CreateAdd(first, builder_.CreateMul(last_round, Wide(test->moving->getOperand(1), true)));
    if (test->predicate != llvm::CmpInst::ICMP_ULT) RequireNoWrap(last, is_signed);
    for (llvm::Value* end : {first, last}) Require(builder_.CreateICmp(test->predicate, end, limit));
    if (test->predicate == llvm::CmpInst::ICMP_ULT) {
      Require(builder_.CreateIsNotNeg(builder_.CreateTrunc(limit, builder_.getInt32Ty())));
      indices_.insert({test->value, test->moving});
    }
    return true;
  }

  // It may have been worked out with sums that wrap. As a counter that cannot, it becomes a pointer that steps.
  void MakeCounter(llvm::Value& index, const llvm::SCEVAddRecExpr& moving) {
    if (llvm::isa<llvm::PHINode>(index)) return;
    llvm::Value *first = Expand(moving.getStart()), *step = Expand(moving.getOperand(1));
    llvm::PHINode* counter = llvm::PHINode::Create(index.getType(), 2, "index", loop_.getHeader()->begin());
    counter->addIncoming(first, loop_.getLoopPreheader());
    counter->addIncoming(llvm::IRBuilder<>(loop_.getLoopLatch()->getTerminator()).CreateNSWAdd(counter, step),
                         loop_.getLoopLatch());
    index.replaceAllUsesWith(counter);
  }

  llvm::Loop& loop_;
  llvm::LoopInfo& loops_;
  llvm::DominatorTree& dominators_;
  llvm::ScalarEvolution& evolution_;
  llvm::IRBuilder<> builder_;
  llvm::SCEVExpander expander_;
  llvm::Value* guard_ = nullptr;
  llvm::MapVector<llvm::Value*, const llvm::SCEVAddRecExpr*> indices_;  // Proved to be in range.
};

}  // namespace

absl::Status HoistChecks(Unit& unit) {
  if (llvm::none_of(llvm::instructions(unit.kernel), AsCheck)) return absl::OkStatus();
  DropRedundantChecks(unit.kernel);
  unit.optimizer.Run(unit.kernel, "loop-mssa(licm<allowspeculation>),loop-simplify,lcssa");
  llvm::FunctionAnalysisManager& analyses = unit.optimizer.Analyses();
  auto& loops = analyses.getResult<llvm::LoopAnalysis>(unit.kernel);
  auto& dominators = analyses.getResult<llvm::DominatorTreeAnalysis>(unit.kernel);
  const auto outer_first = loops.getLoopsInPreorder();
  for (llvm::Loop* loop : llvm::reverse(outer_first)) {
    if (loop->isLoopSimplifyForm()) HoistLoads(*loop, loops, dominators);
  }
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(unit.kernel);
  for (llvm::Loop* loop : outer_first) {
    if (IsCandidate(*loop)) Versioner(*loop, loops, dominators, evolution).Run(unit.options.has_gangs);
  }
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
