// Vectorises a single thread that keeps a tile of accumulators, such as 8 x 8 sums of a matrix product.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "compiler/back/simd/packs/graph.h"

namespace hyb::back::simd::packs {

// seeds.cc. These add to the graph where that saves instructions.
// The loop's accumulators, by rows or by columns.
void SeedAccumulators(Graph& graph, const Places& places, const llvm::Loop& loop, unsigned vector_bytes);
// The block's stores to neighbouring places.
void SeedStores(Graph& graph, const Places& places, llvm::BasicBlock& block, unsigned vector_bytes);

// emit.cc. Adds the graph's vectors to the function, and gives them the scalars' users. It leaves dead code.
void Emit(const Graph& graph, const Places& places, llvm::Function& function);

// distribute.cc. Afterwards a loop that only reads, and has more vector results than fit the registers, runs once for
// each share of them. It leaves dead code.
void DistributeLoops(llvm::Function& function, unsigned registers);

}  // namespace hyb::back::simd::packs
