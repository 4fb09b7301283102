#include "compiler/host/pass.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "compiler/front/cuda/parse/diagnostics.h"
#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/front/cuda/parse/invocation.h"
#include "compiler/front/cuda/parse/trace.h"
#include "compiler/hub/diagnostics.h"

namespace hyb::host {
namespace {

namespace cuda = front::cuda;

// Has the action's preprocessor take what nvcc's does.
class LenientAction final : public clang::WrapperFrontendAction {
 public:
  using WrapperFrontendAction::WrapperFrontendAction;

 private:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    cuda::AllowPragmasInMacros(compiler.getPreprocessor());
    return WrapperFrontendAction::BeginSourceFileAction(compiler);
  }
};

}  // namespace

absl::StatusOr<std::string> RunPass(std::shared_ptr<clang::CompilerInvocation> invocation, const SourceFile& job,
                                    const llvm::IntrusiveRefCntPtr<Files>& files,
                                    std::unique_ptr<clang::FrontendAction> action) {
  std::vector<std::string>& includes = invocation->getPreprocessorOpts().Includes;
  includes.insert(includes.begin(), job.path);
  const std::string content = fmt::format("#include <{}>\n{}", cuda::kPrelude, job.content);
  const EmbeddedFile job_file = {std::string_view(job.path).substr(hub::kHeaderRoot.size()), content};

  clang::CompilerInstance compiler;
  compiler.setInvocation(std::move(invocation));
  cuda::DiagnosticCollector collector(compiler);
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  // clang generates no code after an error. The collector knows when a jump is not harmless after all.
  clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
  for (const unsigned id : cuda::HarmlessErrors()) diagnostics.setSeverity(id, clang::diag::Severity::Remark, {});
  diagnostics.setSeverity(clang::diag::err_cuda_extern_shared, clang::diag::Severity::Ignored, {});
  compiler.createFileManager(cuda::WithBuiltIn(files, {&job_file, 1}));
  LenientAction lenient(std::move(action));
  const bool ran = compiler.ExecuteAction(lenient);

  std::string warnings;
  std::string errors;
  for (const cuda::Diagnostic& diagnostic : collector.Take())
    (diagnostic.kind == cuda::Diagnostic::Kind::kWarning ? warnings : errors) += diagnostic.text;
  if (!errors.empty() || !ran || diagnostics.hasErrorOccurred())
    return InvalidArgument("{}", llvm::StringRef(errors.empty() ? warnings : errors).rtrim().str());
  return warnings;
}

}  // namespace hyb::host
