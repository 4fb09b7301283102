// Inline PTX, lowered to the hub.
#pragma once

#include <llvm/IR/Module.h>

namespace hyb::front::cuda::assembly {

// Afterwards `module` has no inline assembly. Each statement is a call to a function that does the same, or to
// hyb.unsupported with the name of what could not be lowered. The module must hold only one kernel and what that uses.
void Lower(llvm::Module& module);

}  // namespace hyb::front::cuda::assembly
