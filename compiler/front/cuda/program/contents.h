// What a unit of a whole program holds for the device.
#pragma once

#include <clang/AST/Decl.h>
#include <llvm/IR/Module.h>

#include <vector>

#include "compiler/front/cuda/judge/reach.h"
#include "compiler/front/cuda/parse/translation_unit.h"
#include "compiler/front/cuda/program/symbols.h"

namespace hyb::front::cuda {

// Definitions, with all instances of templates, and those of libraries too.
struct UnitContents {
  std::vector<const clang::FunctionDecl*> kernels;
  std::vector<const clang::NamedDecl*> others;  // Variables, and the functions that other units may call.
};

UnitContents ListContents(const clang::ASTContext& ast, bool relocatable);

// `reached` are the declarations that `module` was generated from. Unless it is `relocatable`, an import is an error.
absl::StatusOr<UnitSymbols> ListSymbols(const TranslationUnit& unit, const llvm::Module& module,
                                        llvm::ArrayRef<clang::Decl*> reached, bool relocatable);

// Whether it holds code of CUB, Thrust, libcu++ or cuRAND. NVRTC would take those from the server's toolkit.
bool UsesOwnLibraries(const Reach& reach);

// Whether it holds any of hyb's stand-ins for PyTorch's headers.
bool UsesStandIns(const Reach& reach);

// Whether it reads or writes a texture or a surface: by CUDA's functions, and by inline PTX.
bool UsesImages(const Reach& reach);
bool HasImageAssembly(const llvm::Function& kernel);

// A unit without the headers of its system directories. Any other source stays as it is.
Source WithoutSystemHeaders(Source source);

}  // namespace hyb::front::cuda
