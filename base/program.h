// The two results of compiling: a source's analysis, and one kernel's code for one device.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/signature.h"
#include "base/source.h"
#include "base/status.h"

namespace hyb {

struct Entry {
  Signature signature;
  std::string symbol;    // The front end's own name for it.
  absl::Status problem;  // Why this kernel cannot be used. Its siblings may still be.
};

// What a front end learns from a source. It is enough to check arguments against, and to generate code from.
struct Analysis {
  Language language = Language::kCuda;
  std::vector<Entry> entries;
  std::vector<Variable> variables;
  std::string intermediate;  // The front end's own notes, bitcode or SPIR-V, so that it never parses twice.
  std::string log;           // Warnings.
};

// What holds for all the launches that a specialised variant runs (docs/internals/variants.md). Offsets are into the
// argument block.
struct LaunchFacts {
  // An integer, or a null pointer.
  struct Value {
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;  // 1, 2, 4 or 8.
    std::uint64_t bits = 0;
  };

  struct Pointer {
    std::uint32_t offset = 0;
    std::uint32_t alignment = 1;
    std::uint32_t buffer = 0;  // Pointers with different numbers point into different buffers. 0 tells nothing.
  };

  std::vector<Value> values;
  std::vector<Pointer> pointers;
  std::optional<Shape> block;
  std::optional<Shape> grid;
  bool whole = false;  // The grid is not cut into slices.
};

// What code is specialised on.
struct Variant {
  // Absent on CUDA devices, where one variant serves every block shape.
  std::optional<Shape> block;
  // Specialisation constants, as bits by id. The rest keep their defaults.
  std::map<std::uint32_t, std::uint64_t> constants;
  // The code gives the same bits as without them. FailedPrecondition declines a job for which that cannot be promised.
  std::optional<LaunchFacts> facts;
};

enum class Route : std::uint8_t {
  kHub,
  kNative,  // The device speaks the source's language: CUDA C++ through NVRTC, or a shader that stays SPIR-V.
};

// What a code generator puts in DeviceCode::image. A listing is assembly or PTX; SPIR-V has just the one form.
enum class ImageForm : std::uint8_t { kLoadable, kListing };

struct CpuProperties {
  std::uint64_t scratch_bytes = 0;
  std::optional<std::string> check_plan;  // An encoded abi::check::Plan. Only checked code has one.
};

struct VulkanProperties {
  std::uint32_t subgroup_size = 0;  // That the pipeline needs; 0 for any.
  bool full_subgroups = true;
};

struct CudaProperties {
  std::string entry;         // The kernel's symbol.
  bool cooperative = false;  // It has a barrier for the whole grid, so all its blocks must run at once.
  // For some of Signature::variables, by name: the symbol in constant memory that it is copied to for each launch.
  std::map<std::string, std::string> constants;
  // Where the parameters leave no room, these are in constant memory instead (base/abi/cuda.h).
  bool constant_header = false;
  bool constant_arguments = false;
};

// What a back end loads. Each kind's header in base/abi gives the meaning of `image` for each route.
struct DeviceCode {
  Route route = Route::kHub;
  std::string image;
  std::string constant_data;  // Tables and strings that the back end keeps in device memory for the code.
  std::variant<CpuProperties, VulkanProperties, CudaProperties> properties;
  std::uint32_t static_shared_bytes = 0;  // Padding before dynamic shared memory included.

  // Whether the code may write to a report buffer, and the texts that its records refer to (base/abi/report.h).
  bool reports = false;
  bool prints = false;  // Else it writes only the header.
  std::vector<std::string> report_texts;
};

// For a back end, to which a compiler may have sent anything.
template <typename Properties>
absl::StatusOr<Properties> PropertiesOf(const DeviceCode& code) {
  if (const auto* properties = std::get_if<Properties>(&code.properties)) return *properties;
  return Internal("the code is for another kind of device");
}

}  // namespace hyb
