#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {
namespace {

// An array in registers is worth far more code than LLVM would spend, up to what a thread has registers for.
constexpr std::uint64_t kMaxUnrolledInstructions = 4000;
constexpr std::uint64_t kMaxRegisterArrayBytes = 1024;

using Arrays = llvm::SmallPtrSet<const llvm::Value*, 4>;

// The private arrays that no unrolling puts in registers, since data decides an index or the end of its loop.
Arrays ArraysInMemory(llvm::Function& kernel, llvm::ScalarEvolution& evolution) {
  Arrays arrays;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    llvm::Value* const pointer = llvm::getLoadStorePointerOperand(&instruction);
    const llvm::Value* const array = pointer != nullptr ? llvm::getUnderlyingObject(pointer) : nullptr;
    if (!llvm::isa_and_present<llvm::AllocaInst>(array)) continue;
    const bool varies = llvm::SCEVExprContains(evolution.getSCEV(pointer), [&](const llvm::SCEV* part) {
      if (const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(part))
        return llvm::isa<llvm::LoadInst, llvm::CallInst>(unknown->getValue());
      const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(part);
      return recurrence != nullptr && !evolution.hasLoopInvariantBackedgeTakenCount(recurrence->getLoop());
    });
    if (varies) arrays.insert(array);
  }
  return arrays;
}

bool IndexesPrivateArray(const llvm::Loop& loop, llvm::ScalarEvolution& evolution, const Arrays& ignored) {
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
      const auto* array = pointer ? llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer)) : nullptr;
      if (array == nullptr || ignored.contains(array)) continue;
      const std::optional<llvm::TypeSize> bytes = array->getAllocationSize(block->getDataLayout());
      if (!bytes || *bytes > kMaxRegisterArrayBytes) continue;
      const bool follows_loop = llvm::SCEVExprContains(evolution.getSCEV(pointer), [&](const llvm::SCEV* part) {
        const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(part);
        return recurrence != nullptr && recurrence->getLoop() == &loop;
      });
      if (follows_loop) return true;
    }
  }
  return false;
}

// Asks for the loops that index private arrays to be unrolled. Gives the size that `loop` then has.
std::uint64_t MarkLoops(llvm::Loop& loop, const llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution,
                        bool limits_requests, const Arrays& ignored) {
  std::uint64_t size = 0;
  for (llvm::Loop* inner : loop) size += MarkLoops(*inner, loops, evolution, limits_requests, ignored);
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (loops.getLoopFor(block) == &loop) size += block->size();
  }
  const std::uint64_t unrolled = size * evolution.getSmallConstantTripCount(&loop);
  if (unrolled == 0) return size;
  const llvm::TransformationMode asked = llvm::hasUnrollTransformation(&loop);
  if (limits_requests && asked == llvm::TM_ForcedByUser && unrolled > kMaxUnrolledInstructions &&
      !IndexesPrivateArray(loop, evolution, ignored)) {
    loop.setLoopAlreadyUnrolled();
    return size;
  }
  if (asked != llvm::TM_Unspecified) return asked == llvm::TM_ForcedByUser ? unrolled : size;
  if (unrolled > kMaxUnrolledInstructions || !IndexesPrivateArray(loop, evolution, ignored)) return size;
  llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.full", 1);
  return unrolled;
}

}  // namespace

// Loops are never unrolled in part: whether that pays is for the device's own compiler to say.
absl::Status UnrollLoops(Unit& unit) {
  // The second round sees the counts that the first has made constant.
  for (int round = 0; round < 2; ++round) {
    unit.optimizer.Run(unit.kernel,
                       "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,"
                       "licm<allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>)");
    llvm::FunctionAnalysisManager& analyses = unit.optimizer.Analyses();
    const llvm::LoopInfo& loops = analyses.getResult<llvm::LoopAnalysis>(unit.kernel);
    if (loops.empty()) break;
    auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(unit.kernel);
    // A source's request is meant for a GPU, and for a count that its author knew. In vectors, so much code takes a
    // minute to compile, and outgrows the cache.
    const bool limits_requests = unit.options.warps_take_turns || unit.is_specialized;
    const Arrays ignored = unit.is_specialized ? ArraysInMemory(unit.kernel, evolution) : Arrays();
    for (llvm::Loop* loop : loops) MarkLoops(*loop, loops, evolution, limits_requests, ignored);

    const unsigned size = unit.kernel.getInstructionCount();
    // A gang shares a loop's overhead among its lanes, and would have fewer of them if the code were longer.
    const bool only_marked = unit.is_specialized && unit.options.has_gangs;
    llvm::createFunctionToLoopPassAdaptor(llvm::LoopFullUnrollPass(/*OptLevel=*/3, only_marked))
        .run(unit.kernel, analyses);
    if (unit.kernel.getInstructionCount() == size) break;
    unit.optimizer.Run(unit.kernel, "sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg");
  }
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
