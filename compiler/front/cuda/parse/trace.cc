#include "compiler/front/cuda/parse/trace.h"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/Lex/PPCallbacks.h>
#include <fmt/core.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>

#include "compiler/front/cuda/parse/libraries.h"
#include "compiler/hub/diagnostics.h"

namespace hyb::front::cuda {
namespace {

using clang::SourceLocation;

// What a library's headers and macros both start with: "boost" for "boost/version.hpp" and for "BOOST_VERSION".
std::string MacroFamilyOf(llvm::StringRef name) {
  const std::string family = name.take_while(llvm::isAlnum).lower();
  if (llvm::is_contained({"aten", "at", "c10"}, family)) return "torch";
  return family == "opencv2" ? "cv" : family;
}

class PragmaRemover final : public clang::PPCallbacks {
 public:
  explicit PragmaRemover(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* macro) override {
    const llvm::ArrayRef<clang::Token> body = macro->getMacroInfo()->tokens();
    const auto is = [&](std::size_t at, llvm::StringRef word) {
      return body[at].is(clang::tok::identifier) && body[at].getIdentifierInfo()->getName() == word;
    };
    if (body.size() < 3 || body[0].isNot(clang::tok::hash) || !is(1, "pragma") || !is(2, "unroll")) return;
    clang::MacroInfo* empty = preprocessor_.AllocateMacroInfo(name.getLocation());
    empty->setDefinitionEndLoc(name.getLocation());
    preprocessor_.appendDefMacroDirective(name.getIdentifierInfo(), empty);
  }

 private:
  clang::Preprocessor& preprocessor_;
};

class Recorder final : public clang::PPCallbacks {
 public:
  Recorder(clang::Preprocessor& preprocessor, Trace& trace)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), trace_(trace) {}

  void InclusionDirective(SourceLocation hash, const clang::Token& /*keyword*/, llvm::StringRef name, bool /*angled*/,
                          clang::CharSourceRange name_range, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*directory*/, llvm::StringRef /*relative*/, const clang::Module* /*module*/,
                          bool /*imported*/, clang::SrcMgr::CharacteristicKind kind) override {
    if (!IsSubmitted(sources_, hash)) {
      if (file && !trace_.includes.empty()) trace_.indirect_includes.push_back(name.str());
      return;
    }
    if (file && kind == clang::SrcMgr::C_User) return;
    const clang::CharSourceRange spelled = sources_.getExpansionRange(name_range);
    trace_.includes.push_back({name.str(), {{hash, spelled.getEnd()}, spelled.isTokenRange()}, file.has_value()});
    if (!file && LibraryOf(name) == Library::kHost) absent_.try_emplace(MacroFamilyOf(name), name);
    if (!file) EnterStandIns(name, hash);
    if (file || LibraryOf(name) != Library::kUnknown) return;
    preprocessor_.Diag(name_range.getBegin(), clang::diag::err_pp_file_not_found) << name;
  }

  void If(SourceLocation where, clang::SourceRange condition, ConditionValueKind /*value*/) override {
    NoteCondition(where, condition);
  }

  void Elif(SourceLocation /*where*/, clang::SourceRange condition, ConditionValueKind value,
            SourceLocation start) override {
    conditional_ = start;
    if (value != CVK_NotEvaluated) NoteCondition(start, condition);
  }

  void Else(SourceLocation /*where*/, SourceLocation start) override { conditional_ = start; }
  void Endif(SourceLocation /*where*/, SourceLocation start) override { conditional_ = start; }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*macro*/, clang::SourceRange /*range*/,
                    const clang::MacroArgs* /*arguments*/) override {
    if (name.getIdentifierInfo()->isStr("__CUDA_ARCH__")) saw_architecture_ = true;
  }

  void SourceRangeSkipped(clang::SourceRange range, SourceLocation /*end*/) override {
    if (on_architecture_.contains(conditional_) && IsSubmitted(sources_, range.getBegin()))
      trace_.other_architectures.push_back(range);
  }

