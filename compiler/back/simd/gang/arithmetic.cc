#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/back/simd/gang/emit.h"
#include "compiler/back/simd/math/vector_math.h"
#include "compiler/hub/math.h"
#include "compiler/hub/wide_access.h"

namespace hyb::back::simd::gang {
namespace {

using llvm::Instruction;
using llvm::Value;
using Values = llvm::SmallVector<Value*, 4>;

bool IsSigned(const Instruction& instruction) {
  if (const auto* clamp = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&instruction)) return clamp->isSigned();
  return llvm::is_contained<unsigned>({Instruction::SExt, Instruction::SDiv, Instruction::SRem},
                                      instruction.getOpcode());
}

bool IsQuotient(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::SDiv || instruction.getOpcode() == Instruction::UDiv;
}

bool MayTrap(const Instruction& instruction) {
  if (!instruction.isIntDivRem()) return false;
  const auto* divisor = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  return divisor == nullptr || divisor->isZero() || divisor->isMinusOne();
}

bool IsLongDivision(const Instruction& instruction) {
  if (!instruction.isIntDivRem() || !instruction.getType()->isIntegerTy(64)) return false;
  const auto* divisor = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  return divisor == nullptr || !divisor->getValue().isPowerOf2();
}

// A GPU gives some value for x / 0 and INT_MIN / -1, where x86 traps. These divide by 1 instead.
Value* DivideScalars(llvm::IRBuilderBase& builder, const Instruction& division, Value* a, Value* b) {
  a = builder.CreateFreeze(a);
  b = builder.CreateFreeze(b);
  Value* traps = builder.CreateIsNull(b);
  if (IsSigned(division)) {
    Value* const least = builder.getInt(llvm::APInt::getSignedMinValue(a->getType()->getIntegerBitWidth()));
    traps = builder.CreateOr(
        traps, builder.CreateAnd(builder.CreateICmpEQ(a, least), builder.CreateIsNull(builder.CreateNot(b))));
  }
  return builder.CreateNAryOp(division.getOpcode(),
                              {a, builder.CreateSelect(traps, llvm::ConstantInt::get(b->getType(), 1), b)});
}

// No vector unit divides integers, but a double's quotient truncates to the right one of up to 32 bits.
Value* DivideAsDoubles(Gang& gang, const Instruction& division, Value* a, Value* b, bool is_signed) {
  llvm::IRBuilder<>& builder = gang.builder();
  const auto real = [&](Value* number) {
    return builder.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, number,
                              gang.VectorOf(builder.getDoubleTy()));
  };
  Value* const quotient = builder.CreateFreeze(builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                                                                  builder.CreateFDiv(real(a), real(b)), a->getType()));
  return IsQuotient(division) ? quotient : builder.CreateSub(a, builder.CreateMul(quotient, b));
}

Values OperandsIn(Gang& gang, const Instruction& instruction, unsigned lane) {
  Values operands;
  for (const Value* operand : DataOperands(instruction)) operands.push_back(gang.Scalar(operand, lane));
  return operands;
}

// The instruction in one lane, which need not be active, and so need not keep the promises of its flags.
Value* InAnyLane(Gang& gang, const Instruction& instruction, const Values& operands) {
  if (const auto* bits = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction); bits && bits->isDisjoint()) {
    return gang.builder().CreateAdd(operands[0], operands[1]);
  }
  const llvm::unique_value copy(instruction.clone());
  auto& plain = llvm::cast<Instruction>(*copy);
  plain.dropPoisonGeneratingAnnotations();
  return Repeat(gang, plain, operands);
}

// What `value` would be in `lane` if it were computed in the wider `type`. In active lanes that is its sign extension.
Value* Extended(Gang& gang, const Value* value, unsigned lane, llvm::Type* type) {
  llvm::IRBuilder<>& builder = gang.builder();
  if (const llvm::BinaryOperator* sum = gang.patterns().AsExactSum(value)) {
    return builder.CreateBinOp(sum->getOpcode() == Instruction::Or ? Instruction::Add : sum->getOpcode(),
                               Extended(gang, sum->getOperand(0), lane, type),
                               Extended(gang, sum->getOperand(1), lane, type));
  }
  // Counting up from the least offset, no active lane lies beyond a wrap.
  const Pattern& pattern = gang.patterns().Of(value);
  const std::int64_t above_least = pattern.offset(lane) - pattern.OffsetRange().first;
  Value* const least =
      builder.CreateSub(gang.Scalar(value, lane), llvm::ConstantInt::get(value->getType(), above_least));
  return builder.CreateAdd(builder.CreateSExt(least, type), llvm::ConstantInt::get(type, above_least));
}

