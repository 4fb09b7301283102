#include "compiler/back/ptx/facts/body.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <iterator>

namespace hyb::back::ptx::facts {
namespace {

bool IsName(llvm::StringRef text) {
  return hyb::ptx::IsNameCharacter(text.front()) && text.front() != '.' && !llvm::isDigit(text.front()) &&
         text != "WARP_SZ";
}

// `tokens` end before the semicolon.
Instruction ParseInstruction(std::span<const Token> tokens) {
  Instruction instruction;
  std::size_t at = 0;
  if (tokens.front() == "@") {
    while (at + 1 < tokens.size() && !IsName(tokens[at].text)) instruction.guard += tokens[at++].text;
    instruction.guard += tokens[at++].text;
  }
  std::string opcode;
  while (at < tokens.size() && (opcode.empty() || tokens[at].text.starts_with('.'))) opcode += tokens[at++].text;
  for (const llvm::StringRef part : llvm::split(opcode, '.')) instruction.parts.push_back(part.str());
  if (at < tokens.size()) instruction.operands.emplace_back();
  int depth = 0;
  for (const Token& token : tokens.subspan(at)) {
    depth += llvm::StringRef("([{").contains(token.text) - llvm::StringRef(")]}").contains(token.text);
    if (depth == 0 && token == ",") {
      instruction.operands.emplace_back();
      continue;
    }
    Operand& operand = instruction.operands.back();
    operand.text += token.text;
    if (IsName(token.text)) operand.names.push_back(token.text.substr(0, token.text.find('.')));
  }
  return instruction;
}

std::vector<Instruction> InstructionsOf(const Declaration& function) {
  const Tokens& tokens = function.tokens;
  std::vector<Instruction> instructions;
  std::size_t block = 0;
  std::size_t label = 0;
  for (std::size_t at = function.Find("{"); at + 1 < tokens.size(); ++at) {
    if (tokens[at] == "{" || tokens[at] == "}" || tokens[at] == ";") continue;
    if (tokens[at + 1] == ":") {
      ++block;
      label = at++;
    } else if (tokens[at] == ".loc") {
      while (at + 1 < tokens.size() && tokens[at + 1].space != '\n') ++at;
    } else if (tokens[at].text.starts_with('.')) {
      at = function.Find(";", at);
    } else {
      const std::size_t end = std::min(function.Find(";", at), tokens.size() - 1);
      Instruction& instruction = instructions.emplace_back(ParseInstruction(std::span(tokens).subspan(at, end - at)));
      instruction.block = block;
      instruction.begin = at;
      instruction.end = end + 1;
      if (label != 0) instruction.label = tokens[label].text;
      instruction.label_begin = std::exchange(label, 0);
      block += instruction.Is({"bra", "brx", "call", "ret", "exit"});
      at = end;
    }
  }
  return instructions;
}

llvm::StringMap<unsigned> WidthsOf(const Declaration& function) {
  const Tokens& tokens = function.tokens;
  llvm::StringMap<unsigned> widths;
  int depth = 0;
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
    depth += (tokens[at] == "{") - (tokens[at] == "}");
    if (tokens[at] != ".reg") continue;
    unsigned bits = 0;
    if (depth == 1) llvm::to_integer(llvm::StringRef(tokens[at + 1].text).drop_front().ltrim("bfsu"), bits, 10);
    const auto [entry, is_new] = widths.try_emplace(tokens[at + 2].text + (tokens[at + 3] == "<" ? "<" : ""), bits);
    if (!is_new) entry->second = 0;
  }
  return widths;
}

}  // namespace

std::string Instruction::opcode() const { return llvm::join(parts, "."); }

std::string Instruction::Text() const {
  std::vector<std::string_view> texts;
  texts.reserve(operands.size());
  for (const Operand& operand : operands) texts.push_back(operand.text);
  return fmt::format("{} {} {};", guard, opcode(), fmt::join(texts, ", "));
}

bool Instruction::Is(std::initializer_list<std::string_view> names) const { return llvm::is_contained(names, name()); }

bool Instruction::Has(std::initializer_list<std::string_view> wanted) const {
  return llvm::any_of(
      parts, [&](std::string_view part) { return llvm::is_contained(wanted, part.substr(0, part.find(':'))); });
}

bool Instruction::is_float() const { return parts.size() > 1 && (type().starts_with('f') || type().starts_with("bf")); }

std::span<const Operand> Instruction::results() const {
  const std::size_t count = Is({"tcgen05"}) && Has({"red"}) ? 2 : 1;
  if (operands.size() < count || operands.front().is_address()) return {};
  return std::span(operands).first(count);
}

std::span<const Operand> Instruction::sources() const { return std::span(operands).subspan(results().size()); }

