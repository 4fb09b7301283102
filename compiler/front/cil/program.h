// The tables of a program, once they are known to be sound.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/status.h"
#include "hyb/v1/cil.pb.h"

namespace hyb::front::cil {

namespace il = v1::cil;

// A status has the fault in this many bits, and the line above them.
inline constexpr int kFaultBits = 12;
// Where an instance's fields or a boxed value start, and the largest alignment.
inline constexpr std::uint32_t kPayload = 8;

// Every index in it is in range, every field lies inside its owner, no struct holds itself, and each name that becomes
// code is only a name. What depends on the evaluation stack is checked as a method is read.
class Program {
 public:
  static absl::StatusOr<Program> Validate(il::Program message);

  const il::Program* operator->() const { return &message_; }
  const il::Type& type(std::uint32_t index) const { return message_.types(static_cast<int>(index)); }
  const il::Field& field(std::uint32_t index) const { return message_.fields(static_cast<int>(index)); }
  const il::Method& method(std::uint32_t index) const { return message_.methods(static_cast<int>(index)); }
  const il::Line& line(std::uint32_t index) const { return message_.lines(static_cast<int>(index)); }

  // Of a type's value, which for a class is a reference.
  std::uint32_t SizeOf(std::uint32_t index) const;
  std::uint32_t AlignmentOf(std::uint32_t index) const;
  bool HoldsAddresses(std::uint32_t type) const { return holds_addresses_[type]; }

  // By offset.
  const std::vector<const il::Field*>& FieldsOf(std::uint32_t type) const { return fields_[type]; }
  // Each after those that it holds.
  const std::vector<std::uint32_t>& structs() const { return structs_; }

  // "File.cs:12: ", of a line, or nothing for the first.
  std::string Where(std::uint32_t index) const;

 private:
  explicit Program(il::Program message) : message_(std::move(message)) {}
  absl::Status CheckFields();
  absl::Status OrderStructs();

  il::Program message_;
  std::vector<std::vector<const il::Field*>> fields_;
  std::vector<std::uint32_t> structs_;
  std::vector<bool> holds_addresses_;
};

inline bool IsNumber(const il::Type& type) { return type.kind() >= il::Type::I1 && type.kind() <= il::Type::R8; }

}  // namespace hyb::front::cil
