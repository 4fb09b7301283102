// Barriers for part of a block, which have a number and a count of threads. Only CUDA's back end sees them.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "base/shape.h"

namespace hyb::hub {

inline constexpr unsigned kNamedBarriers = 16;

// void (i32 number, i32 threads): the warp arrives, and counts as 32 threads however many it has. The first also waits
// until that many have arrived. A constant count of 0 is the whole block.
inline constexpr llvm::StringLiteral kNamedSync = "hyb.named_barrier.sync";
inline constexpr llvm::StringLiteral kNamedArrive = "hyb.named_barrier.arrive";

inline bool IsNamedBarrier(llvm::StringRef callee) { return callee == kNamedSync || callee == kNamedArrive; }

void EmitNamedBarrier(llvm::IRBuilderBase& builder, llvm::StringRef kind, llvm::Value* number, llvm::Value* threads);

// For a front end, so that the checker sees them. Unless a warp may arrive without waiting, afterwards a barrier that
// the whole block waits at is hyb.barrier.
void ExposeBlockBarriers(llvm::Module& module);

// Afterwards a count that no warps of the block can make up traps, and a wait's count that is 0 only at run time is the
// whole block too.
void CheckBarrierCounts(llvm::Function& kernel);

// Afterwards each is a counter in shared memory, and a loop that watches it.
void LowerNamedBarriers(llvm::Function& kernel, const Shape& block);

}  // namespace hyb::hub
