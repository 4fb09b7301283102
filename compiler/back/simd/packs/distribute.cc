#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "base/shape.h"
#include "compiler/back/simd/packs/packs.h"

namespace hyb::back::simd::packs {
namespace {

using llvm::Instruction;

constexpr unsigned kMaxCopies = 8;

// The vectors that go round the loop, and are used after it.
std::vector<Instruction*> Results(llvm::BasicBlock& loop) {
  std::vector<Instruction*> results;
  for (llvm::PHINode& phi : loop.phis()) {
    auto* const next = llvm::dyn_cast<Instruction>(phi.getIncomingValueForBlock(&loop));
    if (next != nullptr && next->getParent() == &loop && next->getType()->isVectorTy() &&
        next->isUsedOutsideOfBlock(&loop)) {
      results.push_back(next);
    }
  }
  return results;
}

// Puts a copy of the loop before it, and takes the results from that. Gives the block between the two.
llvm::BasicBlock* RunAhead(llvm::BasicBlock& before, llvm::BasicBlock& loop, llvm::ArrayRef<Instruction*> results) {
  llvm::ValueToValueMapTy copies;
  llvm::BasicBlock* const copy = llvm::CloneBasicBlock(&loop, copies, "", loop.getParent());
  llvm::BasicBlock* const between = llvm::BasicBlock::Create(loop.getContext(), "", loop.getParent(), &loop);
  copy->moveBefore(between);
  copies[&loop] = copy;
  llvm::remapInstructionsInBlocks({copy}, copies);
  copy->getTerminator()->setSuccessor(copy->getTerminator()->getSuccessor(0) == copy ? 1 : 0, between);
  llvm::IRBuilder<>(between).CreateBr(&loop);
  before.getTerminator()->replaceSuccessorWith(&loop, copy);
  loop.replacePhiUsesWith(&before, between);
  for (Instruction* result : results) result->replaceUsesOutsideBlock(copies[result], &loop);
  return between;
}

}  // namespace

void DistributeLoops(llvm::Function& function, unsigned registers) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  std::vector<llvm::BasicBlock*> chosen;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock* const body = loop->getHeader();
    if (loop->getNumBlocks() == 1 && body->hasNPredecessors(2) && body->getTerminator()->getNumSuccessors() == 2 &&
        llvm::none_of(*body, [](const Instruction& each) { return each.mayHaveSideEffects(); })) {
      chosen.push_back(body);
    }
  }
  for (llvm::BasicBlock* loop : chosen) {
    const std::vector<Instruction*> results = Results(*loop);
    // A quarter of the registers is for the operands.
    const std::size_t shares =
        std::min<std::size_t>(DivideRoundingUp(results.size(), std::size_t{registers * 3 / 4}), kMaxCopies);
    llvm::BasicBlock* before = *llvm::find_if(llvm::predecessors(loop), [&](const auto* each) { return each != loop; });
    for (std::size_t share = 1; share < shares; ++share) {
      const std::size_t size = results.size() / shares;
      before = RunAhead(*before, *loop, llvm::ArrayRef(results).slice((share - 1) * size, size));
    }
  }
}

}  // namespace hyb::back::simd::packs
