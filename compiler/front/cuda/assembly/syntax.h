// The statements of one asm, parsed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace hyb::front::cuda::assembly {

struct Operand {
  enum class Kind : std::uint8_t {
    kName,  // A register, a label, or the sink `_`.
    kInteger,
    kFloat,    // As 0f3f800000.
    kDouble,   // As 0d3ff0000000000000, or 1.0.
    kVector,   // {a, b}
    kAddress,  // [a + b], of any number of terms.
    kPair,     // d|p
  };

  Kind kind = Kind::kName;
  std::string name;
  bool negated = false;    // !p
  bool minus = false;      // -r, which only vmad takes.
  std::uint64_t bits = 0;  // Of a number.
  std::vector<Operand> parts;
};

struct Statement {
  enum class Kind : std::uint8_t { kOpen, kClose, kLabel, kRegisters, kInstruction };

  Kind kind = Kind::kInstruction;
  std::string name;               // The label, or the opcode with its modifiers: "ld.global.u32", ".reg.pred".
  std::vector<Operand> operands;  // For kRegisters their names, with `r<2>` written out.
  Operand guard;                  // @p. Its name is empty if there is none.
};

// Braces are balanced. An error's message says what was not understood, as a noun.
absl::StatusOr<std::vector<Statement>> Parse(std::string_view text);

}  // namespace hyb::front::cuda::assembly
