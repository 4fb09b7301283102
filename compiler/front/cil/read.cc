#include "compiler/front/cil/read.h"

#include "compiler/front/cil/reader.h"

namespace hyb::front::cil {
namespace {

constexpr std::size_t kMaxStack = 256;

bool EndsBlock(il::Op op) { return op >= il::BR && op <= il::RAISE; }

}  // namespace

absl::StatusOr<Body> Read(const Program& program, const il::Method& method) { return Reader(program, method).Read(); }

absl::StatusOr<Body> Reader::Read() {
  if (method_.code().empty()) {
    DeclareVariables();
    if (method_.dispatch() != il::Method::NONE) ReadDispatch();
  } else {
    // A null that meets an array is an array, so the stack's types are settled before any statement is kept.
    FindBlocks();
    DeclareVariables();
    const std::size_t declared = body_.variables.size();
    while (!changed_.empty()) {
      const std::uint32_t block = changed_.back();
      changed_.pop_back();
      ReadBlock(block);
      status_ = absl::OkStatus();  // It may go away with a wider type, and else comes again.
      body_.blocks[block] = {};
      body_.variables.resize(declared);
      slots_.clear();
    }
    for (std::uint32_t block = 0; block < entries_.size() && status_.ok(); ++block) {
      if (entries_[block].stack) ReadBlock(block);
    }
  }
  HYB_RETURN_IF_ERROR(status_);
  return std::move(body_);
}

void Reader::FindBlocks() {
  block_at_[0];
  for (int i = 0; i < method_.code_size(); ++i) {
    for (const std::uint32_t target : method_.code(i).targets()) block_at_[static_cast<int>(target)];
    if (EndsBlock(method_.code(i).op()) && i + 1 < method_.code_size()) block_at_[i + 1];
  }
  for (auto& [first, block] : block_at_) {
    block = entries_.size();
    entries_.push_back({.first = first});
  }
  body_.blocks.resize(entries_.size());
  entries_.front().stack.emplace();
  changed_ = {0};
}

void Reader::DeclareVariables() {
  body_.parameters = method_.parameters_size();
  for (const std::uint32_t type : method_.parameters())
    body_.variables.push_back({TypeName(program_, type), program_.HoldsAddresses(type)});
  for (const std::uint32_t type : method_.locals())
    body_.variables.push_back({TypeName(program_, type), program_.HoldsAddresses(type), false, false, true});
}

void Reader::ReadBlock(std::uint32_t block) {
  block_ = block;
  int next = entries_[block].first;
  line_ = method_.code(next).line();
  stack_.clear();
  for (const StackType& type : entries_[block].stack.value_or(std::vector<StackType>())) {
    const auto [slot, fresh] = slots_.try_emplace({block, stack_.size()});
    if (fresh) slot->second = Declare(type, /*is_temporary=*/false);
    Push(Define(type, VariableName(slot->second), {Value{type, slot->second}}));
  }
  while (status_.ok()) {
    const il::Instruction& instruction = method_.code(next++);
    line_ = instruction.line();
    is_volatile_ = instruction.is_volatile();
    ReadInstruction(instruction, next);
    if (stack_.size() > kMaxStack) Fail("its stack is too deep");
    if (EndsBlock(instruction.op())) break;
    if (next == method_.code_size() || block_at_.contains(next)) {
      Add(PassTo(next));
      break;
    }
  }
}

void Reader::ReadInstruction(const il::Instruction& instruction, int next) {
  const il::Op op = instruction.op();
  switch (op) {
    case il::NOP: break;
    case il::LDARG:
    case il::LDARGA:
    case il::STARG:
    case il::LDLOC:
    case il::LDLOCA:
    case il::STLOC: ReadVariable(instruction); break;
    case il::LDC: ReadConstant(instruction); break;
    case il::LDNULL: Push(Define({Kind::kNull}, "nullptr")); break;
    case il::DUP:
      Push(Pop());
      Push(Value(stack_.back()));
      break;
    case il::POP: Pop(); break;
    case il::SHL:
    case il::SHR: ReadShift(instruction); break;
    case il::NEG:
    case il::NOT: ReadUnary(instruction); break;
    case il::CEQ:
    case il::CGT:
    case il::CLT:
    case il::CGE:
    case il::CLE: ReadComparison(instruction); break;
    case il::CONV: ReadConversion(instruction); break;
    case il::CHECK: Check(PopInteger().name(), std::to_string(instruction.operand())); break;
    case il::CALL:
    case il::CALLVIRT: ReadCall(instruction); break;
    case il::NEWOBJ: ReadNewObject(instruction.operand()); break;
    case il::INITARR: ReadInitializeArray(program_.field(instruction.operand()), instruction.operand()); break;
    case il::BOX: ReadBox(instruction.operand()); break;
    case il::UNBOX:
    case il::ISINST:
    case il::CASTCLASS: ReadCast(instruction); break;
    case il::NEWDELEGATE: ReadNewDelegate(); break;
    case il::NEWARR:
    case il::NEWSHARED: ReadNewArray(instruction); break;
    case il::LDLEN:
    case il::LDDIM:
    case il::LDDATA: ReadLength(instruction); break;
    case il::LOCALLOC: ReadLocalAllocation(); break;
    default:
      op <= il::XOR ? ReadBinary(instruction) : EndsBlock(op) ? ReadBranch(instruction, next) : ReadAccess(instruction);
  }
}

void Reader::ReadVariable(const il::Instruction& instruction) {
  const il::Op op = instruction.op();
  const bool local = op >= il::LDLOC;
  const std::uint32_t type = (local ? method_.locals() : method_.parameters())[static_cast<int>(instruction.operand())];
  const Value variable = {OnStack(type), instruction.operand() + (local ? body_.parameters : 0)};
  if (op == il::LDARG || op == il::LDLOC) {
    Push(Define(variable, variable.name(), {variable}));
  } else if (op == il::LDARGA || op == il::LDLOCA) {
    body_.variables[variable.variable].is_addressed = true;
    Push(Define({Kind::kPointer, type}, "(char*)&" + variable.name(), {variable}, Flow::kAddress));
  } else {
    const Value value = PopAs(type);
    Add(value.name(), {&value, 1}).result = variable.variable;
  }
}

void Reader::ReadBranch(const il::Instruction& instruction, int next) {
  const auto target = [&](int index) { return PassTo(static_cast<int>(instruction.targets(index))); };
  switch (instruction.op()) {
    case il::BR: Add(target(0)); break;
    case il::BRTRUE:
    case il::BRFALSE: {
      const Value condition = Pop();
      const std::string taken = target(0), passed = PassTo(next);
      const char* sense = instruction.op() == il::BRTRUE ? "" : "!";
      Add(fmt::format("if ({}({})) {}; else {}", sense, Truth(condition), taken, passed), {&condition, 1});
      break;
    }
    case il::SWITCH: {
      std::string text = fmt::format("switch ({}) {{", PopInteger().name());
      for (int i = 0; i < instruction.targets_size(); ++i) text += fmt::format(" case {}: {};", i, target(i));
      Add(text + fmt::format(" default: {}; }}", PassTo(next)));
      break;
    }
    case il::RET: Return(); break;
    case il::THROW: {
      const Value exception = Convert(Pop(), {Kind::kObject});
      Add(fmt::format("rt::Throw(t, {}, {}); __builtin_unreachable()", Site(line_), exception.name()), {&exception, 1},
          Flow::kForeign);
      break;
    }
    default: Check("false", std::to_string(instruction.operand())); Add("__builtin_unreachable()");
  }
}

void Reader::Return() {
  if (method_.result() == 0) {
    Add("", {}, Flow::kReturn);
  } else {
    const Value value = PopAs(method_.result());
    Add(value.name(), {&value, 1}, Flow::kReturn);
  }
}

std::string Reader::PassTo(int instruction) {
  if (instruction == method_.code_size()) {
    Fail("it runs past its end");
    return "";
  }
  const std::uint32_t block = block_at_.at(instruction);
  std::optional<std::vector<StackType>>& known = entries_[block].stack;
  bool widened = !known;
  std::vector<StackType>& types = known ? *known : known.emplace(stack_.begin(), stack_.end());
  if (types.size() != stack_.size()) Fail("its stack has two depths at one place");
  for (std::size_t depth = 0; depth < stack_.size() && status_.ok(); ++depth) {
    const std::optional<StackType> merged = Merge(types[depth], stack_[depth]);
    if (!merged) {
      Fail("one value has two types that a device keeps in different ways, such as an array and an object");
      break;
    }
    widened |= *merged != types[depth];
    types[depth] = *merged;
    const auto [slot, fresh] = slots_.try_emplace({block, depth});
    if (fresh) slot->second = Declare(*merged, /*is_temporary=*/false);
    const Value value = Convert(stack_[depth], *merged);
    Add(value.name(), {&value, 1}).result = slot->second;
  }
  if (widened) changed_.push_back(block);
  body_.blocks[block_].successors.push_back(block);
  return fmt::format("goto b{}", block);
}

std::optional<StackType> Reader::Merge(const StackType& a, const StackType& b) const {
  if (a.kind > b.kind) return Merge(b, a);
  if (a == b || (a.IsInteger() && b.IsInteger()) || (a.IsReal() && b.IsReal())) return b;
  if ((a.kind == Kind::kNull && b.IsReference()) || (a.IsInteger() && b.kind == Kind::kPointer)) return b;
  if (a.kind == Kind::kPointer && b.kind == a.kind) return StackType{Kind::kPointer};
  if (a.kind == Kind::kArray && b.kind == a.kind && HaveOneForm(a.type, b.type)) return a.type < b.type ? a : b;
  return std::nullopt;
}

}  // namespace hyb::front::cil
