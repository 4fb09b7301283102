#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

#include "compiler/back/simd/packs/packs.h"
#include "compiler/back/simd/passes/passes.h"
#include "compiler/back/simd/passes/thread_analysis.h"
#include "compiler/hub/math.h"

namespace hyb::back::simd::passes {
namespace {

// A gang whose accumulators spill loads and stores one for each update. It is still this many times as fast as a lone
// thread with scalars, which packing has to beat.
constexpr double kSpillingGangSpeed = 2;

constexpr unsigned kAssumedIterations = 16;
constexpr unsigned kInstructionsInMath = 20;

void Pack(const Target& target, llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  const packs::Places places(function);
  packs::Graph graph(places);
  const auto outermost_first = loops.getLoopsInPreorder();
  for (const llvm::Loop* loop : llvm::reverse(outermost_first)) {
    packs::SeedAccumulators(graph, places, *loop, target.vector_bytes());
  }
  for (llvm::BasicBlock& block : function) packs::SeedStores(graph, places, block, target.vector_bytes());
  packs::Emit(graph, places, function);
  target.Optimize(function, "adce");
  packs::DistributeLoops(function, target.vector_registers());
  packs::ShareOrigins(function);
  target.Optimize(function, "adce,early-cse");
}

// Additions to an address, and broadcasts, become part of a load.
unsigned CostOf(const llvm::Instruction& instruction) {
  if (hub::MathOf(instruction)) return kInstructionsInMath;
  if (llvm::isa<llvm::InsertElementInst>(instruction))
    return llvm::isa<llvm::Constant>(instruction.getOperand(0)) ? 0 : 1;
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction))
    return shuffle->isZeroEltSplat() ? 0 : 1;
  return llvm::isa<llvm::PHINode, llvm::GetElementPtrInst, llvm::ZExtInst, llvm::SExtInst>(instruction) ? 0 : 1;
}

// About how many instructions a thread runs.
double Work(llvm::Function& thread) {
  ThreadAnalysis analysis(thread, 1);
  double work = 0;
  for (const llvm::BasicBlock& block : thread) {
    double runs = 1;
    for (const llvm::Loop* loop = analysis.loops.getLoopFor(&block); loop != nullptr; loop = loop->getParentLoop()) {
      const unsigned most = analysis.evolution.getSmallConstantMaxTripCount(loop);
      const unsigned exact = analysis.evolution.getSmallConstantTripCount(loop);
      runs *= exact != 0 ? exact : most != 0 ? std::min(most, kAssumedIterations) : kAssumedIterations;
    }
    for (const llvm::Instruction& instruction : block) work += runs * CostOf(instruction);
  }
  return work;
}

}  // namespace

bool GainsByPacking(const Unit& unit) {
  llvm::ValueToValueMapTy copies;
  llvm::Function* const trial = llvm::CloneFunction(unit.function, copies);
  packs::ShareOrigins(*trial);
  unit.target.Optimize(*trial, "adce");
  const double scalar = Work(*trial);
  Pack(unit.target, *trial);
  const double packed = Work(*trial);
  trial->eraseFromParent();
  return packed * kSpillingGangSpeed < scalar;
}

absl::Status PackTiles(Unit& unit) {
  if (unit.packs_tiles) {
    Pack(unit.target, *unit.function);
  } else if (unit.lanes == 1) {
    packs::ShareOrigins(*unit.function);
  }
  return absl::OkStatus();
}

}  // namespace hyb::back::simd::passes
