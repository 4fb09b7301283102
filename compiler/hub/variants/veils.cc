#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <string>

#include "compiler/hub/elementwise.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/math.h"
#include "compiler/hub/variants/variants.h"

namespace hyb::hub::variants {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr llvm::StringLiteral kVeilPrefix = "hyb.veil.";

void Veil(llvm::Use& operand) {
  if (llvm::isa<llvm::Constant>(operand)) return;
  auto* const user = llvm::cast<Instruction>(operand.getUser());
  llvm::Type* const type = operand->getType();
  std::string name = kVeilPrefix.str();
  llvm::raw_string_ostream(name) << *type;
  auto* const veil = llvm::cast<llvm::Function>(user->getModule()->getOrInsertFunction(name, type, type).getCallee());
  veil->setDoesNotAccessMemory();
  veil->setDoesNotThrow();
  veil->setWillReturn();
  veil->setSpeculatable();
  operand.set(llvm::IRBuilder<>(user).CreateCall(veil, {operand}));
}

std::vector<llvm::CallInst*> VeilsOf(llvm::Function& kernel) {
  std::vector<llvm::CallInst*> calls = passes::Collect<llvm::CallInst>(kernel);
  std::erase_if(
      calls, [](const llvm::CallInst* call) { return !call->getCalledOperand()->getName().starts_with(kVeilPrefix); });
  return calls;
}

bool IsApproximate(const Instruction& instruction) {
  if (MathOf(instruction)) return true;
  namespace pattern = llvm::PatternMatch;
  return (instruction.getOpcode() == Instruction::FDiv ||
          pattern::match(&instruction, pattern::m_Intrinsic<llvm::Intrinsic::sqrt>())) &&
         instruction.hasApproxFunc();
}

// -1 overflows the least dividend.
bool IsSafeDivisor(Value* value) {
  const auto is_safe = [](const llvm::APInt& number) { return !number.isZero() && !number.isAllOnes(); };
  return llvm::PatternMatch::match(value, llvm::PatternMatch::m_CheckedInt(is_safe));
}

// What may be a constant on some path, or in some round of a loop that has been unrolled.
llvm::SmallPtrSet<const Value*, 32> Foldable(llvm::Function& kernel) {
  llvm::SmallPtrSet<const Value*, 32> found;
  const auto known = [&](const Value* value) { return llvm::isa<llvm::Constant>(value) || found.contains(value); };
  const auto folds = [&](const Instruction& one) {
    if (llvm::isa<llvm::PHINode>(one)) return llvm::any_of(one.operands(), known);
    if (llvm::isa<llvm::SelectInst>(one)) return known(one.getOperand(1)) || known(one.getOperand(2));
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&one))
      return llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(load->getPointerOperand()));
    const bool is_pure = !llvm::isa<llvm::CallInst>(one) || llvm::isa<llvm::IntrinsicInst>(one);
    return is_pure && !one.mayReadOrWriteMemory() && !IsApproximate(one) && llvm::all_of(one.operands(), known);
  };
  for (std::vector<Instruction*> pending = passes::Collect(kernel); !pending.empty();) {
    Instruction* const next = pending.back();
    pending.pop_back();
    if (found.contains(next) || !folds(*next)) continue;
    found.insert(next);
    for (llvm::User* user : next->users()) pending.push_back(llvm::cast<Instruction>(user));
  }
  return found;
}

Value* SmallUnknownZero(llvm::IRBuilderBase& builder, llvm::Type* type) {
  static_assert(kMaxGrid[0] >> 31 == 0);
  return builder.CreateZExtOrTrunc(builder.CreateLShr(Emit(builder, Intrinsic::kGridSize, builder.getInt32(0)), 31),
                                   type);
}

// LLVM takes a divisor that can only be 0 or 1 to be 1.
Value* WhollyUnknownZero(llvm::IRBuilderBase& builder, llvm::Type* type) {
  static_assert(kMaxGrid[1] >> 16 == 0);
  Value* const half = builder.CreateLShr(Emit(builder, Intrinsic::kGridSize, builder.getInt32(1)), 16);
  return builder.CreateSExtOrTrunc(builder.CreateMul(half, builder.getInt32(0x10001)), type);
}

Value* Hide(llvm::IRBuilderBase& builder, llvm::ArrayRef<Value*> operands) {
  llvm::Type* const type = operands.front()->getType();
  llvm::Type* const bits = builder.getIntNTy(type->getScalarSizeInBits());
  Value* const zero = type->isIntegerTy() ? WhollyUnknownZero(builder, bits) : SmallUnknownZero(builder, bits);
  return builder.CreateBitCast(builder.CreateXor(builder.CreateBitCast(operands.front(), bits), zero), type);
}

}  // namespace

void VeilDivisors(llvm::Function& kernel) {
  for (Instruction* instruction : passes::Collect(kernel)) {
    if (instruction->isIntDivRem()) Veil(instruction->getOperandUse(1));
  }
}

void VeilApproximations(llvm::Function& kernel) {
  for (Instruction* instruction : passes::Collect(kernel)) {
    if (!IsApproximate(*instruction)) continue;
    for (llvm::Use& operand : instruction->operands()) {
      if (operand->getType()->isFPOrFPVectorTy()) Veil(operand);
    }
  }
}

bool UnveilSafeDivisors(llvm::Function& kernel) {
  bool any = false;
  for (llvm::CallInst* veil : VeilsOf(kernel)) {
    if (!IsSafeDivisor(veil->getArgOperand(0))) continue;
    passes::Replace(*veil, veil->getArgOperand(0));
    any = true;
  }
  return any;
}

void LiftVeils(llvm::Function& kernel) {
  UnveilSafeDivisors(kernel);
  const std::vector<llvm::CallInst*> veils = VeilsOf(kernel);
  if (veils.empty()) return;
  const llvm::SmallPtrSet<const Value*, 32> foldable = Foldable(kernel);
  for (llvm::CallInst* veil : veils) {
    Value* const operand = veil->getArgOperand(0);
    if (llvm::isa<llvm::Constant>(operand) || (operand->getType()->isFPOrFPVectorTy() && foldable.contains(operand))) {
      ReplaceElementwise(*veil, Hide);
    } else {
      passes::Replace(*veil, operand);
    }
  }
}

void HideNullAddresses(llvm::Function& kernel) {
  for (Instruction* access : passes::Collect(kernel)) {
    auto* const null = llvm::dyn_cast_or_null<llvm::ConstantPointerNull>(llvm::getLoadStorePointerOperand(access));
    if (null == nullptr || null->getType()->getAddressSpace() != kGlobalSpace) continue;
    llvm::IRBuilder<> builder(access);
    access->replaceUsesOfWith(
        null, builder.CreateIntToPtr(WhollyUnknownZero(builder, builder.getInt64Ty()), null->getType()));
  }
}

}  // namespace hyb::hub::variants
