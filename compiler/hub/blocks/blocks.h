// Blocks that keep their state in global memory, as base/abi/block_memory.h lays it out: those with more shared or
// private memory than the device has, and those that meet at barriers or share memory with other blocks.
//
// All of it is done to the hub module, so a back end sees an ordinary kernel with a few more arguments.
#pragma once

#include <llvm/IR/Module.h>

#include <cstdint>
#include <optional>

#include "base/abi/block_memory.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::blocks {

// Before the checker and Prepare. Gives the module a plan if it has any of calls.h, or if its memory is
// `too_large`. The result is the size of the arguments, with the header if there is a plan.
std::uint32_t StartPlan(llvm::Module& module, std::uint32_t argument_bytes, const Shape& block, bool too_large);

// It is complete after Prepare.
std::optional<abi::block_memory::Plan> PlanOf(const llvm::Module& module);

// Of a thread's private arrays, whose sizes are fixed.
std::uint64_t PrivateBytes(llvm::Function& kernel);

// A pass of Prepare. Afterwards a module with a plan has none of calls.h. Control flow may be irreducible.
absl::Status UseBlockMemory(passes::Unit& unit);

}  // namespace hyb::hub::blocks
