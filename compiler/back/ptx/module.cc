#include "compiler/back/ptx/module.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace hyb::back::ptx {
namespace {

using hyb::ptx::IsNameCharacter;

// These end with their line.
bool IsHeader(const Token& token) {
  return token == ".version" || token == ".target" || token == ".address_size" || token == ".file";
}

// The first name outside brackets: a function's results stand before its name.
std::string NameIn(const Tokens& tokens) {
  if (IsHeader(tokens.front()) || tokens.front() == ".pragma" || tokens.front() == ".section") return "";
  int depth = 0;
  for (const Token& token : tokens) {
    depth += (token == "(") - (token == ")");
    const char first = token.text.front();
    if (depth == 0 && IsNameCharacter(first) && first != '.' && !llvm::isDigit(first)) return token.text;
  }
  return "";
}

// The number of tokens in the declaration at the start of `tokens`.
std::size_t DeclarationLength(std::span<const Token> tokens) {
  int depth = 0;
  bool initialized = false;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    if (index > 0 && IsHeader(tokens.front()) && token.space == '\n') return index;
    depth += (token == "{") - (token == "}");
    initialized |= depth == 0 && token == "=";
    if (depth == 0 && (token == ";" || (token == "}" && !initialized))) return index + 1;
  }
  return tokens.size();
}

// The bits of the type that `token` names, as ".f16x2" does, or 0.
unsigned BitsOf(llvm::StringRef token) {
  unsigned bits = 0;
  const bool typed = token.consume_front(".bf") || token.consume_front(".b") || token.consume_front(".u") ||
                     token.consume_front(".s") || token.consume_front(".f");
  if (!typed || token.consumeInteger(10, bits)) return 0;
  return token == "x2" ? 2 * bits : bits;
}

}  // namespace

bool Declaration::Says(std::string_view directive) const {
  return llvm::is_contained(std::span(tokens).first(Find(name)), directive);
}

bool Declaration::Mentions(std::string_view text) const { return Find(text) < tokens.size(); }

std::size_t Declaration::Find(std::string_view text, std::size_t start) const {
  return std::find(tokens.begin() + std::min(start, tokens.size()), tokens.end(), text) - tokens.begin();
}

std::size_t Declaration::Insert(std::size_t index, std::string_view text) {
  const Tokens inserted = Tokenize(text);
  tokens.insert(tokens.begin() + index, inserted.begin(), inserted.end());
  return index + inserted.size();
}

void Declaration::AppendToList(std::size_t index, std::string_view item) {
  if (tokens[index + 1] != "(") Insert(index + 1, "()");
  const std::size_t end = Find(")", index);
  Insert(end, (end == index + 2 ? "" : ", ") + std::string(item));
}

std::span<const Token> Declaration::Initializer() const {
  const std::size_t equals = Find("=");
  if (is_function() || equals == tokens.size()) return {};
  return std::span(tokens).subspan(equals + 1, tokens.size() - equals - 2);
}

Extent ExtentOf(std::span<const Token> tokens) {
  std::uint64_t element = 1;
  std::uint64_t count = 1;
  std::uint64_t alignment = 0;
  for (std::size_t index = 0; index + 1 < tokens.size() && tokens[index] != "="; ++index) {
    const Token& token = tokens[index];
    std::uint64_t number = 0;
    llvm::to_integer(tokens[index + 1].text, number);
    if (token == ".align") alignment = number;
    if (token == "[") count *= number;
    if (token == ".v2" || token == ".v4") element *= token.text.back() - '0';
    if (const unsigned bits = BitsOf(token.text)) element *= bits / 8;
  }
  return {element * count, std::max<std::uint64_t>(alignment != 0 ? alignment : element, 1)};
}

Module Parse(std::string_view text) {
  const Tokens all = Tokenize(text);
  Module module;
  for (std::span<const Token> rest = all; !rest.empty();) {
    Tokens tokens(rest.begin(), rest.begin() + DeclarationLength(rest));
    rest = rest.subspan(tokens.size());
    module.push_back({NameIn(tokens), std::move(tokens)});
  }
  return module;
}

std::string Print(const Module& module) {
  std::string text;
  for (const Declaration& declaration : module) {
    for (const Token& token : declaration.tokens) {
      if (token.space != 0 && &token != &declaration.tokens.front()) text += token.space;
      text += token.text;
    }
    text += '\n';
  }
  return text;
}

Declaration* Find(Module& module, std::string_view name) {
  const auto found = std::ranges::find(module.rbegin(), module.rend(), name, &Declaration::name);
  return found == module.rend() ? nullptr : &*found;
}

void RemoveUnreachable(Module& module, const std::string& entry) {
  llvm::StringMap<std::vector<const Declaration*>> unreached;
  for (const Declaration& declaration : module) unreached[declaration.name].push_back(&declaration);
  unreached.erase("");
  for (std::vector<llvm::StringRef> names = {entry}; !names.empty();) {
    const auto found = unreached.find(names.back());
    names.pop_back();
    if (found == unreached.end()) continue;
    for (const Declaration* declaration : found->second) {
      for (const Token& token : declaration->tokens) names.emplace_back(token.text);
    }
    unreached.erase(found);
  }
  module.remove_if([&](const Declaration& declaration) { return unreached.contains(declaration.name); });
}

}  // namespace hyb::back::ptx
