// The steps of Instrument, one in each file of this folder.
#pragma once

#include <llvm/IR/Module.h>

#include "base/signature.h"
#include "compiler/hub/check/probes.h"

namespace hyb::hub::check {

// Between these two, simplifying neither deletes a wrong access to a private variable nor adds an access.
void HoldAccesses(llvm::Module& module);
void ReleaseAccesses(llvm::Module& module);

// Before inlining: marks the calls of the heap's allocator. After WatchHeap, the checker hears of them instead.
void MarkHeapCalls(llvm::Module& module);
void WatchHeap(Probes& probes);

// Whether the blocks of a launch are sure to access shared memory and synchronise in the very same way.
bool BlocksAreAlike(llvm::Function& kernel);

// Afterwards the checker hears of each thread that arrives at a barrier, or goes round one and on with its work.
void WatchBarriers(Probes& probes);

// Afterwards it hears of the lanes that meet at each warp operation.
void WatchWarpOperations(Probes& probes);

// Whether it has any barrier for a part of a block, and whether such a one may stand in for the block's own.
bool HasNamedBarriers(llvm::Function& kernel);
bool MayArriveAtBlockBarrier(llvm::Function& kernel);

// Afterwards it hears of each warp that arrives at one of those, or leaves it.
void WatchNamedBarriers(Probes& probes);

// Afterwards an access that is out of bounds or misaligned is reported and left out, and the checker hears of every
// access to shared memory that might race or read what is unwritten.
void GuardAccesses(Probes& probes, const Signature& signature);

}  // namespace hyb::hub::check
