// SPIR-V's own instructions as LLVM calls, so that lowering stays a rewrite of LLVM IR and printing decides nothing.
//
// A SPIR-V vector is a struct of equal members here, which LLVM's optimiser leaves alone.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp>

#include <cstdint>
#include <optional>

#include "compiler/back/spirv/lowering.h"
#include "compiler/hub/tiles/tiles.h"

namespace hyb::back::spirv {

using Builder = llvm::IRBuilderBase;

enum class Sharing : std::uint8_t {
  kPlain,
  kCoherent,   // Volatile: the access sees, and is seen by, the whole device.
  kInvariant,  // Global memory that nothing writes during the launch.
};

// What one load, store or atomic operation reaches.
struct Cell {
  static constexpr std::uint32_t kGlobal = ~0U;

  std::uint32_t array = kGlobal;  // In Lowering::arrays.
  llvm::Value* at = nullptr;      // An i32 index, or an i64 address in global memory.
  llvm::Type* type = nullptr;     // A scalar or vector. An i8 or i16 travels as an i32.
  std::uint32_t alignment = 4;
  Sharing sharing = Sharing::kPlain;
};

// A decoded call.
struct Native {
  enum class Kind : std::uint8_t {
    kArithmetic,  // `code` is a spv::Op, whose operands are the arguments.
    kCollective,  // The same, for one that involves other invocations or orders memory.
    kGlsl,        // `code` is a GLSLstd450.
    kBuiltIn,     // `code` is a spv::BuiltIn, and the argument, if any, a constant axis.
    kAccess,      // `code` is a spv::Op on a cell. The first argument is Cell::at.
    kBarrier,     // An OpControlBarrier for the work group. `code` is a Barrier.
    kTile,        // `code` is a hub::TileOperation. A load takes an index and a stride, in elements of `array`.
  };

  Kind kind = Kind::kArithmetic;
  std::uint32_t code = 0;
  std::uint32_t array = 0;        // These four are for kAccess.
  std::uint32_t narrow_bits = 0;  // 8 or 16 where the cell is narrower than its value.
  std::uint32_t alignment = 0;
  Sharing sharing = Sharing::kPlain;
};

// Whom a work group's barrier serves. Structuring runs the lower first.
enum class Barrier : std::uint8_t { kNone, kForWarps, kForBlock };

std::optional<Native> NativeOf(const llvm::Value& value);
Barrier BarrierOf(const llvm::Value& value);

// OpBitcast takes the components of a vector one by one.
llvm::Value* EmitArithmetic(Builder& builder, spv::Op op, llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands);
llvm::Value* EmitSubgroupOperation(Builder& builder, spv::Op op, llvm::Type* result,
                                   llvm::ArrayRef<llvm::Value*> operands);
// The result has the first operand's type.
llvm::Value* EmitGlsl(Builder& builder, GLSLstd450 instruction, llvm::ArrayRef<llvm::Value*> operands);
llvm::Value* EmitBuiltIn(Builder& builder, spv::BuiltIn built_in, std::optional<unsigned> axis = std::nullopt);

llvm::Value* EmitLoad(Builder& builder, const Cell& cell);
// One value for each component of the cell.
void EmitStore(Builder& builder, const Cell& cell, llvm::ArrayRef<llvm::Value*> values);
// Relaxed, for all who can reach the cell. Returns the old value.
llvm::Value* EmitAtomic(Builder& builder, spv::Op op, const Cell& cell, llvm::ArrayRef<llvm::Value*> operands);

// `array` is the one that a load reads.
llvm::Value* EmitTile(Builder& builder, hub::TileOperation operation, llvm::Type* result,
                      llvm::ArrayRef<llvm::Value*> operands, std::uint32_t array = 0);

// These three order shared and global memory.
void EmitBarrier(Builder& builder, const Lowering& lowering, Barrier barrier);
void EmitSubgroupBarrier(Builder& builder, const Lowering& lowering);
void EmitFence(Builder& builder, const Lowering& lowering, spv::Scope scope);

}  // namespace hyb::back::spirv
