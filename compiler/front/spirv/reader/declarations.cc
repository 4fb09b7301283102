#include "compiler/front/spirv/reader/declarations.h"

#include "compiler/front/spirv/reader/cooperative_matrix.h"
#include "compiler/front/spirv/reader/families.h"

namespace hyb::front::spirv {
namespace {

void ReadConstant(Reader& reader, const Instruction& it) {
  if (it.opcode == spv::OpSpecConstantOp) {
    const std::span<const std::uint32_t> operands = it.From(1);
    return ReadInstruction(reader,
                           {static_cast<spv::Op>(it[0]), it.type, it.result, Words(operands.begin(), operands.end())});
  }
  // What cannot be a value, such as the zeros of a large shared array, is refused only if it is used as one.
  const ValueType& type = reader.types().Get(it.type);
  if (type.parts <= kMaxParts && type.kind != ValueType::Kind::kOpaque) ReadInstruction(reader, it);
}

void Freeze(Reader& reader, Instruction& it) {
  const Value& value = reader.Get(it.result);
  if (value.type->kind != ValueType::Kind::kScalar) return;
  Builder& b = reader.builder();
  const unsigned width = value.type->part->getScalarSizeInBits();
  const auto* bits = llvm::dyn_cast<llvm::ConstantInt>(b.CreateBitCast(value.parts.front(), b.getIntNTy(width)));
  Require(bits != nullptr, "a specialisation constant is not constant");
  if (width == 1) {
    it = {bits->isOne() ? spv::OpConstantTrue : spv::OpConstantFalse, it.type, it.result};
    return;
  }
  const std::uint64_t number = value.type->is_signed ? bits->getSExtValue() : bits->getZExtValue();
  it = {spv::OpConstant, it.type, it.result, {static_cast<std::uint32_t>(number)}};
  if (width == 64) it.operands.push_back(number >> 32);
}

}  // namespace

void ReadDeclaration(Reader& reader, const Instruction& it) {
  if (it.opcode == spv::OpTypeCooperativeMatrixKHR) {
    DeclareCooperativeMatrix(reader, it);
  } else if (NameOf(it.opcode).starts_with("OpType")) {
    reader.types().Declare(it, it.opcode == spv::OpTypeArray ? reader.Literal(it[1]) : 0);
  } else if (it.type != 0 && it.opcode != spv::OpVariable && it.opcode != spv::OpExtInst) {
    ReadConstant(reader, it);
  }
}

absl::Status FoldConstants(Binary& binary) {
  llvm::LLVMContext context;
  llvm::Module scratch("", context);
  Reader reader(binary, kUnitShape, /*guards_buffers=*/false, scratch);
  try {
    for (Instruction& it : binary.instructions) {
      if (it.opcode == spv::OpFunction) break;
      ReadDeclaration(reader, it);
      // A driver's matrices may have another length than the reader's. Where one is left, the reader runs the shader.
      if (it.opcode == spv::OpSpecConstantOp && it[0] != spv::OpCooperativeMatrixLengthKHR) Freeze(reader, it);
    }
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
  return absl::OkStatus();
}

}  // namespace hyb::front::spirv
