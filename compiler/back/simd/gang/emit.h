// Emits, for a whole gang, what an instruction does for one thread. One file for each family of instructions.
#pragma once

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Instructions.h>

#include <cstdint>

#include "compiler/back/simd/gang/cache_hints.h"
#include "compiler/back/simd/gang/gang.h"
#include "compiler/back/simd/gang/shuffles.h"

namespace hyb::back::simd::gang {

// arithmetic.cc.
// The instruction on other operands, all scalars or, where it allows that, vectors. It cannot trap on a division.
llvm::Value* Repeat(Gang& gang, const llvm::Instruction& instruction, llvm::ArrayRef<llvm::Value*> operands);
// An instruction with a regular result, or with uniform operands and none.
Lowered EmitRegular(Gang& gang, const llvm::Instruction& instruction);
// The vector of the instruction's results, if it has any. For all but the families below.
llvm::Value* Widen(Gang& gang, const llvm::Instruction& instruction);

// conditions.cc.
// The lanes, active or not, in which a thread's i1 value is true. Indices are compared as scalars where they can be.
LaneSet LanesWhere(Gang& gang, const llvm::Value* condition);
// An i1 that is true only if the condition is `wanted` in all active lanes. Near an edge it may be false all the same.
llvm::Value* SurelyEverywhere(Gang& gang, const llvm::Value* condition, bool wanted);
// Whether a gang's lanes usually leave the loop together: only indices and uniform values decide when.
bool IsCoherent(const Patterns& patterns, const llvm::Loop& loop);

// lane_loop.cc. Runs `body` for each active lane in turn, on that lane's elements of `operands`, which are vectors or
// scalars. Gives the vector of its results, if it has any. `unrolled` suits a body that takes less time than looping.
using LaneBody = llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*>)>;
llvm::Value* ForEachLane(Gang& gang, llvm::ArrayRef<llvm::Value*> operands, LaneBody body, bool unrolled = false);

// memory.cc.
// One of several accesses of one type that together cover the members of an array of structs.
struct Member {
  const llvm::Instruction* access;
  std::int64_t offset;  // In elements, from the address of the first in the list.
};
// Loads from addresses that are not uniform. Defines the results.
void EmitLoads(Gang& gang, llvm::ArrayRef<Member> loads, CacheHints& hints);
void EmitStores(Gang& gang, llvm::ArrayRef<Member> stores, CacheHints& hints);
// The active lanes' elements at a vector of addresses.
llvm::Value* Gather(Gang& gang, llvm::Type* type, llvm::Value* addresses);

// The size of a type whose vectors are laid out like arrays; else 0.
unsigned ElementBytes(const llvm::Type* type);

// scattered.cc. A chunk is as many lanes as a vector has floats. It takes one access if its addresses turn out to be
// consecutive, and otherwise a gather, or an access for each lane without a branch.
bool GoesInChunks(Gang& gang, const llvm::Instruction& access);  // Whether that is worth its code.
llvm::Value* LoadInChunks(Gang& gang, const llvm::Instruction& load, llvm::Value* addresses);
void StoreInChunks(Gang& gang, const llvm::Instruction& store, llvm::Value* addresses);

// runs.cc. A gather fetches one element at a time. Where those that a gang needs lie in short runs, these load a run at
// a time, and sort them out in registers.
// Each member's vector, for a vector of the first member's addresses.
llvm::SmallVector<llvm::Value*> LoadRunsOfMembers(Gang& gang, llvm::Type* type, llvm::Value* addresses,
                                                  llvm::ArrayRef<Member> members);
// For a gang whose rows read neighbouring columns, as in a transposition; else null. It reads in all lanes.
llvm::Value* LoadRunsOfLanes(Gang& gang, llvm::Type* type, const llvm::Value* pointer);

// atomics.cc. An atomicrmw or a cmpxchg; gives the vector of old values.
llvm::Value* EmitAtomic(Gang& gang, const llvm::Instruction& atomic);

// warp.cc. A shuffle, ballot or active mask, for a gang that is one warp; or the vote of any gang.
Lowered EmitWarpOperation(Gang& gang, const llvm::CallInst& call);

}  // namespace hyb::back::simd::gang
