#include "compiler/front/spirv/slang/hlsl.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <array>
#include <optional>

#include "compiler/front/spirv/slang/hlsl_declarations.h"
#include "compiler/front/spirv/slang/hlsl_library.h"
#include "compiler/front/spirv/slang/hlsl_refusals.h"
#include "compiler/front/spirv/slang/tokens.h"

namespace hyb::front::spirv {
namespace {

// DXC gives `half` and the minimum-precision types 32 bits, unless it has the option that also brings `float16_t` and
// `int16_t`. A shader that names one of those must have been written for that option.
void RespellTypes(Tokens& tokens, bool narrow_minimums) {
  const bool narrow = Mentions(tokens, "int16_t") || Mentions(tokens, "float16_t");
  const std::array<std::array<llvm::StringRef, 3>, 7> spellings = {{{"half", "float", "half"},
                                                                    {"min16float", "float", "half"},
                                                                    {"min10float", "float", "half"},
                                                                    {"min16int", "int", "int16_t"},
                                                                    {"min12int", "int", "int16_t"},
                                                                    {"min16uint", "uint", "uint16_t"},
                                                                    {"dword", "uint", "uint"}}};
  const llvm::Regex shape("^([1-4](x[1-4])?)?$");
  const llvm::Regex integer("^int(16_t|32_t|64_t)?([1-4](x[1-4])?)?$");
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    std::string& text = tokens[at].text;
    if (!narrow && IsNumber(tokens[at]) && llvm::toLower(text.back()) == 'h') text.back() = 'f';
    for (const auto& [name, wide, exact] : spellings) {
      llvm::StringRef rest = text;
      if (rest.consume_front(name) && shape.match(rest))
        text = ((narrow || (narrow_minimums && name.starts_with("min")) ? exact : wide) + rest).str();
    }
    // To Slang a class is a reference, and a bool has one byte.
    if (text == "class" && (at == 0 || tokens[at - 1].text != "enum")) text = "struct";
    if (at > 1 && tokens[at - 2].text == "sizeof" && text.starts_with("bool") && shape.match(text.substr(4)))
      text.replace(0, 4, "uint");
    // Slang would take these for a format of 8 bits.
    if (at > 0 && IsAny(tokens[at - 1], {"unorm", "snorm"}) && IsWord(tokens[at])) tokens[at - 1].text.clear();
    if (at == 0 || tokens[at - 1].text != "unsigned") continue;
    tokens[at - 1].text = integer.match(text) ? "u" + std::exchange(text, "") : "uint";
  }
  std::erase_if(tokens, [](const Token& token) { return token.text.empty(); });
}

// Slang passes over `row_major` and `column_major` on an array, but not over a layout in the type itself.
void SpellMatrixLayouts(Tokens& tokens) {
  const llvm::Regex matrix("^(half|float|double|float[0-9]+_t)([1-4])x([1-4])$");
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (!IsAny(tokens[at], {"row_major", "column_major"}) || !matrix.match(tokens[at + 1].text, &parts)) continue;
    tokens[at + 1].text = fmt::format("matrix<{}, {}, {}, {}>", parts[1].str(), parts[2].str(), parts[3].str(),
                                      tokens[at].text == "row_major" ? 1 : 2);
  }
}

// With `template` refused, these are the only names that angle brackets can follow.
bool TakesArguments(llvm::StringRef name) {
  return llvm::is_contained({"vector", "matrix", "Load", "Store", "RawBufferLoad", "RawBufferStore"}, name) ||
         name.ends_with("Buffer") || name.starts_with("Texture") || name.starts_with("RWTexture");
}

