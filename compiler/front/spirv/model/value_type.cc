#include "compiler/front/spirv/model/value_type.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>

#include "base/shape.h"
#include "compiler/front/spirv/model/refusal.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::spirv {
namespace {

using Kind = ValueType::Kind;

constexpr unsigned kMaxDepth = 256;
constexpr std::uint64_t kMaxSize = std::uint64_t{1} << 48;  // So that sums of sizes cannot overflow.
constexpr std::uint64_t kMaxVectorAlignment = 16;

unsigned AddressSpaceOf(spv::StorageClass storage) {
  switch (storage) {
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
    case spv::StorageClassPhysicalStorageBuffer: return hub::kGlobalSpace;
    case spv::StorageClassWorkgroup: return hub::kSharedSpace;
    case spv::StorageClassPushConstant: return hub::kArgumentSpace;
    default: return hub::kGenericSpace;
  }
}

// A `stride` of 0 asks for the natural one.
ValueType MakeSequence(Kind kind, const ValueType& element, std::uint64_t count, std::uint64_t stride = 0) {
  ValueType type{.kind = kind,
                 .part = element.part,
                 .parts = llvm::SaturatingMultiply(element.parts, count),
                 .alignment = element.alignment,
                 .depth = element.depth + 1,
                 .is_signed = element.is_signed,
                 .holds_array = kind == Kind::kArray,
                 .element = &element,
                 .count = count,
                 .stride = stride != 0 ? stride : RoundUp(element.size, element.alignment)};
  if (count != 0) type.size = llvm::SaturatingMultiplyAdd(count - 1, type.stride, element.size);
  if (kind == Kind::kVector && stride == 0 && std::has_single_bit(type.size)) {
    type.alignment = std::min(type.size, kMaxVectorAlignment);
  }
  return type;
}

bool EndsInRuntimeArray(const ValueType& type) {
  return !type.fields.empty() && type.fields.back().type->kind == Kind::kArray && type.fields.back().type->count == 0;
}

void Visit(const ValueType& type, std::uint64_t offset, llvm::function_ref<void(llvm::Type*, std::uint64_t)> visit) {
  switch (type.kind) {
    case Kind::kOpaque: Refuse("values of {} are supported only where a Vulkan driver has it", NameOf(type.opcode));
    case Kind::kScalar:
    case Kind::kPointer:
      visit(type.part, offset);
      if (type.parts == 2) visit(llvm::Type::getInt64Ty(type.part->getContext()), offset + StoredSize(type.part));
      break;
    default:
      for (std::uint64_t i = 0; type.parts != 0 && i < type.count; ++i) {
        const ValueType::Field child = type.Child(i);
        Visit(*child.type, offset + child.offset, visit);
      }
  }
}

}  // namespace

ValueType::Field ValueType::Child(std::uint64_t index) const {
  Require(index < count, "an index is past the end of its composite");
  return kind == Kind::kStruct ? fields[index] : Field{element, index * stride, index * element->parts};
}

llvm::Type* StoredType(llvm::Type* part) {
  return part->isIntegerTy(1) ? llvm::Type::getInt32Ty(part->getContext()) : part;
}

std::uint64_t StoredSize(llvm::Type* part) {
  return part->isPointerTy() ? sizeof(std::uint64_t) : StoredType(part)->getScalarSizeInBits() / 8;
}

void ForEachPart(const ValueType& type, llvm::function_ref<void(llvm::Type*, std::uint64_t)> visit) {
  if (type.parts > kMaxParts)
    Refuse("a value of {} numbers is copied whole, and the limit is {}", type.parts, kMaxParts);
  Visit(type, 0, visit);
}

std::vector<llvm::Value*> Zeros(const ValueType& type) {
  std::vector<llvm::Value*> parts;
  ForEachPart(type, [&](llvm::Type* part, std::uint64_t) { parts.push_back(llvm::Constant::getNullValue(part)); });
  return parts;
}

const ValueType& ValueTypes::Get(Id id) const {
  const auto found = declared_.find(id);
  Require(found != declared_.end(), "an operand is not a type");
  return found->second;
}

ValueType ValueTypes::MakeScalar(const Instruction& instruction) const {
  const std::uint32_t width = instruction[0];
  llvm::Type* part = llvm::Type::getInt1Ty(context_);
  if (instruction.opcode == spv::OpTypeInt) {
    Require(llvm::is_contained({8U, 16U, 32U, 64U}, width), "an integer has an unknown width");
    part = llvm::Type::getIntNTy(context_, width);
  } else if (instruction.opcode == spv::OpTypeFloat) {
    Require(llvm::is_contained({16U, 32U, 64U}, width), "a float has an unknown width");
    part = width == 16   ? llvm::Type::getHalfTy(context_)
           : width == 32 ? llvm::Type::getFloatTy(context_)
                         : llvm::Type::getDoubleTy(context_);
  }
  const std::uint64_t size = StoredSize(part);
  return {.kind = Kind::kScalar,
          .part = part,
          .parts = 1,
          .size = size,
          .alignment = size,
          .is_signed = instruction[1] != 0};
}

ValueType ValueTypes::MakePointer(Id id, spv::StorageClass storage, const ValueType* pointee) const {
  const bool bound = storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform;
  const std::uint64_t parts = bound && pointee != nullptr && EndsInRuntimeArray(*pointee) ? 2 : 1;
  return {.kind = Kind::kPointer,
          .part = llvm::PointerType::get(context_, AddressSpaceOf(storage)),
          .parts = parts,
          .size = parts * sizeof(std::uint64_t),
          .alignment = sizeof(std::uint64_t),
          .element = pointee,
          .stride = annotations_.Find(id, spv::DecorationArrayStride).value_or(0),
          .storage = storage};
}

