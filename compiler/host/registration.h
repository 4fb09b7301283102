// Ties a unit's host code to the runtime.
#pragma once

#include <llvm/IR/Module.h>

#include <string>

#include "base/status.h"
#include "compiler/front/cuda/program/symbols.h"

namespace hyb::host {

// Changes what clang has generated for NVIDIA's runtime: gives it an abi::UnitRecord with `payload`, and sends its
// accesses to __managed__ variables through the runtime. Fails if it launches a kernel that the device code lacks.
absl::Status Register(llvm::Module& module, const std::string& payload, const front::cuda::UnitSymbols& symbols,
                      bool relocatable);

}  // namespace hyb::host
