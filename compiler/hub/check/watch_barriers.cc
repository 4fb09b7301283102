#include <llvm/ADT/BreadthFirstIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>

#include <algorithm>
#include <utility>

#include "compiler/hub/check/access.h"
#include "compiler/hub/check/steps.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::check {
namespace {

// The first access to global or shared memory from `start` on, if there is one.
const llvm::Instruction* FirstWork(llvm::BasicBlock& start) {
  const auto is_work = [](const Access& access) {
    const llvm::Value* object = llvm::getUnderlyingObject(access.pointer->get(), 0);
    return !llvm::isa<llvm::AllocaInst>(object) && object->getName() != kArgumentsName;
  };
  for (llvm::BasicBlock* block : llvm::breadth_first(&start)) {
    for (llvm::Instruction& instruction : *block) {
      if (llvm::any_of(AccessesOf(instruction), is_work)) return &instruction;
    }
  }
  return nullptr;
}

// The line and column of each call on the way to `instruction`, from the kernel inwards.
std::vector<std::pair<unsigned, unsigned>> PlaceInSource(const llvm::Instruction& instruction) {
  std::vector<std::pair<unsigned, unsigned>> places;
  for (const llvm::DILocation* at = instruction.getDebugLoc().get(); at != nullptr; at = at->getInlinedAt()) {
    places.emplace_back(at->getLine(), at->getColumn());
  }
  std::ranges::reverse(places);
  return places;
}

// Where threads that skip `barrier` join those that do not, if there is work for them after that. What a loop does
// before it returns is in the same place for the control flow, but comes earlier in the source.
llvm::BasicBlock* JoinAfter(const llvm::CallInst& barrier, const llvm::DominatorTree& dominators,
                            const llvm::PostDominatorTree& post_dominators) {
  const llvm::BasicBlock* block = barrier.getParent();
  for (const llvm::DomTreeNode* node = post_dominators[block]; node->getBlock() != nullptr; node = node->getIDom()) {
    llvm::BasicBlock* join = node->getBlock();
    if (dominators.dominates(block, join) || dominators.dominates(join, block)) continue;
    const llvm::Instruction* work = FirstWork(*join);
    if (work == nullptr) break;
    if (PlaceInSource(*work) >= PlaceInSource(barrier)) return join;
  }
  return nullptr;
}

}  // namespace

void WatchBarriers(Probes& probes) {
  if (MayArriveAtBlockBarrier(probes.kernel())) return;  // Then each counts as a named one.
  const llvm::DominatorTree dominators(probes.kernel());
  const llvm::PostDominatorTree post_dominators(probes.kernel());
  for (llvm::CallInst* call : passes::Collect<llvm::CallInst>(probes.kernel())) {
    if (IntrinsicOf(*call) != Intrinsic::kBarrier) continue;
    llvm::Value* site = probes.AddSite(*call);
    ++probes.plan().barriers;
    llvm::IRBuilder<> builder(call);
    probes.Call(builder, abi::check::kArrive, site);
    if (llvm::BasicBlock* join = JoinAfter(*call, dominators, post_dominators)) {
      builder.SetInsertPoint(join->getFirstInsertionPt());
      probes.Call(builder, abi::check::kPass, site);
    }
  }
}

}  // namespace hyb::hub::check
