// The functions of GLSL.std.450 on whole vectors and matrices.
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/front/spirv/reader/families.h"
#include "compiler/front/spirv/reader/matrix.h"

namespace hyb::front::spirv {
namespace {

using Op = llvm::Instruction;

// Halves are widened, as their squares overflow from 256 on.
llvm::Value* Length(Builder& b, const Parts& vector) {
  if (vector.size() == 1) return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, vector.front());
  const Parts wide = WidenHalves(b, vector);
  return b.CreateFPTrunc(b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, Dot(b, wide, wide)), vector.front()->getType());
}

Parts Normalize(Builder& b, const Parts& vector) {
  const Parts wide = WidenHalves(b, vector);
  return Map([&](llvm::Value* x) { return b.CreateFPTrunc(x, vector.front()->getType()); },
             Combine(b, Op::FMul, wide, {CallMath(b, "rsqrt", {Dot(b, wide, wide)})}));
}

Parts Cross(Builder& b, const Parts& x, const Parts& y) {
  Require(x.size() == 3 && y.size() == 3, "a cross product is not of three components");
  const Parts plus = Combine(b, Op::FMul, {x[1], x[2], x[0]}, {y[2], y[0], y[1]});
  return Combine(b, Op::FSub, plus, Combine(b, Op::FMul, {y[1], y[2], y[0]}, {x[2], x[0], x[1]}));
}

Parts FaceForward(Builder& b, const Parts& normal, const Parts& incident, const Parts& reference) {
  llvm::Value* const cosine = Dot(b, reference, incident);
  llvm::Value* const faces = b.CreateFCmpOLT(cosine, FloatLike(cosine, 0));
  return Map([&](llvm::Value* x) { return b.CreateSelect(faces, x, b.CreateFNeg(x)); }, normal);
}

Parts Reflect(Builder& b, const Parts& incident, const Parts& normal) {
  llvm::Value* const cosine = Dot(b, normal, incident);
  return Combine(b, Op::FSub, incident, Combine(b, Op::FMul, normal, {b.CreateFAdd(cosine, cosine)}));
}

Parts Refract(Builder& b, const Parts& incident, const Parts& normal, llvm::Value* ratio) {
  llvm::Value* const cosine = Dot(b, normal, incident);
  llvm::Value* const eta = b.CreateFPCast(ratio, cosine->getType());
  llvm::Value* const one = FloatLike(eta, 1);
  llvm::Value* const k =
      b.CreateFSub(one, Fold(b, Op::FMul, {eta, eta, b.CreateFSub(one, b.CreateFMul(cosine, cosine))}));
  llvm::Value* const root = b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, k);
  const Parts bend = Combine(b, Op::FMul, normal, {b.CreateFAdd(b.CreateFMul(eta, cosine), root)});
  llvm::Value* const reflects_all = b.CreateFCmpOLT(k, FloatLike(k, 0));
  return Map([&](llvm::Value* x) { return b.CreateSelect(reflects_all, FloatLike(x, 0), x); },
             Combine(b, Op::FSub, Combine(b, Op::FMul, incident, {eta}), bend));
}

}  // namespace

Result ReadGlslGeometry(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const auto operand = [&](int index) -> const Parts& { return reader.Floats(it[2 + index]); };
  switch (it[1]) {
    case GLSLstd450Length: return Parts{Length(b, operand(0))};
    case GLSLstd450Distance: return Parts{Length(b, Combine(b, Op::FSub, operand(0), operand(1)))};
    case GLSLstd450Normalize: return Normalize(b, operand(0));
    case GLSLstd450Cross: return Cross(b, operand(0), operand(1));
    case GLSLstd450FaceForward: return FaceForward(b, operand(0), operand(1), operand(2));
    case GLSLstd450Reflect: return Reflect(b, operand(0), operand(1));
    case GLSLstd450Refract: return Refract(b, operand(0), operand(1), operand(2).front());
    case GLSLstd450Determinant: return Parts{Determinant(b, Matrix::Of(reader, it[2]))};
    case GLSLstd450MatrixInverse: return Inverse(b, Matrix::Of(reader, it[2]));
    default: return std::nullopt;
  }
}

}  // namespace hyb::front::spirv