// For each token, the index of the last one of the brackets that it opens, of any kind, or else its own.
std::vector<std::size_t> MatchAngles(const Tokens& tokens) {
  std::vector<std::size_t> ends = MatchBrackets(tokens);
  const llvm::Regex type("^([[:alpha:]_][[:alnum:]_]*|[0-9]+|::|,)$");
  for (std::size_t open = 1; open < tokens.size(); ++open) {
    if (tokens[open].text != "<" || !TakesArguments(tokens[open - 1].text)) continue;
    std::ptrdiff_t depth = 1;
    for (std::size_t at = open + 1; at < tokens.size() && depth > 0; ++at) {
      if (tokens[at].text == "<" && TakesArguments(tokens[at - 1].text)) {
        ++depth;
      } else if (IsAny(tokens[at], {">", ">>"})) {
        depth -= std::ssize(tokens[at].text);
        if (depth == 0) ends[open] = at;
      } else if (!type.match(tokens[at].text)) {
        break;
      }
    }
  }
  return ends;
}

// The index of the last token of the right operand of the shift at `shift`.
std::size_t EndOfCount(const Tokens& tokens, const std::vector<std::size_t>& ends, std::size_t shift) {
  const bool assigns = tokens[shift].text.back() == '=';
  std::size_t questions = 0;
  std::size_t at = shift + 1;
  for (; at < tokens.size(); at = ends[at] + 1) {
    const Token& token = tokens[at];
    if (ends[at] != at) continue;
    if (Closes(token) || IsAny(token, {",", ";"}) || (token.text == ":" && questions-- == 0)) break;
    if (!assigns && IsAny(token, {"<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "^", "|", "&&", "||", "?"})) break;
    if (token.text == "?") ++questions;
  }
  return at - 1;
}

// HLSL shifts by the count modulo the width. Slang folds constants without that, before there is any SPIR-V to repair.
// Where the width may be 32 or 64, the count is hidden from it instead, unless the language may need a constant there.
void MaskShiftCounts(Tokens& tokens) {
  const bool wide = HasWideIntegers(tokens);
  const std::vector<bool> constant = NeedsConstants(tokens);
  const std::vector<std::size_t> ends = MatchAngles(tokens);
  std::vector<Wrapping> counts;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at].text == "<" && ends[at] != at) {
      at = ends[at];
      continue;
    }
    if (tokens[at - 1].text == "operator" || !IsAny(tokens[at], {"<<", ">>", "<<=", ">>="})) continue;
    const std::size_t last = EndOfCount(tokens, ends, at);
    unsigned literal = 0;
    const bool small =
        last == at + 1 && llvm::to_integer(llvm::StringRef(tokens[last].text).rtrim("uU"), literal) && literal < 32;
    if (last > at && !small)
      counts.push_back(wide && !constant[at] ? Wrapping{at, last, "__hyb_hidden (", ")"}
                                             : Wrapping{at, last, "( (", wide ? ") & 63 )" : ") & 31 )"});
  }
  Wrap(tokens, counts);
}

// With Direct3D's layouts, DXC packs push constants as a structured buffer, and Slang as a cbuffer.
void PackPushConstants(Tokens& tokens) {
  for (std::size_t at = 0; at + 5 < tokens.size(); ++at) {
    if (tokens[at].text != "push_constant" || tokens[at + 2].text != "]") continue;
    std::size_t type = at + 3;
    if (tokens[type].text == "const" && type + 4 < tokens.size()) tokens[type++].text = " ";
    if (tokens[type].text == "ConstantBuffer" && type + 3 < tokens.size() && tokens[type + 3].text == ">") {
      tokens[type + 2].text += ", ScalarDataLayout";
    } else if (IsWord(tokens[type + 1]) && IsAny(tokens[type + 2], {";", ":"}) && tokens[type].text != "cbuffer") {
      tokens[type].text = fmt::format("ConstantBuffer<{}, ScalarDataLayout>", tokens[type].text);
    }
  }
}

