// A function's instructions, and which of them write and read each register.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compiler/back/ptx/module.h"

namespace hyb::back::ptx::facts {

struct Operand {
  std::string text;                         // Without blanks: "%r1", "-4", "[%rd2+8]", "{%f1,%f2}".
  llvm::SmallVector<std::string, 1> names;  // The registers and symbols in it. Those of "v.x" and "%tid.x" are cut.

  bool is_address() const { return text.starts_with('['); }
  bool is_literal() const { return names.empty(); }
  bool is_name() const { return names.size() == 1 && names.front() == text; }
};

struct Instruction {
  std::string guard;                        // "@!%p1", or empty.
  llvm::SmallVector<std::string, 4> parts;  // Of the opcode: "ld", "global", "f32".
  std::vector<Operand> operands;
  std::size_t block = 0;  // The same for instructions with no label or branch between them.
  std::size_t begin = 0;  // Its tokens.
  std::size_t end = 0;
  std::string label;  // That stands before it, if any.
  std::size_t label_begin = 0;

  const std::string& name() const { return parts.front(); }
  const std::string& type() const { return parts.back(); }
  std::string opcode() const;
  std::string Text() const;

  bool Is(std::initializer_list<std::string_view> names) const;
  // Whether any of these is a part. "shared" stands for "shared::cta" too.
  bool Has(std::initializer_list<std::string_view> wanted) const;
  bool is_float() const;

  // An operand that is only read may count as a result too, as a barrier's number does.
  std::span<const Operand> results() const;
  std::span<const Operand> sources() const;
};

// Registers go by name, so those of different scopes may count as one that is written more than once.
class Body {
 public:
  using Instructions = std::span<const Instruction* const>;

  explicit Body(Declaration& function);
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;

  const Declaration& function() const { return function_; }
  const std::vector<Instruction>& instructions() const { return instructions_; }
  Instructions WritersOf(llvm::StringRef name) const;
  Instructions ReadersOf(llvm::StringRef name) const;  // Once for each time that it reads it.
  // The one instruction that writes `operand`, if it has no guard and writes nothing else.
  const Instruction* DefinitionOf(const Operand& operand) const;
  // The bits of a register that is declared for the whole function, or 0.
  unsigned WidthOf(llvm::StringRef name) const;

  // The least set that holds the results of each instruction which `joins` it, given the set. `joins` looks only at
  // the instruction's sources, and never takes a yes back as the set grows.
  llvm::StringSet<> Spread(llvm::function_ref<bool(const Instruction&, const llvm::StringSet<>&)> joins) const;

  void Replace(const Instruction& instruction, std::string text);
  void InsertBeforeLabel(const Instruction& instruction, std::string text);
  // Writes the replacements to the function, and returns whether there were any.
  bool Commit() &&;

 private:
  Declaration& function_;
  std::vector<Instruction> instructions_;
  llvm::StringMap<std::vector<const Instruction*>> writers_;
  llvm::StringMap<std::vector<const Instruction*>> readers_;
  llvm::StringMap<unsigned> widths_;                                         // By name, or by "%r<" for all of "%r<9>".
  std::map<std::pair<std::size_t, std::size_t>, std::string> replacements_;  // By the tokens that they replace.
};

bool AnyIn(const Operand& operand, const llvm::StringSet<>& set);

// The bits of an integer or float literal.
std::optional<std::uint64_t> LiteralOf(const Operand& operand);

// 32 for "s32", "u32" and "b32"; 0 for what is not such a type.
unsigned IntegerBits(llvm::StringRef type);

// Where in the argument block the bytes lie that `load` reads, if it reads a parameter by name.
using Parameters = std::map<std::string, std::uint32_t, std::less<>>;  // Offsets, by symbol.
std::optional<std::uint64_t> ArgumentOffsetOf(const Instruction& load, const Parameters& parameters);

}  // namespace hyb::back::ptx::facts
