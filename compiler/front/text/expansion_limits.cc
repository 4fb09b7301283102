#include "compiler/front/text/expansion_limits.h"

#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/PPCallbacks.h>
#include <llvm/ADT/SmallSet.h>

#include <cstdint>

namespace hyb::front::text {
namespace {

constexpr std::uint64_t kMaxMacroTokens = 4'000'000;
constexpr std::uint64_t kMaxInclusions = 50'000;
constexpr std::uint64_t kMaxIncludedBytes = 128 << 20;

class Limiter final : public clang::PPCallbacks {
 public:
  Limiter(clang::Preprocessor& preprocessor, unsigned scale)
      : preprocessor_(preprocessor), most_tokens_(kMaxMacroTokens * scale) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro, clang::SourceRange /*range*/,
                    const clang::MacroArgs* arguments) override {
    macro_tokens_ += 1 + macro.getMacroInfo()->getNumTokens();
    if (arguments != nullptr) CountCopies(*macro.getMacroInfo(), const_cast<clang::MacroArgs&>(*arguments));
    if (macro_tokens_ > most_tokens_) Stop(name.getLocation(), "macros expand to", most_tokens_, "tokens");
    if (stopped_) name.getIdentifierInfo()->setHasMacroDefinition(false);
  }

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& /*keyword*/, llvm::StringRef /*name*/,
                          bool /*angled*/, clang::CharSourceRange /*name_range*/, clang::OptionalFileEntryRef file,
                          llvm::StringRef /*directory*/, llvm::StringRef /*relative*/, const clang::Module* /*module*/,
                          bool /*imported*/, clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (stopped_ && file) preprocessor_.getHeaderSearchInfo().MarkFileIncludeOnce(*file);
    directive_ = hash;
  }

  // Only here is it known that no guard has kept the file out.
  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind /*kind*/,
                        clang::FileID /*previous*/, clang::SourceLocation /*where*/) override {
    if (reason != LexedFileChangeReason::EnterFile) return;
    included_bytes_ += preprocessor_.getSourceManager().getFileIDSize(file);
    if (++inclusions_ > kMaxInclusions) Stop(directive_, "includes come to", kMaxInclusions, "files");
    if (included_bytes_ > kMaxIncludedBytes) Stop(directive_, "includes come to", kMaxIncludedBytes, "bytes");
  }

 private:
  // An argument that is used twice doubles at each level of a nest. It is expanded here, a little before clang would.
  void CountCopies(const clang::MacroInfo& macro, clang::MacroArgs& arguments) {
    const llvm::ArrayRef<clang::Token> body = macro.tokens();
    const auto pastes = [&](std::size_t at) {
      return at < body.size() && body[at].isOneOf(clang::tok::hash, clang::tok::hashhash);
    };
    llvm::SmallSet<int, 4> used;
    for (std::size_t at = 0; at < body.size(); ++at) {
      const clang::IdentifierInfo* word = body[at].getIdentifierInfo();
      const int index = word != nullptr && !pastes(at - 1) && !pastes(at + 1) ? macro.getParameterNum(word) : -1;
      if (index < 0 || used.insert(index).second) continue;
      auto& expanded = const_cast<std::vector<clang::Token>&>(arguments.getPreExpArgument(index, preprocessor_));
      macro_tokens_ += expanded.size();
      if (macro_tokens_ > most_tokens_) expanded.erase(expanded.begin(), expanded.end() - 1);
    }
  }

  void Stop(clang::SourceLocation where, llvm::StringRef what, std::uint64_t limit, llvm::StringRef unit) {
    if (std::exchange(stopped_, true)) return;
    clang::DiagnosticsEngine& diagnostics = preprocessor_.getDiagnostics();
    diagnostics.Report(preprocessor_.getSourceManager().getExpansionLoc(where),
                       diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0 more than the limit of %1 %2"))
        << what << std::to_string(limit) << unit;
  }

  clang::Preprocessor& preprocessor_;
  const std::uint64_t most_tokens_;
  clang::SourceLocation directive_;  // The latest #include.
  std::uint64_t macro_tokens_ = 0;
  std::uint64_t inclusions_ = 0;
  std::uint64_t included_bytes_ = 0;
  bool stopped_ = false;
};

}  // namespace

void LimitExpansion(clang::Preprocessor& preprocessor, unsigned scale) {
  preprocessor.addPPCallbacks(std::make_unique<Limiter>(preprocessor, scale));
}

}  // namespace hyb::front::text
