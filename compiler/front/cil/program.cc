#include "compiler/front/cil/program.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <bit>

namespace hyb::front::cil {
namespace {

constexpr int kMaxMethods = 20'000;
constexpr int kMaxInstructions = 1'000'000;
constexpr int kMaxLines = 1 << (32 - kFaultBits);
constexpr int kMaxParameters = 255;
constexpr std::uint32_t kMaxRank = 8;
constexpr std::uint32_t kMaxBytes = 1 << 20;

absl::Status Damaged(std::string_view what, std::string_view name) {
  return InvalidArgument("the IL is damaged: {} '{}' is not well formed", what, name);
}

bool InRange(std::uint64_t index, int size) { return index < static_cast<std::uint64_t>(size); }

bool AllInRange(const auto& indices, int size) {
  return std::ranges::all_of(indices, [&](std::uint32_t index) { return InRange(index, size); });
}

// Letters, digits and `others`.
bool IsMadeOf(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) { return absl::ascii_isalnum(c) || others.find(c) != others.npos; });
}

bool IsCudaName(std::string_view text) { return IsMadeOf(text, "_:.<>, "); }

bool IsSound(const il::Program& program, const il::Type& type) {
  if (!il::Type::Kind_IsValid(type.kind()) || !InRange(type.element(), program.types_size()) ||
      !AllInRange(type.instances(), program.types_size()) || !AllInRange(type.boxes(), program.types_size()) ||
      !IsCudaName(type.intrinsic()) || type.size() > kMaxBytes) {
    return false;
  }
  switch (type.kind()) {
    case il::Type::STRUCT:
      return std::has_single_bit(type.alignment()) && type.alignment() <= kPayload && type.size() != 0 &&
             type.size() % type.alignment() == 0;
    case il::Type::OBJECT: return type.size() >= kPayload && type.size() % kPayload == 0;
    case il::Type::ARRAY: return type.rank() >= 1 && type.rank() <= kMaxRank && type.element() != 0;
    default: return (type.kind() == il::Type::VOID) == (&type == &program.types(0));
  }
}

// One more than the highest operand that the instruction may have.
int OperandLimit(const il::Program& program, const il::Method& method, il::Op op) {
  if (op >= il::LDARG && op <= il::STARG) return method.parameters_size();
  if (op >= il::LDLOC && op <= il::STLOC) return method.locals_size();
  if (op == il::RAISE || op == il::CHECK) return 1 << kFaultBits;
  if (op >= il::CALL && op <= il::NEWOBJ) return program.methods_size();
  if (op >= il::LDFLD && op <= il::INITARR) return program.fields_size();
  return program.types_size();
}

bool IsSound(const il::Program& program, const il::Method& method, const il::Instruction& instruction) {
  const il::Op op = instruction.op();
  const int targets = op == il::BR || op == il::BRTRUE || op == il::BRFALSE ? 1 : 0;
  return il::Op_IsValid(op) && InRange(instruction.operand(), OperandLimit(program, method, op)) &&
         (op == il::SWITCH || instruction.targets_size() == targets) &&
         AllInRange(instruction.targets(), method.code_size()) &&
         (instruction.line() == 0 || InRange(instruction.line(), program.lines_size()));
}

bool IsSound(const il::Program& program, const il::Method& method) {
  const auto are_values = [&](const auto& types) {
    return AllInRange(types, program.types_size()) && std::ranges::count(types, 0U) == 0;
  };
  const auto is_callee = [&](const il::Method::Callee& callee) {
    return InRange(callee.method(), program.methods_size()) && InRange(callee.type(), program.types_size());
  };
  const bool dispatches = method.dispatch() != il::Method::NONE;
  const int forms = int{!method.code().empty()} + int{!method.intrinsic().empty()} + int{dispatches};
  return forms == 1 && il::Method::Dispatch_IsValid(method.dispatch()) && are_values(method.parameters()) &&
         method.parameters_size() <= kMaxParameters && are_values(method.locals()) &&
         InRange(method.result(), program.types_size()) && std::ranges::all_of(method.callees(), is_callee) &&
         (!dispatches || !method.parameters().empty()) &&
         std::ranges::all_of(method.code(), [&](const auto& step) { return IsSound(program, method, step); });
}

absl::Status CheckLimits(const il::Program& program) {
  std::int64_t instructions = 0;
  for (const il::Method& method : program.methods()) instructions += method.code_size() + method.callees_size();
  if (program.methods_size() > kMaxMethods)
    return ResourceExhausted("the kernel reaches more than {} methods", kMaxMethods);
  if (instructions > kMaxInstructions || program.lines_size() > kMaxLines)
    return ResourceExhausted("the kernel reaches more than {} instructions of IL", kMaxInstructions);
  return absl::OkStatus();
}

