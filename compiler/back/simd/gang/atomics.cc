#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <bit>

#include "compiler/back/simd/gang/emit.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::gang {
namespace {

using llvm::AtomicRMWInst;
using llvm::Value;

bool IsToSharedMemory(const Value* pointer) {
  return pointer->getType()->getPointerAddressSpace() == hub::kSharedSpace;
}

// The operation on memory that no other thread of the host can see. Gives the old value.
Value* Unlocked(llvm::IRBuilderBase& builder, const llvm::Instruction& atomic, llvm::ArrayRef<Value*> operands) {
  Value* const old = builder.CreateLoad(operands[1]->getType(), operands[0]);
  const auto* update = llvm::dyn_cast<AtomicRMWInst>(&atomic);
  builder.CreateStore(update != nullptr
                          ? llvm::buildAtomicRMWValue(update->getOperation(), builder, old, operands[1])
                          : builder.CreateSelect(builder.CreateICmpEQ(old, operands[1]), operands[2], old),
                      operands[0]);
  return old;
}

Value* InOneLane(Gang& gang, const llvm::Instruction& atomic, llvm::ArrayRef<Value*> operands) {
  if (IsToSharedMemory(operands[0])) {
    return Unlocked(gang.builder(), atomic, operands);
  }
  Value* const copy = Repeat(gang, atomic, operands);
  return llvm::isa<AtomicRMWInst>(copy) ? copy : gang.builder().CreateExtractValue(copy, 0);
}

// The one operand that does what the active lanes' operands do in turn, where the operation has one.
Value* Combined(Gang& gang, const AtomicRMWInst& update) {
  llvm::IRBuilder<>& builder = gang.builder();
  llvm::Type* const type = update.getType();
  const auto or_else = [&](Value* neutral) {
    return builder.CreateSelect(gang.Spread(gang.mask(), type), gang.Vector(update.getValOperand()),
                                gang.Splat(neutral));
  };
  const auto zero = [&] { return or_else(llvm::Constant::getNullValue(type)); };
  const auto ones = [&] { return or_else(llvm::Constant::getAllOnesValue(type)); };
  const unsigned bits = type->getScalarSizeInBits();
  switch (update.getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub: return builder.CreateAddReduce(zero());
    case AtomicRMWInst::Or: return builder.CreateOrReduce(zero());
    case AtomicRMWInst::Xor: return builder.CreateXorReduce(zero());
    case AtomicRMWInst::And: return builder.CreateAndReduce(ones());
    case AtomicRMWInst::UMax: return builder.CreateIntMaxReduce(zero(), false);
    case AtomicRMWInst::UMin: return builder.CreateIntMinReduce(ones(), false);
    case AtomicRMWInst::Max:
      return builder.CreateIntMaxReduce(or_else(builder.getInt(llvm::APInt::getSignedMinValue(bits))), true);
    case AtomicRMWInst::Min:
      return builder.CreateIntMinReduce(or_else(builder.getInt(llvm::APInt::getSignedMaxValue(bits))), true);
    case AtomicRMWInst::FAdd: {
      // Atomic sums have no order of rounding, but old values must add up, and a half's partial sums are too coarse.
      if (!update.use_empty() || bits < 32) return nullptr;
      Value* const neutral = llvm::ConstantFP::getNegativeZero(type);
      llvm::CallInst* const sum = builder.CreateFAddReduce(neutral, or_else(neutral));
      sum->setHasAllowReassoc(true);
      return sum;
    }
    default: return nullptr;
  }
}

// One atomic operation for the whole gang. The lanes then work out in private what each would have seen.
Value* OnOnePlace(Gang& gang, const AtomicRMWInst& update, Value* combined) {
  Value* const old = InOneLane(gang, update, {gang.Scalar(update.getPointerOperand()), combined});
  if (update.use_empty()) return nullptr;
  Value* const cell = gang.NewVariable(old->getType());
  gang.builder().CreateStore(old, cell);
  return ForEachLane(gang, {cell, gang.ScalarOrVector(update.getValOperand())},
                     [&](llvm::ArrayRef<Value*> operands) { return Unlocked(gang.builder(), update, operands); });
}

constexpr unsigned kWideBytes = 16;

bool AddsFloatsToBuffer(const AtomicRMWInst& update) {
  return update.getOperation() == AtomicRMWInst::FAdd && update.use_empty() && !update.isVolatile() &&
         update.getOrdering() == llvm::AtomicOrdering::Monotonic && !IsToSharedMemory(update.getPointerOperand()) &&
         (update.getType()->isFloatTy() || update.getType()->isDoubleTy());
}

void AddWide(Gang& gang, Value* address, Value* terms) {
  llvm::IRBuilder<>& builder = gang.builder();
  // Only a first guess, which may be torn.
  Value* const guess =
      builder.CreateAlignedLoad(terms->getType(), address, llvm::Align(kWideBytes), /*isVolatile=*/true);
  Value* const first = builder.CreateBitCast(guess, builder.getInt128Ty());
  llvm::BasicBlock* const before = builder.GetInsertBlock();
  llvm::BasicBlock* const loop = gang.NewBlock("retry");
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* const old = builder.CreatePHI(first->getType(), 2);
  Value* const sums = builder.CreateFAdd(builder.CreateBitCast(old, terms->getType()), terms);
  Value* const swap =
      builder.CreateAtomicCmpXchg(address, old, builder.CreateBitCast(sums, old->getType()), llvm::Align(kWideBytes),
                                  llvm::AtomicOrdering::Monotonic, llvm::AtomicOrdering::Monotonic);
  old->addIncoming(first, before);
  old->addIncoming(builder.CreateExtractValue(swap, 0), loop);
  llvm::BasicBlock* const after = gang.NewBlock();
  builder.CreateCondBr(builder.CreateExtractValue(swap, 1), after, loop);
  builder.SetInsertPoint(after);
}

// A float is added by a compare-and-swap, and a wide one costs little more. So neighbouring lanes whose cells fill an
// aligned 16 bytes share one. Gives the other active lanes.
LaneSet AddToNeighbours(Gang& gang, const AtomicRMWInst& update) {
  llvm::IRBuilder<>& builder = gang.builder();
  const LaneSet active = gang.mask();
  const unsigned bytes = ElementBytes(update.getType());
  const unsigned group = kWideBytes / bytes;
  llvm::SmallVector<int> leaders;
  llvm::SmallVector<llvm::Constant*> numbers;
  llvm::SmallVector<llvm::Constant*> offsets;
  std::uint64_t possible = 0;
  for (unsigned lane = 0; lane < gang.lanes(); ++lane) {
    leaders.push_back(static_cast<int>(lane - lane % group));
    numbers.push_back(builder.getInt32(lane));
    offsets.push_back(builder.getInt64(std::uint64_t{lane % group} * bytes));
    possible |= std::uint64_t{1} << leaders.back();
  }
  Value* const pointers = gang.Vector(update.getPointerOperand());
  Value* const terms = gang.Vector(update.getValOperand());
  Value* const addresses = builder.CreateFreeze(builder.CreatePtrToInt(pointers, gang.VectorOf(builder.getInt64Ty())));
  Value* const starts =
      builder.CreateAnd(builder.CreateShuffleVector(addresses, leaders), ~std::uint64_t{kWideBytes - 1});
  Value* const in_place = builder.CreateICmpEQ(addresses, builder.CreateOr(starts, llvm::ConstantVector::get(offsets)));
  Value* whole = builder.CreateAnd(builder.CreateBitCast(in_place, active.bits->getType()), active.bits);
  for (unsigned reach = 1; reach < group; reach *= 2)
    whole = builder.CreateAnd(whole, builder.CreateLShr(whole, reach));
  whole = builder.CreateAnd(whole, possible);

  const auto add = [&] {
    llvm::AllocaInst* const array = gang.NewArray(update.getType());
    builder.CreateAlignedStore(terms, array, array->getAlign());
    gang.set_mask({.bits = whole, .possible = possible});
    return ForEachLane(gang, {pointers, llvm::ConstantVector::get(numbers)}, [&](llvm::ArrayRef<Value*> lane) {
      Value* const own = builder.CreateInBoundsGEP(update.getType(), array, lane[1]);
      AddWide(gang, lane[0], builder.CreateLoad(llvm::FixedVectorType::get(update.getType(), group), own));
      return nullptr;
    });
  };
  gang.Choose(builder.CreateIsNull(whole), [] { return nullptr; }, add, /*likely=*/false);
  gang.set_mask(active);
  Value* const done = builder.CreateMul(whole, llvm::ConstantInt::get(whole->getType(), (1U << group) - 1));
  return {.bits = builder.CreateXor(active.bits, done), .possible = active.possible};
}

}  // namespace

