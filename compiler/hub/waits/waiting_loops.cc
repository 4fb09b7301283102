#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <array>

#include "compiler/hub/intrinsics.h"
#include "compiler/hub/waits/waits.h"

namespace hyb::hub {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;
namespace pattern = llvm::PatternMatch;

// Whether it may see what another thread writes meanwhile.
bool Watches(const Instruction& instruction) {
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) return true;
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  return load != nullptr && !load->isSimple() &&
         !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(load->getPointerOperand(), 0));
}

bool IsFence(const Instruction& it) {
  return llvm::isa<llvm::FenceInst>(it) || IntrinsicOf(it) == Intrinsic::kWarpSync;
}

// Whether `value` is, bit for bit, something that was read from `address`.
bool WasReadFrom(const Value* value, const Value* address) {
  llvm::SmallSetVector<const Value*, 8> sources;
  sources.insert(value);
  bool read = false;
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const auto* source = llvm::dyn_cast<Instruction>(sources[next]);
    if (source == nullptr) return false;
    if (llvm::isa<llvm::PHINode, llvm::BitCastInst, llvm::FreezeInst, llvm::ExtractValueInst>(source)) {
      sources.insert(source->value_op_begin(), source->value_op_end());
    } else if (llvm::isa<llvm::LoadInst, llvm::AtomicCmpXchgInst, llvm::AtomicRMWInst>(source)) {
      read = read || source->getOperand(0)->stripPointerCasts() == address->stripPointerCasts();
    } else {
      return false;
    }
  }
  return read;
}

const Value* Bits(const Value* value) {
  while (llvm::isa<llvm::BitCastInst, llvm::FreezeInst>(value)) value = llvm::cast<Instruction>(value)->getOperand(0);
  return value;
}

// The compare-and-swap that gives `value` as its part `index`, if that expects what was last seen in memory.
const llvm::AtomicCmpXchgInst* RetryBehind(const Value* value, unsigned index) {
  const auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(Bits(value));
  if (part == nullptr || part->getIndices().front() != index) return nullptr;
  const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(part->getAggregateOperand());
  return swap != nullptr && WasReadFrom(swap->getCompareOperand(), swap->getPointerOperand()) ? swap : nullptr;
}

// Whether `condition` being `truth` means that such a compare-and-swap has failed.
bool MeansLostRace(const Value* condition, bool truth) {
  const Value* first = nullptr;
  const Value* second = nullptr;
  if (pattern::match(condition, pattern::m_Not(pattern::m_Value(first)))) return MeansLostRace(first, !truth);
  if (truth ? pattern::match(condition, pattern::m_LogicalAnd(pattern::m_Value(first), pattern::m_Value(second)))
            : pattern::match(condition, pattern::m_LogicalOr(pattern::m_Value(first), pattern::m_Value(second)))) {
    return MeansLostRace(first, truth) || MeansLostRace(second, truth);
  }
  if (RetryBehind(condition, 1) != nullptr) return !truth;
  const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(condition);
  if (comparison == nullptr || !comparison->isEquality()) return false;
  const bool if_equal = llvm::is_contained({llvm::CmpInst::ICMP_EQ, llvm::CmpInst::FCMP_OEQ, llvm::CmpInst::FCMP_UEQ},
                                           comparison->getPredicate());
  return if_equal != truth && llvm::any_of(std::array{0, 1}, [&](unsigned side) {
           const llvm::AtomicCmpXchgInst* swap = RetryBehind(comparison->getOperand(side), 0);
           return swap != nullptr && Bits(swap->getCompareOperand()) == Bits(comparison->getOperand(1 - side));
         });
}

// Whether a thread goes round only after it has lost a race, which another has then won.
bool IsLockFree(const llvm::Loop& loop) {
  llvm::SmallSetVector<const BasicBlock*, 8> reached;
  reached.insert(loop.getHeader());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(reached[next]->getTerminator());
    for (const auto [index, target] : llvm::enumerate(llvm::successors(reached[next]))) {
      if (!loop.contains(target)) continue;
      if (branch != nullptr && branch->isConditional() && MeansLostRace(branch->getCondition(), index == 0)) continue;
      if (target == loop.getHeader()) return false;
      reached.insert(target);
    }
  }
  return true;
}

