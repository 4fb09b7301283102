// New objects, boxes and arrays, and casts.
#include "compiler/front/cil/reader.h"

namespace hyb::front::cil {

Value Reader::Allocate(const StackType& type, Allocation allocation, std::initializer_list<Value> operands) {
  if (allocation.constant_bytes) allocation.bytes = fmt::format("{}ull", *allocation.constant_bytes);
  const Value memory = Define(type, "", operands);
  body_.blocks[block_].statements.back().allocation = std::move(allocation);
  return memory;
}

Value Reader::NewInstance(std::uint32_t type, std::uint32_t bytes) {
  const Value instance = Allocate({Kind::kObject}, {.constant_bytes = bytes});
  Add(fmt::format("*(int*){} = {}", instance.name(), type), {&instance, 1});
  return instance;
}

void Reader::ReadBox(std::uint32_t type) {
  if (type == 0 || OnStack(type).IsReference()) return Fail("it boxes what is no value");
  const Value value = Pop();
  const Value box = NewInstance(type, kPayload + program_.SizeOf(type));
  Store({box, fmt::format("{} + {}", box.name(), kPayload), type, kPayload}, value);
  Push(box);
}

void Reader::ReadCast(const il::Instruction& instruction) {
  const il::Op op = instruction.op();
  const StackType to = OnStack(instruction.operand());
  const bool is_wide = op != il::UNBOX && (to.kind == Kind::kArray || to.kind == Kind::kDelegate);
  const Value popped = Pop();
  if (is_wide && op == il::CASTCLASS && popped.kind != Kind::kObject) return Push(Convert(popped, to));
  const Value object = Convert(popped, {Kind::kObject});
  // No object is an array or a delegate.
  const std::string fits =
      is_wide ? "false" : fmt::format("{}({})", TypeTestName(instruction.operand(), op == il::UNBOX), object.name());
  if (op == il::UNBOX) CheckNotNull(object);
  if (op != il::ISINST) Check(fmt::format("!{} || {}", object.name(), fits), "rt::kInvalidCast", {object});
  if (is_wide) return Push(Define(to, "{}"));
  if (op == il::UNBOX)
    return Push(
        Define({Kind::kPointer, instruction.operand()}, fmt::format("{} + {}", object.name(), kPayload), {object}));
  Push(op == il::ISINST ? Define(object, fmt::format("{0} && {1} ? {0} : nullptr", object.name(), fits), {object})
                        : object);
}

void Reader::ReadNewArray(const il::Instruction& instruction) {
  const il::Type& type = program_.type(instruction.operand());
  if (type.kind() != il::Type::ARRAY) return Fail("a new array has no array's type");
  constexpr std::int64_t kMaxConstant = 1 << 20;
  std::string lengths, narrowed;
  std::optional<std::uint64_t> bytes = program_.SizeOf(type.element());
  for (std::uint32_t i = 0; i < type.rank(); ++i) {
    const Value length = PopInteger();
    lengths.insert(0, length.name() + ", ");
    narrowed.insert(0, fmt::format("(int){}, ", length.name()));
    const bool known = bytes && *bytes <= kMaxConstant && length.constant >= 0 && length.constant <= kMaxConstant;
    bytes = known ? std::optional(*bytes * length.constant.value_or(0)) : std::nullopt;
  }
  using enum Allocation::Kind;
  Allocation allocation{.kind = instruction.op() == il::NEWARR ? kHeap
                                : instruction.bits() != 0      ? kStaticShared
                                                               : kShared,
                        .constant_bytes = bytes,
                        .alignment = program_.AlignmentOf(type.element())};
  allocation.bytes = fmt::format("rt::CountElements<{}>(t, {}, {{{}}}) * {}", type.rank(), Site(line_), lengths,
                                 program_.SizeOf(type.element()));
  const Value data = Allocate({Kind::kPointer}, std::move(allocation));
  Push(Define(OnStack(instruction.operand()), fmt::format("{{{}, {{{}}}}}", data.name(), narrowed), {data}));
}

void Reader::ReadInitializeArray(const il::Field& field, std::uint32_t index) {
  const Value array = PopArray();
  if (field.place() != il::Field::CONSTANT) return Fail("an array's initial values are not constant");
  const std::uint32_t element = program_.type(array.type).element();
  const std::string type = TypeName(program_, element);
  const std::size_t count = field.data().size() / program_.SizeOf(element);
  Push(array);
  ReadLength({});
  Add(fmt::format("for (int i = 0; i < {0} && i < {1}; ++i) (({2}*){3}.data)[i] = (({2}*)Constant_{4})[i]", count,
                  Pop().name(), type, array.name(), index),
      {&array, 1});
}

void Reader::ReadLocalAllocation() {
  const Value size = PopInteger();
  Allocation allocation{
      .bytes = fmt::format("({}){}", size.kind == Kind::kI4 ? "unsigned" : "unsigned long long", size.name())};
  if (size.constant >= 0) allocation.constant_bytes = size.constant;
  Push(Allocate({Kind::kPointer}, std::move(allocation)));
}

void Reader::ReadNewDelegate() {
  const Value method = PopInteger();
  const Value target = Convert(Pop(), {Kind::kObject});
  Push(Define({Kind::kDelegate}, fmt::format("{{{}, (int){}}}", target.name(), method.name()), {target}));
}

}  // namespace hyb::front::cil
