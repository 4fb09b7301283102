#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>

#include <algorithm>
#include <bit>

#include "compiler/back/simd/passes/passes.h"
#include "compiler/back/simd/passes/row_walks.h"
#include "compiler/back/simd/passes/thread_analysis.h"
#include "compiler/hub/checks.h"
#include "compiler/hub/guarded_load.h"
#include "compiler/hub/intrinsic_table.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::passes {
namespace {

constexpr unsigned kMaxLanes = 64;

// Several vectors in flight hide the latency of a float operation, and share the scalar work.
constexpr unsigned kMaxVectors = 8;

// What a gather costs, counted in other instructions.
constexpr unsigned kInstructionsInGather = 10;

// A kernel with more vector instructions than this has work enough to overlap. More would only take long to compile.
constexpr unsigned kManyInstructions = 800;

// Whether the instruction tries, round after round, to swap the same value into the same place. Of a gang's lanes,
// all but one would try in vain, while a thread that runs alone finds the lock free.
bool SpinsOnLock(const llvm::Instruction& instruction, const llvm::LoopInfo& loops) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  const bool swaps = llvm::isa<llvm::AtomicCmpXchgInst>(instruction) ||
                     (update != nullptr && update->getOperation() == llvm::AtomicRMWInst::Xchg);
  const llvm::Loop* const loop = loops.getLoopFor(instruction.getParent());
  return swaps && loop != nullptr && loop->hasLoopInvariantOperands(&instruction);
}

unsigned Count(const llvm::Loop& loop, llvm::function_ref<bool(const llvm::Instruction&)> kind) {
  unsigned count = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) count += llvm::count_if(*block, kind);
  return count;
}

// Whether gathers and scatters take most of the loop's time. A lane of one costs more than a scalar load does.
bool MostlyGathers(const llvm::Loop& loop, const gang::Patterns& patterns) {
  return Count(loop, [&](const auto& each) { return IsScattered(each, patterns); }) * kInstructionsInGather >=
         Count(loop, [](const auto&) { return true; });
}

// Whether all the work is on lists of each thread's own, as in a sparse matrix, or on its own strings. Lanes would
// idle, and the rest gather.
bool WalksLists(ThreadAnalysis& analysis) {
  return !analysis.loops.empty() && llvm::all_of(analysis.loops.getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    const auto reads_text = [&](const llvm::Instruction& each) {
      return each.getType()->isIntegerTy(8) && IsScattered(each, analysis.patterns);
    };
    return !loop->isInnermost() || (analysis.tree.NodeOf(loop).divergent && MostlyGathers(*loop, analysis.patterns) &&
                                    (!FindRowWalks(*loop, analysis).empty() || Count(*loop, reads_text) != 0));
  });
}

// What the loop's body reads of the values from before it.
llvm::SmallPtrSet<const llvm::Instruction*, 8> Invariants(const llvm::Loop& loop) {
  llvm::SmallPtrSet<const llvm::Instruction*, 8> invariants;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& user : llvm::make_range(block->getFirstNonPHIIt(), block->end())) {
      for (const llvm::Value* operand : user.operands()) {
        const auto* value = llvm::dyn_cast<llvm::Instruction>(operand);
        if (value != nullptr && !loop.contains(value)) invariants.insert(value);
      }
    }
  }
  return invariants;
}

// Whether a loop carries so many values that a gang of one vector would have no register left.
bool RunsOutOfRegisters(const Unit& unit, const ThreadAnalysis& analysis) {
  return llvm::any_of(analysis.loops.getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    const auto varies = [&](const llvm::PHINode& phi) { return analysis.patterns.Of(&phi).varying(); };
    return llvm::count_if(loop->getHeader()->phis(), varies) >= unit.target.vector_registers();
  });
}

// The most registers that the block's own values take at once, in the order in which it computes them.
unsigned Pressure(const llvm::BasicBlock& block, llvm::function_ref<unsigned(const llvm::Instruction&)> registers) {
  llvm::SmallPtrSet<const llvm::Value*, 16> alive;
  unsigned now = 0;
  unsigned most = 0;
  for (const llvm::Instruction& instruction : llvm::reverse(block)) {
    if (llvm::isa<llvm::PHINode>(instruction)) break;
    if (alive.erase(&instruction)) now -= registers(instruction);
    for (const llvm::Value* operand : instruction.operands()) {
      const auto* value = llvm::dyn_cast<llvm::Instruction>(operand);
      if (value != nullptr && value->getParent() == &block && alive.insert(value).second) now += registers(*value);
    }
    most = std::max(most, now);
  }
  return most;
}

unsigned VectorsFor(const Unit& unit, const ThreadAnalysis& analysis) {
  const auto registers = [&](const llvm::Instruction& value) -> unsigned {
    if (value.getType()->isVoidTy() || !analysis.patterns.Of(&value).varying()) return 0;
    return value.getType()->isPointerTy() || value.getType()->getScalarSizeInBits() > 32 ? 2 : 1;
  };

  unsigned size = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(*unit.function)) size += registers(instruction);
  unsigned vectors = std::min(kMaxVectors, kManyInstructions / (size + 1));
  for (const llvm::BasicBlock& block : *unit.function) {
    // Half of them may be spilled, and two vectors always pay.
    const unsigned fitting = 2 * unit.target.vector_registers() / std::max(Pressure(block, registers), 1U);
    vectors = std::min(vectors, std::max(fitting, 2U));
  }
  for (const llvm::Loop* loop : analysis.loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    // These may fill three quarters of the registers. An invariant counts half, since its spill is only read.
    unsigned halves = 0;
    for (const llvm::PHINode& phi : loop->getHeader()->phis()) halves += 2 * registers(phi);
    for (const llvm::Instruction* invariant : Invariants(*loop)) halves += registers(*invariant);
    vectors = std::min(vectors, unit.target.vector_registers() * 3 / 2 / std::max(halves, 1U));
    // More vectors do not speed gathers up, and only crowd the cache with rows. A search still needs them for its
    // latency.
    if (MostlyGathers(*loop, analysis.patterns) && !analysis.tree.NodeOf(loop).divergent) vectors = 1;
  }
  return std::bit_floor(std::max(vectors, 1U));
}