// The reads in the loop that have a say in when it ends. A fence makes a plain read of one place such a read too.
std::vector<const Instruction*> DecidingReads(const llvm::Loop& loop) {
  llvm::SetVector<const Instruction*> deciding;
  const auto add_all = [&](const auto& kind) {
    for (const BasicBlock* block : loop.blocks()) {
      for (const Instruction& instruction : llvm::make_filter_range(*block, kind)) deciding.insert(&instruction);
    }
  };
  const bool fenced =
      llvm::any_of(loop.blocks(), [](const BasicBlock* block) { return llvm::any_of(*block, IsFence); });
  // Branches decide which value a phi takes, and which exits are reached; stores, what a private variable holds.
  add_all([](const Instruction& it) { return it.isTerminator(); });
  bool by_stores = false;
  std::vector<const Instruction*> reads;
  for (std::size_t next = 0; next < deciding.size(); ++next) {
    const Instruction& instruction = *deciding[next];
    const bool looks_again = fenced && llvm::isa<llvm::LoadInst>(instruction) &&
                             loop.isLoopInvariant(instruction.getOperand(0)) &&
                             llvm::cast<llvm::LoadInst>(instruction).getPointerAddressSpace() != kGenericSpace;
    if (Watches(instruction) || looks_again) {
      reads.push_back(&instruction);
      continue;
    }
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr && load->getPointerAddressSpace() == kGenericSpace && !std::exchange(by_stores, true)) {
      add_all(llvm::IsaPred<llvm::StoreInst>);
    }
    for (const Value* operand : instruction.operand_values()) {
      const auto* source = llvm::dyn_cast<Instruction>(operand);
      if (source != nullptr && loop.contains(source)) deciding.insert(source);
    }
  }
  return reads;
}

bool MovesOn(const Instruction& read, const llvm::Loop& loop) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&read);
  const bool counts = update != nullptr && update->getOperation() == llvm::AtomicRMWInst::Add &&
                      !pattern::match(update->getValOperand(), pattern::m_Zero());
  return counts || !loop.isLoopInvariant(read.getOperand(0));
}

// Whether each round brings a counter nearer to a limit that ends the loop. A stride that is not known, as of a loop
// over the grid, is taken not to be zero.
bool IsBounded(const llvm::Loop& loop, llvm::ScalarEvolution& evolution, const llvm::DominatorTree& dominators) {
  if (!llvm::isa<llvm::SCEVCouldNotCompute>(evolution.getSymbolicMaxBackedgeTakenCount(&loop))) return true;
  const auto counts = [&](Value* value) {
    while (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(value)) value = llvm::cast<Instruction>(value)->getOperand(0);
    const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(value));
    return counter != nullptr && counter->getLoop() == &loop;
  };
  const BasicBlock* latch = loop.getLoopLatch();
  return latch != nullptr && llvm::any_of(loop.blocks(), [&](BasicBlock* block) {
           const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
           if (branch == nullptr || !loop.isLoopExiting(block) || !dominators.dominates(block, latch)) return false;
           const auto* test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
           return test != nullptr && test->isRelational() && llvm::any_of(std::array{0, 1}, [&](unsigned side) {
                    return counts(test->getOperand(side)) && loop.isLoopInvariant(test->getOperand(1 - side));
                  });
         });
}

// Whether a loop with a bound is left early by what it reads at one place, as when it tries a lock so many times.
bool GivesUp(const llvm::Loop& loop, llvm::ArrayRef<const Instruction*> reads) {
  llvm::SetVector<const Instruction*> derived;
  for (const Instruction* read : reads) {
    if (!MovesOn(*read, loop)) derived.insert(read);
  }
  for (std::size_t next = 0; next < derived.size(); ++next) {
    const Instruction& it = *derived[next];
    if (it.isTerminator()) {
      if (loop.isLoopExiting(it.getParent())) return true;
      // It may choose the value of a flag.
      for (const BasicBlock* block : loop.blocks()) {
        for (const llvm::PHINode& phi : block->phis()) {
          if (block != loop.getHeader() && llvm::any_of(phi.operand_values(), llvm::IsaPred<llvm::Constant>))
            derived.insert(&phi);
        }
      }
    }
    for (const llvm::User* user : it.users()) {
      if (loop.contains(llvm::cast<Instruction>(user))) derived.insert(llvm::cast<Instruction>(user));
    }
  }
  return false;
}