Value* EmitAtomic(Gang& gang, const llvm::Instruction& atomic) {
  const auto* update = llvm::dyn_cast<AtomicRMWInst>(&atomic);
  if (update != nullptr && gang.patterns().Of(update->getPointerOperand()).uniform()) {
    if (Value* const combined = Combined(gang, *update)) return OnOnePlace(gang, *update, combined);
  }
  llvm::SmallVector<Value*> operands;
  for (const Value* operand : atomic.operands()) operands.push_back(gang.ScalarOrVector(operand));
  const auto body = [&](llvm::ArrayRef<Value*> elements) {
    Value* const old = InOneLane(gang, atomic, elements);
    return atomic.use_empty() ? nullptr : old;
  };
  if (update == nullptr || !AddsFloatsToBuffer(*update) || std::popcount(gang.mask().possible) < 4 ||
      !gang.target().SwapsWide()) {
    return ForEachLane(gang, operands, body, /*unrolled=*/IsToSharedMemory(operands[0]));
  }
  const LaneSet active = gang.mask();
  const LaneSet rest = AddToNeighbours(gang, *update);
  gang.set_mask(rest);
  gang.Choose(
      Any(gang.builder(), rest), [&] { return ForEachLane(gang, operands, body); }, [] { return nullptr; },
      /*likely=*/false);
  gang.set_mask(active);
  return nullptr;
}

}  // namespace hyb::back::simd::gang
