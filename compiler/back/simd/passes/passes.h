// The steps from a hub kernel to a function that runs blocks. back.cc has their order, and promises.cc checks them.
//
// A gang is a run of a block's threads, x fastest, that executes as one: each thread is a lane of its vectors.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <span>
#include <vector>

#include "base/shape.h"
#include "base/status.h"
#include "compiler/back/simd/target.h"
#include "compiler/hub/lower/lower.h"
#include "compiler/hub/pipeline.h"

namespace hyb::back::simd::passes {

// The function's parameters, from BindBuiltins on. The first four are those of abi::cpu::Entry.
enum Parameter : std::uint8_t { kLaunch, kArguments, kShared, kScratch, kBlockX, kBlockY, kBlockZ, kGang, kLane };

struct Unit {
  llvm::Module& module;
  const Target& target;
  const Shape block;
  llvm::Function* function;  // What a thread does, later what a gang does, and at last the entry point.

  unsigned lanes = 0;                     // Of a gang: a power of two, up to 64.
  bool packs_tiles = false;               // A gang is one thread, whose own values fill the vectors.
  bool merges_atomics = false;            // Nothing in the kernel can tell when its atomics reach a buffer.
  bool gangs_take_turns = false;          // One stops for the others, at a barrier or in a loop.
  bool threads_are_independent = false;   // Nothing in the kernel lets one thread observe another's progress.
  std::uint64_t static_shared_bytes = 0;  // Up to the start of dynamic shared memory.
  std::uint64_t scratch_bytes = 0;

  unsigned threads() const { return Volume(block); }
  unsigned gangs() const { return DivideRoundingUp(threads(), lanes); }

  // Gives the offset in scratch memory of `bytes` new bytes.
  std::uint64_t ReserveScratch(std::uint64_t bytes, std::uint64_t alignment) {
    const std::uint64_t offset = RoundUp(scratch_bytes, alignment);
    scratch_bytes = offset + bytes;
    return offset;
  }
};

// The function's instructions of one class, so that a pass can change them as it goes.
template <typename T>
std::vector<T*> Collect(llvm::Function& function) {
  std::vector<T*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* const match = llvm::dyn_cast<T>(&instruction)) found.push_back(match);
  }
  return found;
}

// The form that a control tree needs.
inline constexpr llvm::StringLiteral kCanonicalForm = "lower-switch,loop-simplify,lcssa";

// Afterwards loops of a few rounds in which threads exchange data, as in a reduction, a scan or a sorting network, are
// unrolled. Each step's partners and active threads are then constants. The module is still the hub's.
absl::Status UnrollExchanges(Unit& unit);

// Afterwards the only struct is the result of a cmpxchg, which only `extractvalue 0` uses. Vectors and other structs
// must have been scalarised.
absl::Status ExpandPairs(Unit& unit);

// Words of one size let a private array be interleaved by lane. For long runs elsewhere, libc is the faster.
inline constexpr hub::CopyOptions kCopies = {.most_unrolled_words = 16, .uniform_words = true, .has_libc = true};

// Sets `merges_atomics`. All atomics on buffers must be one integer operation, with unused results.
absl::Status FindMergeableAtomics(Unit& unit);

// Afterwards the function takes the parameters above, and derives from them all indices, its arguments, the report
// buffer and shared memory. So far the block is one gang.
absl::Status BindBuiltins(Unit& unit);

// Afterwards loops in which each thread reads along a row of its own take several elements a round. A lane then loads
// them at once, where a gather would fetch one.
absl::Status UnrollRowWalks(Unit& unit);

// Whether one thread at a time, after PackTiles, is faster than a gang that has too few registers.
bool GainsByPacking(const Unit& unit);

// Sets `lanes`, `packs_tiles`, `gangs_take_turns` and `threads_are_independent`, and cuts the block into gangs. A
// kernel with warp operations has one warp to a gang.
absl::Status ChooseGangs(Unit& unit);

// Marks a loop whose rounds the block's gangs go through together, so that they read memory in long runs. It names
// metadata on the header's terminator and, from Vectorize on, a function that the header calls.
inline constexpr llvm::StringLiteral kTakesTurns = "hyb.takes_turns";

// Afterwards there is no alloca: private arrays lie in scratch memory, interleaved by lane where possible.
absl::Status PlacePrivateArrays(Unit& unit);

// Afterwards there is no switch, and loops are in simplified and closed (LCSSA) form. Threads that branch away from
// all further barriers and still write memory do so in an early return: code of their own, which has to run before
// the others pass a barrier.
absl::Status CanonicalizeControl(Unit& unit);
bool IsEarlyReturn(const llvm::BasicBlock& block);  // Whether the block starts one.

// Afterwards the function does the work of a whole gang and ignores kLane. Of the hub it calls only the barrier.
absl::Status Vectorize(Unit& unit);

// Afterwards, with `packs_tiles`, the rows or columns of a thread's tile of accumulators are vectors. In any gang of
// one thread, neighbouring accesses share their address.
absl::Status PackTiles(Unit& unit);

// Afterwards the function calls nothing of the hub. If gangs take turns, it runs all gangs of a block and ignores
// kGang.
absl::Status SplitAtBarriers(Unit& unit);

// Afterwards the function is abi::cpu::Entry, and the module has no other.
absl::Status LoopOverBlocks(Unit& unit);

// Afterwards, with `merges_atomics`, updates of buffers are collected, and those of one address are applied as one.
absl::Status MergeAtomics(Unit& unit);

// In instructions. Beyond this, the time that LLVM's passes take grows faster than the function.
inline constexpr unsigned kLongFunction = 4500;

// Afterwards a function that was long calls pieces of itself, and none of them is long.
absl::Status OutlinePieces(Unit& unit);

// Afterwards no lane of a gather's addresses is undefined. LLVM 19 may give an undefined index the result's own
// register, which makes the instruction illegal even under an empty mask.
absl::Status DefineGatherIndices(Unit& unit);

// Afterwards LLVM sees at most one cast from an integer to a mask register in each block. Given two masks and their
// union, LLVM 19 moves the `or` to and fro across the casts for ever.
absl::Status HideMasks(Unit& unit);

std::span<const hub::Promise<Unit>> Promises();

}  // namespace hyb::back::simd::passes
