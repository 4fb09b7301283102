#include "compiler/front/spirv/slang/hlsl_declarations.h"

#include <llvm/ADT/StringSet.h>

#include <set>

namespace hyb::front::spirv {
namespace {

void EraseEmpty(Tokens& tokens) {
  std::erase_if(tokens, [](const Token& token) { return token.text.empty(); });
}

// Those at file scope that no parameter or local variable hides anywhere.
llvm::StringSet<> SoleBuffers(const Tokens& tokens) {
  llvm::StringSet<> found;
  llvm::StringSet<> hidden;
  int depth = 0;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    depth += (Opens(tokens[at - 1]) ? 1 : 0) - (Closes(tokens[at - 1]) ? 1 : 0);
    if (!IsWord(tokens[at]) || !IsAny(tokens[at + 1], {";", ":", ",", ")", "="})) continue;
    const bool declared =
        IsAny(tokens[at - 1], {">", ">>"}) || (IsWord(tokens[at - 1]) && tokens[at - 1].text != "return");
    if (declared) (depth == 0 && tokens[at + 1].text != "=" ? found : hidden).insert(tokens[at].text);
  }
  for (const auto& name : hidden) found.erase(name.getKey());
  return found;
}

// `open` and `close` are its braces. Returns the names of its constants.
std::vector<std::string> SpellEnum(Tokens& tokens, const std::vector<std::size_t>& ends, std::size_t open,
                                   const std::string& type) {
  std::vector<std::string> names;
  const std::size_t close = ends[open];
  for (std::size_t at = open + 1; at < close; ++at) {
    const std::string name = tokens[at].text;
    const std::string next = names.empty() ? " = 0" : fmt::format(" = {} + 1", names.back());
    tokens[at].text = fmt::format("; static const {} {}{}", type, name, tokens[at + 1].text == "=" ? "" : next);
    names.push_back(name);
    while (at < close && tokens[at].text != ",") at = ends[at] + 1;
    if (at < close) tokens[at].text.clear();
  }
  tokens[open].text.clear();
  tokens[close].text.clear();
  return names;
}

}  // namespace

void DropStrayThreadCounts(Tokens& tokens) {
  const std::vector<std::size_t> ends = MatchBrackets(tokens);
  for (std::size_t at = 0; at + 1 < tokens.size(); at = ends[at] + 1) {
    if (tokens[at].text != "[" || !llvm::StringRef(tokens[at + 1].text).equals_insensitive("numthreads")) continue;
    std::size_t next = at;
    while (next < tokens.size() && !IsAny(tokens[next], {"void", "("})) next = ends[next] + 1;
    if (next == tokens.size() || tokens[next].text == "void") continue;
    for (std::size_t in = at; in <= ends[at]; ++in) tokens[in].text.clear();
  }
  EraseEmpty(tokens);
}

std::string SupplyCounters(Tokens& tokens) {
  if (!Mentions(tokens, "crementCounter")) return "";
  const llvm::StringSet<> buffers = SoleBuffers(tokens);
  std::set<std::string> counted;
  for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
    if (tokens[at - 1].text == "." || tokens[at + 1].text != "." || !buffers.contains(tokens[at].text) ||
        !IsAny(tokens[at + 2], {"IncrementCounter", "DecrementCounter"})) {
      continue;
    }
    counted.insert(tokens[at].text);
    tokens[at + 2].text = fmt::format("__hyb_{}_{}", tokens[at + 2].text, tokens[at].text);
    tokens[at].text = tokens[at + 1].text = "";
  }
  EraseEmpty(tokens);
  std::string text;
  for (const std::string& name : counted) {
    text += fmt::format(
        "RWStructuredBuffer<int> {0}_count;\n"
        "uint __hyb_IncrementCounter_{0}() {{ int old; InterlockedAdd({0}_count[0], 1, old); return old; }}\n"
        "uint __hyb_DecrementCounter_{0}() {{ int old; InterlockedAdd({0}_count[0], -1, old); return old - 1; }}\n",
        name);
  }
  return text;
}

void SpellEnumsAsConstants(Tokens& tokens) {
  const std::vector<std::size_t> ends = MatchBrackets(tokens);
  std::set<std::pair<std::string, std::string>> members;
  for (std::size_t at = 0; at + 5 < tokens.size(); ++at) {
    if (tokens[at + 1].text == "::" && members.contains({tokens[at].text, tokens[at + 2].text}))
      tokens[at].text = tokens[at + 1].text = "";
    if (tokens[at].text != "enum" || IsAny(tokens[at + 1], {"class", "struct"})) continue;
    const std::string name = IsWord(tokens[at + 1]) ? tokens[at + 1].text : fmt::format("__hyb_enum{}", at);
    std::size_t open = at + (IsWord(tokens[at + 1]) ? 2 : 1);
    const std::string type = tokens[open].text == ":" ? tokens[(open += 2) - 1].text : "int";
    if (tokens[open].text != "{" || ends[open] + 1 >= tokens.size() || tokens[ends[open] + 1].text != ";") continue;
    for (const std::string& member : SpellEnum(tokens, ends, open, type)) members.emplace(name, member);
    tokens[at].text = fmt::format("typedef {} {}", type, name);
    for (std::size_t in = at + 1; in < open; ++in) tokens[in].text.clear();
  }
  EraseEmpty(tokens);
}

void SpellDefaultElements(Tokens& tokens) {
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (IsAny(tokens[at], {"struct", "cbuffer"}) && tokens[at + 1].text == "Buffer") return;
    if (IsAny(tokens[at], {"Buffer", "RWBuffer"}) && IsWord(tokens[at + 1])) tokens[at].text += "<float4>";
  }
}

}  // namespace hyb::front::spirv
