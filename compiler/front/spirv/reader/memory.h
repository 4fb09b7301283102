// Loads and stores of whole values.
#pragma once

#include "compiler/front/spirv/reader/reader.h"

namespace hyb::front::spirv {

// What an instruction's memory operands say.
struct Access {
  bool coherent = false;
  std::uint32_t alignment = 0;
};

// Takes one set of memory operands off the front of `words`.
Access TakeAccess(std::span<const std::uint32_t>& words);

// Moves `pointer` by `index` steps of `stride` bytes.
void Advance(Builder& b, Value& pointer, std::uint64_t stride, llvm::Value* index, bool is_signed);

Parts Load(Reader& reader, const Value& pointer, const Access& access = {});
void Store(Reader& reader, const Value& pointer, const Parts& parts, const Access& access = {});

void RequireWritable(const Value& pointer);

// The address and size of a buffer, from its `slot` in the argument block.
Parts LoadDescriptor(Reader& reader, llvm::Value* slot);

}  // namespace hyb::front::spirv
