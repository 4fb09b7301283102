// Each thread keeps a label: the node that it is bound for. A node is placed once, as deep in the nest as the edges
// to it allow, and is guarded by a test of the label only if threads may pass that are bound for another. So ordinary
// shapes come out as they were written, and none makes the code grow more than in proportion.
//
// A barrier is placed only where the whole work group passes, and outside its node's guard. A loop round it that
// threads leave at different times runs in lockstep: all stay until none wants another round.
#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <map>
#include <optional>

#include "compiler/back/spirv/control/flow_graph.h"
#include "compiler/back/spirv/ir/editing.h"
#include "compiler/back/spirv/ir/launch_values.h"
#include "compiler/back/spirv/ir/nest_builder.h"
#include "compiler/back/spirv/passes.h"

namespace hyb::back::spirv {
namespace {

// Deeper than this, nodes follow one another under guards. Mesa miscompiles a nest of 80.
constexpr unsigned kMaxDepth = 24;

constexpr NodeId kReturned = ~0U;
constexpr NodeId kIdle = ~1U;  // Stands for all the labels of threads that only sit through a lockstep loop.

// The nodes that the threads at some point may be bound for, each with how many of its edges have been passed.
using Bound = std::map<NodeId, unsigned>;

void Merge(Bound& into, const Bound& more) {
  for (const auto& [node, edges] : more) into[node] += edges;
}

// A place in the nest.
struct Scope {
  std::optional<NodeId> loop;
  bool has_all_threads = true;
  bool in_lockstep = false;
  unsigned depth = 0;
  Bound* broken = nullptr;  // The threads that have left the loop early. Null where they must wait for its foot.

  Scope Inner(bool taken_alike) const { return {loop, has_all_threads && taken_alike, in_lockstep, depth + 1, broken}; }
};

// LLVM's promotion would search a block from its start for each slot that it both stores and loads.
void ForwardWithinBlocks(llvm::Function& kernel, llvm::ArrayRef<llvm::AllocaInst*> slots) {
  const llvm::DenseSet<const llvm::Value*> is_slot(slots.begin(), slots.end());
  for (llvm::BasicBlock& block : kernel) {
    llvm::DenseMap<const llvm::Value*, llvm::Value*> stored;
    for (llvm::Instruction& access : llvm::make_early_inc_range(block)) {
      const llvm::Value* slot = llvm::getLoadStorePointerOperand(&access);
      if (slot == nullptr || !is_slot.contains(slot)) continue;
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
        stored[slot] = store->getValueOperand();
      } else if (llvm::Value* value = stored.lookup(slot)) {
        access.replaceAllUsesWith(value);
        access.eraseFromParent();
      }
    }
  }
}

class Structurizer {
 public:
  explicit Structurizer(Lowering& lowering)
      : lowering_(lowering), graph_(TakeApart(lowering)), builder_(lowering, lowering.kernel.getEntryBlock()) {}

  absl::Status Run() {
    label_ = graph_.slots.emplace_back(builder_.CreateAlloca(builder_.getInt32Ty()));
    Bound bound;
    InRealLanes([&] { bound = PlaceAll({{0, 0}}, {}); });
    bound.erase(kReturned);
    if (!bound.empty()) return Internal("the control flow of {} is irreducible", lowering_.signature.name);
    builder_.CreateRetVoid();

    for (const FlowNode& node : graph_.nodes) node.code->dropAllReferences();
    for (const FlowNode& node : graph_.nodes) node.code->eraseFromParent();
    ForwardWithinBlocks(lowering_.kernel, graph_.slots);
    llvm::DominatorTree dominators(lowering_.kernel);
    llvm::PromoteMemToReg(graph_.slots, dominators);
    for (llvm::ICmpInst* test : tests_) FoldTest(*test);
    return absl::OkStatus();
  }

 private:
  static Barrier BarrierWithin(const FlowNode& node) { return node.is_header ? node.barrier_in_loop : node.barrier; }

  // Lanes that steer loops would also steer the number of barriers that their subgroup meets.
  void InRealLanes(llvm::function_ref<void()> place) {
    if (!lowering_.Has(fault::kPaddingSteersLoops) ||
        lowering_.invocations() % lowering_.device.feature(abi::vulkan::kUsualSubgroupSize) == 0) {
      return place();
    }
    // In a work group of one, the driver takes the index to be 0 in the padding too.
    llvm::Value* thread = lowering_.invocations() == 1 ? EmitBuiltIn(builder_, spv::BuiltInSubgroupLocalInvocationId)
                                                       : EmitThreadIndex(builder_, lowering_);
    builder_.Selection(builder_.CreateICmpULT(thread, builder_.getInt32(lowering_.invocations())), {place});
  }

