// Fields, elements, and what pointers point to.
#include <algorithm>

#include "compiler/front/cil/reader.h"

namespace hyb::front::cil {

std::string Reader::Lvalue(const Place& place) const {
  const std::string type = TypeName(program_, place.type);
  if (place.alignment < program_.AlignmentOf(place.type))
    return fmt::format("((rt::Packed<{}, {}>*)({}))->value", type, place.alignment, place.address);
  const bool is_scalar = program_.type(place.type).kind() != il::Type::STRUCT && program_.SizeOf(place.type) <= 8;
  return fmt::format("*({}{}*)({})", type, is_volatile_ && is_scalar ? " volatile" : "", place.address);
}

// A volatile read acquires, and a volatile write releases.
void Reader::Load(const Place& place) {
  const bool unchanging = place.unchanging && program_.type(place.type).kind() != il::Type::STRUCT;
  const std::string text = unchanging ? fmt::format("rt::Unchanging(&{})", Lvalue(place)) : Lvalue(place);
  Push(Define(OnStack(place.type), text, {place.base}, Flow::kLoad));
  if (is_volatile_) Add("__threadfence()");
}

void Reader::Store(const Place& place, const Value& value) {
  const Value stored = Convert(value, OnStack(place.type));
  if (is_volatile_) Add("__threadfence()");
  Add(fmt::format("{} = {}", Lvalue(place), stored.name()), {{place.base, stored}}, Flow::kStore);
}

void Reader::PushAddress(const Place& place) {
  Push(Define({Kind::kPointer, place.type}, place.address, {place.base}));
}

Reader::Place Reader::PopFieldPlace(const il::Instruction& instruction) {
  const il::Field& field = program_.field(instruction.operand());
  if (field.place() != il::Field::INSTANCE) Fail("a static field is used as an instance's");
  Place place{.base = Pop(), .type = field.type(), .alignment = kPayload};
  if (program_.type(field.owner()).kind() == il::Type::OBJECT) {
    place.base = Convert(place.base, {Kind::kObject});
    CheckNotNull(place.base);
    const bool is_copy = program_->copies_closure() && field.owner() == program_.method(0).parameters(0);
    place.unchanging = field.fixed() && !is_copy && !is_volatile_;
  } else {
    if (place.base.kind == Kind::kStruct && place.base.type == field.owner()) {
      body_.variables[place.base.variable].is_addressed = true;
      place.base = Define({Kind::kPointer}, "(char*)&" + place.base.name(), {place.base}, Flow::kAddress);
    }
    place.base = Convert(place.base, {Kind::kPointer});
    place.alignment = instruction.bits() != 0 ? 1 : program_.AlignmentOf(field.owner());
  }
  if (field.offset() != 0) place.alignment = std::min(place.alignment, field.offset() & -field.offset());
  place.address = fmt::format("{} + {}", place.base.name(), field.offset());
  return place;
}

Reader::Place Reader::StaticPlace(const il::Instruction& instruction) {
  const il::Field& field = program_.field(instruction.operand());
  if (field.place() == il::Field::INSTANCE) Fail("an instance's field is used as a static one");
  const bool constant = field.place() == il::Field::CONSTANT;
  const std::string address = constant ? fmt::format("(char*)Constant_{}", instruction.operand())
                                       : fmt::format("(char*)t->launch + {}", field.offset());
  const Value base = Define({Kind::kPointer}, address, {}, Flow::kForeign);
  return {base, base.name(), field.type(), kPayload, field.fixed() && !constant && !is_volatile_};
}

Reader::Place Reader::PopElementPlace(const il::Instruction& instruction) {
  // The array lies under its indices, which are all integers.
  std::vector<Value> indices;
  while (!stack_.empty() && stack_.back().IsInteger()) indices.insert(indices.begin(), Pop());
  const Value array = PopArray();
  if (!status_.ok() || indices.size() != program_.type(array.type).rank()) {
    Fail("an array has the wrong number of indices");
    return {};
  }
  std::string element;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::string length = fmt::format("{}.length[{}]", array.name(), i);
    const char* type = indices[i].kind == Kind::kI4 ? "unsigned" : "unsigned long long";
    if (!program_->unchecked_bounds())
      Check(fmt::format("({0}){1} < ({0}){2}", type, indices[i].name(), length), "rt::kIndexOutOfRange", {array});
    element =
        i == 0 ? "(int)" + indices[i].name() : fmt::format("({}) * {} + (int){}", element, length, indices[i].name());
  }
  const std::uint32_t own = program_.type(array.type).element();
  const std::uint32_t type = instruction.operand() != 0 ? instruction.operand() : own;
  if (!HaveOneForm(type, own)) Fail("an element has the wrong type");
  const std::string address =
      fmt::format("(char*)(({}*){}.data + ({}))", TypeName(program_, own), array.name(), element);
  return {array, address, type, kPayload};
}

Reader::Place Reader::PopPointee(const il::Instruction& instruction) {
  const Value pointer = PopAddress();
  const std::uint32_t type = instruction.operand() != 0 ? instruction.operand() : pointer.type;
  if (type == 0) Fail("it follows a pointer of no type");
  return {pointer, pointer.name(), type, instruction.bits() != 0 ? 1 : kPayload};
}

void Reader::ReadAccess(const il::Instruction& instruction) {
  const il::Op op = instruction.op();
  const bool stores = op == il::STFLD || op == il::STSFLD || op == il::STOBJ || op == il::STELEM;
  const Value value = stores ? Pop() : Value();
  const Place place = op <= il::STFLD     ? PopFieldPlace(instruction)
                      : op <= il::STSFLD  ? StaticPlace(instruction)
                      : op <= il::INITOBJ ? PopPointee(instruction)
                                          : PopElementPlace(instruction);
  if (stores) return Store(place, value);
  if (op == il::INITOBJ) return Store(place, Define(OnStack(place.type), "{}"));
  op == il::LDFLDA || op == il::LDSFLDA || op == il::LDELEMA ? PushAddress(place) : Load(place);
}

void Reader::ReadLength(const il::Instruction& instruction) {
  const Value dimension = instruction.op() == il::LDDIM ? PopInteger() : Value();
  const Value array = PopArray();
  const il::Type& type = program_.type(array.type);
  if (instruction.op() == il::LDDATA)
    return Push(Define({Kind::kPointer, type.element()}, array.name() + ".data", {array}));
  if (instruction.op() == il::LDDIM)
    Check(fmt::format("(unsigned){} < {}", dimension.name(), type.rank()), "rt::kIndexOutOfRange");
  std::string text = array.name() + ".length[0]";
  for (std::uint32_t i = 1; i < type.rank(); ++i) {
    text = instruction.op() == il::LDDIM
               ? fmt::format("{0} == {1} ? {2}.length[{1}] : {3}", dimension.name(), i, array.name(), text)
               : fmt::format("{} * (unsigned){}.length[{}]", text, array.name(), i);
  }
  Push(Define({Kind::kI4}, text, {array}));
}

}  // namespace hyb::front::cil
