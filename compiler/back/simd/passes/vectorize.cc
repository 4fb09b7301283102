#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>

#include "compiler/back/simd/gang/block_body.h"
#include "compiler/back/simd/gang/control_tree.h"
#include "compiler/back/simd/gang/emit.h"
#include "compiler/back/simd/gang/patterns.h"
#include "compiler/back/simd/gang/phi_variables.h"
#include "compiler/back/simd/passes/passes.h"
#include "compiler/back/simd/passes/thread_analysis.h"

namespace hyb::back::simd::passes {
namespace {

using gang::LaneSet;
using gang::Node;
using llvm::BasicBlock;
using llvm::Value;

// Emits the control tree as nested conditions and loops: a node's code, then each child's if any lane gets there.
// So definitions still dominate their uses. An edge assigns its target's phis, and notes in a variable who has come:
// a mask if the target is partial, else just a flag, since the target then has all the lanes of its dominator.
class ControlEmitter {
 public:
  ControlEmitter(gang::Gang& gang, const gang::ControlTree& tree, llvm::ScalarEvolution& evolution,
                 gang::CacheHints& hints)
      : gang_(gang), builder_(gang.builder()), tree_(tree), evolution_(evolution), hints_(hints), phis_(gang) {}

  void Emit(const Node& node, const LaneSet& mask) {
    if (node.loop != nullptr && node.divergent) phis_.KeepResultsInPlace(*node.loop);
    for (const Node* child : node.children) {
      if (!IsEmittedAtEdge(*child)) Expect(*child);
    }
    if (node.loop != nullptr) {
      EmitLoop(node, mask);
    } else {
      EmitBlock(node, mask);
    }
    for (const Node* child : node.children) {
      if (!IsEmittedAtEdge(*child)) EmitIfReached(*child, mask);
    }
  }

 private:
  struct OpenLoop {
    BasicBlock* header;
    BasicBlock* after;
    llvm::AllocaInst* staying;  // The lanes that go round again, if the loop is divergent.
  };

  // Who has come to a node, by the edges emitted so far.
  struct Arrivals {
    llvm::AllocaInst* variable = nullptr;
    std::uint64_t possible = 0;
    bool coherent = true;
  };

  // Such a node needs no variable to tell whether it is reached.
  bool IsEmittedAtEdge(const Node& node) const {
    const BasicBlock* const from = node.block->getSinglePredecessor();
    if (from == nullptr) return false;
    return IsEarlyReturn(*node.block) || (!node.certain() && tree_.NodeOf(from).level == node.level);
  }

  void Expect(const Node& node) {
    phis_.Clear(*node.block);
    if (node.certain()) return;
    llvm::Type* const type = builder_.getIntNTy(node.partial ? gang_.lanes() : 1);
    arrivals_[&node].variable = gang_.NewVariable(type);
    builder_.CreateStore(llvm::Constant::getNullValue(type), arrivals_[&node].variable);
  }

