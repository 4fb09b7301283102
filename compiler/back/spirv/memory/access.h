// One load, store or atomic operation, in terms of the cells that its memory is made of.
#pragma once

#include <llvm/IR/Instructions.h>

#include <cstdint>
#include <optional>

#include "base/status.h"
#include "compiler/back/spirv/ir/native.h"
#include "compiler/back/spirv/lowering.h"
#include "compiler/back/spirv/memory/positions.h"

namespace hyb::back::spirv {

struct Access {
  // Nothing for an instruction of another kind.
  static std::optional<Access> Of(llvm::Instruction& instruction);

  bool updates() const { return llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction); }

  llvm::Instruction* instruction = nullptr;
  llvm::Value* pointer = nullptr;
  llvm::Type* type = nullptr;  // A scalar or vector.
  llvm::Align alignment;
};

// The element type for a region that `accesses` reach: their own if they agree on one that the device can use as
// they need, else words.
llvm::Type* ChooseElement(const Lowering& lowering, spv::StorageClass storage, llvm::ArrayRef<Access> accesses);

// Refuses an access that the device cannot make to `array`, which may be Cell::kGlobal.
absl::Status CheckAccess(const Lowering& lowering, const Access& access, std::uint32_t array);

// Returns its value, or null for a store. May split the builder's block.
llvm::Value* EmitAccess(Builder& builder, const Lowering& lowering, const Access& access, std::uint32_t array,
                        const Position& position);

// The same for the hub's `load` of a tile, which can read an array of any type.
llvm::Value* EmitTileLoad(Builder& builder, const Lowering& lowering, const llvm::Instruction& load,
                          std::uint32_t array, const Position& position);

}  // namespace hyb::back::spirv
