#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/hub/intrinsic_table.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/tiles/tiles.h"
#include "compiler/hub/waits/waits.h"

namespace hyb::hub {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;
using Blocks = llvm::SmallSetVector<const BasicBlock*, 16>;

// The blocks that a thread may pass from `first` until it comes to `branch` again, or to where that one's arms meet.
Blocks Arm(const BasicBlock& branch, const BasicBlock* first, const BasicBlock* meeting) {
  Blocks arm;
  if (first != meeting) arm.insert(first);
  for (std::size_t next = 0; next < arm.size(); ++next) {
    if (arm[next] == &branch) continue;
    for (const BasicBlock* successor : llvm::successors(arm[next])) {
      if (successor != meeting) arm.insert(successor);
    }
  }
  return arm;
}

// Finds the branches at which the lanes of one warp may part.
class WarpDivergence {
 public:
  WarpDivergence(llvm::Function& kernel, const Shape& block, const llvm::PostDominatorTree& post_dominators)
      : layout_(kernel.getDataLayout()), rows_are_warps_(block[0] % kWarpSize == 0), block_(block) {
    for (const Instruction& instruction : llvm::instructions(kernel)) Raise(instruction, SpreadOf(instruction));
    while (!changed_.empty()) {
      const Instruction& instruction = *changed_.pop_back_val();
      for (const llvm::User* user : instruction.users()) {
        Raise(*llvm::cast<Instruction>(user), SpreadOf(*llvm::cast<Instruction>(user)));
      }
      if (!instruction.isTerminator()) continue;
      const BasicBlock* meeting = post_dominators[instruction.getParent()]->getIDom()->getBlock();
      for (const BasicBlock* first : llvm::successors(&instruction)) {
        for (const BasicBlock* apart : Arm(*instruction.getParent(), first, meeting)) RaisePhis(apart);
      }
      if (meeting != nullptr) RaisePhis(meeting);
    }
  }

  bool Parts(const BasicBlock& block) const { return Of(block.getTerminator()) != Spread::kSame; }

 private:
  enum class Spread : std::uint8_t {
    kSame,
    kLowBits,  // Lanes differ only in the low five bits.
    kAny,
  };

  Spread Of(const Value* value) const { return spreads_.lookup(value); }

  void Raise(const Instruction& instruction, Spread spread) {
    if (spread <= Of(&instruction)) return;
    spreads_[&instruction] = spread;
    changed_.push_back(&instruction);
  }

  void RaisePhis(const BasicBlock* block) {
    for (const llvm::PHINode& phi : block->phis()) Raise(phi, Spread::kAny);
  }

  bool IsMultipleOfWarp(const Value* value) const {
    return Of(value) == Spread::kSame && llvm::computeKnownBits(value, layout_).countMinTrailingZeros() >= 5;
  }

  Spread SpreadOfIntrinsic(const Instruction& call, Intrinsic intrinsic) const {
    switch (intrinsic) {
      case Intrinsic::kThreadId: {
        const std::uint64_t axis = llvm::cast<llvm::ConstantInt>(call.getOperand(0))->getZExtValue();
        if (axis == 0) return rows_are_warps_ ? Spread::kLowBits : Spread::kAny;
        return rows_are_warps_ || (axis == 2 && block_[0] * block_[1] % kWarpSize == 0) ? Spread::kSame : Spread::kAny;
      }
      case Intrinsic::kWarpShuffle:
        return Of(call.getOperand(1)) == Spread::kSame || Of(call.getOperand(2)) == Spread::kSame ? Spread::kSame
                                                                                                  : Spread::kAny;
      case Intrinsic::kWarpBallot: return Of(call.getOperand(0)) == Spread::kSame ? Spread::kSame : Spread::kAny;
      default: return Spread::kSame;
    }
  }

  Spread SpreadOf(const Instruction& it) const {
    if (const std::optional<Intrinsic> intrinsic = IntrinsicOf(it)) return SpreadOfIntrinsic(it, *intrinsic);
    if (KeptTileOperation(it)) return Spread::kAny;
    if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst, llvm::AllocaInst>(it)) return Spread::kAny;
    Spread most = Spread::kSame;
    for (const Value* operand : it.operand_values()) most = std::max(most, Of(operand));
    if (most != Spread::kLowBits) return most;
    if (llvm::isa<llvm::ZExtInst, llvm::SExtInst, llvm::TruncInst, llvm::FreezeInst>(it)) return most;
    if (!it.isBinaryOp() && !llvm::isa<llvm::ICmpInst>(it)) return Spread::kAny;

    const Value* right = it.getOperand(1);
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(right);
    switch (it.getOpcode()) {
      case Instruction::Add: return IsMultipleOfWarp(it.getOperand(0)) || IsMultipleOfWarp(right) ? most : Spread::kAny;
      case Instruction::Or:
      case Instruction::Xor: return most;
      case Instruction::And: return IsMultipleOfWarp(right) ? Spread::kSame : most;
      case Instruction::LShr:
      case Instruction::AShr: return constant != nullptr && constant->uge(5) ? Spread::kSame : Spread::kAny;
      case Instruction::UDiv:
      case Instruction::SDiv: return IsMultipleOfWarp(right) ? Spread::kSame : Spread::kAny;
      case Instruction::ICmp: {
        const llvm::CmpInst::Predicate predicate = llvm::cast<llvm::ICmpInst>(it).getPredicate();
        if (llvm::ICmpInst::isLT(predicate) || llvm::ICmpInst::isGE(predicate)) {
          return IsMultipleOfWarp(right) ? Spread::kSame : Spread::kAny;
        }
        const bool ends_warp = constant != nullptr && constant->getValue().countr_one() >= 5;
        return ends_warp && !llvm::ICmpInst::isEquality(predicate) ? Spread::kSame : Spread::kAny;
      }
      default: return Spread::kAny;
    }
  }

