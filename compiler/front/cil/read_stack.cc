// The evaluation stack: its types, and the variables and statements that stand for it.
#include "compiler/front/cil/reader.h"

namespace hyb::front::cil {

void Reader::Fail(std::string_view problem) {
  status_.Update(
      InvalidArgument("{}error: {} cannot run in a kernel: {}", program_.Where(line_), method_.name(), problem));
}

StackType Reader::OnStack(std::uint32_t type) const {
  switch (program_.type(type).kind()) {
    case il::Type::I8:
    case il::Type::U8: return {Kind::kI8};
    case il::Type::R4: return {Kind::kR4};
    case il::Type::R8: return {Kind::kR8};
    case il::Type::POINTER: return {Kind::kPointer, program_.type(type).element()};
    case il::Type::STRUCT: return {Kind::kStruct, type};
    case il::Type::OBJECT: return {Kind::kObject};
    case il::Type::ARRAY: return {Kind::kArray, type};
    case il::Type::DELEGATE: return {Kind::kDelegate};
    default: return {Kind::kI4};
  }
}

std::string Reader::NameOf(const StackType& type) const {
  switch (type.kind) {
    case Kind::kI4: return "int";
    case Kind::kI8: return "long long";
    case Kind::kR4: return "float";
    case Kind::kR8: return "double";
    case Kind::kStruct:
    case Kind::kArray: return TypeName(program_, type.type);
    case Kind::kDelegate: return "rt::Delegate";
    default: return "char*";
  }
}

VariableId Reader::Declare(const StackType& type, bool is_temporary) {
  const bool addresses = type.kind == Kind::kStruct ? program_.HoldsAddresses(type.type) : type.kind > Kind::kNull;
  body_.variables.push_back({NameOf(type), addresses, is_temporary});
  return body_.variables.size() - 1;
}

Statement& Reader::Add(std::string text, std::span<const Value> operands, Flow flow) {
  Statement statement{.text = std::move(text), .flow = flow, .line = line_};
  for (const Value& operand : operands) statement.operands.push_back(operand.variable);
  return body_.blocks[block_].statements.emplace_back(std::move(statement));
}

Value Reader::Define(const StackType& type, std::string text, std::initializer_list<Value> operands, Flow flow) {
  const Value value = {type, Declare(type, /*is_temporary=*/true)};
  Add(std::move(text), operands, flow).result = value.variable;
  return value;
}

Value Reader::Pop() {
  if (stack_.empty()) {
    Fail("its stack is empty");
    return {};
  }
  const Value top = stack_.back();
  stack_.pop_back();
  return top;
}

Value Reader::PopInteger() {
  const Value value = Pop();
  if (value.kind == Kind::kPointer) return Convert(value, {Kind::kI8});
  if (!value.IsInteger()) Fail("an integer is missing");
  return value;
}

Value Reader::PopArray() {
  const Value array = Pop();
  if (array.kind != Kind::kArray) Fail("it uses an array that is not known by its own type");
  CheckNotNull(array);
  return array;
}

bool Reader::HaveOneForm(std::uint32_t a, std::uint32_t b) const {
  // Bounded, as an array's element may be that array.
  for (int depth = 0; depth < 64 && a != b; ++depth) {
    const StackType::Kind kind = OnStack(a).kind;
    if (kind != OnStack(b).kind || kind == Kind::kStruct || program_.SizeOf(a) != program_.SizeOf(b)) return false;
    if (kind != Kind::kArray) return true;
    if (program_.type(a).rank() != program_.type(b).rank()) return false;
    a = program_.type(a).element();
    b = program_.type(b).element();
  }
  return a == b;
}

Value Reader::Convert(const Value& value, const StackType& to) {
  const bool same_kind = value.kind == to.kind;
  if (same_kind &&
      (to.kind == Kind::kArray ? HaveOneForm(value.type, to.type) : to.kind != Kind::kStruct || value.type == to.type))
    return {to.kind == Kind::kPointer && to.type == 0 ? StackType(value) : to, value.variable, value.constant};
  if (value.kind == Kind::kNull && (to.IsReference() || to.kind == Kind::kPointer)) return Define(to, "{}");
  if ((value.IsInteger() && to.IsInteger()) || (value.IsReal() && to.IsReal())) return Define(to, value.name());
  if (value.IsInteger() && to.kind == Kind::kPointer)
    return Define(to, "(char*)(long long)" + value.name(), {}, Flow::kForeign);
  if (value.kind == Kind::kPointer && to.IsInteger())
    return Define(to, "(long long)" + value.name(), {value}, Flow::kForeign);
  Fail(value.IsReference() && to.IsReference()
           ? "on a device an array or a delegate has only its own type, and is no object or interface"
           : "a value has the wrong type");
  return {to};
}

std::string Reader::Truth(const Value& value) {
  if (value.IsReal() || value.kind == Kind::kStruct) Fail("a condition has the wrong type");
  const char* part = value.kind == Kind::kArray ? ".data" : value.kind == Kind::kDelegate ? ".method" : "";
  return value.name() + part + " != 0";
}

void Reader::Check(const std::string& condition, std::string_view fault, std::initializer_list<Value> operands) {
  Add(fmt::format("rt::Check({}, &t->launch->status, {} | {})", condition, Site(line_), fault), operands);
}

}  // namespace hyb::front::cil
