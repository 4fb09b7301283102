// A method between reading and printing: statements of C++ on named variables, and what they do with addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hyb::front::cil {

// An index into Body::variables, and "v" and that in the text. The parameters come first.
using VariableId = std::uint32_t;

struct Variable {
  std::string type;
  bool holds_addresses = false;
  bool is_temporary = false;  // Set once, and used only later in the same block.
  bool is_addressed = false;
  bool is_local = false;  // Of the IL's, so it starts as zero.
};

// A place that makes an object or an array.
struct Allocation {
  enum class Kind : std::uint8_t { kHeap, kShared, kStaticShared };

  Kind kind = Kind::kHeap;
  std::string bytes;
  std::optional<std::uint64_t> constant_bytes;
  std::uint32_t alignment = 8;
  // Set by FindEscapes.
  bool outlives_call = true;
  bool outlives_next = true;  // It may still be in use when this place makes another.
};

struct Statement {
  enum class Flow : std::uint8_t {
    kCopy,     // The result may point where the operands do.
    kAddress,  // It points to the operand.
    kLoad,     // It is read from where the operand points.
    kStore,    // The second operand is written to where the first points.
    kForeign,  // The operands go to, and the result comes from, anywhere.
    kCall,     // Of `callee`.
    kReturn,
  };

  std::string text;  // Assigned to the result, if there is one. Empty for an allocation.
  std::optional<VariableId> result;
  std::vector<VariableId> operands;
  Flow flow = Flow::kCopy;
  std::uint32_t callee = 0;
  std::optional<Allocation> allocation;
  std::uint32_t line = 0;
};

// "b" and its index in the text. Its last statement leaves it.
struct Block {
  std::vector<Statement> statements;
  std::vector<std::uint32_t> successors;
};

struct Body {
  std::uint32_t parameters = 0;
  std::vector<Variable> variables;
  std::vector<Block> blocks;
  bool keeps_first_argument = true;  // Set by FindEscapes: what that points to may be stored or returned.
};

}  // namespace hyb::front::cil
