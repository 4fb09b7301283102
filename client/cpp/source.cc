#include "hyb/source.h"

#include <algorithm>
#include <cctype>
#include <deque>
#include <set>
#include <string_view>
#include <utility>

#include "base/source.h"
#include "client/cpp/read_file.h"
#include "client/cpp/windows_paths.h"

namespace hyb::inline client {
namespace {

namespace fs = std::filesystem;

void SkipBlanks(std::string_view& text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\\"), text.size()));
    const std::size_t close = text.starts_with("/*") ? text.find("*/", 2) : std::string_view::npos;
    if (close == std::string_view::npos) return;
    text.remove_prefix(close + 2);
  }
}

std::string_view TakeWord(std::string_view& text) {
  SkipBlanks(text);
  const auto end = std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

// What may follow #include: `"x.h"`, `<x.h>` or a macro's name.
std::string_view Operand(std::string_view text) {
  SkipBlanks(text);
  if (!text.starts_with('"') && !text.starts_with('<')) return TakeWord(text);
  const std::size_t close = text.find(text.front() == '<' ? '>' : '"', 1);
  return close == std::string_view::npos ? std::string_view() : text.substr(0, close + 1);
}

// Errs towards too many headers: one that the preprocessor never reaches costs only its bytes.
class HeaderGatherer {
 public:
  explicit HeaderGatherer(SourceCode& source) : source_(source) {}

  void Run() {
    for (const std::string& define : source_.defines) {
      const std::size_t equals = define.find('=');
      if (equals != std::string::npos) macros_.emplace(define.substr(0, equals), Operand(&define[equals + 1]));
    }
    Scan(source_.path, source_.text);
    // A header may define the macro that an earlier file includes, so go round until nothing is new.
    for (std::size_t before = -1; before != source_.headers.size();) {
      before = source_.headers.size();
      for (std::size_t i = 0; i < includes_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows meanwhile.
        std::set<std::string> expanding;
        Follow(includes_[i], includes_[i].operand, expanding);
      }
    }
  }

 private:
  struct Include {
    fs::path folder;  // Of the including file.
    std::string operand;
    bool next = false;  // #include_next, which passes over the first match.
  };

  void Scan(const fs::path& file, std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::string line;
    while (!text.empty()) {
      const std::string_view piece = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(piece.size() + 1, text.size()));
      line += piece;
      if (!text.empty() && (piece.ends_with('\\') || piece.ends_with("\\\r"))) continue;
      ScanLine(file.parent_path(), line);
      line.clear();
    }
  }

  void ScanLine(const fs::path& folder, std::string_view line) {
    SkipBlanks(line);
    if (!line.starts_with('#')) return ScanImport(folder, line);
    line.remove_prefix(1);
    const std::string_view directive = TakeWord(line);
    if (directive == "include" || directive == "include_next") {
      includes_.push_back({folder, std::string(Operand(line)), directive != "include"});
    } else if (directive == "define") {
      const std::string_view name = TakeWord(line);
      macros_.emplace(name, Operand(line));
    }
    for (std::size_t at = 0; (at = line.find("__has_include")) != std::string_view::npos;) {
      line.remove_prefix(std::min(line.find('(', at), line.size() - 1) + 1);
      includes_.push_back({folder, std::string(Operand(line))});
    }
  }

  // Slang's `import a.b_c;` reads "a/b_c.slang" or "a/b-c.slang".
  void ScanImport(const fs::path& folder, std::string_view line) {
    std::string_view word = TakeWord(line);
    if (word == "__exported" || word == "public") word = TakeWord(line);
    if (word != "import" && word != "__include" && word != "implementing") return;
    std::string name(line.substr(0, line.find(';')));
    const bool quoted = name.find('"') != std::string::npos;
    std::erase_if(name, [](unsigned char c) { return std::isspace(c) != 0 || c == '"'; });
    if (!quoted) std::ranges::replace(name, '.', '/');
    if (!name.ends_with(".slang")) name += ".slang";
    includes_.push_back({folder, '"' + name + '"'});
    std::ranges::replace(name, '_', '-');
    includes_.push_back({folder, '"' + name + '"'});
  }

  void Follow(const Include& include, const std::string& operand, std::set<std::string>& expanding) {
    if (operand.empty()) return;
    if (operand.front() != '"' && operand.front() != '<') {
      if (!expanding.insert(operand).second) return;
      for (auto macro = macros_.lower_bound(operand); macro != macros_.end() && macro->first == operand; ++macro) {
        Follow(include, macro->second, expanding);
      }
      return;
    }
    const std::string name = operand.substr(1, operand.size() - 2);
    if (operand.front() == '"' && Add(include.folder / name) && !include.next) return;
    for (const std::string& folder : source_.include_directories) {
      if (Add(fs::path(folder) / name) && !include.next) return;
    }
    if (!IsHlsl() || include.next || (operand.front() == '"' && AddAsOnWindows(include.folder, name))) return;
    for (const std::string& folder : source_.include_directories) {
      if (AddAsOnWindows(folder, name)) return;
    }
  }

  bool IsHlsl() const {
    return source_.language == SourceLanguage::kByPath ? LanguageOfPath(source_.path) == Language::kHlsl
                                                       : source_.language == SourceLanguage::kHlsl;
  }

  // The name as it is spelt gets a header that includes the real one, so that `#pragma once` holds across spellings.
  bool AddAsOnWindows(const fs::path& folder, const std::string& name) {
    const std::optional<fs::path> real = detail::FindAsOnWindows(folder, name);
    if (!real || !Add(*real)) return false;
    const fs::path spelt = (folder / name).lexically_normal();
    source_.headers[spelt] =
        "#include \"" + real->lexically_normal().lexically_relative(spelt.parent_path()).string() + "\"\n";
    return true;
  }

  // Returns whether there is such a header.
  bool Add(const fs::path& file) {
    const std::string name = file.lexically_normal().string();
    if (source_.headers.contains(name) || name == fs::path(source_.path).lexically_normal()) return true;
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) return false;
    Scan(file, source_.headers[name] = detail::ReadFile(file));
    return true;
  }

  SourceCode& source_;
  std::deque<Include> includes_;
  std::multimap<std::string, std::string> macros_;  // Every definition that was seen, as an operand.
};

}  // namespace

SourceCode ReadSource(const fs::path& file, SourceCode settings) {
  settings.path = file.string();
  settings.text = detail::ReadFile(file);
  const bool binary = settings.language == SourceLanguage::kByPath ? LanguageOfPath(settings.path) == Language::kSpirv
                                                                   : settings.language == SourceLanguage::kSpirv;
  if (!binary) HeaderGatherer(settings).Run();
  return settings;
}

}  // namespace hyb::inline client