absl::Status CheckTables(const il::Program& program) {
  if (program.types().empty() || program.types(0).kind() != il::Type::VOID || program.methods().empty())
    return InvalidArgument("the IL is damaged: it must start with the type void, and with a method");
  for (const il::Type& type : program.types()) {
    if (!IsSound(program, type)) return Damaged("the type", type.name());
  }
  for (const il::Method& method : program.methods()) {
    if (!IsCudaName(method.intrinsic()))
      return InvalidArgument("the intrinsic '{}' of {} is not a name", method.intrinsic(), method.name());
    if (!IsSound(program, method)) return Damaged("the method", method.name());
  }
  for (const il::Line& line : program.lines()) {
    const bool unused = &line == &program.lines(0);
    if (!unused && (!InRange(line.file(), program.files_size()) || line.number() == 0 || line.number() >= 1U << 31))
      return Damaged("the line", std::to_string(line.number()));
  }
  for (const std::string& include : program.includes()) {
    if (include.empty() || !IsMadeOf(include, "_-+./ ")) return InvalidArgument("'{}' is no name of a header", include);
  }
  const il::Method& entry = program.methods(0);
  const bool has_closure =
      !entry.parameters().empty() && program.types(static_cast<int>(entry.parameters(0))).kind() == il::Type::OBJECT;
  if (entry.code().empty() || (program.copies_closure() && !has_closure)) return Damaged("the kernel", entry.name());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Program> Program::Validate(il::Program message) {
  HYB_RETURN_IF_ERROR(CheckLimits(message));
  HYB_RETURN_IF_ERROR(CheckTables(message));
  Program program(std::move(message));
  HYB_RETURN_IF_ERROR(program.CheckFields());
  HYB_RETURN_IF_ERROR(program.OrderStructs());
  return program;
}

absl::Status Program::CheckFields() {
  fields_.resize(message_.types_size());
  for (const il::Field& field : message_.fields()) {
    const auto damaged = [&] { return Damaged("the field at", std::to_string(field.offset())); };
    if (!il::Field::Place_IsValid(field.place()) || !InRange(field.owner(), message_.types_size()) ||
        !InRange(field.type(), message_.types_size()) || field.type() == 0) {
      return damaged();
    }
    const std::uint64_t end = std::uint64_t{field.offset()} + SizeOf(field.type());
    if (field.place() == il::Field::CONSTANT && field.data().size() != SizeOf(field.type())) return damaged();
    if (field.place() == il::Field::STATIC && field.offset() % AlignmentOf(field.type()) != 0) return damaged();
    if (field.place() != il::Field::INSTANCE) continue;
    const il::Type& owner = type(field.owner());
    const bool of_class = owner.kind() == il::Type::OBJECT && field.offset() >= kPayload;
    if ((!of_class && owner.kind() != il::Type::STRUCT) || end > owner.size()) return damaged();
    fields_[field.owner()].push_back(&field);
  }
  for (std::vector<const il::Field*>& fields : fields_) std::ranges::sort(fields, {}, &il::Field::offset);
  return absl::OkStatus();
}

absl::Status Program::OrderStructs() {
  const auto count = static_cast<std::uint32_t>(message_.types_size());
  const auto is_struct = [&](std::uint32_t index) { return type(index).kind() == il::Type::STRUCT; };
  std::vector<int> missing(count);
  std::vector<std::vector<std::uint32_t>> holders(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    holds_addresses_.push_back(index != 0 && !is_struct(index) && !IsNumber(type(index)));
    if (!is_struct(index)) continue;
    for (const il::Field* field : fields_[index]) {
      if (!is_struct(field->type())) continue;
      ++missing[index];
      holders[field->type()].push_back(index);
    }
    if (missing[index] == 0) structs_.push_back(index);
  }
  for (std::size_t next = 0; next < structs_.size(); ++next) {
    const std::uint32_t index = structs_[next];
    holds_addresses_[index] =
        std::ranges::any_of(fields_[index], [&](const il::Field* field) { return HoldsAddresses(field->type()); });
    for (const std::uint32_t holder : holders[index]) {
      if (--missing[holder] == 0) structs_.push_back(holder);
    }
  }
  const auto circular = std::ranges::find_if(missing, [](int left) { return left != 0; });
  if (circular != missing.end()) return Damaged("the struct", type(circular - missing.begin()).name());
  return absl::OkStatus();
}

std::uint32_t Program::SizeOf(std::uint32_t index) const {
  switch (type(index).kind()) {
    case il::Type::VOID:
    case il::Type::I1:
    case il::Type::U1: return 1;
    case il::Type::I2:
    case il::Type::U2: return 2;
    case il::Type::I4:
    case il::Type::U4:
    case il::Type::R4: return 4;
    case il::Type::STRUCT: return type(index).size();
    case il::Type::ARRAY: return 8 + (type(index).rank() + 1) / 2 * 8;
    case il::Type::DELEGATE: return 16;
    default: return 8;
  }
}

std::uint32_t Program::AlignmentOf(std::uint32_t index) const {
  return type(index).kind() == il::Type::STRUCT ? type(index).alignment() : std::min(SizeOf(index), kPayload);
}

std::string Program::Where(std::uint32_t index) const {
  if (index == 0) return "";
  return fmt::format("{}:{}: ", message_.files(static_cast<int>(line(index).file())), line(index).number());
}

}  // namespace hyb::front::cil
