// What a kernel takes, and where each thing lies in its argument block.
//
// The argument block is the one flat run of bytes that a launch passes on every device:
//   CUDA C++  the parameters in order, each at its natural alignment; then one address per module variable.
//   shaders   the push constants, from offset 0; then an address and a size in bytes (uint64 each) per binding.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/shape.h"
#include "base/type.h"

namespace hyb {

inline constexpr std::uint32_t kMaxParameterBytes = 32764;  // A CUDA kernel's parameters alone.
inline constexpr std::uint32_t kMaxArgumentBytes = 49152;   // The whole block.
inline constexpr std::uint32_t kBindingSlotBytes = 16;      // Address and size.
inline constexpr std::uint32_t kBufferAlignment = 256;      // Of every allocation, as in CUDA.

struct Binding {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t index = 0;  // Within an array of descriptors.
  bool uniform = false;     // A uniform block: may also be given member by member.
};

// Bytes behind a pointer that a thread may reach with no test of its index: in a grid along x, those before
// `bytes + thread_stride * threadIdx.x + (block_stride * blockDim.x + fixed_stride) * blockIdx.x`.
struct Footprint {
  std::uint32_t offset = 0;  // Of the pointer, in the argument block.
  std::uint32_t bytes = 0;
  std::uint32_t thread_stride = 0;
  std::uint32_t block_stride = 0;
  std::uint32_t fixed_stride = 0;
};

// A CUDA parameter, a push-constant member, or a shader's buffer (whose type is a pointer to its block).
struct Parameter {
  std::string name;
  std::vector<std::string> aliases;  // A block's other names, and those of blocks that share its binding.
  Type type;
  std::uint32_t offset = 0;
  bool read_only = false;  // The kernel does not write through it.
  bool optional = false;   // A shader declares it, but the entry point does not use it. Zeros if left out.
  std::optional<Binding> binding;
  std::vector<Footprint> footprints;
};

// Where the kernel expects the address of a module variable.
struct VariableSlot {
  std::string name;
  std::uint32_t offset = 0;
};

struct SpecializationConstant {
  std::uint32_t id = 0;
  std::string name;  // May be empty.
  Scalar scalar = Scalar::kUint32;
  std::uint64_t default_bits = 0;
};

struct Signature {
  std::string name;  // As the source spells it: "geometry::horner", "matmul<float, 16>".
  std::vector<Parameter> parameters;
  std::vector<VariableSlot> variables;
  std::uint32_t argument_bytes = 0;
  std::uint32_t push_constant_bytes = 0;

  std::vector<SpecializationConstant> constants;
  std::optional<Shape> block;                                   // A shader's own, at its constants' defaults.
  std::array<std::optional<std::uint32_t>, 3> block_constants;  // The id of the constant that sets each side.
  std::uint32_t max_block_threads = 0;                          // From __launch_bounds__; 0 without.
  bool dynamic_shared = false;                                  // It uses an `extern __shared__` array.
  bool needs_rows = false;      // Its work goes by y or z, so a grid along x would leave some undone.
  bool fits_any_block = false;  // Its threads share no memory, and meet nowhere.
};

// Where the last parameter ends.
inline std::uint64_t ParameterBytes(const Signature& signature) {
  std::uint64_t bytes = 0;
  for (const Parameter& parameter : signature.parameters)
    bytes = std::max(bytes, parameter.offset + parameter.type.size);
  return bytes;
}

// A __device__ or __constant__ variable. It has one buffer per module, which all the module's kernels share.
struct Variable {
  // The eight bytes at `offset` start as the address of the variable `target`, plus `addend`.
  struct Relocation {
    std::uint64_t offset = 0;
    std::string target;
    std::int64_t addend = 0;
  };

  std::string name;    // Qualified, as the source spells it; unique in the module.
  std::string symbol;  // Mangled.
  Type type;
  bool read_only = false;  // To kernels.
  std::string initial;     // Its first bytes; the rest are zero.
  std::vector<Relocation> relocations;
};

}  // namespace hyb
