// Threads of a block that wait for each other, on devices that run lanes in step and warps one after another.
//
// There a thread that spins keeps the one that it waits for from running, and warp operations in the two arms of a
// branch never meet. Only a kernel that may do either is changed: its threads then take turns.
#pragma once

#include <llvm/IR/Function.h>

#include <vector>

#include "base/shape.h"

namespace hyb::hub {

// A module has this named metadata if every warp operation's members are known to be at the same call, as in a shader.
inline constexpr llvm::StringLiteral kMembersAreTogether = "hyb.members_are_together";

// Prepare gives a kernel this attribute if WaitsForOtherBlocks, as the loops cannot be told apart afterwards.
inline constexpr llvm::StringLiteral kWaitsForBlocks = "hyb.waits_for_blocks";

// A loop that may go on until another thread writes memory.
struct WaitingLoop {
  llvm::BasicBlock* header = nullptr;
  std::vector<llvm::BasicBlock*> latches;
  // It reads somewhere else in each round, or counts there, as a hash table's probe and a work queue do. Such a loop
  // mostly ends by itself.
  bool moves_on = false;
};

// Those whose exit depends on a volatile or atomic read, but for loops with a bound that no such read of one
// place ends early, and loops that go round only when a compare-and-swap shows that another thread has made progress.
std::vector<WaitingLoop> FindWaitingLoops(llvm::Function& kernel);

// Whether one of those loops, or one like them with a barrier in it, watches global memory, as a look-back scan does.
// A loop that only claims new places there, as a hash table's probe and a work queue do, is not taken to.
bool WaitsForOtherBlocks(llvm::Function& kernel);

// The warp operations whose members may be at a call of the same kind in the other arm of a branch, or, if their
// mask is a constant, at one further on.
std::vector<llvm::CallInst*> FindSplitWarpOperations(llvm::Function& kernel, const Shape& block);

// Whether the members of this warp operation are the lanes that are at the call, whatever they are.
bool TakesWhoeverIsThere(const llvm::CallInst& operation);

// Afterwards a thread gives way at the back edges of `loops`, and at each barrier and warp operation near them or near
// `operations`, and goes on from there when all that it waits for have arrived. Control flow may be irreducible.
void TakeTurns(llvm::Function& kernel, llvm::ArrayRef<WaitingLoop> loops, llvm::ArrayRef<llvm::CallInst*> operations);

}  // namespace hyb::hub