// Each guessed instruction is monotonic, piece by piece, in its one operand with offsets. So it is linear over a
// segment if that operand does not wrap there, and the results at its two ends lie as far apart as they should.
Value* CheckGuess(Gang& gang, const Instruction& instruction, unsigned lane) {
  llvm::IRBuilder<>& builder = gang.builder();
  const unsigned moving = gang.patterns().Of(instruction.getOperand(0)).flat() ? 1 : 0;
  const auto [least, most] = gang.patterns()
                                 .Of(instruction.getOperand(moving))
                                 .Refined(gang.patterns().Of(&instruction).segment)
                                 .OffsetRange();
  Values low = OperandsIn(gang, instruction, lane);
  Values high = low;
  llvm::Type* const type = low[moving]->getType();
  low[moving] = builder.CreateAdd(low[moving], llvm::ConstantInt::getSigned(type, least));
  high[moving] = builder.CreateAdd(high[moving], llvm::ConstantInt::getSigned(type, most));
  Value* const unwrapped = builder.CreateICmp(IsSigned(instruction) ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT,
                                              low[moving], high[moving]);
  if (instruction.isCast()) return unwrapped;
  Value* const rise = builder.CreateSub(InAnyLane(gang, instruction, high), InAnyLane(gang, instruction, low));
  return builder.CreateAnd(
      unwrapped, builder.CreateICmpEQ(rise, llvm::ConstantInt::get(type, IsQuotient(instruction) ? 0 : most - least)));
}

Value* LaneByLane(Gang& gang, const Instruction& instruction) {
  Values operands;
  for (const Value* operand : DataOperands(instruction)) operands.push_back(gang.ScalarOrVector(operand));
  return ForEachLane(gang, operands,
                     [&](llvm::ArrayRef<Value*> elements) { return Repeat(gang, instruction, elements); });
}

// Sizes and indices of 64 bits are nearly always small enough for the vector forms of 32.
Value* DivideLongs(Gang& gang, const Instruction& division) {
  llvm::IRBuilder<>& builder = gang.builder();
  Value* const a = gang.Vector(division.getOperand(0));
  Value* const b = gang.Vector(division.getOperand(1));
  Value* const large = builder.CreateIsNotNull(builder.CreateLShr(builder.CreateFreeze(builder.CreateOr(a, b)), 31));
  Value* const active = gang.mask().bits;
  const auto as_ints = [&] {
    Value* const x = builder.CreateTrunc(a, gang.VectorOf(builder.getInt32Ty()));
    Value* const y = builder.CreateTrunc(b, x->getType());
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(division.getOperand(1));
    const bool known = constant != nullptr && !constant->isZero() && constant->getValue().isIntN(31);
    return builder.CreateZExt(
        known ? builder.CreateBinOp(IsQuotient(division) ? Instruction::UDiv : Instruction::URem, x, y)
              : DivideAsDoubles(gang, division, x, y, /*is_signed=*/true),
        a->getType());
  };
  return gang.Choose(builder.CreateIsNull(builder.CreateAnd(builder.CreateBitCast(large, active->getType()), active)),
                     as_ints, [&] { return LaneByLane(gang, division); });
}

Value* CallMath(Gang& gang, const Instruction& call, Value* argument) {
  return math::EmitVectorMath(gang.builder(), llvm::cast<llvm::CallInst>(call).getCalledFunction()->getName(),
                              gang.target().isa(), gang.builder().CreateFreeze(argument));
}

// LLVM would do this lane by lane on x86, with branches.
Value* ConvertSaturating(Gang& gang, const llvm::CallInst& call) {
  llvm::IRBuilder<>& builder = gang.builder();
  const bool is_signed = call.getIntrinsicID() == llvm::Intrinsic::fptosi_sat;
  const unsigned bits = call.getType()->getIntegerBitWidth();
  Value* x = gang.Vector(call.getArgOperand(0));
  if (x->getType()->getScalarSizeInBits() < 32) x = builder.CreateFPExt(x, gang.VectorOf(builder.getFloatTy()));
  const double beyond = std::ldexp(1.0, static_cast<int>(bits) - (is_signed ? 1 : 0));
  Value* const least = llvm::ConstantFP::get(x->getType(), is_signed ? -beyond : 0);
  Value* const raised = builder.CreateSelect(builder.CreateFCmpOGT(x, least), x, least);

  llvm::Type* const type = gang.VectorOf(call.getType());
  Value* const most = llvm::ConstantInt::get(type, llvm::APInt::getLowBitsSet(bits, bits - (is_signed ? 1 : 0)));
  Value* const result = builder.CreateSelect(
      builder.CreateFCmpOLT(raised, llvm::ConstantFP::get(x->getType(), beyond)),
      builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI, raised, type), most);
  return is_signed ? builder.CreateSelect(builder.CreateFCmpORD(x, x), result, llvm::Constant::getNullValue(type))
                   : result;
}

