// Finds out what a driver does not report, by running a shader on it.
#pragma once

#include <cstdint>
#include <span>

#include "backends/backend.h"
#include "base/embedded_file.h"

namespace hyb::backends::vulkan {

// The features of base/abi/vulkan.h that have these names.
struct Measured {
  std::uint32_t fused_fma = 0;
  std::uint32_t exact_divide_and_sqrt = 0;
  std::uint32_t loop_round_limit = 0;
};

// The sum of the float widths that `device` has.
std::uint32_t FloatWidths(const DeviceInfo& device);

absl::StatusOr<Measured> Probe(Device& device);

// Fails unless the driver's cooperative matrices lie as abi::vulkan::kMatricesInQuads says.
absl::Status CheckMatrixLayout(Device& device);

// probe.comp, compiled for each sum of widths, and matrix_probe.comp.
std::span<const EmbeddedFile> ProbeShaders();

}  // namespace hyb::backends::vulkan