  bool CanPlace(NodeId id, unsigned edges, const Scope& scope) const {
    if (id >= graph_.nodes.size()) return false;
    const FlowNode& node = graph_.nodes[id];
    if (edges != node.entries || (BarrierWithin(node) != Barrier::kNone && !scope.has_all_threads)) return false;
    // On CUDA, a thread that is on its way out finishes before the others pass their next barrier.
    return node.loop == scope.loop || (scope.in_lockstep && !node.loop && !node.leads_to_meeting);
  }

  // Places all that can be placed here. Whatever needs no barrier goes first, as other threads may wait for it.
  Bound PlaceAll(Bound bound, const Scope& scope) {
    while (true) {
      std::optional<NodeId> next;
      for (const auto& [id, edges] : bound) {
        if (!CanPlace(id, edges, scope)) continue;
        if (!next || BarrierWithin(graph_.nodes[id]) < BarrierWithin(graph_.nodes[*next])) next = id;
      }
      if (!next) return bound;
      bound.erase(*next);
      Merge(bound, bound.empty() ? Place(*next, scope) : PlaceAmongOthers(*next, scope));
    }
  }

  // For a node that all threads here are bound for.
  Bound Place(NodeId id, const Scope& scope) {
    const FlowNode& node = graph_.nodes[id];
    if (node.is_header) return PlaceLoop(id, scope);
    if (node.barrier != Barrier::kNone) EmitBarrier(builder_, lowering_, node.barrier);
    return PlaceCode(id, scope);
  }

  Bound PlaceAmongOthers(NodeId id, const Scope& scope) {
    const FlowNode& node = graph_.nodes[id];
    if (BarrierWithin(node) == Barrier::kNone || node.reached_by_all) {
      return Guard(id, scope, [&](const Scope& inner) { return Place(id, inner); });
    }
    if (node.is_header) return PlaceLoop(id, scope);
    EmitBarrier(builder_, lowering_, node.barrier);
    return Guard(id, scope, [&](const Scope& inner) { return PlaceCode(id, inner); });
  }

  Bound Guard(NodeId id, const Scope& scope, llvm::function_ref<Bound(const Scope&)> place) {
    const Scope inner = scope.Inner(graph_.nodes[id].reached_by_all);
    Bound bound;
    const auto guarded = [&] {
      bound = place(inner);
      if (inner.depth < kMaxDepth) bound = PlaceAll(bound, inner);
    };
    builder_.Selection(IsBoundFor(id), {guarded});
    return bound;
  }

  Bound PlaceCode(NodeId id, const Scope& scope) {
    const FlowNode& node = graph_.nodes[id];
    llvm::Instruction* end = node.code->getTerminator();
    builder_.GetInsertBlock()->splice(builder_.GetInsertPoint(), node.code, node.code->begin(), end->getIterator());
    if (node.targets.size() < 2) return Jump(node.targets.empty() ? kReturned : node.targets.front());

    llvm::Value* condition = llvm::cast<llvm::BranchInst>(end)->getCondition();
    const NodeId yes = node.targets[0];
    const NodeId no = node.targets[1];
    if (const bool on_yes = IsBreak(yes, no, scope);
        (on_yes || IsBreak(no, yes, scope)) && DriverTakesBreak(*condition, *scope.loop)) {
      Merge(*scope.broken, Jump(on_yes ? yes : no));
      builder_.Break(condition, on_yes);
      return Jump(on_yes ? no : yes);
    }
    const Scope inner = scope.Inner(node.branches_alike);
    if (inner.depth >= kMaxDepth || (!CanPlace(yes, 1, inner) && !CanPlace(no, 1, inner))) {
      builder_.CreateStore(builder_.CreateSelect(condition, builder_.getInt32(yes), builder_.getInt32(no)), label_);
      return {{yes, 1}, {no, 1}};
    }
    Bound bound;
    llvm::BasicBlock* header = builder_.GetInsertBlock();
    builder_.Selection(condition, {[&] { Merge(bound, PlaceAll(Jump(yes), inner)); },
                                   [&] { Merge(bound, PlaceAll(Jump(no), inner)); }});
    lowering_.constructs[header].dont_flatten = end->hasMetadata(llvm::LLVMContext::MD_prof);
    return bound;
  }

  // Whether a branch either leaves the loop for `exit`, or goes on with the same round at `other`.
  bool IsBreak(NodeId exit, NodeId other, const Scope& scope) const {
    return scope.broken != nullptr && exit != scope.loop && graph_.nodes[exit].loop != scope.loop &&
           graph_.nodes[other].loop == scope.loop;
  }

