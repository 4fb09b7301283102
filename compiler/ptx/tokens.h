// The tokens of PTX, for the front end that reads inline assembly and the back end that rewrites modules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hyb::ptx {

// A name with its dots ("ld.global.u32", "%ctaid.x"), a number, a string, or one other character.
struct Token {
  std::string text;
  char space = ' ';  // What stands before it: a blank, a line break, or 0 for nothing.

  bool operator==(std::string_view other) const { return text == other; }
};
using Tokens = std::vector<Token>;

Tokens Tokenize(std::string_view text);

bool IsNameCharacter(char character);

}  // namespace hyb::ptx
