// Calls, and the methods that choose an override or a delegate's target.
#include <set>

#include "compiler/front/cil/reader.h"

namespace hyb::front::cil {

std::vector<Value> Reader::PopArguments(const il::Method& callee, int first) {
  std::vector<Value> arguments(callee.parameters_size());
  for (int i = callee.parameters_size() - 1; i >= first; --i) arguments[i] = PopAs(callee.parameters(i));
  return arguments;
}

void Reader::ReadCall(const il::Instruction& instruction) {
  const il::Method& callee = program_.method(instruction.operand());
  if (instruction.op() == il::CALL) return Call(instruction.operand(), PopArguments(callee, 0));
  if (callee.parameters().empty()) return Fail("it calls a static method on an object");
  std::vector<Value> arguments = PopArguments(callee, 1);
  if (instruction.indirect()) {
    const Value pointer = PopAddress();
    Load({pointer, pointer.name(), pointer.type != 0 ? pointer.type : callee.parameters(0), kPayload});
  }
  arguments.front() = PopAs(callee.parameters(0));
  if (arguments.front().IsReference()) CheckNotNull(arguments.front());
  Call(instruction.operand(), arguments);
}

void Reader::ReadNewObject(std::uint32_t constructor) {
  const il::Method& callee = program_.method(constructor);
  if (callee.parameters().empty() || callee.result() != 0) return Fail("it takes a method for a constructor");
  std::vector<Value> arguments = PopArguments(callee, 1);
  const il::Type& self = program_.type(callee.parameters(0));
  Value made;
  if (self.kind() == il::Type::OBJECT) {
    made = arguments.front() = NewInstance(callee.parameters(0), self.size());
  } else if (self.kind() == il::Type::POINTER && program_.type(self.element()).kind() == il::Type::STRUCT) {
    made = Define(OnStack(self.element()), "{}");
    body_.variables[made.variable].is_addressed = true;
    arguments.front() = Define({Kind::kPointer}, "(char*)&" + made.name(), {made}, Flow::kAddress);
  } else {
    return Fail("it constructs what is no class or struct");
  }
  Call(constructor, arguments);
  Push(made);
}

std::string Reader::IntrinsicCall(const il::Method& callee, const std::vector<Value>& arguments) const {
  const auto cuda_name = [&](std::uint32_t type) {
    const std::string& own = program_.type(type).intrinsic();
    return own.empty() ? TypeName(program_, type) : own;
  };
  std::string list = callee.takes_thread() ? "t, " + Site(line_) : "";
  for (int i = 0; i < callee.parameters_size(); ++i) {
    const il::Type& type = program_.type(callee.parameters(i));
    const std::string name = arguments[i].name();
    if (!list.empty()) list += ", ";
    if (type.kind() == il::Type::POINTER || type.kind() == il::Type::ARRAY) {
      list += fmt::format("({}*){}{}", cuda_name(type.element()), name, type.kind() == il::Type::ARRAY ? ".data" : "");
    } else {
      const char* pattern = type.kind() == il::Type::STRUCT ? "rt::SameBytes<{}>({})" : "({}){}";
      list += fmt::format(fmt::runtime(pattern), cuda_name(callee.parameters(i)), name);
    }
  }
  std::string call = callee.is_value() ? callee.intrinsic() : fmt::format("{}({})", callee.intrinsic(), list);
  if (callee.result() == 0) return call;
  const bool is_struct = program_.type(callee.result()).kind() == il::Type::STRUCT;
  return fmt::format(fmt::runtime(is_struct ? "rt::SameBytes<{}>({})" : "({})({})"),
                     TypeName(program_, callee.result()), call);
}

void Reader::Call(std::uint32_t method, const std::vector<Value>& arguments) {
  const il::Method& callee = program_.method(method);
  std::string text = fmt::format("{}(t, {}", MethodName(program_, method), Site(line_));
  for (const Value& argument : arguments) text += ", " + argument.name();
  Flow flow = Flow::kCall;
  if (!callee.intrinsic().empty()) {
    // CUDA's functions on pointers to numbers keep no addresses.
    const auto leads_on = [&](std::uint32_t type) {
      const il::Type::Kind kind = program_.type(type).kind();
      return program_.HoldsAddresses(
          kind == il::Type::POINTER || kind == il::Type::ARRAY ? program_.type(type).element() : type);
    };
    flow = std::ranges::any_of(callee.parameters(), leads_on) || program_.HoldsAddresses(callee.result())
               ? Flow::kForeign
               : Flow::kCopy;
  }
  Statement& call = Add(flow == Flow::kCall ? text + ")" : IntrinsicCall(callee, arguments), arguments, flow);
  call.callee = method;
  if (callee.result() == 0) return;
  const StackType type = OnStack(callee.result());
  call.result = Declare(type, /*is_temporary=*/true);
  Push({type, *call.result});
}

void Reader::ReadDispatch() {
  const bool invokes = method_.dispatch() == il::Method::INVOKE;
  if (OnStack(method_.parameters(0)).kind != (invokes ? Kind::kDelegate : Kind::kObject))
    return Fail("its first argument has the wrong type");
  body_.blocks.resize(1 + method_.callees_size());
  std::string text = invokes ? "switch (v0.method) {" : "switch (*(int*)v0) {";
  std::set<std::uint32_t> keys;
  for (const il::Method::Callee& callee : method_.callees()) {
    const std::uint32_t key = invokes ? callee.method() + 1 : callee.type();
    if (!keys.insert(key).second) return Fail("it has two callees for one case");
    body_.blocks.front().successors.push_back(++block_);
    // With one callee there is nothing to choose.
    text += fmt::format(" {}: goto b{};", keys.size() == 1 ? "default" : fmt::format("case {}", key), block_);
    ReadCallee(callee);
  }
  block_ = 0;
  // With none, only null can have come here.
  if (keys.empty()) Check("false", "rt::kNullReference");
  Add(text + " } __builtin_unreachable()");
}

void Reader::ReadCallee(const il::Method::Callee& callee) {
  const il::Method& target = program_.method(callee.method());
  const bool invokes = method_.dispatch() == il::Method::INVOKE;
  const bool has_target = target.parameters_size() == method_.parameters_size();
  if (!has_target && !(invokes && target.parameters_size() + 1 == method_.parameters_size()))
    return Fail("a callee has other parameters");
  stack_.clear();
  if (has_target) {
    const Value first = {OnStack(method_.parameters(0)), 0};
    // A struct's method gets the value inside the box.
    const bool unboxes = program_.type(target.parameters(0)).kind() == il::Type::POINTER;
    Push(Define({unboxes ? Kind::kPointer : Kind::kObject},
                fmt::format("v0{} + {}", invokes ? ".target" : "", unboxes ? kPayload : 0), {first}));
  }
  for (VariableId i = 1; i < body_.parameters; ++i) {
    const Value parameter = {OnStack(method_.parameters(static_cast<int>(i))), i};
    Push(Define(parameter, parameter.name(), {parameter}));
  }
  Call(callee.method(), PopArguments(target, 0));
  Return();
}

}  // namespace hyb::front::cil
