#include "compiler/front/cuda/parse/translation_unit.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Mangle.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "compiler/front/cuda/parse/embedded.h"
#include "compiler/front/cuda/parse/epilogue.h"
#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/front/cuda/parse/invocation.h"
#include "compiler/front/text/expansion_limits.h"
#include "compiler/front/text/submitted_files.h"

namespace hyb::front::cuda {
namespace {

// Files that lack their libraries have hundreds of errors that do not matter.
constexpr unsigned kMaxErrors = 5000;
constexpr std::size_t kMaxErrorBytes = 4096;
// Thrust's macros alone pass the limit of sources that are read without it.
constexpr unsigned kLibraryExpansionScale = 16;

// Host code is most of what standard headers and real files hold, and no kernel depends on its bodies. clang keeps
// those that a declaration's meaning needs: constexpr functions, and ones that return `auto`.
class HostBodySkipper final : public clang::ASTConsumer {
 public:
  explicit HostBodySkipper(bool follow_launches) : follow_launches_(follow_launches) {}

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    if (function == nullptr) return false;
    if (function->hasAttr<clang::CUDAGlobalAttr>()) kernels_.push_back(function);
    if (!IsHostOnly(*function)) return false;
    // A __device__ variable's type may have a host constructor, provided that it is seen to be empty.
    if (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function) && function->param_empty())
      return false;
    // Where the only kernel is a template and no entry is named, the launches say which kernel is meant.
    const bool wants_launches = follow_launches_ && kernels_.size() == 1 && kernels_.front()->isTemplated();
    return !wants_launches || !IsSubmitted(function->getASTContext().getSourceManager(), function->getLocation());
  }

 private:
  bool follow_launches_;
  std::vector<const clang::FunctionDecl*> kernels_;
};

class ParseAction final : public clang::ASTFrontendAction {
 public:
  ParseAction(Trace& trace, bool follow_launches, bool with_libraries)
      : trace_(trace), follow_launches_(follow_launches), with_libraries_(with_libraries) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    text::LimitExpansion(compiler.getPreprocessor(), with_libraries_ ? kLibraryExpansionScale : 1);
    Record(compiler.getPreprocessor(), trace_);
    return std::make_unique<HostBodySkipper>(follow_launches_);
  }

  Trace& trace_;
  bool follow_launches_;
  bool with_libraries_;
};

// Sources that are written for NVRTC, which has no system headers, define such types as uint64_t in their own way.
// This gives the definitions that put the prelude's types of those names aside, and the ones that undo that.
std::pair<std::string, std::string> SetAside(const std::set<std::string>& types) {
  std::pair<std::string, std::string> texts;
  for (const std::string& type : types) {
    texts.first += fmt::format("#define {0} __hyb_{0}\n", type);
    texts.second += fmt::format("#undef {}\n", type);
  }
  return texts;
}

void IncludePrelude(const Source& source, const std::set<std::string>& own_types, clang::PreprocessorOptions& options,
                    std::vector<SourceFile>& files) {
  if (!HasDefaultStandard(source) || !own_types.empty()) {
    const auto [before, after] = SetAside(own_types);
    files.push_back({BuiltInPath("prelude"), fmt::format("{}#include <{}>\n{}", before, kPrelude, after)});
    options.Includes.push_back(files.back().path);
    return;
  }
  options.ImplicitPCHInclude = BuiltInPath(PrecompiledPrelude().front().name);
  // It was made from the very headers that are embedded with it.
  options.DisablePCHOrModuleValidation = clang::DisableValidationForModuleKind::PCH;
}

}  // namespace

absl::StatusOr<std::unique_ptr<TranslationUnit>> TranslationUnit::Parse(const Source& source, std::string_view entry,
                                                                        DeviceKind kind, bool with_cccl) {
  HYB_ASSIGN_OR_RETURN(auto unit, Parse(source, entry, kind, with_cccl, {}));
  std::set<std::string> own_types;
  for (const Diagnostic& diagnostic : unit->diagnostics_) {
    if (!diagnostic.redefined_type.empty()) own_types.insert(diagnostic.redefined_type);
  }
  if (own_types.empty()) return unit;
  return Parse(source, entry, kind, with_cccl, own_types);
}

