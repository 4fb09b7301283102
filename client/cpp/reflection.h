// Signatures in base's terms, for hyb's own tools. This is no part of the public API.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/signature.h"
#include "hyb/launch.h"
#include "hyb/module.h"

namespace hyb::inline client::detail {

struct KernelState {
  std::uint64_t number = 0;
  Signature signature;
  absl::Status problem;  // Why it cannot be used.
  std::string symbol;    // In a unit of a program.
};

// A module's variable, or a part of one.
struct VariablePart {
  std::string variable;
  std::uint64_t variable_bytes = 0;
  std::uint64_t offset = 0;
  Type type;
};

// Empty if `name` starts with no variable's name. Refuses a member or index that the variable does not have.
std::optional<VariablePart> FindVariable(const Module& module, std::string_view name);

// Those that are known by now, by name.
std::vector<std::pair<std::string, Type>> VariablesOf(const Module& module);

}  // namespace hyb::inline client::detail
