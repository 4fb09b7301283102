#include "compiler/spirv/integers.h"

#include <algorithm>

#include "compiler/spirv/expansion.h"

namespace hyb::spirv {
namespace {

Instructions SignedRemainder(Editor& editor, const Instruction& it) {
  Expansion code(editor);
  const Id multiple = code.Add(spv::OpIMul, it.type, {code.Add(spv::OpSDiv, it.type, it.operands), it[1]});
  const Id rest = code.Add(spv::OpISub, it.type, {it[0], multiple});
  if (it.opcode == spv::OpSRem) return code.InPlaceOf(it);

  // OpSMod has the divisor's sign.
  const Id truth = TruthFor(editor, it.type);
  const Id zero = editor.Declare(spv::OpConstantNull, it.type, {});
  const Id opposed = code.Add(spv::OpSLessThan, truth, {code.Add(spv::OpBitwiseXor, it.type, {rest, it[1]}), zero});
  const Id wraps = code.Add(spv::OpLogicalAnd, truth, {opposed, code.Add(spv::OpINotEqual, truth, {rest, zero})});
  code.Add(spv::OpSelect, it.type, {wraps, code.Add(spv::OpIAdd, it.type, {rest, it[1]}), rest});
  return code.InPlaceOf(it);
}

// The constants that are `value`, or hold it.
std::vector<Id> ConstantsWith(const Binary& module, const auto& suits) {
  std::vector<Id> found;
  for (const Instruction& it : module.instructions) {
    if ((it.opcode == spv::OpConstant && suits(it[0] | std::uint64_t{it[1]} << 32)) ||
        (it.opcode == spv::OpConstantComposite &&
         std::ranges::find_first_of(it.operands, found) != it.operands.end())) {
      found.push_back(it.result);
    }
  }
  return found;
}

bool IsWide(const Binary& module, Id type) {
  const Instruction& scalar = *module.Find(ScalarOf(module, type));
  return scalar.opcode == spv::OpTypeInt && scalar[0] == 64;
}

// `value`, shifted by a zero that the driver does not know.
Id Hide(Editor& editor, Expansion& code, const OpaqueZero& make_zero, Id type, Id value) {
  Id zero = make_zero(code);
  if (const std::uint32_t lanes = LanesOf(editor.module(), type); lanes != 0) {
    const Id vector = editor.Type(spv::OpTypeVector, {editor.Uint(), lanes});
    zero = code.Add(spv::OpCompositeConstruct, vector, Words(lanes, zero));
  }
  return code.Add(spv::OpShiftRightLogical, type, {value, zero});
}

}  // namespace

void ExpandSignedRemainders(Editor& editor) {
  ExpandEach(
      editor.module(), [](const Instruction& it) { return it.opcode == spv::OpSRem || it.opcode == spv::OpSMod; },
      [&](const Instruction& it) { return SignedRemainder(editor, it); });
}

// The other factor is then no longer a widened int.
void HideWideFactors(Editor& editor, const OpaqueZero& zero) {
  Binary& module = editor.module();
  const std::vector<Id> shifts = ConstantsWith(module, [](std::uint64_t value) { return value == 31; });
  // The driver makes shifts and sums of a factor such as 2^31 - 1. These are its fewest terms, as bits.
  const auto terms = [](std::uint64_t factor) { return (factor ^ 3 * factor) >> 1; };
  const std::vector<Id> factors =
      ConstantsWith(module, [&](std::uint64_t value) { return (terms(value) >> 31 & 1) != 0; });
  const auto is_factor = [&](Id operand) { return std::ranges::count(factors, operand) != 0; };
  const auto at_risk = [&](const Instruction& it) {
    return ((it.opcode == spv::OpShiftLeftLogical && std::ranges::count(shifts, it[1]) != 0) ||
            (it.opcode == spv::OpIMul && std::ranges::any_of(it.operands, is_factor))) &&
           IsWide(module, it.type);
  };
  ExpandEach(module, at_risk, [&](const Instruction& it) {
    Expansion code(editor);
    Words operands = it.operands;
    Id& other = operands[it.opcode == spv::OpIMul && is_factor(it[0]) ? 1 : 0];
    other = Hide(editor, code, zero, it.type, other);
    code.Add(it.opcode, it.type, operands);
    return code.InPlaceOf(it);
  });
}

void HideCountedBits(Editor& editor, const OpaqueZero& zero) {
  ExpandEach(
      editor.module(), [](const Instruction& it) { return it.opcode == spv::OpBitCount; },
      [&](const Instruction& it) {
        const Id type = editor.module().Find(it[0])->type;
        Expansion code(editor);
        code.Add(it.opcode, it.type, {Hide(editor, code, zero, type, it[0])});
        return code.InPlaceOf(it);
      });
}

void HideWideConversions(Editor& editor, const OpaqueZero& zero) {
  Binary& module = editor.module();
  const auto at_risk = [&](const Instruction& it) {
    return (it.opcode == spv::OpConvertFToU || it.opcode == spv::OpConvertFToS) && IsWide(module, it.type);
  };
  ExpandEach(module, at_risk, [&](const Instruction& it) {
    Expansion code(editor);
    Hide(editor, code, zero, it.type, code.Add(it.opcode, it.type, it.operands));
    return code.InPlaceOf(it);
  });
}

void HideWidenings(Editor& editor, const OpaqueZero& zero) {
  Binary& module = editor.module();
  const auto widens = [&](const Instruction& it) { return it.opcode == spv::OpSConvert && IsWide(module, it.type); };
  ExpandEach(module, widens, [&](const Instruction& it) {
    Expansion code(editor);
    Hide(editor, code, zero, it.type, code.Add(it.opcode, it.type, it.operands));
    return code.InPlaceOf(it);
  });
}

}  // namespace hyb::spirv
