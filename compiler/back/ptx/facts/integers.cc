#include "compiler/back/ptx/facts/integers.h"

#include <llvm/ADT/STLExtras.h>

namespace hyb::back::ptx::facts {
namespace {

using llvm::APInt;

APInt Resize(const APInt& value, unsigned bits, bool is_signed) {
  return is_signed ? value.sextOrTrunc(bits) : value.zextOrTrunc(bits);
}

// `operation` is the opcode without its type, so any modifier that is not named here makes the result unknown.
std::optional<APInt> Apply(const std::string& operation, const APInt& a, const APInt& b, bool is_signed) {
  const unsigned bits = a.getBitWidth();
  const auto wide = [&] { return Resize(a, 2 * bits, is_signed) * Resize(b, 2 * bits, is_signed); };
  if (operation == "add") return a + b;
  if (operation == "sub") return a - b;
  if (operation == "and") return a & b;
  if (operation == "or") return a | b;
  if (operation == "xor") return a ^ b;
  if (operation == "mul.lo") return a * b;
  if (operation == "mul.hi") return wide().extractBits(bits, bits);
  if (operation == "mul.wide") return wide();
  if (operation == "min") return (is_signed ? a.slt(b) : a.ult(b)) ? a : b;
  if (operation == "max") return (is_signed ? a.slt(b) : a.ult(b)) ? b : a;
  if (!b.isStrictlyPositive()) return std::nullopt;
  if (operation == "div") return is_signed ? a.sdiv(b) : a.udiv(b);
  // PTX leaves the sign of a remainder to the machine.
  if (operation == "rem" && !(is_signed && a.isNegative())) return a.urem(b);
  return std::nullopt;
}

}  // namespace

// A register that is written once, from constants alone, has that value or none.
KnownIntegers::KnownIntegers(const Body& body) {
  body.Spread([&](const Instruction& instruction, const llvm::StringSet<>&) {
    if (body.DefinitionOf(instruction.operands[0]) != &instruction) return false;
    const std::optional<APInt> value = Evaluate(instruction);
    if (value) values_[instruction.operands[0].text] = *value;
    return value.has_value();
  });
}

std::optional<APInt> KnownIntegers::Of(const Operand& operand, unsigned bits) const {
  if (const std::optional<std::uint64_t> literal = LiteralOf(operand)) return APInt(64, *literal).trunc(bits);
  const auto found = values_.find(operand.text);
  if (found == values_.end() || found->second.getBitWidth() < bits) return std::nullopt;
  return found->second.trunc(bits);
}

std::optional<APInt> KnownIntegers::Evaluate(const Instruction& instruction) const {
  const unsigned bits = IntegerBits(instruction.type());
  const std::span<const Operand> sources = instruction.sources();
  if (bits == 0 || sources.empty()) return std::nullopt;
  std::optional<APInt> first = Of(sources[0], bits);
  if (!first) return std::nullopt;
  const bool is_signed = instruction.type().starts_with('s');
  const std::string operation = llvm::join(llvm::drop_end(instruction.parts), ".");
  if (sources.size() == 1) {
    if (operation == "mov") return first;
    if (operation == "neg") return -*first;
    if (operation == "not") return ~*first;
    const unsigned to =
        instruction.Is({"cvt"}) && instruction.parts.size() == 3 ? IntegerBits(instruction.parts[1]) : 0;
    return to != 0 ? std::optional(Resize(*first, to, is_signed)) : std::nullopt;
  }
  const bool shifts = operation == "shl" || operation == "shr";
  const std::optional<APInt> second = Of(sources[1], shifts ? 32 : bits);
  if (!second) return std::nullopt;
  if (shifts) {
    const unsigned by = second->getLimitedValue(bits);
    return operation == "shl" ? first->shl(by) : is_signed ? first->ashr(by) : first->lshr(by);
  }
  if (sources.size() == 2) return Apply(operation, *first, *second, is_signed);
  const std::optional<APInt> third = Of(sources[2], bits);
  return third && operation == "mad.lo" ? std::optional(*first * *second + *third) : std::nullopt;
}

}  // namespace hyb::back::ptx::facts
