// The passes that turn a prepared hub kernel into one that prints as SPIR-V, each in the file of its name or in
// llvm_passes.cc. back.cc has their order, and promises.cc checks them.
#pragma once

#include <span>

#include "base/status.h"
#include "compiler/back/spirv/lowering.h"
#include "compiler/hub/pipeline.h"
#include "compiler/hub/tiles/tiles.h"

namespace hyb::back::spirv {

// Afterwards a load from a buffer that the kernel never writes is marked as invariant.
absl::Status MarkInvariantLoads(Lowering& lowering);

// Afterwards a short, counted inner loop does several of its rounds at a time.
absl::Status UnrollPartly(Lowering& lowering);

// Afterwards addresses that differ by a constant have one base.
absl::Status ShareAddresses(Lowering& lowering);

// Afterwards no branch has more than two ways.
absl::Status LowerSwitches(Lowering& lowering);

// Afterwards the arguments, constant tables and report buffer come from the launch header, and the only global
// variables in use are shared memory.
absl::Status LowerLaunchData(Lowering& lowering);

// Afterwards an aligned warp barrier stands only between accesses of which one is a write.
absl::Status DropIdleSyncs(Lowering& lowering);

// The operations that the device's cooperative matrices can do.
hub::TileOperations KeptTiles(const DeviceInfo& device);

// Afterwards the products of tiles are native. LowerPointers sees to their loads.
absl::Status LowerTiles(Lowering& lowering);

// Afterwards warp operations are subgroup operations, or exchanges through shared memory between barriers.
absl::Status LowerWarps(Lowering& lowering);

// Afterwards indices and sizes come from built-in variables, and the invocations that pad the work group return.
absl::Status LowerIndices(Lowering& lowering);

// Afterwards the clock is the subgroup's, or a count of the thread's reads where the device has none.
absl::Status LowerClock(Lowering& lowering);

// Afterwards barriers and fences are SPIR-V's, and no atomic operation needs more than relaxed order.
absl::Status LowerSynchronization(Lowering& lowering);

// Afterwards neighbouring loads and stores are vector accesses, where their alignment allows.
absl::Status MergeAccesses(Lowering& lowering);

// Afterwards there are no pointers: each access is native, to an address in global memory or an element of an array.
absl::Status LowerPointers(Lowering& lowering);

// LLVM's peephole optimiser. It leaves control flow alone, but may form any type or intrinsic.
absl::Status Combine(Lowering& lowering);

// Afterwards llvm.is.fpclass is a test of bits.
absl::Status ExpandFloatClasses(Lowering& lowering);

// Whether the device's halves round, and keep their special values, as CUDA's do.
bool HasExactHalves(const DeviceInfo& device);

// Afterwards halves meet only the device's own instructions, or else are i16s that are converted for each operation.
absl::Status LowerHalves(Lowering& lowering);

// Afterwards float division and square root are correctly rounded, unless their flags allow less.
absl::Status RefineDivision(Lowering& lowering);

// Afterwards the math functions that kept_math.h names are GLSL.std.450's.
absl::Status LowerKeptMath(Lowering& lowering);

// Afterwards no intrinsic takes a float.
absl::Status ExpandFloatIntrinsics(Lowering& lowering);

// Where the device has no double: afterwards none is loaded, stored or updated as such.
absl::Status AccessDoublesAsWords(Lowering& lowering);

// Afterwards there is no double that the device lacks, and all arithmetic in software is inlined.
absl::Status LowerDoubles(Lowering& lowering);

// Afterwards the driver knows of no constant operand that it would fold wrongly.
absl::Status HideConstants(Lowering& lowering);

// Afterwards 64-bit integers that fit in 32 bits are divided as such.
absl::Status NarrowDivision(Lowering& lowering);

// Afterwards integers of over 64 bits are neither divided nor converted to or from floats.
absl::Status ExpandIntegerOperations(Lowering& lowering);

// Afterwards no intrinsic takes an integer.
absl::Status ExpandIntegerIntrinsics(Lowering& lowering);

// Afterwards an integer has 32 bits or a multiple of 64, or is an i1 that only meets logical operations.
absl::Status WidenIntegers(Lowering& lowering);

// Afterwards no integer has over 64 bits.
absl::Status SplitWideIntegers(Lowering& lowering);

// Removes repeated and dead code. It forms nothing new.
absl::Status CleanUp(Lowering& lowering);

// Afterwards control flow is the nest of selections and loops in Lowering::constructs, with one return at its end.
// Threads that are bound for the same block run it together, and the whole work group meets at each barrier.
absl::Status Structurize(Lowering& lowering);

// Afterwards the driver makes no load from global memory that no thread asks for.
absl::Status MaskUniformLoads(Lowering& lowering);

// Afterwards the driver cannot follow a value through a phi or into a branch, in a kernel whose threads take turns.
absl::Status HideTurns(Lowering& lowering);

// Afterwards a kernel whose loops the driver has cut short reports a fault.
absl::Status GuardLoopLimit(Lowering& lowering);

// Where a driver limits the rounds of loops: afterwards a recursive kernel needs fewer.
absl::Status SpareRounds(Lowering& lowering);

std::span<const hub::Promise<Lowering>> Promises();

}  // namespace hyb::back::spirv
