// The lowering that every back end starts with.
#pragma once

#include <llvm/IR/Module.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shape.h"
#include "base/status.h"
#include "compiler/hub/lower/lower.h"
#include "compiler/hub/pipeline.h"
#include "compiler/hub/tiles/tiles.h"

namespace hyb::hub {

struct PrepareOptions {
  std::string device;          // For refusals: "cpu:0".
  std::optional<Shape> block;  // Folds hyb.block_size, and bounds hyb.thread_id.
  bool fused_fma16 = true;     // Where false, llvm.fma becomes exact arithmetic of another kind.
  bool fused_fma32 = true;
  bool fused_fma64 = true;
  FusionOptions fusion;
  // The device's own compiler may fold the math that is kept, or an `afn` quotient or root, to other bits than it runs
  // to.
  bool approximates = false;
  bool warps_take_turns = false;   // Each runs from one barrier to the next before another starts, as on a processor.
  bool schedules_threads = false;  // The device lets any thread of a block wait for any other, as CUDA does.
  bool has_gangs = false;          // Threads are lanes of vectors, and a branch is cheaper if all go one way.
  // The math functions that the back end lowers itself, by full name: "hyb.math.exp.f32". None if empty.
  std::function<bool(std::string_view)> keeps_math;
  // Those that it lowers only for calls with the `afn` flag, which may be loose.
  std::function<bool(std::string_view)> keeps_loose_math;
  TileOperations keeps_tiles;
  std::uint64_t private_bytes =
      0;  // If not 0, more than these move to block memory, where the module has a plan for it.
};

struct Prepared {
  llvm::Function* kernel = nullptr;
  bool takes_turns = false;  // Its threads may wait for each other, and so run in one loop of turns.
  bool reports = false;      // These three go into DeviceCode.
  bool prints = false;
  std::vector<std::string> report_texts;
};

// Afterwards the kernel is the only function with a body, optimised but not vectorised. It calls only LLVM's
// intrinsics, the hub's that are not kEarly, and the math and tiles that the back end keeps. Its control flow is
// reducible, its allocas have fixed sizes and stand in the entry block, and each access has the address space that can
// be inferred for it. A volatile access to shared memory stands between warp barriers. Variadic calls, inline assembly
// and undefined functions are refused by name and line.
//
// Also: no `unreachable`, `frem`, lifetime marker or assumption is left; dynamic shared memory is one global; constant
// tables are in the global space and hold no addresses; loops are unrolled fully or not at all; and no later pass may
// choose how a float is rounded.
absl::StatusOr<Prepared> Prepare(llvm::Module& module, const PrepareOptions& options, const RunOptions& run = {});

}  // namespace hyb::hub
