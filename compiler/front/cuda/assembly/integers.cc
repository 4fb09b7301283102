// Integer arithmetic.
#include "compiler/front/cuda/assembly/instruction.h"
#include "compiler/hub/early_calls.h"

namespace hyb::front::cuda::assembly {
namespace {

namespace id = llvm::Intrinsic;

Value* Extend(Builder& b, Value* value, Type type, unsigned bits) {
  return b.CreateIntCast(value, b.getIntNTy(bits), type.is_signed());
}

// Writes x + y or x - y, with the carry or borrow that goes in or comes out, or with saturation.
void WriteSum(Instruction& in, Type type, Value* x, Value* y, bool subtracts) {
  Builder& b = in.builder();
  if (type == Type{Type::Kind::kSigned, 32} && !in.opcode().ends_with("c") && in.Take("sat")) {
    return in.Write(0, b.CreateBinaryIntrinsic(subtracts ? id::ssub_sat : id::sadd_sat, x, y), type);
  }
  const bool carries_out = in.Take("cc");
  Value* carry = b.getFalse();
  const auto step = [&](Value* term) {
    Value* next = subtracts ? b.CreateSub(x, term) : b.CreateAdd(x, term);
    if (carries_out) carry = b.CreateOr(subtracts ? b.CreateICmpULT(x, term) : b.CreateICmpULT(next, x), carry);
    x = next;
  };
  step(y);
  if (in.opcode().ends_with("c")) step(b.CreateZExt(hub::EmitCarry(b), x->getType()));
  if (carries_out) hub::EmitSetCarry(b, carry);
  in.Write(0, x, type);
}

void Add(Instruction& in) {
  const Type type = in.TakeIntegerType();
  WriteSum(in, type, in.Read(1, type), in.Read(2, type), in.opcode().starts_with("sub"));
}

// mul, mad and madc, and those of 24 bits.
void Multiply(Instruction& in) {
  Builder& b = in.builder();
  const Type type = in.TakeIntegerType();
  const bool narrow = in.opcode().ends_with("24");
  const llvm::StringRef part = in.TakeOneOf({"lo", "hi", "wide"});
  in.Require(!part.empty() && (part != "wide" || (type.bits < 64 && !narrow)) && (!narrow || type.bits == 32));
  const unsigned bits = part == "lo" ? type.bits : 2 * type.bits;
  const auto factor = [&](std::size_t index) {
    Value* value = in.Read(index, type);
    if (narrow) {
      value = b.CreateShl(value, 8);
      value = type.is_signed() ? b.CreateAShr(value, 8) : b.CreateLShr(value, 8);
    }
    return Extend(b, value, type, bits);
  };
  Value* product = b.CreateMul(factor(1), factor(2));
  if (part == "hi") product = b.CreateTrunc(b.CreateLShr(product, narrow ? 16 : type.bits), b.getIntNTy(type.bits));
  const Type result = part == "wide" ? type.WithBits(bits) : type;
  if (in.opcode().starts_with("mul")) return in.Write(0, product, result);
  WriteSum(in, result, product, in.Read(3, result), /*subtracts=*/false);
}

// What a division by zero gives is the machine's choice, but it does not trap, and nor does one that overflows.
void Divide(Instruction& in) {
  Builder& b = in.builder();
  const Type type = in.TakeIntegerType();
  Value* x = in.Read(1, type);
  Value* y = in.Read(2, type);
  Value* traps = b.CreateIsNull(y);
  if (type.is_signed()) {
    Value* is_least = b.CreateICmpEQ(x, b.getInt(llvm::APInt::getSignedMinValue(type.bits)));
    traps = b.CreateOr(traps, b.CreateAnd(is_least, b.CreateICmpEQ(y, Number(y, -1))));
  }
  y = b.CreateSelect(traps, Number(y, 1), y);
  if (in.opcode() == "div") return in.Write(0, type.is_signed() ? b.CreateSDiv(x, y) : b.CreateUDiv(x, y), type);
  in.Write(0, type.is_signed() ? b.CreateSRem(x, y) : b.CreateURem(x, y), type);
}

Value* Least(Builder& b, Type type, Value* x, Value* y) {
  return b.CreateBinaryIntrinsic(type.is_signed() ? id::smin : id::umin, x, y);
}

Value* Greatest(Builder& b, Type type, Value* x, Value* y) {
  return b.CreateBinaryIntrinsic(type.is_signed() ? id::smax : id::umax, x, y);
}

void Extreme(Instruction& in) {
  const Type type = in.TakeIntegerType();
  in.Write(0, (in.opcode() == "min" ? Least : Greatest)(in.builder(), type, in.Read(1, type), in.Read(2, type)), type);
}

void AddDistance(Instruction& in) {
  Builder& b = in.builder();
  const Type type = in.TakeIntegerType();
  Value* x = in.Read(1, type);
  Value* y = in.Read(2, type);
  in.Write(0, b.CreateAdd(b.CreateSub(Greatest(b, type, x, y), Least(b, type, x, y)), in.Read(3, type)), type);
}

void Negate(Instruction& in) {
  Builder& b = in.builder();
  const Type type = in.TakeIntegerType();
  Value* x = in.Read(1, type);
  in.Write(0, in.opcode() == "neg" ? b.CreateNeg(x) : b.CreateBinaryIntrinsic(id::abs, x, b.getFalse()), type);
}

// dp4a and dp2a.
void DotProduct(Instruction& in) {
  Builder& b = in.builder();
  const Type left = in.TakeIntegerType();
  const Type right = in.TakeIntegerType();
  const unsigned count = in.opcode() == "dp4a" ? 4 : 2;
  const llvm::StringRef half = count == 2 ? in.TakeOneOf({"lo", "hi"}) : "lo";
  in.Require(!half.empty() && left.bits == 32 && right.bits == 32);
  const auto field = [&](std::size_t operand, Type type, unsigned bits, unsigned index) {
    return Extend(b, b.CreateTrunc(b.CreateLShr(in.Read(operand, kU32), bits * index), b.getIntNTy(bits)), type, 32);
  };
  Value* sum = in.Read(3, kU32);
  for (unsigned i = 0; i < count; ++i) {
    sum = b.CreateAdd(sum, b.CreateMul(field(1, left, 32 / count, i), field(2, right, 8, half == "hi" ? i + 2 : i)));
  }
  in.Write(0, sum);
}

constexpr Row kRows[] = {
    {"add", Add},        {"addc", Add},        {"sub", Add},         {"subc", Add},        {"mul", Multiply},
    {"mul24", Multiply}, {"mad", Multiply},    {"madc", Multiply},   {"mad24", Multiply},  {"div", Divide},
    {"rem", Divide},     {"min", Extreme},     {"max", Extreme},     {"sad", AddDistance}, {"neg", Negate},
    {"abs", Negate},     {"dp4a", DotProduct}, {"dp2a", DotProduct},
};

}  // namespace

llvm::ArrayRef<Row> Integers() { return kRows; }

}  // namespace hyb::front::cuda::assembly
