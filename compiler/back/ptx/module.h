// PTX, parsed just far enough to rewrite it: declarations, each a list of tokens.
#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ptx/tokens.h"

namespace hyb::back::ptx {

using hyb::ptx::Token;
using hyb::ptx::Tokenize;
using hyb::ptx::Tokens;

// A function, a variable, or a directive that has no name.
struct Declaration {
  std::string name;
  Tokens tokens;

  bool is_function() const { return Says(".func") || Says(".entry"); }
  bool is_definition() const { return is_function() && tokens.back() == "}"; }
  // Whether `directive` stands before the name: ".shared", ".extern".
  bool Says(std::string_view directive) const;
  bool Mentions(std::string_view text) const;

  // The index of the first `text` from `start` on, or the number of tokens.
  std::size_t Find(std::string_view text, std::size_t start = 0) const;
  // Returns the index behind what it has inserted.
  std::size_t Insert(std::size_t index, std::string_view text);
  // Adds `item` to the list in brackets that follows the token at `index`, or makes that list.
  void AppendToList(std::size_t index, std::string_view item);

  std::span<const Token> Initializer() const;
};

// The size and alignment of the variable or parameter that `tokens` declare.
struct Extent {
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
};
Extent ExtentOf(std::span<const Token> tokens);

using Module = std::list<Declaration>;

Module Parse(std::string_view text);
std::string Print(const Module& module);

// The last declaration of `name`, which for a function is its definition, or null.
Declaration* Find(Module& module, std::string_view name);

// Afterwards the module holds only what `entry` refers to, directly or not.
void RemoveUnreachable(Module& module, const std::string& entry);

}  // namespace hyb::back::ptx
