// SPIR-V's types as the reader sees them: the scalar parts of a value, and where each lies in memory.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Type.h>

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "compiler/front/spirv/binary.h"
#include "compiler/front/spirv/model/annotations.h"

namespace hyb::front::spirv {

// The most parts of one value. Variables may be larger, and then cannot be loaded whole.
inline constexpr std::uint64_t kMaxParts = 1 << 16;

struct ValueType {
  enum class Kind : std::uint8_t { kOpaque, kScalar, kPointer, kVector, kMatrix, kArray, kStruct };

  struct Field {
    const ValueType* type = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t first_part = 0;
    bool coherent = false;
  };

  Kind kind = Kind::kOpaque;
  spv::Op opcode = spv::OpNop;
  llvm::Type* part = nullptr;  // The type of every part, if they all have the same.
  std::uint64_t parts = 0;
  std::uint64_t size = 0;  // Without a trailing array of run-time length.
  std::uint64_t alignment = 1;
  unsigned depth = 0;
  bool is_signed = false;
  bool holds_array = false;

  const ValueType* element = nullptr;  // Of a vector, a matrix (its column), an array or a pointer.
  std::uint64_t count = 0;             // 0 for an array of run-time length.
  std::uint64_t stride = 0;            // Between elements; for a pointer, between its pointees.

  // Of a cooperative matrix, which is the vector of the elements that one lane has.
  struct Cooperative {
    std::uint64_t scope = 0;
    std::uint64_t rows = 0;
    std::uint64_t columns = 0;
    std::uint64_t use = 0;
  } cooperative;

  std::vector<Field> fields;
  bool block = false;
  bool restricted = false;  // Every member is Restrict.

  // A pointer to a block that ends in an array of run-time length has a second part: the buffer's size.
  spv::StorageClass storage = spv::StorageClassMax;

  // An image, a sampler or both are a vector of integers, which images/calls.h describes.
  spv::Dim dimension = spv::DimMax;
  bool arrayed = false;

  // Member, column, component or element `index`.
  Field Child(std::uint64_t index) const;
};

// A bool takes a word in memory, so that it is as wide as what it is usually kept with.
llvm::Type* StoredType(llvm::Type* part);
std::uint64_t StoredSize(llvm::Type* part);

// Visits the parts in order, with their offsets in memory. Refuses a type that has too many, or is not data.
void ForEachPart(const ValueType& type, llvm::function_ref<void(llvm::Type*, std::uint64_t)> visit);

// The parts of a value that is all zeros.
std::vector<llvm::Value*> Zeros(const ValueType& type);

class ValueTypes {
 public:
  ValueTypes(llvm::LLVMContext& context, const Annotations& annotations)
      : context_(context), annotations_(annotations) {}

  // `length` is that of an array, or of a cooperative matrix. A type that is not data, such as a ray query, becomes
  // opaque.
  void Declare(const Instruction& instruction, std::uint64_t length, const ValueType::Cooperative& cooperative = {});
  const ValueType& Get(Id id) const;

 private:
  ValueType MakeScalar(const Instruction& instruction) const;
  ValueType MakePointer(Id id, spv::StorageClass storage, const ValueType* pointee) const;
  ValueType MakeHandle(std::uint64_t words, spv::Dim dimension, bool arrayed);
  ValueType MakeStruct(const Instruction& instruction);
  const ValueType& WithMatrixLayout(const ValueType& type, std::uint64_t stride, bool row_major);

  llvm::LLVMContext& context_;
  const Annotations& annotations_;
  std::unordered_map<Id, ValueType> declared_;
  std::deque<ValueType> derived_;
};

}  // namespace hyb::front::spirv
