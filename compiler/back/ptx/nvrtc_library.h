// NVRTC itself: from CUDA C++ to PTX, and from PTX to machine code.
#pragma once

#include <string>
#include <string_view>

#include "base/device_info.h"
#include "base/source.h"
#include "base/status.h"

namespace hyb::back::ptx {

struct NvrtcOutput {
  std::string ptx;
  std::string symbol;  // Of the kernel that was asked for.
};

// `kernel` is an expression that names it. Unavailable where no NVRTC that suits the device is installed.
absl::StatusOr<NvrtcOutput> RunNvrtc(const Source& source, const std::string& kernel, const DeviceInfo& device);

// A cubin of `ptx` as a whole program, as nvcc assembles it, with an empty kernel beside it. Unavailable likewise.
absl::StatusOr<std::string> AssembleWithNvrtc(std::string_view ptx, const DeviceInfo& device);

}  // namespace hyb::back::ptx