  const llvm::DataLayout& layout_;
  bool rows_are_warps_;
  Shape block_;
  llvm::DenseMap<const Value*, Spread> spreads_;
  llvm::SmallVector<const Instruction*> changed_;
};

bool MayJoin(const llvm::CallInst& a, const llvm::CallInst& b) {
  const Value* first = a.getArgOperand(0);
  const Value* second = b.getArgOperand(0);
  const bool known = llvm::isa<llvm::Constant>(first) && llvm::isa<llvm::Constant>(second);
  return a.getCalledOperand() == b.getCalledOperand() && (!known || first == second);
}

// The blocks that a thread may reach from `first` before it passes the block's barrier.
Blocks Ahead(const BasicBlock* first) {
  Blocks ahead;
  ahead.insert(first);
  for (std::size_t next = 0; next < ahead.size(); ++next) {
    if (llvm::any_of(*ahead[next], [](const Instruction& it) { return IntrinsicOf(it) == Intrinsic::kBarrier; }))
      continue;
    ahead.insert(llvm::succ_begin(ahead[next]), llvm::succ_end(ahead[next]));
  }
  return ahead;
}

}  // namespace

bool TakesWhoeverIsThere(const llvm::CallInst& operation) {
  if (operation.arg_empty()) return true;
  const auto* members = llvm::dyn_cast<Instruction>(operation.getArgOperand(0));
  return members != nullptr && IntrinsicOf(*members) == Intrinsic::kWarpActiveMask &&
         members->getParent() == operation.getParent();
}

std::vector<llvm::CallInst*> FindSplitWarpOperations(llvm::Function& kernel, const Shape& block) {
  if (kernel.getParent()->getNamedMetadata(kMembersAreTogether) != nullptr) return {};
  llvm::DenseMap<const BasicBlock*, std::vector<llvm::CallInst*>> calls;
  for (Instruction& instruction : llvm::instructions(kernel)) {
    if (!HasTrait(instruction, kWarpWide) || TakesWhoeverIsThere(llvm::cast<llvm::CallInst>(instruction))) continue;
    if (!IsAligned(instruction)) calls[instruction.getParent()].push_back(llvm::cast<llvm::CallInst>(&instruction));
  }
  if (calls.empty()) return {};

  const llvm::PostDominatorTree post_dominators(kernel);
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  const WarpDivergence divergence(kernel, block, post_dominators);
  llvm::SetVector<llvm::CallInst*, std::vector<llvm::CallInst*>> split;
  for (const BasicBlock& branch : kernel) {
    if (llvm::succ_size(&branch) < 2 || !divergence.Parts(branch)) continue;
    const BasicBlock* meeting = post_dominators[&branch]->getIDom()->getBlock();
    std::vector<Blocks> arms;
    for (const BasicBlock* first : llvm::successors(&branch)) arms.push_back(Arm(branch, first, meeting));
    const auto only_in = [&](const Blocks& arm, const Blocks& other) {
      std::vector<llvm::CallInst*> found;
      for (const BasicBlock* each : arm) {
        if (!other.contains(each)) llvm::append_range(found, calls.lookup(each));
      }
      return found;
    };
    for (const auto& [index, arm] : llvm::enumerate(arms)) {
      for (const Blocks& other : llvm::drop_begin(arms, index + 1)) {
        const std::vector<llvm::CallInst*> others = only_in(other, arm);
        for (llvm::CallInst* call : others.empty() ? others : only_in(arm, other)) {
          for (llvm::CallInst* partner : others) {
            if (!MayJoin(*call, *partner)) continue;
            split.insert(call);
            split.insert(partner);
          }
        }
      }
    }
    // A lane that passes a call by may make its own later, or in a later round. One that leaves a loop is mostly done.
    const llvm::Loop* loop = loops.getLoopFor(&branch);
    if (arms.size() != 2 || (loop != nullptr && loop->isLoopExiting(&branch))) continue;
    for (const unsigned side : {0, 1}) {
      std::vector<llvm::CallInst*> passed = only_in(arms[side], arms[1 - side]);
      std::erase_if(passed,
                    [](const llvm::CallInst* call) { return !llvm::isa<llvm::Constant>(call->getArgOperand(0)); });
      if (passed.empty()) continue;
      const bool goes_one_way =
          loop == nullptr || loop->getOutermostLoop()->isLoopInvariant(branch.getTerminator()->getOperand(0));
      for (const BasicBlock* later : Ahead(branch.getTerminator()->getSuccessor(1 - side))) {
        if (goes_one_way && arms[side].contains(later)) continue;
        for (llvm::CallInst* partner : calls.lookup(later)) {
          for (llvm::CallInst* call : passed) {
            if (!MayJoin(*call, *partner) || call->getArgOperand(0) != partner->getArgOperand(0)) continue;
            split.insert(call);
            split.insert(partner);
          }
        }
      }
    }
  }
  return split.takeVector();
}

}  // namespace hyb::hub
