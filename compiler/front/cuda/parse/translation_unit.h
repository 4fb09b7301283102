// A parsed source, errors and all.
#pragma once

#include <clang/AST/GlobalDecl.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>

#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "base/device_info.h"
#include "base/source.h"
#include "base/status.h"
#include "compiler/front/cuda/parse/diagnostics.h"
#include "compiler/front/cuda/parse/trace.h"

namespace hyb::front::cuda {

class TranslationUnit {
 public:
  // Parses all but the bodies of host functions, which only a unit needs, with the epilogue for `entry` after the main
  // file. Fails only where no part of the source can be trusted. Unless it is parsed `with_cccl`, a source that is no
  // unit lacks those headers.
  static absl::StatusOr<std::unique_ptr<TranslationUnit>> Parse(const Source& source, std::string_view entry,
                                                                DeviceKind kind, bool with_cccl = false);

  TranslationUnit(const TranslationUnit&) = delete;
  TranslationUnit& operator=(const TranslationUnit&) = delete;
  ~TranslationUnit();

  const clang::CompilerInstance& compiler() const { return compiler_; }
  clang::ASTContext& ast() const { return compiler_.getASTContext(); }
  const Trace& trace() const { return trace_; }
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  TranslationUnit() = default;

  // Without the prelude's definitions of `own_types`.
  static absl::StatusOr<std::unique_ptr<TranslationUnit>> Parse(const Source& source, std::string_view entry,
                                                                DeviceKind kind, bool with_cccl,
                                                                const std::set<std::string>& own_types);

  Trace trace_;
  std::vector<Diagnostic> diagnostics_;
  clang::CompilerInstance compiler_;
  std::unique_ptr<clang::FrontendAction> action_;  // Open, which keeps the AST alive.
};

// Whether device code cannot call it.
bool IsHostOnly(const clang::FunctionDecl& function);

// A function or variable, as code generation knows it.
clang::GlobalDecl GlobalOf(const clang::Decl& declaration);

// The name that a function or variable has in generated code.
std::string SymbolOf(const clang::NamedDecl& declaration);

// Its name with namespaces and template arguments, as a source would spell it.
std::string QualifiedName(const clang::NamedDecl& declaration);

}  // namespace hyb::front::cuda