// Whether threads share out the loop's elements in strides as long as the grid. A gang by itself would touch a few
// lines of each stride.
bool StridesThroughMemory(const llvm::Loop& loop, ThreadAnalysis& analysis) {
  const auto counts_threads = [&](llvm::PHINode& phi) {
    const gang::Pattern& pattern = analysis.patterns.Of(&phi);
    const auto* counter =
        llvm::dyn_cast_if_present<llvm::SCEVAddRecExpr>(pattern.flat() ? nullptr : analysis.evolution.getSCEV(&phi));
    return counter != nullptr && !llvm::isa<llvm::SCEVConstant>(counter->getStepRecurrence(analysis.evolution));
  };
  const auto streams = [&](const llvm::Instruction& each) {
    const llvm::Value* const pointer = hub::AddressOf(each).address;
    return pointer != nullptr && pointer->getType()->getPointerAddressSpace() == hub::kGlobalSpace &&
           !loop.isLoopInvariant(pointer) && !IsScattered(each, analysis.patterns);
  };
  const auto waits = [](const llvm::Instruction& each) { return hub::IntrinsicOf(each) == hub::Intrinsic::kBarrier; };
  return llvm::any_of(loop.getHeader()->phis(), counts_threads) && Count(loop, streams) != 0 && Count(loop, waits) == 0;
}

bool MarkLoopsOfTurns(ThreadAnalysis& analysis) {
  bool any = false;
  for (const llvm::Loop* loop : analysis.loops) {
    if (!StridesThroughMemory(*loop, analysis)) continue;
    llvm::Instruction* const end = loop->getHeader()->getTerminator();
    end->setMetadata(kTakesTurns, llvm::MDNode::get(end->getContext(), {}));
    any = true;
  }
  return any;
}

// Until now kLane has stood for the thread's place in its block.
void CountFromGang(const Unit& unit) {
  llvm::BasicBlock& entry = unit.function->getEntryBlock();
  llvm::IRBuilder<> builder(&entry, entry.begin());
  llvm::Value* const lane = unit.function->getArg(kLane);
  // The mask changes nothing, but shows LLVM the range.
  llvm::Value* const gang = builder.CreateAnd(unit.function->getArg(kGang), std::bit_ceil(unit.gangs()) - 1);
  llvm::Value* const thread = builder.CreateAdd(builder.CreateShl(gang, std::countr_zero(unit.lanes)), lane);
  lane->replaceUsesWithIf(thread, [&](const llvm::Use& use) { return use.getUser() != thread; });
}

}  // namespace

absl::Status ChooseGangs(Unit& unit) {
  unit.target.Optimize(*unit.function, kCanonicalForm);
  ThreadAnalysis analysis(*unit.function, kWarpSize);  // The block's first warp stands for all its gangs.
  bool warps = false;
  bool locks = false;
  bool barriers = false;
  bool signals = false;
  for (const llvm::Instruction& instruction : llvm::instructions(*unit.function)) {
    const std::optional<hub::Intrinsic> intrinsic = hub::IntrinsicOf(instruction);
    warps |= hub::HasTrait(instruction, hub::kWarpWide);
    barriers |= intrinsic == hub::Intrinsic::kBarrier;
    locks |= SpinsOnLock(instruction, analysis.loops);
    signals |= (instruction.isAtomic() && !instruction.hasMetadata(hub::kRecordsFault)) || instruction.isVolatile();
  }

  unit.packs_tiles = !warps && RunsOutOfRegisters(unit, analysis) && GainsByPacking(unit);
  if (warps) {
    unit.lanes = kWarpSize;
  } else if (unit.packs_tiles || locks || unit.threads() == 1 || (!barriers && WalksLists(analysis))) {
    unit.lanes = 1;
  } else {
    const unsigned vector_lanes = unit.target.vector_bytes() / sizeof(float);
    unit.lanes = std::min(vector_lanes * VectorsFor(unit, analysis), kMaxLanes);
    // Narrower gangs are better than one that is mostly empty.
    while (unit.lanes > vector_lanes && unit.threads() % unit.lanes != 0 && unit.threads() < 4 * unit.lanes) {
      unit.lanes /= 2;
    }
  }
  // Turns would give each gang private arrays of its own, and a lone lane has more to save than to do.
  const bool may_stride = unit.gangs() > 1 && unit.lanes > 1 && Collect<llvm::AllocaInst>(*unit.function).empty();
  const bool strides = may_stride && MarkLoopsOfTurns(analysis);
  unit.gangs_take_turns = strides || (barriers && unit.gangs() > 1);
  unit.threads_are_independent = !barriers && !signals;
  CountFromGang(unit);
  return absl::OkStatus();
}

}  // namespace hyb::back::simd::passes
