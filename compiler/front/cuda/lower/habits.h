// What a kernel's code says of how it must be launched.
#pragma once

#include <llvm/IR/Function.h>

#include "base/signature.h"

namespace hyb::front::cuda {

// Whether it reaches an `extern __shared__` array.
bool UsesDynamicShared(llvm::Function& kernel);

// Sets Signature::needs_rows and fits_any_block, and each parameter's footprints. A pointer to const
// that the kernel writes through all the same is no longer read_only. `kernel` has not been optimised.
void NoteHabits(llvm::Function& kernel, Signature& signature);

}  // namespace hyb::front::cuda
