// What the passes of Prepare promise, as checks.
#include "compiler/hub/promises.h"

#include <llvm/IR/IntrinsicInst.h>

#include <utility>

#include "compiler/hub/math.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {
namespace {

using llvm::Instruction;

// Other functions are either inlined or refused.
template <auto kBreaks>
bool InKernel(const Instruction& instruction, const Unit& unit) {
  return instruction.getFunction() == &unit.kernel && kBreaks(instruction);
}

const llvm::Value* SecondDynamicSharedMemory(llvm::Module& module, const Unit& /*unit*/) {
  bool seen = false;
  for (const llvm::GlobalVariable& global : module.globals()) {
    if (global.getAddressSpace() == kSharedSpace && global.isDeclaration() && std::exchange(seen, true)) return &global;
  }
  return nullptr;
}

bool MergeableMeeting(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return HasTrait(instruction, kConvergent) && !(call->isConvergent() && call->cannotMerge());
}

bool IndirectCall(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->isIndirectCall();
}

const llvm::Function* DefinedCallee(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

bool CallToInline(const Instruction& instruction) {
  const llvm::Function* callee = DefinedCallee(instruction);
  return callee != nullptr && !callee->isVarArg() && llvm::none_of(llvm::instructions(callee), DefinedCallee);
}

bool UnknownIndex(const Instruction& instruction, const Unit& unit) {
  if (instruction.getFunction() != &unit.kernel || !HasTrait(instruction, kIndex)) return false;
  return !llvm::isa<llvm::ConstantInt>(instruction.getOperand(0)) ||
         (unit.options.block && IntrinsicOf(instruction) == Intrinsic::kBlockSize);
}

bool UnboundedIndex(const Instruction& instruction) {
  return HasTrait(instruction, kIndex) && !instruction.hasMetadata(llvm::LLVMContext::MD_range);
}

bool IsTable(const llvm::GlobalVariable& global) {
  return global.isConstant() && global.hasInitializer() && global.getAddressSpace() != kSharedSpace;
}

bool MisplacedTable(const llvm::GlobalVariable& global) {
  return IsTable(global) && global.getAddressSpace() != kGlobalSpace && !global.getInitializer()->needsRelocation();
}

bool TableOfAddresses(const llvm::GlobalVariable& global) {
  return IsTable(global) && global.getInitializer()->needsRelocation();
}

bool AccessThroughCast(const Instruction& instruction) {
  const auto* cast = llvm::dyn_cast_if_present<llvm::AddrSpaceCastInst>(llvm::getLoadStorePointerOperand(&instruction));
  return cast != nullptr && cast->getDestAddressSpace() == kGenericSpace && !instruction.isVolatile();
}

bool UnorderedVolatileStore(const Instruction& instruction) {
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  return store != nullptr && store->isVolatile() && store->getPointerAddressSpace() == kSharedSpace &&
         !HasTrait(*store->getNextNode(), kOrdersMemory);
}

bool ForeignMath(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr) return instruction.getOpcode() == Instruction::FRem;
  const llvm::StringRef name = llvm::Intrinsic::getBaseName(call->getIntrinsicID()).substr(sizeof("llvm.") - 1);
  return llvm::is_contained(kUnaryMath, name) || llvm::is_contained(kBinaryMath, name);
}

bool MathThatIsNotKept(const Instruction& instruction, const Unit& unit) {
  const PrepareOptions& options = unit.options;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::fma) {
    return (call->getType()->isFloatTy() && !options.fused_fma32) ||
           (call->getType()->isDoubleTy() && !options.fused_fma64);
  }
  if (call == nullptr || !MathOf(*call)) return false;
  const std::string_view name = call->getCalledFunction()->getName();
  return !(options.keeps_math && options.keeps_math(name)) &&
         !(options.keeps_loose_math && options.keeps_loose_math(name));
}

bool Refusable(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return HasTrait(instruction, kEarly) || DefinedCallee(instruction) != nullptr ||
         (call != nullptr && call->isInlineAsm());
}

bool Hint(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return llvm::isa<llvm::UnreachableInst>(instruction) ||
         (call != nullptr && call->isAssumeLikeIntrinsic() && call->use_empty());
}

bool DynamicAlloca(const Instruction& instruction) {
  const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
  return variable != nullptr && !variable->isStaticAlloca();
}

bool OutsideKernel(const Instruction& instruction, const Unit& unit) {
  return instruction.getFunction() != &unit.kernel;
}

bool OpenRounding(const Instruction& instruction, const Unit& unit) {
  if (instruction.getFunction() != &unit.kernel || !llvm::isa<llvm::FPMathOperator>(instruction)) return false;
  return instruction.hasAllowContract() || instruction.hasAllowReciprocal() ||
         IsFusible(instruction, unit.options.fusion);
}

constexpr Promise<Unit> kPromises[] = {
    {"normalize", kTheEnd, "dynamic shared memory is one global", SecondDynamicSharedMemory},
    {"normalize", kTheEnd, "barriers and warp operations cannot be moved or merged", kNo<MergeableMeeting>},
    {"indirect-calls", kTheEnd, "every call is direct", kNo<IndirectCall>},
    {"inline", "link-math", "only recursive and variadic functions are called", kNo<InKernel<CallToInline>>},
    {"reports", kTheEnd, "there is no assertion or trap", kNo<InKernel<CallWith<kEndsThread>>>},
    {"indices", kTheEnd, "axes and a known block size are constants", kNo<UnknownIndex>},
    {"indices", kTheNextPass, "every index has a range", kNo<InKernel<UnboundedIndex>>},
    {"address-spaces", "link-math", "tables of numbers are in the global space", kNoGlobal<MisplacedTable>},
    {"address-spaces", kTheNextPass, "no access hides its space behind a cast", kNo<InKernel<AccessThroughCast>>},
    {"volatile", "simplify", "a warp barrier follows each volatile store to shared memory",
     kNo<InKernel<UnorderedVolatileStore>>},
    {"canonical-math", kTheEnd, "all inexact math is the hub's", kNo<InKernel<ForeignMath>>},
    {"link-math", kTheEnd, "the back end keeps all math that is left", kNo<MathThatIsNotKept>},
    {"inline-math", kTheEnd, "only recursive and variadic functions are called", kNo<InKernel<CallToInline>>},
    {"pin-floats", kTheEnd, "every rounding has been decided", kNo<OpenRounding>},
    {"refuse", kTheEnd, "back ends know every call", kNo<InKernel<Refusable>>},
    {"strip", kTheEnd, "there is no hint and no `unreachable`", kNo<Hint>},
    {"strip", kTheEnd, "allocas have fixed sizes and stand in the entry block", kNo<DynamicAlloca>},
    {"strip", kTheEnd, "only the kernel has a body", kNo<OutsideKernel>},
    {"strip", kTheEnd, "no table holds an address", kNoGlobal<TableOfAddresses>},
    {"reducible", kTheNextPass, "every loop has one entry", kNoIrreducible},
};

}  // namespace

std::span<const Promise<Unit>> Promises() { return kPromises; }

}  // namespace hyb::hub::passes
