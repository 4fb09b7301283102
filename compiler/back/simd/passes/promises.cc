// What the passes of the vectoriser promise, as checks.
#include "compiler/hub/promises.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <bit>

#include "base/abi/cpu.h"
#include "compiler/back/simd/passes/passes.h"

namespace hyb::back::simd::passes {
namespace {

using hub::Is;
using hub::kNo;
using hub::kTheEnd;
using hub::kTheNextPass;
using llvm::Instruction;

bool Pair(const Instruction& instruction) {
  const auto* member = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction);
  return member != nullptr &&
         (!llvm::isa<llvm::AtomicCmpXchgInst>(member->getAggregateOperand()) || member->getIndices().front() != 0);
}

bool Expandable(const Instruction& instruction) { return hub::IsExpandable(instruction, kCopies); }

bool UnboundGlobal(const llvm::GlobalVariable& global) {
  return global.getAddressSpace() == hub::kSharedSpace || global.getAddressSpace() == hub::kArgumentSpace;
}

bool WrongWidth(const Instruction& instruction, const Unit& unit) {
  return !std::has_single_bit(unit.lanes) || (hub::HasTrait(instruction, hub::kWarpWide) && unit.lanes != kWarpSize);
}

const llvm::Value* LoopOutOfForm(llvm::Module& /*module*/, const Unit& unit) {
  const llvm::DominatorTree dominators(*unit.function);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isLoopSimplifyForm() || !loop->isLCSSAForm(dominators)) return loop->getHeader();
  }
  return nullptr;
}

bool UsesLane(const Instruction& instruction, const Unit& unit) {
  return llvm::is_contained(instruction.operand_values(), unit.function->getArg(kLane));
}

bool UsesGang(const Instruction& instruction, const Unit& unit) {
  return unit.gangs_take_turns && llvm::is_contained(instruction.operand_values(), unit.function->getArg(kGang));
}

bool Pause(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return hub::HubCall(instruction) || (call != nullptr && call->getCalledOperand()->getName() == kTakesTurns);
}

bool OutsideEntry(const Instruction& instruction) {
  return std::string_view(instruction.getFunction()->getName()) != abi::cpu::kEntrySymbol;
}

constexpr hub::Promise<Unit> kPromises[] = {
    {"scalarize", "vectorize", "values are scalars", kNo<hub::UsesComposite>},
    {"pairs", "vectorize", "only the old value of a cmpxchg is extracted", kNo<Pair>},
    {"copies", kTheNextPass, "only long copies are left", kNo<Expandable>},
    {"builtins", kTheEnd, "indices and the report buffer come from parameters", kNo<hub::CallWith<hub::kPure>>},
    {"builtins", kTheEnd, "arguments and shared memory come from parameters", hub::kNoGlobal<UnboundGlobal>},
    {"gangs", "vectorize", "a gang's width is a power of two, and 32 with warp operations", kNo<WrongWidth>},
    {"private-arrays", "vectorize", "there is no alloca", kNo<Is<llvm::AllocaInst>>},
    {"control", "vectorize", "there is no switch", kNo<Is<llvm::SwitchInst>>},
    {"control", "vectorize", "every loop has one entry", hub::kNoIrreducible},
    {"control", "vectorize", "loops are in simplified and closed form", LoopOutOfForm},
    {"vectorize", "blocks", "nothing depends on the lane parameter", kNo<UsesLane>},
    {"vectorize", kTheEnd, "there is no warp operation", kNo<hub::CallWith<hub::kWarpWide>>},
    {"barriers", "blocks", "gangs that take turns ignore the gang parameter", kNo<UsesGang>},
    {"barriers", kTheEnd, "there is no barrier or other pause", kNo<Pause>},
    {"blocks", "vector-math", "only the entry point has a body", kNo<OutsideEntry>},
    {"vector-math", kTheEnd, "the hub's math is gone", kNo<hub::MathCall>},
};

}  // namespace

std::span<const hub::Promise<Unit>> Promises() { return kPromises; }

}  // namespace hyb::back::simd::passes