// The first and last token of each method that has a body and an object.
std::vector<std::pair<std::size_t, std::size_t>> FindMethods(const Tokens& tokens) {
  const std::vector<std::size_t> ends = MatchBrackets(tokens);
  std::vector<std::pair<std::size_t, std::size_t>> methods;
  for (std::size_t type = 0; type < tokens.size(); ++type) {
    if (tokens[type].text != "struct") continue;
    std::size_t body = type;
    while (body < tokens.size() && !IsAny(tokens[body], {"{", ";", "("})) ++body;
    if (body == tokens.size() || tokens[body].text != "{") continue;
    std::size_t start = body + 1;
    bool has_object = true;
    for (std::size_t at = start; at < ends[body]; at = ends[at] + 1) {
      has_object = has_object && tokens[at].text != "static";
      if (!IsAny(tokens[at], {"{", ";"})) continue;
      if (has_object && tokens[at].text == "{" && tokens[at - 1].text == ")") methods.emplace_back(start, ends[at]);
      start = ends[at] + 1;
      has_object = true;
    }
  }
  return methods;
}

}  // namespace

absl::Status Hlsl::ReadPragmas() {
  const llvm::Regex matrix("^(matrix|[a-z0-9_]+[1-4]x[1-4])$");
  bool after_matrix = false;
  for (const Token& token : code_.tokens) {
    const llvm::StringRef text = token.text;
    after_matrix = after_matrix || (IsWord(token) && (text.contains('x') && matrix.match(text)));
    if (!text.starts_with("#pragma pack_matrix")) continue;
    const bool row_major = text.contains("row_major");
    if (after_matrix && row_major != row_major_) {
      return Unimplemented(
          "{}: error: #pragma pack_matrix after the first matrix is not supported; write row_major or column_major on "
          "the declarations",
          code_.Describe(token.place));
    }
    row_major_ = row_major;
  }
  std::erase_if(code_.tokens, [](const Token& token) { return token.text.starts_with("#pragma"); });
  return absl::OkStatus();
}

absl::StatusOr<Hlsl> Hlsl::Translate(text::Preprocessed preprocessed, bool narrow_minimums) {
  Hlsl hlsl(std::move(preprocessed));
  Tokens& tokens = hlsl.code_.tokens;
  HYB_RETURN_IF_ERROR(hlsl.ReadPragmas());
  RespellTypes(tokens, narrow_minimums);
  HYB_RETURN_IF_ERROR(RefuseWhatSlangMisreads(hlsl.code_, hlsl.row_major_));
  DropStrayThreadCounts(tokens);
  SpellMatrixLayouts(tokens);
  PackPushConstants(tokens);
  MaskShiftCounts(tokens);
  hlsl.epilogue_ = SupplyCounters(tokens);
  hlsl.epilogue_ += SupplyLibrary(tokens);
  return hlsl;
}

bool Hlsl::BeLenient() {
  if (std::exchange(lenient_, true)) return false;
  SpellEnumsAsConstants(code_.tokens);
  SpellDefaultElements(code_.tokens);
  epilogue_ += SupplyLeniencies(code_.tokens, epilogue_);
  return true;
}

std::string Hlsl::Text() const { return text::Print(code_) + "#line 1 \"hyb\"\n" + epilogue_; }

bool Hlsl::MarkMutatingMethods(std::span<const SlangMessage> messages) {
  // What cannot be assigned to, given as an `out` argument, or have a mutating method called on it.
  constexpr std::array kImmutable = {30011, 30047, 30050};
  constexpr std::string_view kMark = "[mutating] ";
  bool marked = false;
  for (const auto& [first, last] : FindMethods(code_.tokens)) {
    Token& head = code_.tokens[first];
    const std::uint32_t last_line = code_.tokens[last].place.line;
    const auto within = [&](const SlangMessage& message) {
      return llvm::is_contained(kImmutable, message.code) && message.file == code_.files[head.place.file] &&
             message.line >= head.place.line && message.line <= last_line;
    };
    if (head.text.starts_with(kMark) || llvm::none_of(messages, within)) continue;
    head.text.insert(0, kMark);
    marked = true;
  }
  return marked;
}

}  // namespace hyb::front::spirv
