#include "compiler/ptx/tokens.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>

namespace hyb::ptx {
namespace {

// The length of the comment or blank at the start of `text`.
std::size_t GapLength(llvm::StringRef text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  return llvm::isSpace(text.front()) || text.front() == '\0' ? 1 : 0;
}

std::size_t TokenLength(llvm::StringRef text) {
  if (text.front() == '"') return std::min(text.find('"', 1), text.size() - 1) + 1;
  std::size_t length = 0;
  while (length < text.size()) {
    if (text.substr(length).starts_with("::")) {  // As in "ld.shared::cluster".
      length += 2;
    } else if (IsNameCharacter(text[length])) {
      ++length;
    } else {
      break;
    }
  }
  return std::max<std::size_t>(length, 1);
}

}  // namespace

bool IsNameCharacter(char character) { return llvm::isAlnum(character) || llvm::StringRef("_$%.").contains(character); }

Tokens Tokenize(std::string_view text) {
  Tokens tokens;
  char space = ' ';
  for (llvm::StringRef rest = text; !rest.empty();) {
    if (const std::size_t gap = GapLength(rest)) {
      space = space == '\n' || rest.front() == '\n' ? '\n' : ' ';
      rest = rest.drop_front(gap);
    } else {
      tokens.push_back({rest.take_front(TokenLength(rest)).str(), std::exchange(space, 0)});
      rest = rest.drop_front(tokens.back().text.size());
    }
  }
  return tokens;
}

}  // namespace hyb::ptx