 private:
  // They are included, so that each is read once and counts as the system's.
  void EnterStandIns(llvm::StringRef absent, SourceLocation place) {
    std::string text;
    for (const llvm::StringRef own : StandInsFor(absent)) text += fmt::format("#include <{}>\n", own.str());
    if (text.empty()) return;
    const clang::FileID file = preprocessor_.getSourceManager().createFileID(
        llvm::MemoryBuffer::getMemBufferCopy(text, absent), clang::SrcMgr::C_System, 0, 0, place);
    preprocessor_.EnterSourceFile(file, nullptr, place);
  }

  void NoteCondition(SourceLocation start, clang::SourceRange condition) {
    if (std::exchange(saw_architecture_, false)) on_architecture_.insert(start);
    if (absent_.empty() || !IsSubmitted(sources_, start)) return;
    for (const clang::Token& name : IdentifiersIn(preprocessor_, condition)) {
      const clang::IdentifierInfo* macro = name.getIdentifierInfo();
      const auto header = absent_.find(MacroFamilyOf(macro->getName()));
      // The toolkit's host headers share their prefix with all that projects define for CUDA.
      if (macro->hasMacroDefinition() || header == absent_.end() || header->first() == "cuda" ||
          header->first() == "helper")
        continue;
      clang::DiagnosticsEngine& diagnostics = preprocessor_.getDiagnostics();
      diagnostics.Report(name.getLocation(),
                         diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                     "%0 is tested here, and may come from '%1', which was not found; "
                                                     "define it, or give that header's folder"))
          << macro << header->second;
    }
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Trace& trace_;
  llvm::StringMap<std::string> absent_;             // A missing header of each family of macros.
  bool saw_architecture_ = false;                   // Since the last condition.
  llvm::DenseSet<SourceLocation> on_architecture_;  // The #if of each conditional that tests it.
  SourceLocation conditional_;                      // The #if of the branch that ended last.
};

}  // namespace

bool IsSubmitted(const clang::SourceManager& sources, SourceLocation location) {
  if (location.isInvalid() || sources.isLoadedSourceLocation(location)) return false;
  const clang::FileID file = sources.getFileID(sources.getExpansionLoc(location));
  const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  return entry && sources.getSLocEntry(file).getFile().getFileCharacteristic() == clang::SrcMgr::C_User &&
         !entry->getName().starts_with(hub::kHeaderRoot);
}

std::vector<clang::Token> IdentifiersIn(const clang::Preprocessor& preprocessor, clang::SourceRange range) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const auto [file, begin] = sources.getDecomposedExpansionLoc(range.getBegin());
  const unsigned end = sources.getFileOffset(sources.getExpansionRange(range.getEnd()).getEnd());
  const llvm::StringRef text = sources.getBufferData(file);
  clang::Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), text.begin(), text.begin() + begin,
                     text.end());
  std::vector<clang::Token> identifiers;
  for (clang::Token token;;) {
    lexer.LexFromRawLexer(token);
    if (token.is(clang::tok::eof) || sources.getFileOffset(token.getLocation()) > end) return identifiers;
    if (token.isNot(clang::tok::raw_identifier)) continue;
    preprocessor.LookUpIdentifierInfo(token);
    identifiers.push_back(token);
  }
}

void AllowPragmasInMacros(clang::Preprocessor& preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<PragmaRemover>(preprocessor));
}

void Record(clang::Preprocessor& preprocessor, Trace& trace) {
  AllowPragmasInMacros(preprocessor);
  preprocessor.SetSuppressIncludeNotFoundError(true);
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(preprocessor, trace));
  preprocessor.setTokenWatcher([&sources = preprocessor.getSourceManager(), &trace](const clang::Token& token) {
    if (token.isAnnotation() || token.is(clang::tok::eof) || !IsSubmitted(sources, token.getLocation())) return;
    trace.tokens.push_back(token);
  });
}

}  // namespace hyb::front::cuda