// Whether every round passes the block's barrier, where the others have their turn anyway.
bool AlwaysMeets(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  llvm::SmallVector<BasicBlock*> latches;
  loop.getLoopLatches(latches);
  return llvm::any_of(loop.blocks(), [&](const BasicBlock* block) {
    return llvm::any_of(*block, [](const Instruction& it) { return IntrinsicOf(it) == Intrinsic::kBarrier; }) &&
           llvm::all_of(latches, [&](const BasicBlock* latch) { return dominators.dominates(block, latch); });
  });
}

// Whether it leaves memory as it is.
bool OnlyLooks(const Instruction& read) {
  if (llvm::isa<llvm::AtomicCmpXchgInst>(read)) return read.getOperand(1) == read.getOperand(2);
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&read);
  return update == nullptr || pattern::match(update->getValOperand(), pattern::m_Zero());
}

using Visitor = llvm::function_ref<void(const llvm::Loop& loop, llvm::ArrayRef<const Instruction*> reads)>;

void ForEachWaitingLoop(llvm::Function& kernel, bool with_barriers, Visitor visit) {
  if (llvm::none_of(llvm::instructions(kernel), [](const Instruction& it) { return Watches(it) || IsFence(it); }))
    return;
  llvm::DominatorTree dominators(kernel);
  llvm::LoopInfo loops(dominators);
  const llvm::TargetLibraryInfoImpl no_library{llvm::Triple(kTriple)};
  llvm::TargetLibraryInfo library(no_library);
  llvm::AssumptionCache assumptions(kernel);
  llvm::ScalarEvolution evolution(kernel, library, assumptions, dominators, loops);

  // What a lock-free loop inside has read is no reason to wait.
  llvm::SmallPtrSet<const llvm::Loop*, 4> lock_free;
  const auto outermost_first = loops.getLoopsInPreorder();
  for (const llvm::Loop* loop : llvm::reverse(outermost_first)) {
    std::vector<const Instruction*> reads = DecidingReads(*loop);
    std::erase_if(reads, [&](const Instruction* it) { return lock_free.contains(loops.getLoopFor(it->getParent())); });
    if (reads.empty() || (!with_barriers && AlwaysMeets(*loop, dominators))) continue;
    if (IsBounded(*loop, evolution, dominators) && !GivesUp(*loop, reads)) continue;
    if (IsLockFree(*loop)) {
      lock_free.insert(loop);
      continue;
    }
    visit(*loop, reads);
  }
}

}  // namespace

std::vector<WaitingLoop> FindWaitingLoops(llvm::Function& kernel) {
  std::vector<WaitingLoop> waiting;
  ForEachWaitingLoop(kernel, /*with_barriers=*/false, [&](const llvm::Loop& loop, auto reads) {
    llvm::SmallVector<BasicBlock*> latches;
    loop.getLoopLatches(latches);
    waiting.push_back({loop.getHeader(),
                       {latches.begin(), latches.end()},
                       llvm::all_of(reads, [&](const Instruction* read) { return MovesOn(*read, loop); })});
  });
  return waiting;
}

bool WaitsForOtherBlocks(llvm::Function& kernel) {
  bool waits = false;
  ForEachWaitingLoop(kernel, /*with_barriers=*/true, [&](const llvm::Loop& loop, auto reads) {
    waits |= llvm::any_of(reads, [&](const Instruction* read) {
      const unsigned space = read->getOperand(0)->getType()->getPointerAddressSpace();
      return (space == kGlobalSpace || space == kGenericSpace) && (OnlyLooks(*read) || !MovesOn(*read, loop));
    });
  });
  return waits;
}

}  // namespace hyb::hub
