// What a command line in nvcc's language asks for.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"

namespace hyb::driver {

using Words = std::vector<std::string>;

inline void Append(Words& to, const Words& more) { to.insert(to.end(), more.begin(), more.end()); }

enum class Goal : std::uint8_t {
  kProgram,
  kObjects,
  kArchive,
  kDeviceLink,
  kPreprocess,
  kDependencies,
  kVersion,
  kHelp,
  kToolkit,
  kArchitectures,
  kMachines,
};

struct Request {
  Goal goal = Goal::kProgram;
  Words inputs;
  std::string output;
  std::string output_directory;
  std::string language;       // Of all inputs: "cu", "c++" or "c". Else by their extensions.
  std::string host_compiler;  // A program, or its folder.
  std::string standard;

  Words compile_options;     // For any compiler, in gcc's language.
  Words dependency_options;  // The same.
  Words host_options;        // For the host compiler, when it compiles and when it links.
  Words link_options;

  bool relocatable = false;
  bool fast_math = false;
  bool runs = false;
  Words run_arguments;
  bool verbose = false;
  bool dry = false;
};

// Refuses an option that hyb cannot honour, by name.
absl::StatusOr<Request> ReadRequest(std::span<const std::string> words);

}  // namespace hyb::driver
