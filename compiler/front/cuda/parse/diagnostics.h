// clang's errors and warnings, kept until it is known which of them matter.
#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Frontend/CompilerInstance.h>

#include <string>
#include <vector>

namespace hyb::front::cuda {

struct Diagnostic {
  enum class Kind : std::uint8_t {
    kWarning,
    kError,
    kFileError,  // Of the preprocessor: what the rest of the file means is in doubt.
  };

  Kind kind = Kind::kError;
  std::string text;  // With its source line and notes.
  // The code that is at fault as it is written. Invalid where only a function's instantiation is.
  clang::SourceLocation location;
  std::vector<const clang::Decl*> instantiations;  // Canonical.
  std::string redefined_type;               // The name, if the error is a second typedef of one of the prelude's.
  clang::SourceLocation may_lack_template;  // Valid if a missing `template` on this line would explain the error.
};

class DiagnosticCollector final : public clang::DiagnosticConsumer {
 public:
  explicit DiagnosticCollector(const clang::CompilerInstance& compiler) : compiler_(compiler) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override;

  // Those that came since the last call.
  std::vector<Diagnostic> Take() { return std::exchange(diagnostics_, {}); }

 private:
  const clang::CompilerInstance& compiler_;
  std::vector<Diagnostic> diagnostics_;
  bool jumping_ = false;   // The latest is about a jump, whose notes say what it passes.
  bool dropping_ = false;  // The latest warning was one too many, and so are its notes.
};

// The ids of the errors that nvcc at most warns of.
llvm::ArrayRef<unsigned> HarmlessErrors();

// "blur.cu:14:9: error: `message`", and the source line.
std::string RenderError(const clang::CompilerInstance& compiler, clang::SourceLocation location,
                        llvm::StringRef message);

}  // namespace hyb::front::cuda
