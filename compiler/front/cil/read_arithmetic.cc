// .NET's arithmetic: integers wrap, shifts are masked, and floats saturate into integers.
#include "compiler/front/cil/reader.h"

namespace hyb::front::cil {
namespace {

std::string_view SymbolOf(il::Op op) {
  switch (op) {
    case il::ADD: return "+";
    case il::SUB: return "-";
    case il::MUL: return "*";
    case il::DIV: return "/";
    case il::REM: return "%";
    case il::AND: return "&";
    case il::OR: return "|";
    case il::XOR: return "^";
    case il::CGT: return ">";
    case il::CLT: return "<";
    case il::CGE: return ">=";
    case il::CLE: return "<=";
    default: return "==";
  }
}

std::string_view UnsignedOf(const StackType& type) {
  return type.kind == StackType::Kind::kI4 ? "unsigned" : "unsigned long long";
}

std::string AsUnsigned(const Value& value) { return fmt::format("({}){}", UnsignedOf(value), value.name()); }

bool IsUnsigned(il::Type::Kind kind) {
  return kind == il::Type::U1 || kind == il::Type::U2 || kind == il::Type::U4 || kind == il::Type::U8;
}

}  // namespace

void Reader::ReadConstant(const il::Instruction& instruction) {
  if (!IsNumber(program_.type(instruction.operand()))) return Fail("a constant is no number");
  const StackType type = OnStack(instruction.operand());
  const bool wide = type.kind == Kind::kI8 || type.kind == Kind::kR8;
  const std::int64_t bits =
      wide ? static_cast<std::int64_t>(instruction.bits()) : static_cast<std::int32_t>(instruction.bits());
  const std::string literal =
      wide ? fmt::format("{:#x}ull", instruction.bits()) : fmt::format("{:#x}u", static_cast<std::uint32_t>(bits));
  Value value =
      Define(type, type.IsReal() ? fmt::format("__builtin_bit_cast({}, {})", NameOf(type), literal) : literal);
  if (type.IsInteger()) value.constant = bits;
  Push(value);
}

void Reader::Unify(Value& a, Value& b, bool zero_extends) {
  for (Value* value : {&a, &b}) {
    if (value->kind == Kind::kPointer) *value = Convert(*value, {Kind::kI8});
  }
  if (!(a.IsInteger() && b.IsInteger()) && !(a.IsReal() && b.IsReal())) return Fail("its operands do not match");
  if (a.kind == b.kind) return;
  Value& narrow = a.kind < b.kind ? a : b;
  const std::optional<std::int64_t> constant = narrow.constant >= 0 ? narrow.constant : std::nullopt;
  narrow = Define({std::max(a.kind, b.kind)}, zero_extends && a.IsInteger() ? AsUnsigned(narrow) : narrow.name());
  narrow.constant = constant;
}

void Reader::ReadBinary(const il::Instruction& instruction) {
  const il::Op op = instruction.op();
  Value b = Pop(), a = Pop();
  if (op == il::ADD && b.kind == Kind::kPointer) std::swap(a, b);
  if (a.kind == Kind::kPointer && (op == il::ADD || op == il::SUB) && b.IsInteger())
    return Push(Define(a, fmt::format("{} {} {}", a.name(), SymbolOf(op), b.name()), {a}));
  if (a.kind == Kind::kPointer && op == il::SUB && b.kind == Kind::kPointer)
    return Push(Define({Kind::kI8}, fmt::format("{} - {}", a.name(), b.name()), {a, b}));
  Unify(a, b, instruction.un());
  if (!a.IsReal()) return Push(IntegerBinary(instruction, a, b));
  if (op > il::REM) return Fail("it takes floats for bits");
  Push(Define(a, op == il::REM ? fmt::format("{}({}, {})", a.kind == Kind::kR4 ? "fmodf" : "fmod", a.name(), b.name())
                               : fmt::format("{} {} {}", a.name(), SymbolOf(op), b.name())));
}

Value Reader::IntegerBinary(const il::Instruction& instruction, const Value& a, const Value& b) {
  const il::Op op = instruction.op();
  const bool divides = op == il::DIV || op == il::REM;
  const bool is_signed = (divides || instruction.ovf()) && !instruction.un();
  const std::string x = is_signed ? a.name() : AsUnsigned(a), y = is_signed ? b.name() : AsUnsigned(b);
  if (divides) {
    Check(b.name() + " != 0", "rt::kDivideByZero");
    const char* least = a.kind == Kind::kI4 ? "0x80000000u" : "0x8000000000000000ull";
    if (is_signed) Check(fmt::format("({} != {}) | ({} != -1)", AsUnsigned(a), least, y), "rt::kOverflow");
  } else if (instruction.ovf() && op <= il::MUL) {
    Check(fmt::format("rt::{}Fits({}, {})",
                      op == il::ADD   ? "Sum"
                      : op == il::SUB ? "Difference"
                                      : "Product",
                      x, y),
          "rt::kOverflow");
  }
  Value result = Define(a, fmt::format("{} {} {}", x, SymbolOf(op), y));
  // The size of a stackalloc is such a product.
  const auto small = [](const Value& factor) { return factor.constant >= 0 && factor.constant < 1 << 15; };
  if (op == il::MUL && small(a) && small(b)) result.constant = a.constant.value_or(0) * b.constant.value_or(0);
  return result;
}

void Reader::ReadShift(const il::Instruction& instruction) {
  const Value count = PopInteger(), value = PopInteger();
  const bool left = instruction.op() == il::SHL;
  Push(Define(value, fmt::format("{} {} ({} & {})", left || instruction.un() ? AsUnsigned(value) : value.name(),
                                 left ? "<<" : ">>", count.name(), value.kind == Kind::kI4 ? 31 : 63)));
}

void Reader::ReadUnary(const il::Instruction& instruction) {
  const Value value = Pop();
  const bool negates = instruction.op() == il::NEG;
  if (!value.IsInteger() && !(negates && value.IsReal())) return Fail("its operand is no number");
  Push(Define(value, (negates ? "-" : "~") + (value.IsReal() ? value.name() : AsUnsigned(value))));
}

void Reader::ReadComparison(const il::Instruction& instruction) {
  const il::Op op = instruction.op();
  Value b = Pop(), a = Pop();
  std::string text;
  if (a.IsReference() || b.IsReference()) {
    // `x != null` is cgt.un.
    const std::optional<StackType> type = Merge(a, b);
    if (!type) return Fail("it compares an array or a delegate with an object");
    a = Convert(a, *type);
    b = Convert(b, *type);
    const char* pattern = type->kind == Kind::kArray      ? "{2}({0}.data == {1}.data)"
                          : type->kind == Kind::kDelegate ? "{2}({0}.method == {1}.method && {0}.target == {1}.target)"
                                                          : "{2}({0} == {1})";
    text = fmt::format(fmt::runtime(pattern), a.name(), b.name(), op == il::CEQ ? "" : "!");
  } else if (a.kind == Kind::kPointer || b.kind == Kind::kPointer) {
    a = Convert(a, {Kind::kPointer});
    b = Convert(b, {Kind::kPointer});
    text = fmt::format("{} {} {}", a.name(), SymbolOf(op), b.name());
  } else {
    Unify(a, b, /*zero_extends=*/false);
    if (!instruction.un() || op == il::CEQ) {
      text = fmt::format("{} {} {}", a.name(), SymbolOf(op), b.name());
    } else if (a.IsReal()) {
      text = fmt::format("({0} {1} {2}) | __builtin_isunordered({0}, {2})", a.name(), SymbolOf(op), b.name());
    } else {
      text = fmt::format("{} {} {}", AsUnsigned(a), SymbolOf(op), AsUnsigned(b));
    }
  }
  Push(Define({Kind::kI4}, text, {a, b}));
}

void Reader::ReadConversion(const il::Instruction& instruction) {
  const std::uint32_t type = instruction.operand();
  if (!IsNumber(program_.type(type))) return Fail("it converts to what is no number");
  const StackType to = OnStack(type);
  const std::string name = TypeName(program_, type);
  const bool to_unsigned = IsUnsigned(program_.type(type).kind());
  Value value = Pop();
  // A pointer stays one for as long as it can, so that its address space is known.
  if (value.kind == Kind::kPointer && to.kind == Kind::kI8) return Push(value);
  if (value.kind == Kind::kPointer) value = Convert(value, {Kind::kI8});
  if (!value.IsInteger() && !value.IsReal()) return Fail("it converts what is no number");

  const bool widens = to.kind == Kind::kI8 && to_unsigned && !instruction.ovf();
  std::string source = value.IsInteger() && (instruction.un() || widens) ? AsUnsigned(value) : value.name();
  if (instruction.ovf() && to.IsInteger()) {
    const unsigned bits = 8 * program_.SizeOf(type) - (to_unsigned ? 0 : 1);
    Check(value.IsInteger() ? fmt::format("rt::Fits<{}>({})", name, source)
                            : fmt::format("({2} < 0x1p{0}f) & (trunc({2}) >= {1})", bits,
                                          to_unsigned ? "0" : fmt::format("-0x1p{}f", bits), source),
          "rt::kOverflow");
  }
  // CUDA makes 0 of a NaN only from a float to 32 bits.
  if (value.IsReal() && to.IsInteger() && (value.kind == Kind::kR8 || to.kind == Kind::kI8))
    source = fmt::format("({0} == {0} ? {0} : 0)", source);
  if (value.IsReal() && program_.SizeOf(type) < 4) source = "(int)" + source;
  Value result = Define(to, fmt::format("({}){}", name, source));
  if (to.kind == Kind::kI8 && value.constant >= 0) result.constant = value.constant;
  Push(result);
}

}  // namespace hyb::front::cil