Value* WidenCall(Gang& gang, const llvm::CallInst& call) {
  if (hub::MathOf(call)) return CallMath(gang, call, gang.Vector(call.getArgOperand(0)));
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (id == llvm::Intrinsic::fptosi_sat || id == llvm::Intrinsic::fptoui_sat) return ConvertSaturating(gang, call);
  if (!llvm::isTriviallyVectorizable(id)) return LaneByLane(gang, call);
  const auto stays_scalar = [&](const llvm::Use& use) {
    return llvm::isVectorIntrinsicWithScalarOpAtArg(id, use.getOperandNo());
  };
  for (const llvm::Use& argument : call.args()) {
    if (stays_scalar(argument) && !gang.patterns().Of(argument).uniform()) return LaneByLane(gang, call);
  }
  Values arguments;
  for (const llvm::Use& argument : call.args()) {
    arguments.push_back(stays_scalar(argument) ? gang.Scalar(argument) : gang.Vector(argument));
  }
  return gang.builder().CreateIntrinsic(gang.VectorOf(call.getType()), id, arguments,
                                        const_cast<llvm::CallInst*>(&call));
}

}  // namespace

Value* Repeat(Gang& gang, const Instruction& instruction, llvm::ArrayRef<Value*> operands) {
  if (MayTrap(instruction)) return DivideScalars(gang.builder(), instruction, operands[0], operands[1]);
  if (hub::MathOf(instruction)) return CallMath(gang, instruction, operands[0]);
  Instruction* const copy = instruction.clone();
  copy->dropUnknownNonDebugMetadata();
  copy->setDebugLoc({});
  for (const auto [index, operand] : llvm::enumerate(operands)) {
    copy->setOperand(index, operand);
    if (operand->getType()->isVectorTy()) copy->mutateType(gang.VectorOf(instruction.getType()));
  }
  gang.builder().Insert(copy);
  // Constants must stay in view: they make masks fold, and shuffles become permutations.
  if (copy->getType()->isVoidTy() || copy->mayReadOrWriteMemory()) return hub::KeepWideAccessWhole(*copy);
  Value* const simpler = llvm::simplifyInstruction(copy, copy->getDataLayout());
  if (simpler == nullptr) return copy;
  copy->eraseFromParent();
  return simpler;
}

Lowered EmitRegular(Gang& gang, const Instruction& instruction) {
  if (gang.patterns().HasUniformOperands(instruction)) {
    return {.bases = {Repeat(gang, instruction, OperandsIn(gang, instruction, 0))}};
  }
  llvm::IRBuilder<>& builder = gang.builder();
  const Pattern& pattern = gang.patterns().Of(&instruction);
  Lowered result = {.holds = builder.getTrue()};
  for (const Value* operand : DataOperands(instruction))
    result.holds = builder.CreateAnd(gang.Holds(operand), result.holds);
  for (unsigned lane = 0; lane < gang.lanes(); lane += pattern.segment) {
    result.bases.push_back(pattern.reason == Pattern::Reason::kNoOverflow
                               ? Extended(gang, instruction.getOperand(0), lane, instruction.getType())
                               : InAnyLane(gang, instruction, OperandsIn(gang, instruction, lane)));
    if (pattern.reason == Pattern::Reason::kGuess) {
      result.holds = builder.CreateAnd(builder.CreateFreeze(CheckGuess(gang, instruction, lane)), result.holds);
    }
  }
  // Each user would otherwise divide anew, in code that LLVM cannot merge.
  if (pattern.guesses != 0 && IsLongDivision(instruction)) {
    gang.Define(&instruction, result);
    result.vector = gang.Choose(
        result.holds, [&] { return gang.FromBases(&instruction); }, [&] { return Widen(gang, instruction); });
  }
  return result;
}

Value* Widen(Gang& gang, const Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) return WidenCall(gang, *call);
  if (llvm::isa<llvm::ExtractValueInst>(instruction)) return gang.Vector(instruction.getOperand(0));
  if (MayTrap(instruction) && instruction.getType()->getIntegerBitWidth() <= 32) {
    Value* const dividend = gang.Vector(instruction.getOperand(0));
    return DivideAsDoubles(gang, instruction, dividend, gang.Vector(instruction.getOperand(1)), IsSigned(instruction));
  }
  if (IsLongDivision(instruction)) return DivideLongs(gang, instruction);
  if (MayTrap(instruction) || instruction.mayReadOrWriteMemory()) return LaneByLane(gang, instruction);

  Values operands;
  for (const llvm::Use& operand : instruction.operands()) {
    const bool may_be_scalar = llvm::isa<llvm::GetElementPtrInst>(instruction) ||
                               (llvm::isa<llvm::SelectInst>(instruction) && operand.getOperandNo() == 0);
    operands.push_back(may_be_scalar ? gang.ScalarOrVector(operand) : gang.Vector(operand));
  }
  Value* const result = Repeat(gang, instruction, operands);
  return result->getType()->isVectorTy() ? result : gang.Splat(result);
}

}  // namespace hyb::back::simd::gang
