// The SPIR-V reader: from a specialised shader to the hub.
#pragma once

#include <llvm/IR/Module.h>

#include "base/program.h"
#include "base/status.h"
#include "compiler/front/spirv/binary.h"

namespace hyb::front::spirv {

// Afterwards the empty `module` is a hub module that LLVM's verifier accepts. With `guards_buffers`, it
// reads zeros past the end of a buffer, and writes nothing there.
absl::Status ReadShader(const Binary& binary, const Signature& signature, const Variant& variant, bool guards_buffers,
                        llvm::Module& module);

}  // namespace hyb::front::spirv