absl::StatusOr<std::unique_ptr<TranslationUnit>> TranslationUnit::Parse(const Source& source, std::string_view entry,
                                                                        DeviceKind kind, bool with_cccl,
                                                                        const std::set<std::string>& own_types) {
  HYB_ASSIGN_OR_RETURN(auto invocation, MakeInvocation(source));
  if (with_cccl) {
    for (const std::string& folder : {ToolkitHeaders() + "/cccl", ToolkitHeaders()})
      invocation->getHeaderSearchOpts().AddPath(folder, clang::frontend::System, false, true);
  }
  std::vector<SourceFile> files = {JobHeader(source, kind, with_cccl), source.main};
  files.back().content += EpilogueFor(entry);
  llvm::append_range(files, source.headers);
  IncludePrelude(source, own_types, invocation->getPreprocessorOpts(), files);
  invocation->getPreprocessorOpts().Includes.push_back(files.front().path);
  if (source.unit) llvm::append_range(invocation->getPreprocessorOpts().Includes, source.unit->forced_includes);
  invocation->getFrontendOpts().SkipFunctionBodies = !source.unit;

  std::unique_ptr<TranslationUnit> unit(new TranslationUnit);
  clang::CompilerInstance& compiler = unit->compiler_;
  compiler.setInvocation(std::move(invocation));
  auto* collector = new DiagnosticCollector(compiler);
  compiler.createDiagnostics(collector, /*ShouldOwnClient=*/true);
  compiler.getDiagnostics().setErrorLimit(kMaxErrors);
  // A unit has all its headers, and must not see that this host has more.
  compiler.createFileManager(source.unit ? WithBuiltIn(text::InMemory(files), PrecompiledPrelude())
                                         : MakeFileSystem(files, PrecompiledPrelude()));

  auto action = std::make_unique<ParseAction>(unit->trace_, entry.empty(), source.unit || with_cccl);
  if (compiler.createTarget() && action->BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.front())) {
    unit->action_ = std::move(action);
    if (llvm::Error error = unit->action_->Execute()) return Internal("{}", llvm::toString(std::move(error)));
  }
  compiler.getLangOpts().GPURelocatableDeviceCode = false;
  // With that option clang lists what the host uses, for a table that would be taken for a variable.
  if (compiler.hasASTContext()) compiler.getASTContext().CUDAExternalDeviceDeclODRUsedByHost.clear();
  unit->diagnostics_ = collector->Take();
  // Code generation gives up on a unit that has had any error.
  compiler.getDiagnostics().Reset(/*soft=*/true);

  std::string errors;
  for (const Diagnostic& diagnostic : unit->diagnostics_) {
    if (diagnostic.kind == Diagnostic::Kind::kFileError && errors.size() < kMaxErrorBytes) errors += diagnostic.text;
  }
  if (!errors.empty() || !unit->action_) return InvalidArgument("{}", llvm::StringRef(errors).rtrim().str());
  return unit;
}

TranslationUnit::~TranslationUnit() {
  if (action_) action_->EndSourceFile();
}

bool IsHostOnly(const clang::FunctionDecl& function) {
  return !function.hasAttr<clang::CUDADeviceAttr>() && !function.hasAttr<clang::CUDAGlobalAttr>() &&
         !function.isConstexpr() && !function.isDefaulted() && !function.isDeleted();
}

clang::GlobalDecl GlobalOf(const clang::Decl& declaration) {
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) return function;
  return llvm::cast<clang::VarDecl>(&declaration);
}

std::string SymbolOf(const clang::NamedDecl& declaration) {
  const std::unique_ptr<clang::MangleContext> mangler(declaration.getASTContext().createMangleContext());
  if (!mangler->shouldMangleDeclName(&declaration)) return declaration.getNameAsString();
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  mangler->mangleName(GlobalOf(declaration), stream);
  return symbol;
}

std::string QualifiedName(const clang::NamedDecl& declaration) {
  clang::PrintingPolicy policy = declaration.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name;
  llvm::raw_string_ostream stream(name);
  declaration.getNameForDiagnostic(stream, policy, /*Qualified=*/true);
  return name;
}

}  // namespace hyb::front::cuda
