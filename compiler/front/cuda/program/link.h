// Joins the device code of relocatable units.
#pragma once

#include <clang/AST/Decl.h>
#include <llvm/IR/Module.h>

#include <vector>

#include "base/device_info.h"
#include "base/program.h"

namespace hyb::front::cuda {

// Appends `suffix` to the names of the functions that are private to the module's unit. It must be done before any is
// numbered, as the number comes from the name.
void SetFunctionsApart(llvm::Module& module, llvm::ArrayRef<clang::Decl*> reached, const std::string& suffix);

// One analysis for a device of `kind`, from those of several units whose private symbols differ.
absl::StatusOr<Analysis> Link(std::vector<Analysis> units, DeviceKind kind);

}  // namespace hyb::front::cuda
