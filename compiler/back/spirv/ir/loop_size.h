// What the passes that unroll loops go by.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <optional>

#include "compiler/hub/tiles/tiles.h"

namespace hyb::back::spirv {

// The instructions of a round, if the loop may be unrolled: it is innermost, and its threads do not meet in it.
// A tile's operation is no obstacle, as the lanes of its warp then run the same rounds.
inline std::optional<std::size_t> UnrollableSize(const llvm::Loop& loop) {
  if (!loop.isInnermost() || (llvm::hasUnrollTransformation(&loop) & llvm::TM_Disable) != 0) return std::nullopt;
  std::size_t size = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr && call->isConvergent() && !hub::KeptTileOperation(*call)) return std::nullopt;
      ++size;
    }
  }
  return size;
}

}  // namespace hyb::back::spirv
