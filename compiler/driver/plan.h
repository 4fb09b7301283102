// The commands that carry out a request.
#pragma once

#include <filesystem>
#include <vector>

#include "compiler/driver/request.h"

namespace hyb::driver {

struct Plan {
  std::vector<Words> compiles;  // In any order.
  std::vector<Words> then;      // In this order.
};

// The folder that stands in for a CUDA toolkit's.
std::filesystem::path ToolkitFolder();

// Objects that are not asked for go to `scratch`.
absl::StatusOr<Plan> MakePlan(const Request& request, const std::filesystem::path& scratch);

}  // namespace hyb::driver
