// The programs that hybcc runs.
#pragma once

#include <span>
#include <string>

#include "compiler/driver/request.h"

namespace hyb::driver {

// As a shell would need it written.
std::string Quoted(const std::string& word);
std::string CommandLine(const Words& command);

// Runs up to `at_once` of them at a time, and starts no more after a failure. Returns the first exit status but 0.
absl::StatusOr<int> Run(std::span<const Words> commands, unsigned at_once);

// The first line that it prints.
std::string FirstLineOf(const Words& command);

}  // namespace hyb::driver
