// The functions of GLSL.std.450 that work on each component alone.
#include <spirv/unified1/GLSL.std.450.h>

#include <numbers>

#include "compiler/front/spirv/reader/families.h"
#include "compiler/front/spirv/reader/memory.h"

namespace hyb::front::spirv {
namespace {

namespace intrinsic = llvm::Intrinsic;

constexpr std::pair<GLSLstd450, llvm::StringLiteral> kLibraryFunctions[] = {
    {GLSLstd450Sin, "sin"},          {GLSLstd450Cos, "cos"},     {GLSLstd450Tan, "tan"},     {GLSLstd450Asin, "asin"},
    {GLSLstd450Acos, "acos"},        {GLSLstd450Atan, "atan"},   {GLSLstd450Sinh, "sinh"},   {GLSLstd450Cosh, "cosh"},
    {GLSLstd450Tanh, "tanh"},        {GLSLstd450Asinh, "asinh"}, {GLSLstd450Acosh, "acosh"}, {GLSLstd450Atanh, "atanh"},
    {GLSLstd450Exp, "exp"},          {GLSLstd450Log, "log"},     {GLSLstd450Exp2, "exp2"},   {GLSLstd450Log2, "log2"},
    {GLSLstd450InverseSqrt, "rsqrt"}};

// Shaders square negative numbers with pow, which is undefined but works where drivers multiply instead.
llvm::Value* Power(Builder& b, llvm::Value* x, llvm::Value* y) {
  const auto* exponent = llvm::dyn_cast<llvm::ConstantFP>(y);
  for (int whole = 1; exponent != nullptr && whole <= 4; ++whole) {
    if (exponent->isExactlyValue(whole)) return Fold(b, llvm::Instruction::FMul, Parts(whole, x));
  }
  return CallMath(b, "pow", {x, y});
}

llvm::Value* FloatSign(Builder& b, llvm::Value* x) {
  llvm::Value* const negative = b.CreateSelect(b.CreateFCmpOLT(x, FloatLike(x, 0)), FloatLike(x, -1), x);
  return b.CreateSelect(b.CreateFCmpOGT(x, FloatLike(x, 0)), FloatLike(x, 1), negative);
}

// This form gives each end exactly.
llvm::Value* Mix(Builder& b, llvm::Value* x, llvm::Value* y, llvm::Value* weight) {
  return Dot(b, {x, y}, {b.CreateFSub(FloatLike(x, 1), weight), weight});
}

llvm::Value* SmoothStep(Builder& b, llvm::Value* low, llvm::Value* high, llvm::Value* x) {
  llvm::Value* const distance = b.CreateFSub(x, low);
  llvm::Value* const t = Clamp(b, b.CreateFDiv(distance, b.CreateFSub(high, low)), 0, 1);
  return Fold(b, llvm::Instruction::FMul, {t, t, b.CreateFSub(FloatLike(t, 3), b.CreateFMul(FloatLike(t, 2), t))});
}

llvm::Value* Scale(Builder& b, llvm::Value* x, llvm::Value* exponent) {
  constexpr int kBeyondAnyFloat = 1 << 12;
  llvm::Value* wide = b.CreateSExt(exponent, b.getInt64Ty());
  if (exponent->getType()->isIntegerTy(64)) {
    wide = b.CreateBinaryIntrinsic(intrinsic::smax, wide, IntegerLike(wide, -kBeyondAnyFloat));
    wide = b.CreateBinaryIntrinsic(intrinsic::smin, wide, IntegerLike(wide, kBeyondAnyFloat));
  }
  return CallMath(b, "ldexp", {x, b.CreateTrunc(wide, b.getInt32Ty())});
}

// The power of two that brings `x` into [0.5, 1); 0 where there is none.
llvm::Value* Exponent(Builder& b, llvm::Value* x) {
  llvm::Value* const magnitude = b.CreateUnaryIntrinsic(intrinsic::fabs, x);
  llvm::Value* const finite = b.CreateFCmpOLT(magnitude, llvm::ConstantFP::getInfinity(x->getType()));
  llvm::Value* const ordinary = b.CreateAnd(finite, b.CreateFCmpONE(x, FloatLike(x, 0)));
  return b.CreateSelect(ordinary, b.CreateAdd(CallMath(b, "ilogb", {x}), b.getInt32(1)), b.getInt32(0));
}

// Modf and Frexp have a second result, which goes through a pointer or into a struct.
Parts ReadSplit(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  b.clearFastMathFlags();
  const bool through_pointer = it[1] == GLSLstd450Modf || it[1] == GLSLstd450Frexp;
  const Parts& values = reader.Floats(it[2]);
  Parts first;
  Parts second;
  if (it[1] == GLSLstd450Modf || it[1] == GLSLstd450ModfStruct) {
    second = Map([&](auto* x) { return b.CreateUnaryIntrinsic(intrinsic::trunc, x); }, values);
    const auto fraction = [&](llvm::Value* x, llvm::Value* whole) {
      llvm::Value* const integral = b.CreateFCmpOEQ(x, whole);
      return b.CreateCopySign(b.CreateSelect(integral, FloatLike(x, 0), b.CreateFSub(x, whole)), x);
    };
    first = Map(fraction, values, second);
  } else {
    llvm::Type* const type =
        (through_pointer ? reader.Pointer(it[3]).pointee : reader.types().Get(it.type).Child(1).type)->part;
    Require(type != nullptr && type->isIntegerTy(), "an exponent is not an integer");
    second = Map([&](auto* x) { return Exponent(b, x); }, values);
    first = Map([&](auto* x, auto* exponent) { return Scale(b, x, b.CreateNeg(exponent)); }, values, second);
    second = Map([&](auto* exponent) { return b.CreateSExtOrTrunc(exponent, type); }, second);
  }
  if (!through_pointer) return Join(first, second);
  Store(reader, reader.Pointer(it[3]), second);
  return first;
}

Parts Apply(Builder& b, intrinsic::ID function, const Parts& left, const Parts& right) {
  return MapAlike([&](auto* x, auto* y) { return b.CreateBinaryIntrinsic(function, x, y); }, left, right);
}

Result ReadOnFloats(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const auto operand = [&](int index) -> const Parts& { return reader.Floats(it[2 + index]); };
  const auto unary = [&](const auto& operation) { return Map(operation, operand(0)); };
  const auto binary = [&](const auto& operation) { return MapAlike(operation, operand(0), operand(1)); };
  const auto ternary = [&](const auto& operation) { return MapAlike(operation, operand(0), operand(1), operand(2)); };
  const auto exact = [&](intrinsic::ID function) {
    return unary([&](auto* x) { return b.CreateUnaryIntrinsic(function, x); });
  };
  const auto times = [&](double factor) {
    return unary([&](auto* x) { return b.CreateFMul(x, FloatLike(x, factor)); });
  };
  for (const auto& [function, name] : kLibraryFunctions) {
    if (function == it[1]) return unary([&](auto* x) { return CallMath(b, name, {x}); });
  }
  switch (it[1]) {
    case GLSLstd450Round:  // The direction of halves is free, and GPUs round them to even.
    case GLSLstd450RoundEven: return exact(intrinsic::rint);
    case GLSLstd450Trunc: return exact(intrinsic::trunc);
    case GLSLstd450Floor: return exact(intrinsic::floor);
    case GLSLstd450Ceil: return exact(intrinsic::ceil);
    case GLSLstd450FAbs: return exact(intrinsic::fabs);
    case GLSLstd450Sqrt: return exact(intrinsic::sqrt);
    case GLSLstd450FSign: return unary([&](auto* x) { return FloatSign(b, x); });
    case GLSLstd450Fract:
      // A product fused into this difference could make it negative.
      b.clearFastMathFlags();
      return Combine(b, llvm::Instruction::FSub, operand(0), exact(intrinsic::floor));
    case GLSLstd450Radians: return times(std::numbers::pi / 180);
    case GLSLstd450Degrees: return times(180 / std::numbers::pi);
    case GLSLstd450Atan2: return binary([&](auto* y, auto* x) { return CallMath(b, "atan2", {y, x}); });
    case GLSLstd450Pow: return binary([&](auto* x, auto* y) { return Power(b, x, y); });
    case GLSLstd450FMin:
    case GLSLstd450NMin: return Apply(b, intrinsic::minnum, operand(0), operand(1));
    case GLSLstd450FMax:
    case GLSLstd450NMax: return Apply(b, intrinsic::maxnum, operand(0), operand(1));
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
      return Apply(b, intrinsic::minnum, Apply(b, intrinsic::maxnum, operand(0), operand(1)), operand(2));
    case GLSLstd450FMix: return ternary([&](auto*... all) { return Mix(b, all...); });
    case GLSLstd450Step:
      return binary([&](auto* edge, auto* x) {
        return b.CreateSelect(b.CreateFCmpOLT(x, edge), FloatLike(x, 0), FloatLike(x, 1));
      });
    case GLSLstd450SmoothStep: return ternary([&](auto*... all) { return SmoothStep(b, all...); });
    case GLSLstd450Fma:
      return ternary(
          [&](auto* x, auto* y, auto* z) { return b.CreateIntrinsic(x->getType(), intrinsic::fma, {x, y, z}); });
    case GLSLstd450Ldexp:
      return Map([&](auto* x, auto* exponent) { return Scale(b, x, exponent); }, operand(0), reader.Integers(it[3]));
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct:
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return ReadSplit(reader, it);
    default: return std::nullopt;
  }
}

Result ReadOnIntegers(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const auto operand = [&](int index) -> const Parts& { return reader.Integers(it[2 + index]); };
  const auto unary = [&](const auto& operation) { return Map(operation, operand(0)); };
  const auto sign_bits = [&](llvm::Value* x) { return b.CreateAShr(x, x->getType()->getIntegerBitWidth() - 1); };
  switch (it[1]) {
    case GLSLstd450SAbs:
      return unary([&](auto* x) { return b.CreateBinaryIntrinsic(intrinsic::abs, x, b.getFalse()); });
    case GLSLstd450SSign:
      return unary([&](auto* x) { return b.CreateSelect(b.CreateIsNull(x), x, b.CreateOr(sign_bits(x), 1)); });
    case GLSLstd450UMin: return Apply(b, intrinsic::umin, operand(0), operand(1));
    case GLSLstd450SMin: return Apply(b, intrinsic::smin, operand(0), operand(1));
    case GLSLstd450UMax: return Apply(b, intrinsic::umax, operand(0), operand(1));
    case GLSLstd450SMax: return Apply(b, intrinsic::smax, operand(0), operand(1));
    case GLSLstd450UClamp:
      return Apply(b, intrinsic::umin, Apply(b, intrinsic::umax, operand(0), operand(1)), operand(2));
    case GLSLstd450SClamp:
      return Apply(b, intrinsic::smin, Apply(b, intrinsic::smax, operand(0), operand(1)), operand(2));
    case GLSLstd450FindILsb: return unary([&](auto* x) { return LowestBit(b, x); });
    case GLSLstd450FindUMsb: return unary([&](auto* x) { return HighestBit(b, x); });
    case GLSLstd450FindSMsb: return unary([&](auto* x) { return HighestBit(b, b.CreateXor(x, sign_bits(x))); });
    default: return std::nullopt;
  }
}

}  // namespace

Result ReadGlslMath(Reader& reader, const Instruction& it) {
  if (Result result = ReadOnFloats(reader, it)) return result;
  return ReadOnIntegers(reader, it);
}

}  // namespace hyb::front::spirv
