// The state of reading one method. Its families of instructions are in the files read_*.cc.
#pragma once

#include <map>
#include <span>

#include "compiler/front/cil/body.h"
#include "compiler/front/cil/program.h"
#include "compiler/front/cil/spelling.h"

namespace hyb::front::cil {

// The type of an entry of the evaluation stack.
struct StackType {
  enum class Kind : std::uint8_t { kI4, kI8, kR4, kR8, kNull, kObject, kPointer, kStruct, kArray, kDelegate };

  Kind kind = Kind::kI4;
  std::uint32_t type = 0;  // The struct or the array; what a pointer points to, or 0.

  bool operator==(const StackType&) const = default;
  bool IsInteger() const { return kind == Kind::kI4 || kind == Kind::kI8; }
  bool IsReal() const { return kind == Kind::kR4 || kind == Kind::kR8; }
  bool IsReference() const {
    return kind == Kind::kNull || kind == Kind::kObject || kind == Kind::kArray || kind == Kind::kDelegate;
  }
};

struct Value : StackType {
  VariableId variable = 0;
  std::optional<std::int64_t> constant;

  std::string name() const { return VariableName(variable); }
};

// The first error is kept, and ends the reading after its instruction. Until then, values may be meaningless.
class Reader {
 public:
  Reader(const Program& program, const il::Method& method) : program_(program), method_(method) {}

  absl::StatusOr<Body> Read();

 private:
  using Kind = StackType::Kind;
  using Flow = Statement::Flow;

  struct Entry {
    int first = 0;  // Of the block's instructions.
    std::optional<std::vector<StackType>> stack;
  };

  // read.cc: blocks, variables and branches.
  void FindBlocks();
  void DeclareVariables();
  void ReadBlock(std::uint32_t block);
  void ReadInstruction(const il::Instruction& instruction, int next);
  void ReadVariable(const il::Instruction& instruction);
  void ReadBranch(const il::Instruction& instruction, int next);
  void Return();
  // Passes the stack to the block that starts at an instruction, and gives the jump.
  std::string PassTo(int instruction);
  std::optional<StackType> Merge(const StackType& a, const StackType& b) const;

  // read_stack.cc: values and statements.
  void Fail(std::string_view problem);
  StackType OnStack(std::uint32_t type) const;
  std::string NameOf(const StackType& type) const;
  VariableId Declare(const StackType& type, bool is_temporary);
  Statement& Add(std::string text, std::span<const Value> operands = {}, Flow flow = Flow::kCopy);
  Value Define(const StackType& type, std::string text, std::initializer_list<Value> operands = {},
               Flow flow = Flow::kCopy);
  void Push(const Value& value) { stack_.push_back(value); }
  Value Pop();
  Value PopInteger();
  Value PopArray();
  bool HaveOneForm(std::uint32_t a, std::uint32_t b) const;
  Value Convert(const Value& value, const StackType& to);
  Value PopAs(std::uint32_t type) { return Convert(Pop(), OnStack(type)); }
  Value PopAddress() { return Convert(Pop(), {Kind::kPointer}); }
  // An expression that is false for zero and null.
  std::string Truth(const Value& value);
  void Check(const std::string& condition, std::string_view fault, std::initializer_list<Value> operands = {});
  void CheckNotNull(const Value& value) { Check(Truth(value), "rt::kNullReference", {value}); }

  // read_arithmetic.cc
  void ReadConstant(const il::Instruction& instruction);
  void ReadBinary(const il::Instruction& instruction);
  Value IntegerBinary(const il::Instruction& instruction, const Value& a, const Value& b);
  void ReadShift(const il::Instruction& instruction);
  void ReadUnary(const il::Instruction& instruction);
  void ReadComparison(const il::Instruction& instruction);
  void ReadConversion(const il::Instruction& instruction);
  void Unify(Value& a, Value& b, bool zero_extends);

  // read_memory.cc
  struct Place {
    Value base;
    std::string address;
    std::uint32_t type = 0;
    std::uint32_t alignment = 1;
    bool unchanging = false;
  };
  std::string Lvalue(const Place& place) const;
  void Load(const Place& place);
  void Store(const Place& place, const Value& value);
  void PushAddress(const Place& place);
  Place PopFieldPlace(const il::Instruction& instruction);
  Place StaticPlace(const il::Instruction& instruction);
  Place PopElementPlace(const il::Instruction& instruction);
  Place PopPointee(const il::Instruction& instruction);
  void ReadAccess(const il::Instruction& instruction);
  void ReadLength(const il::Instruction& instruction);

  // read_objects.cc
  Value Allocate(const StackType& type, Allocation allocation, std::initializer_list<Value> operands = {});
  Value NewInstance(std::uint32_t type, std::uint32_t bytes);
  void ReadBox(std::uint32_t type);
  void ReadCast(const il::Instruction& instruction);
  void ReadNewArray(const il::Instruction& instruction);
  void ReadInitializeArray(const il::Field& field, std::uint32_t index);
  void ReadLocalAllocation();
  void ReadNewDelegate();

  // read_calls.cc
  std::vector<Value> PopArguments(const il::Method& callee, int first);
  void ReadCall(const il::Instruction& instruction);
  void ReadNewObject(std::uint32_t constructor);
  // Pushes the result, if there is one.
  void Call(std::uint32_t method, const std::vector<Value>& arguments);
  std::string IntrinsicCall(const il::Method& callee, const std::vector<Value>& arguments) const;
  void ReadDispatch();
  void ReadCallee(const il::Method::Callee& callee);

  const Program& program_;
  const il::Method& method_;
  Body body_;
  absl::Status status_;

  std::vector<Entry> entries_;
  std::map<int, std::uint32_t> block_at_;
  std::vector<std::uint32_t> changed_;                                 // Blocks whose stack has become wider.
  std::map<std::pair<std::uint32_t, std::size_t>, VariableId> slots_;  // By block and depth.

  std::uint32_t block_ = 0;
  std::uint32_t line_ = 0;
  bool is_volatile_ = false;
  std::vector<Value> stack_;
};

}  // namespace hyb::front::cil
