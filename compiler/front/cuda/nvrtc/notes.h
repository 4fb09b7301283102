// What the front end keeps in Analysis::intermediate, so that it never parses twice.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.h"
#include "base/status.h"

namespace hyb::front::cuda {

// Replaces bytes of a submitted file with `text`, but keeps their line breaks.
struct Edit {
  std::uint64_t file = 0;  // 0 is the main file, and 1 the first header.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::string text;
};

// For an analysis for a CUDA device: what its two routes need to know of one kernel.
struct KernelNotes {
  absl::Status hub_problem;  // Why the bitcode lacks it.
  std::string obstacle;      // Why NVRTC cannot serve it, as a clause; or empty.
  std::string preamble;      // What NVRTC must read before the main file.
  std::vector<Edit> edits;   // In rising order within each file.
};

struct Notes {
  std::string bitcode;
  Source source;                               // For NVRTC, so empty unless the analysis is for a CUDA device.
  std::map<std::string, KernelNotes> kernels;  // By symbol.
};

std::string Encode(const Notes& notes);
absl::StatusOr<Notes> DecodeNotes(std::string_view bytes);

}  // namespace hyb::front::cuda