  Value* Read(llvm::AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  void If(Value* condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise = [] {}) {
    BasicBlock* const arms[] = {gang_.NewBlock(), gang_.NewBlock()};
    builder_.CreateCondBr(condition, arms[0], arms[1]);
    BasicBlock* const after = gang_.NewBlock();
    for (BasicBlock* arm : arms) {
      builder_.SetInsertPoint(arm);
      (arm == arms[0] ? then : otherwise)();
      builder_.CreateBr(after);
    }
    builder_.SetInsertPoint(after);
  }

  void IfAny(const LaneSet& lanes, llvm::function_ref<void(const LaneSet&)> then) {
    if (lanes.possible == 0) return;
    If(Any(builder_, lanes), [&] { then(lanes.NotEmpty()); });
  }

  void Jump(BasicBlock* target) {
    builder_.CreateBr(target);
    builder_.SetInsertPoint(gang_.NewBlock("dead"));
  }

  void EmitIfReached(const Node& node, const LaneSet& dominators_mask) {
    if (node.certain()) return Emit(node, dominators_mask);
    const Arrivals arrivals = arrivals_[&node];
    Value* const arrived = Read(arrivals.variable);
    if (!node.partial) return If(arrived, [&] { Emit(node, dominators_mask); });
    IfAny({.bits = arrived, .possible = arrivals.possible, .coherent = arrivals.coherent},
          [&](const LaneSet& lanes) { Emit(node, lanes); });
  }

  void EmitLoop(const Node& node, LaneSet mask) {
    const OpenLoop loop = loops_[node.loop] = {gang_.NewBlock("loop"), gang_.NewBlock("after"),
                                               node.divergent ? gang_.NewVariable(mask.bits->getType()) : nullptr};
    if (node.divergent) builder_.CreateStore(mask.bits, loop.staying);
    builder_.CreateBr(loop.header);
    builder_.SetInsertPoint(loop.header);
    if (node.block->getTerminator()->hasMetadata(kTakesTurns)) {
      builder_.CreateCall(loop.header->getModule()->getOrInsertFunction(kTakesTurns, builder_.getVoidTy()));
    }
    if (node.divergent) {
      mask = {.bits = Read(loop.staying),
              .possible = mask.possible,
              .coherent = mask.coherent && IsCoherent(gang_.patterns(), *node.loop)};
      builder_.CreateStore(llvm::Constant::getNullValue(mask.bits->getType()), loop.staying);
    }
    Emit(tree_.NodeOf(node.block), mask);
    if (node.divergent) {
      builder_.CreateCondBr(builder_.CreateIsNotNull(Read(loop.staying)), loop.header, loop.after);
    } else {
      builder_.CreateUnreachable();  // Each of its edges jumps.
    }
    builder_.SetInsertPoint(loop.after);
  }

  void EmitBlock(const Node& node, const LaneSet& mask) {
    gang_.set_mask(mask);
    phis_.Read(*node.block);
    // The next round's values may be assigned under a condition; this round's must not live on in their place.
    if (IsHeader(node)) phis_.Clear(*node.block);
    gang::EmitBlockBody(gang_, *node.block, evolution_, hints_);

    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(node.block->getTerminator());
    if (branch == nullptr) return;
    const auto take = [&](unsigned index, const LaneSet& lanes) {
      gang_.set_mask(mask);
      if (lanes.possible != 0) EmitEdge(node, *branch->getSuccessor(index), lanes);
    };
    if (branch->isUnconditional()) return take(0, mask);
    if (!node.divergent) {
      return If(gang_.Scalar(branch->getCondition()), [&] { take(0, mask); }, [&] { take(1, mask); });
    }
    if (node.level != nullptr && node.level->getLoopLatch() == node.block) phis_.UpdateResults(*node.level);
    const LaneSet condition = LanesWhere(gang_, branch->getCondition());
    const LaneSet lanes[] = {Intersection(builder_, mask, condition),
                             Intersection(builder_, mask, Complement(builder_, condition))};
    // The first edge to reach a node has nothing to blend with, so that should be the one that only skips ahead.
    const Node& second = tree_.NodeOf(branch->getSuccessor(1));
    const bool swap = IsEarlyReturn(*second.block) ||
                      (!IsEarlyReturn(*branch->getSuccessor(0)) && second.level == node.level && second.certain());
    take(swap ? 1 : 0, lanes[swap ? 1 : 0]);
    take(swap ? 0 : 1, lanes[swap ? 0 : 1]);
  }

  // Lanes that came by other edges, or in earlier rounds, keep their values.
  void AssignPhis(const Node& from, const Node& target, const LaneSet& lanes) {
    const auto assign = [&](const LaneSet* only) {
      phis_.Assign(*from.block, *target.block, only);
      return nullptr;
    };
    const auto blend = [&](const LaneSet& some) {
      // If these are all lanes that can have come, there is nothing to keep.
      const bool may_be_all = some.coherent && (arrivals_[&target].possible & ~some.possible) == 0 &&
                              (from.level == target.level || some.possible == some.universe());
      gang_.Choose(
          may_be_all ? IsFull(builder_, some) : builder_.getFalse(), [&] { return assign(nullptr); },
          [&] { return assign(&some); });
    };
    if (!phis_.AssignsAny(*from.block, *target.block)) return;
    const bool first = from.level == target.level && arrivals_[&target].possible == 0;
    if (!target.join || IsEmittedAtEdge(target) || IsHeader(target) || first) {
      assign(nullptr);
    } else if (from.level != target.level) {
      IfAny(lanes, blend);  // In most rounds no lane leaves.
    } else {
      blend(lanes);
    }
  }

  void EmitEdge(const Node& from, const BasicBlock& block, const LaneSet& lanes) {
    const Node& target = tree_.NodeOf(&block);
    AssignPhis(from, target, lanes);
    if (IsHeader(target)) {
      if (from.level == target.level) Repeat(loops_.at(target.level), lanes);
      return;
    }

    if (IsEmittedAtEdge(target) && from.divergent) {
      IfAny(lanes, [&](const LaneSet& some) { Emit(target, some); });
    } else if (IsEmittedAtEdge(target)) {
      Emit(target, lanes);
    } else {
      NoteArrival(target, lanes);
    }

    const llvm::Loop* left = nullptr;  // The outermost loop that the whole gang leaves by this edge.
    for (const llvm::Loop* loop = from.level; loop != target.level && !tree_.NodeOf(loop).divergent;
         loop = loop->getParentLoop()) {
      left = loop;
    }
    if (left != nullptr) Jump(loops_.at(left).after);
  }

  void NoteArrival(const Node& target, const LaneSet& lanes) {
    Arrivals& arrivals = arrivals_[&target];
    arrivals.possible |= lanes.possible;
    arrivals.coherent &= lanes.coherent;
    if (target.certain()) return;
    builder_.CreateStore(target.partial ? builder_.CreateOr(Read(arrivals.variable), lanes.bits) : builder_.getTrue(),
                         arrivals.variable);
  }

  static bool IsHeader(const Node& node) { return node.level != nullptr && node.dominator == nullptr; }

  void Repeat(const OpenLoop& loop, const LaneSet& lanes) {
    if (loop.staying == nullptr) return Jump(loop.header);
    builder_.CreateStore(lanes.bits, loop.staying);
  }

  gang::Gang& gang_;
  llvm::IRBuilder<>& builder_;
  const gang::ControlTree& tree_;
  llvm::ScalarEvolution& evolution_;
  gang::CacheHints& hints_;
  gang::PhiVariables phis_;
  llvm::DenseMap<const Node*, Arrivals> arrivals_;
  llvm::DenseMap<const llvm::Loop*, OpenLoop> loops_;
};

// The lanes that are threads of the block. Only the last gang can be short.
LaneSet StartingMask(const Unit& unit, gang::Gang& gang) {
  llvm::IRBuilder<>& builder = gang.builder();
  LaneSet mask = gang.AllLanes();
  const unsigned rest = unit.threads() % unit.lanes;
  if (rest == 0) return mask;
  const LaneSet last = LaneSet::Constant(mask.bits->getType(), llvm::maskTrailingOnes<std::uint64_t>(rest));
  if (unit.gangs() == 1) return last;
  Value* const is_last =
      builder.CreateICmpEQ(gang.Scalar(unit.function->getArg(kGang)), builder.getInt32(unit.gangs() - 1));
  mask.bits = builder.CreateSelect(is_last, last.bits, mask.bits);
  mask.certain = last.certain;
  return mask;
}

void EmitGang(const Unit& unit, llvm::Function& vectorized) {
  llvm::Function& thread = *unit.function;
  ThreadAnalysis analysis(thread, unit.lanes);
  gang::Gang gang(vectorized, analysis.patterns, unit.target, unit.lanes);
  for (const llvm::Argument& argument : thread.args()) {
    gang.Define(&argument, {.bases = {vectorized.getArg(argument.getArgNo())}});
  }
  gang::CacheHints hints(thread, analysis.loops, analysis.evolution, *thread.getArg(kLaunch), *thread.getArg(kBlockX));
  ControlEmitter(gang, analysis.tree, analysis.evolution, hints)
      .Emit(analysis.tree.NodeOf(&thread.getEntryBlock()), StartingMask(unit, gang));
  gang.builder().CreateRetVoid();
}

}  // namespace

absl::Status Vectorize(Unit& unit) {
  HYB_RETURN_IF_ERROR(gang::CheckInstructions(*unit.function));
  auto* const vectorized =
      llvm::Function::Create(unit.function->getFunctionType(), llvm::GlobalValue::InternalLinkage, "gang", unit.module);
  EmitGang(unit, *vectorized);
  llvm::EliminateUnreachableBlocks(*vectorized);
  unit.function->eraseFromParent();
  unit.function = vectorized;
  return absl::OkStatus();
}

}  // namespace hyb::back::simd::passes
