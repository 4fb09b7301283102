#include "compiler/front/cuda/parse/diagnostics.h"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/TextDiagnostic.h>
#include <clang/Sema/Sema.h>
#include <llvm/Support/Path.h>

#include "compiler/front/cuda/parse/trace.h"
#include "compiler/hub/diagnostics.h"

namespace hyb::front::cuda {
namespace {

using Level = clang::DiagnosticsEngine::Level;

constexpr std::size_t kMaxWarnings = 1000;

// Leaves out the chain of includes, and names a file as the client did: clang says "./a.h" for one beside "a.cu".
class Renderer final : public clang::TextDiagnostic {
 public:
  Renderer(llvm::raw_ostream& stream, const clang::LangOptions& language, clang::DiagnosticOptions* options)
      : TextDiagnostic(stream, language, options), stream_(stream) {}

 private:
  void emitIncludeLocation(clang::FullSourceLoc /*location*/, clang::PresumedLoc /*place*/) override {}

  void emitDiagnosticLoc(clang::FullSourceLoc /*location*/, clang::PresumedLoc place, Level /*level*/,
                         llvm::ArrayRef<clang::CharSourceRange> /*ranges*/) override {
    if (place.isInvalid()) return;
    stream_ << llvm::sys::path::remove_leading_dotslash(place.getFilename()) << ':' << place.getLine() << ':'
            << place.getColumn() << ": ";
  }

  llvm::raw_ostream& stream_;
};

std::string Render(const clang::CompilerInstance& compiler, clang::SourceLocation location, Level level,
                   llvm::StringRef message, llvm::ArrayRef<clang::CharSourceRange> ranges) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  const clang::FullSourceLoc place =
      location.isValid() ? clang::FullSourceLoc(location, compiler.getSourceManager()) : clang::FullSourceLoc();
  Renderer(stream, compiler.getLangOpts(), &compiler.getDiagnostics().getDiagnosticOptions())
      .emitDiagnostic(place, level, message, ranges, {});
  return text;
}

bool IsJumpIntoScope(unsigned id) {
  return id == clang::diag::err_goto_into_protected_scope || id == clang::diag::err_switch_into_protected_scope;
}

// clang goes on as nvcc does: without the hint, without the `__device__` of a local variable, with the member of a base
// class that depends on a template, or with the jump.
constexpr unsigned kHarmless[] = {
    clang::diag::err_pragma_loop_precedes_nonloop, clang::diag::err_pragma_loop_compatibility,
    clang::diag::err_cuda_nonstatic_constdev,      clang::diag::err_found_in_dependent_base,
    clang::diag::err_goto_into_protected_scope,    clang::diag::err_switch_into_protected_scope};

// What clang says when it has read a member template's arguments as comparisons.
bool MayLackTemplate(unsigned id) {
  using namespace clang::diag;  // NOLINT(google-build-using-namespace)
  return llvm::is_contained<unsigned>(
      {err_missing_dependent_template_keyword, err_template_kw_missing, err_bound_member_function,
       err_expected_expression, err_template_missing_args, err_ovl_unresolvable, err_typecheck_invalid_operands,
       err_expected_lparen_after_type},
      id);
}

Diagnostic::Kind KindOf(Level level, const clang::Diagnostic& diagnostic) {
  const unsigned id = diagnostic.getID();
  if (level < Level::Error || llvm::is_contained(kHarmless, id)) return Diagnostic::Kind::kWarning;
  const clang::SourceLocation location = diagnostic.getLocation();
  // After a fatal error clang reports no other.
  if (location.isInvalid() || level == Level::Fatal) return Diagnostic::Kind::kFileError;
  const bool of_preprocessor = id >= clang::diag::DIAG_START_LEX && id < clang::diag::DIAG_START_PARSE;
  return of_preprocessor && !diagnostic.getSourceManager().isInSystemHeader(location) ? Diagnostic::Kind::kFileError
                                                                                      : Diagnostic::Kind::kError;
}

std::string RedefinedType(const clang::CompilerInstance& compiler, const clang::Diagnostic& diagnostic) {
  const clang::SourceLocation location = diagnostic.getLocation();
  if (diagnostic.getID() != clang::diag::err_redefinition_different_typedef || !location.isFileID() ||
      !IsSubmitted(compiler.getSourceManager(), location)) {
    return "";
  }
  llvm::SmallString<32> buffer;
  const clang::Preprocessor& preprocessor = compiler.getPreprocessor();
  const clang::IdentifierInfo* name = preprocessor.getIdentifierInfo(preprocessor.getSpelling(location, buffer));
  const auto is_preludes = [&](const clang::NamedDecl* type) {
    return compiler.getSourceManager()
        .getFilename(type->getCanonicalDecl()->getLocation())
        .starts_with(hub::kHeaderRoot);
  };
  const bool found = llvm::any_of(compiler.getASTContext().getTranslationUnitDecl()->lookup(name), is_preludes);
  return found ? name->getName().str() : "";
}

// An error in a template is a fault of the instantiations under way, and of the code that needed them at once.
void BlameInstantiations(const clang::Sema& sema, Diagnostic& diagnostic) {
  using Context = clang::Sema::CodeSynthesisContext;
  for (const Context& context : sema.CodeSynthesisContexts) {
    const bool instantiates = context.Kind == Context::TemplateInstantiation;
    if (instantiates) diagnostic.instantiations.push_back(context.Entity->getCanonicalDecl());
    if (&context != &sema.CodeSynthesisContexts.front()) continue;
    const bool deferred = instantiates && llvm::isa<clang::FunctionDecl>(context.Entity);
    diagnostic.location = deferred ? clang::SourceLocation() : context.PointOfInstantiation;
  }
}

}  // namespace

