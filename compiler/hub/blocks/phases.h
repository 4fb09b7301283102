// Barriers for more than a block, on devices whose blocks cannot wait for each other.
#pragma once

#include "base/status.h"
#include "compiler/hub/blocks/box.h"

namespace hyb::hub::blocks {

// Afterwards a thread that comes to such a barrier saves its values and returns, and goes on from there in the next
// phase. Its private arrays are in global memory, where shared memory must be already. Sets Plan::frame_bytes.
absl::Status SplitIntoPhases(llvm::Function& kernel, const Shape& block, Box& box, abi::block_memory::Plan& plan);

// Afterwards the kernel's private arrays are in its threads' frames. SplitIntoPhases does that too.
absl::Status MovePrivateArrays(llvm::Function& kernel, const Shape& block, Box& box, abi::block_memory::Plan& plan);

}  // namespace hyb::hub::blocks