const ValueType& ValueTypes::WithMatrixLayout(const ValueType& type, std::uint64_t stride, bool row_major) {
  if (type.kind == Kind::kArray) {
    const ValueType& element = WithMatrixLayout(*type.element, stride, row_major);
    return derived_.emplace_back(MakeSequence(Kind::kArray, element, type.count, type.stride));
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every type lives as long as this table.
  if (type.kind != Kind::kMatrix) return type;
  const ValueType& scalar = *type.element->element;
  const ValueType& column =
      derived_.emplace_back(MakeSequence(Kind::kVector, scalar, type.element->count, row_major ? stride : scalar.size));
  return derived_.emplace_back(MakeSequence(Kind::kMatrix, column, type.count, row_major ? scalar.size : stride));
}

ValueType ValueTypes::MakeHandle(std::uint64_t words, spv::Dim dimension, bool arrayed) {
  const ValueType& word = derived_.emplace_back(MakeScalar({.opcode = spv::OpTypeInt, .operands = {32, 0}}));
  ValueType type = MakeSequence(Kind::kVector, word, words);
  type.dimension = dimension;
  type.arrayed = arrayed;
  return type;
}

ValueType ValueTypes::MakeStruct(const Instruction& instruction) {
  const Id id = instruction.result;
  ValueType type{
      .kind = Kind::kStruct,
      .count = instruction.operands.size(),
      .block = annotations_.Has(id, spv::DecorationBlock) || annotations_.Has(id, spv::DecorationBufferBlock)};
  for (std::uint32_t i = 0; i < type.count; ++i) {
    const ValueType* member = &Get(instruction[i]);
    if (const auto stride = annotations_.Find(id, spv::DecorationMatrixStride, i)) {
      member = &WithMatrixLayout(*member, *stride, annotations_.Has(id, spv::DecorationRowMajor, i));
    }
    const auto stated = annotations_.Find(id, spv::DecorationOffset, i);
    const std::uint64_t offset = stated ? *stated : RoundUp(type.size, member->alignment);
    type.fields.push_back({member, offset, type.parts, annotations_.IsCoherent(id, i)});
    type.part = i == 0 || member->part == type.part ? member->part : nullptr;
    type.restricted = (i == 0 || type.restricted) && annotations_.Has(id, spv::DecorationRestrict, i);
    type.parts = llvm::SaturatingAdd(type.parts, member->parts);
    type.size = std::max(type.size, offset + member->size);
    type.alignment = std::max(type.alignment, member->alignment);
    type.depth = std::max(type.depth, member->depth + 1);
    type.holds_array = type.holds_array || member->holds_array;
  }
  return type;
}

void ValueTypes::Declare(const Instruction& instruction, std::uint64_t length,
                         const ValueType::Cooperative& cooperative) {
  const Id id = instruction.opcode == spv::OpTypeForwardPointer ? instruction[0] : instruction.result;
  Require(!declared_.contains(id) || instruction.opcode == spv::OpTypePointer, "a type is declared twice");
  ValueType type{.parts = 1};
  switch (instruction.opcode) {
    case spv::OpTypeBool:
    case spv::OpTypeInt:
    case spv::OpTypeFloat: type = MakeScalar(instruction); break;
    case spv::OpTypeVector: type = MakeSequence(Kind::kVector, Get(instruction[0]), instruction[1]); break;
    case spv::OpTypeMatrix:
      Require(Get(instruction[0]).kind == Kind::kVector, "a matrix's column is not a vector");
      type = MakeSequence(Kind::kMatrix, Get(instruction[0]), instruction[1]);
      break;
    case spv::OpTypeCooperativeMatrixKHR:
      if (Get(instruction[0]).kind == Kind::kScalar) type = MakeSequence(Kind::kVector, Get(instruction[0]), length);
      type.cooperative = cooperative;
      break;
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray:
      type = MakeSequence(Kind::kArray, Get(instruction[0]), length,
                          annotations_.Find(id, spv::DecorationArrayStride).value_or(0));
      break;
    case spv::OpTypeStruct: type = MakeStruct(instruction); break;
    case spv::OpTypeImage: type = MakeHandle(2, static_cast<spv::Dim>(instruction[1]), instruction[3] != 0); break;
    case spv::OpTypeSampler: type = MakeHandle(2, spv::DimMax, false); break;
    case spv::OpTypeSampledImage:
      type = MakeHandle(4, Get(instruction[0]).dimension, Get(instruction[0]).arrayed);
      break;
    case spv::OpTypeForwardPointer:
      type = MakePointer(id, static_cast<spv::StorageClass>(instruction[1]), nullptr);
      break;
    case spv::OpTypePointer:
      type = MakePointer(id, static_cast<spv::StorageClass>(instruction[0]), &Get(instruction[1]));
      break;
    default: break;
  }
  if (type.depth > kMaxDepth) Refuse("types nest more than {} deep", kMaxDepth);
  if (type.size > kMaxSize) Refuse("a type is larger than {} bytes", kMaxSize);
  Require(!declared_.contains(id) || declared_[id].parts == type.parts, "a pointer differs from its declaration");
  type.opcode = instruction.opcode;
  declared_[id] = std::move(type);
}

}  // namespace hyb::front::spirv