llvm::ArrayRef<unsigned> HarmlessErrors() { return kHarmless; }

void DiagnosticCollector::HandleDiagnostic(Level level, const clang::Diagnostic& diagnostic) {
  if (level != Level::Note) dropping_ = level < Level::Error && diagnostics_.size() >= kMaxWarnings;
  if (dropping_) return;
  llvm::SmallString<256> message;
  diagnostic.FormatDiagnostic(message);
  if (level != Level::Note || diagnostics_.empty()) {
    Diagnostic& added = diagnostics_.emplace_back();
    added.kind = KindOf(level, diagnostic);
    added.location = diagnostic.getLocation();
    if (MayLackTemplate(diagnostic.getID())) added.may_lack_template = diagnostic.getLocation();
    added.redefined_type = RedefinedType(compiler_, diagnostic);
    // "Too many errors" says nothing without one of them.
    if (diagnostic.getID() == clang::diag::fatal_too_many_errors) {
      added.text = llvm::find_if(diagnostics_, [](const Diagnostic& each) {
                     return each.kind != Diagnostic::Kind::kWarning;
                   })->text;
    }
    if (compiler_.hasSema()) BlameInstantiations(compiler_.getSema(), added);
    level = added.kind == Diagnostic::Kind::kWarning ? Level::Warning : Level::Error;
    jumping_ = IsJumpIntoScope(diagnostic.getID());
  } else if (jumping_ && diagnostic.getID() != clang::diag::note_protected_by_variable_init) {
    diagnostics_.back().kind = Diagnostic::Kind::kError;  // It passes a destructor, or the like.
  }
  diagnostics_.back().text += Render(compiler_, diagnostic.getLocation(), level, message, diagnostic.getRanges());
}

std::string RenderError(const clang::CompilerInstance& compiler, clang::SourceLocation location,
                        llvm::StringRef message) {
  return llvm::StringRef(Render(compiler, compiler.getSourceManager().getFileLoc(location), Level::Error, message, {}))
      .rtrim()
      .str();
}

}  // namespace hyb::front::cuda
