// The functions of GLSL.std.450 that pack a vector into one number, and back.
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/front/spirv/reader/families.h"

namespace hyb::front::spirv {
namespace {

// The integer that stands for 1.0.
double UnitOf(unsigned width, bool is_signed) { return (1U << (is_signed ? width - 1 : width)) - 1; }

Parts Pack(Builder& b, const Parts& vector, unsigned width, bool is_signed) {
  const auto quantize = [&](llvm::Value* x) {
    llvm::Value* const scaled =
        b.CreateFMul(Clamp(b, x, is_signed ? -1 : 0, 1), FloatLike(x, UnitOf(width, is_signed)));
    llvm::Value* const whole = b.CreateFPToSI(b.CreateUnaryIntrinsic(llvm::Intrinsic::rint, scaled), b.getInt32Ty());
    return b.CreateTrunc(whole, b.getIntNTy(width));
  };
  return Repack(b, Map(quantize, vector), b.getInt32Ty());
}

Parts Unpack(Builder& b, const Parts& word, unsigned width, bool is_signed) {
  const auto expand = [&](llvm::Value* field) {
    llvm::Value* const whole = b.CreateSIToFP(b.CreateIntCast(field, b.getInt32Ty(), is_signed), b.getFloatTy());
    llvm::Value* const x = DivideExactly(b, whole, FloatLike(whole, UnitOf(width, is_signed)));
    return is_signed ? b.CreateMaxNum(x, FloatLike(x, -1)) : x;
  };
  return Map(expand, Repack(b, word, b.getIntNTy(width)));
}

}  // namespace

Result ReadGlslPacking(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  switch (it[1]) {
    case GLSLstd450PackSnorm4x8: return Pack(b, reader.Floats(it[2]), 8, true);
    case GLSLstd450PackUnorm4x8: return Pack(b, reader.Floats(it[2]), 8, false);
    case GLSLstd450PackSnorm2x16: return Pack(b, reader.Floats(it[2]), 16, true);
    case GLSLstd450PackUnorm2x16: return Pack(b, reader.Floats(it[2]), 16, false);
    case GLSLstd450UnpackSnorm4x8: return Unpack(b, reader.Integers(it[2]), 8, true);
    case GLSLstd450UnpackUnorm4x8: return Unpack(b, reader.Integers(it[2]), 8, false);
    case GLSLstd450UnpackSnorm2x16: return Unpack(b, reader.Integers(it[2]), 16, true);
    case GLSLstd450UnpackUnorm2x16: return Unpack(b, reader.Integers(it[2]), 16, false);
    case GLSLstd450PackHalf2x16:
      return Repack(b, Map([&](auto* x) { return b.CreateFPTrunc(x, b.getHalfTy()); }, reader.Floats(it[2])),
                    b.getInt32Ty());
    case GLSLstd450UnpackHalf2x16: return WidenHalves(b, Repack(b, reader.Integers(it[2]), b.getHalfTy()));
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: return Repack(b, reader.PartsOf(it[2]), reader.ResultPart(it));
    default: return std::nullopt;
  }
}

}  // namespace hyb::front::spirv
