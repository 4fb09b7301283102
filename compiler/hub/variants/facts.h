// A module's note of the launches that it is being specialised for.
#pragma once

#include <llvm/IR/Module.h>

#include <optional>

#include "base/program.h"

namespace hyb::hub::variants {

// Before Prepare. The note is the named metadata `hyb.facts`, with a node for each fact:
//   !{!"value", i64 OFFSET, i64 BYTES, i64 BITS}         !{!"block", i64 X, i64 Y, i64 Z}
//   !{!"pointer", i64 OFFSET, i64 ALIGNMENT, i64 BUFFER} !{!"grid", i64 X, i64 Y, i64 Z}
void SetFacts(llvm::Module& module, const LaunchFacts& facts);

std::optional<LaunchFacts> FactsOf(const llvm::Module& module);

// Where in the argument block `load` reads, if it is a load from a fixed place there.
std::optional<std::uint64_t> ArgumentOffsetOf(const llvm::Value& load);

}  // namespace hyb::hub::variants
