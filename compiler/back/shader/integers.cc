#include "compiler/back/shader/integers.h"

#include <algorithm>

#include "compiler/back/shader/expansion.h"

namespace hyb::back::shader {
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
std::vector<Id> ConstantsWith(const Binary& module, std::uint32_t value) {
  std::vector<Id> found;
  for (const Instruction& it : module.instructions) {
    if ((it.opcode == spv::OpConstant && it[0] == value && it[1] == 0) ||
        (it.opcode == spv::OpConstantComposite &&
         std::ranges::find_first_of(it.operands, found) != it.operands.end())) {
      found.push_back(it.result);
    }
  }
  return found;
}

}  // namespace

void ExpandSignedRemainders(Editor& editor) {
  ExpandEach(
      editor.module(), [](const Instruction& it) { return it.opcode == spv::OpSRem || it.opcode == spv::OpSMod; },
      [&](const Instruction& it) { return SignedRemainder(editor, it); });
}

// The other factor, or the widened value itself, is shifted by a zero that the driver does not know, and so is no
// longer a widened int.
void HideWideValues(Editor& editor, const Slice& slice, bool widenings) {
  Binary& module = editor.module();
  const std::vector<Id> shifts = ConstantsWith(module, 31);
  const std::vector<Id> factors = ConstantsWith(module, 1U << 31);
  const auto is_factor = [&](Id operand) { return std::ranges::count(factors, operand) != 0; };
  const auto at_risk = [&](const Instruction& it) {
    return ((widenings && it.opcode == spv::OpSConvert) ||
            (it.opcode == spv::OpShiftLeftLogical && std::ranges::count(shifts, it[1]) != 0) ||
            (it.opcode == spv::OpIMul && std::ranges::any_of(it.operands, is_factor))) &&
           (*module.Find(ScalarOf(module, it.type)))[0] == 64;
  };
  if (std::ranges::none_of(module.instructions, at_risk)) return;

  const Id hidden = editor.Variable(spv::StorageClassPrivate, editor.Uint());
  const Id width = editor.Emit(spv::OpCompositeExtract, editor.Uint(), {slice.grid, 0});  // Less than 2^31.
  editor.Emit(spv::OpStore, 0,
              {hidden, editor.Emit(spv::OpShiftRightLogical, editor.Uint(), {width, editor.Constant(31)})});
  ExpandEach(module, at_risk, [&](const Instruction& it) {
    Expansion code(editor);
    Id zero = code.Add(spv::OpLoad, editor.Uint(), {hidden});
    if (const std::uint32_t lanes = LanesOf(module, it.type); lanes != 0) {
      zero = code.Add(spv::OpCompositeConstruct, editor.Type(spv::OpTypeVector, {editor.Uint(), lanes}),
                      Words(lanes, zero));
    }
    if (it.opcode == spv::OpSConvert) {
      code.Add(spv::OpShiftRightLogical, it.type, {code.Add(it.opcode, it.type, it.operands), zero});
      return code.InPlaceOf(it);
    }
    Words operands = it.operands;
    Id& other = operands[it.opcode == spv::OpIMul && is_factor(it[0]) ? 1 : 0];
    other = code.Add(spv::OpShiftRightLogical, it.type, {other, zero});
    code.Add(it.opcode, it.type, operands);
    return code.InPlaceOf(it);
  });
}

}  // namespace hyb::back::shader
