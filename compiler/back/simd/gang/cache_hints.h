// What a processor's caches cannot work out for themselves about a kernel's buffers.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

#include "compiler/back/simd/gang/gang.h"

namespace hyb::back::simd::gang {

class CacheHints {
 public:
  // `launch` is the argument that points to the abi::cpu::Launch, and `block_x` the one that grows by one from a block
  // to the next that its core runs.
  CacheHints(const llvm::Function& thread, const llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution,
             const llvm::Value& launch, const llvm::Value& block_x);

  // Fetches what the load will need a little later. A GPU hides latency behind other warps, so its kernels go through
  // memory in strides, or in many rows at once, and a processor's own prefetcher follows neither.
  void Prefetch(Gang& gang, const llvm::Instruction& load);

  // Null unless the store is to a buffer that the kernel only writes. Else whether the gang is past the part of it
  // that may stay in the cache. Whole lines can then go straight to memory, without being read first.
  llvm::Value* MayStream(Gang& gang, const llvm::Instruction& store) const;

 private:
  bool IsRevisited(const llvm::Instruction& access) const;
  bool IsNearLastPrefetches(const llvm::Instruction& load);

  const llvm::LoopInfo& loops_;
  llvm::ScalarEvolution& evolution_;
  const llvm::Value& launch_;
  const llvm::Value& block_x_;
  llvm::SmallPtrSet<const llvm::Value*, 8> read_buffers_;
  bool signals_other_blocks_ = false;
  std::vector<const llvm::Instruction*> prefetched_;
};

}  // namespace hyb::back::simd::gang