  // Such breaks come of cycles with several ways in, as where threads take turns. A condition from another block is
  // a load by now.
  bool DriverTakesBreak(const llvm::Value& condition, NodeId loop) const {
    const std::optional<NodeId> outer = graph_.nodes[loop].loop;
    if (!outer || !lowering_.Has(fault::kCrashesOnInnerBreak)) return true;
    if (llvm::isa<llvm::LoadInst>(condition)) return false;
    for (std::optional<NodeId> around = outer; around; around = graph_.nodes[*around].loop) {
      if (graph_.nodes[*around].barrier_in_loop != Barrier::kNone) return false;
    }
    return true;
  }

  // A loop with a barrier is left only at its foot, so threads that break wait there for the rest.
  Bound PlaceLoop(NodeId id, const Scope& scope) {
    const FlowNode& node = graph_.nodes[id];
    const bool lockstep = node.barrier_in_loop != Barrier::kNone && !node.reached_by_all;
    const bool may_break = node.barrier_in_loop == Barrier::kNone && !lowering_.Has(fault::kOverwritesLoopResults);
    Bound broken;
    const Scope inner{id, scope.has_all_threads && (lockstep || node.reached_by_all), lockstep, scope.depth + 1,
                      may_break ? &broken : nullptr};
    Bound bound;
    builder_.Loop([&] {
      if (lockstep) {
        bound = Guard(id, inner, [&](const Scope& guarded) { return PlaceCode(id, guarded); });
        bound.try_emplace(kIdle);
      } else {
        bound = PlaceCode(id, inner);
      }
      bound = PlaceAll(bound, inner);
      return lockstep ? AnyThread(IsBoundFor(id)) : IsBoundFor(id);
    });
    bound.erase(id);
    bound.erase(kIdle);
    Merge(bound, broken);
    return bound;
  }

  Bound Jump(NodeId target) {
    builder_.CreateStore(builder_.getInt32(target), label_);
    return {{target, 1}};
  }

  llvm::Value* IsBoundFor(NodeId id) {
    llvm::Value* test =
        builder_.CreateICmpEQ(builder_.CreateLoad(builder_.getInt32Ty(), label_), builder_.getInt32(id));
    return tests_.emplace_back(llvm::cast<llvm::ICmpInst>(test));
  }

  // Gives a loop whose last branch chose the label its own condition back, so that the driver can count its rounds.
  static void FoldTest(llvm::ICmpInst& test) {
    auto* label = llvm::dyn_cast<llvm::SelectInst>(test.getOperand(0));
    if (label == nullptr || !llvm::is_contained(label->operands(), test.getOperand(1))) return;
    llvm::Value* condition = label->getCondition();
    Replace(test,
            label->getTrueValue() == test.getOperand(1) ? condition : llvm::IRBuilder<>(&test).CreateNot(condition));
    if (label->use_empty()) label->eraseFromParent();
  }

  // A vote of the whole work group. Those in favour write the vote's number to one of two words in turn, so nothing
  // has to be reset and one barrier is enough.
  llvm::Value* AnyThread(llvm::Value* wish) {
    llvm::Type* word = builder_.getInt32Ty();
    if (votes_taken_ == nullptr) PrepareVotes();
    llvm::Value* number = builder_.CreateAdd(builder_.CreateLoad(word, votes_taken_), builder_.getInt32(1));
    builder_.CreateStore(number, votes_taken_);
    const Cell ballot{ballots_, builder_.CreateAnd(number, 1), word};
    builder_.Selection(wish, {[&] { EmitStore(builder_, ballot, number); }});
    EmitBarrier(builder_, lowering_, Barrier::kForWarps);
    return builder_.CreateICmpEQ(EmitLoad(builder_, ballot), number);
  }

  void PrepareVotes() {
    llvm::IRBuilder<> start(StartOf(lowering_.kernel));
    llvm::Type* word = start.getInt32Ty();
    ballots_ = lowering_.AddArray({"votes", spv::StorageClassWorkgroup, word, 2});
    votes_taken_ = graph_.slots.emplace_back(start.CreateAlloca(word));
    start.CreateStore(start.getInt32(0), votes_taken_);
    for (const unsigned index : {0, 1}) EmitStore(start, {ballots_, start.getInt32(index), word}, start.getInt32(0));
    EmitBarrier(start, lowering_, Barrier::kForWarps);
  }

  Lowering& lowering_;
  FlowGraph graph_;
  NestBuilder builder_;
  llvm::AllocaInst* label_ = nullptr;
  std::vector<llvm::ICmpInst*> tests_;
  llvm::AllocaInst* votes_taken_ = nullptr;
  unsigned ballots_ = 0;  // In Lowering::arrays.
};

}  // namespace

absl::Status Structurize(Lowering& lowering) { return Structurizer(lowering).Run(); }

}  // namespace hyb::back::spirv