Body::Body(Declaration& function)
    : function_(function), instructions_(InstructionsOf(function)), widths_(WidthsOf(function)) {
  for (const Instruction& instruction : instructions_) {
    for (const Operand& result : instruction.results()) {
      for (const std::string& name : result.names) writers_[name].push_back(&instruction);
    }
    for (const Operand& source : instruction.sources()) {
      for (const std::string& name : source.names) readers_[name].push_back(&instruction);
    }
    if (!instruction.guard.empty()) readers_[llvm::StringRef(instruction.guard).ltrim("@!")].push_back(&instruction);
  }
}

Body::Instructions Body::WritersOf(llvm::StringRef name) const {
  const auto found = writers_.find(name);
  return found == writers_.end() ? Instructions() : found->second;
}

Body::Instructions Body::ReadersOf(llvm::StringRef name) const {
  const auto found = readers_.find(name);
  return found == readers_.end() ? Instructions() : found->second;
}

const Instruction* Body::DefinitionOf(const Operand& operand) const {
  if (!operand.is_name()) return nullptr;
  const Instructions writers = WritersOf(operand.text);
  const bool alone =
      writers.size() == 1 && writers.front()->guard.empty() && writers.front()->operands.front().text == operand.text;
  return alone ? writers.front() : nullptr;
}

unsigned Body::WidthOf(llvm::StringRef name) const {
  return widths_.lookup(widths_.contains(name) ? name.str() : name.rtrim("0123456789").str() + "<");
}

llvm::StringSet<> Body::Spread(llvm::function_ref<bool(const Instruction&, const llvm::StringSet<>&)> joins) const {
  llvm::StringSet<> set;
  auto work = llvm::to_vector(llvm::make_pointer_range(llvm::reverse(instructions_)));
  while (!work.empty()) {
    const Instruction& instruction = *work.pop_back_val();
    if (instruction.results().empty() || !joins(instruction, set)) continue;
    for (const Operand& result : instruction.results()) {
      for (const std::string& name : result.names) {
        if (set.insert(name).second) llvm::append_range(work, ReadersOf(name));
      }
    }
  }
  return set;
}

void Body::Replace(const Instruction& instruction, std::string text) {
  replacements_[{instruction.begin, instruction.end}] = std::move(text);
}

void Body::InsertBeforeLabel(const Instruction& instruction, std::string text) {
  replacements_[{instruction.label_begin, instruction.label_begin}] = std::move(text);
}

bool Body::Commit() && {
  Tokens tokens;
  const auto old = std::make_move_iterator(function_.tokens.begin());
  std::size_t kept = 0;
  for (const auto& [range, text] : replacements_) {
    tokens.insert(tokens.end(), old + kept, old + range.first);
    llvm::append_range(tokens, Tokenize("\n" + text));
    kept = range.second;
  }
  tokens.insert(tokens.end(), old + kept, old + function_.tokens.size());
  function_.tokens = std::move(tokens);
  return !replacements_.empty();
}

bool AnyIn(const Operand& operand, const llvm::StringSet<>& set) {
  return llvm::any_of(operand.names, [&](const std::string& name) { return set.contains(name); });
}

std::optional<std::uint64_t> LiteralOf(const Operand& operand) {
  llvm::StringRef text = operand.text;
  if (text == "WARP_SZ") return 32;
  std::uint64_t bits = 0;
  if (text.consume_front_insensitive("0f") || text.consume_front_insensitive("0d"))
    return llvm::to_integer(text, bits, 16) ? std::optional(bits) : std::nullopt;
  const bool negative = text.consume_front("-");
  text.consume_back("U");
  if (!llvm::to_integer(text, bits)) return std::nullopt;
  return negative ? -bits : bits;
}

unsigned IntegerBits(llvm::StringRef type) {
  unsigned bits = 0;
  const bool integer = type.consume_front("s") || type.consume_front("u") || type.consume_front("b");
  return integer && llvm::to_integer(type, bits, 10) && llvm::is_contained({8U, 16U, 32U, 64U}, bits) ? bits : 0;
}

std::optional<std::uint64_t> ArgumentOffsetOf(const Instruction& load, const Parameters& parameters) {
  if (!load.Is({"ld"}) || load.operands.size() != 2) return std::nullopt;
  const auto [symbol, addend] = llvm::StringRef(load.operands[1].text).trim("[]").split('+');
  const auto found = parameters.find(symbol);
  std::uint64_t offset = 0;
  if (found == parameters.end() || (!addend.empty() && !llvm::to_integer(addend, offset))) return std::nullopt;
  return found->second + offset;
}

}  // namespace hyb::back::ptx::facts
