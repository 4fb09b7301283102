// PTX to machine code, through the toolkit's NVRTC, or failing that its nvJitLink.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/device_info.h"
#include "base/status.h"

namespace hyb::back::ptx {

// The cubin. Unavailable where there is no library that knows the device and that its driver is new enough for.
absl::StatusOr<std::string> Assemble(const std::string& ptx, const DeviceInfo& device);

// "90a" for 90: from Hopper on, some instructions exist only in the target of the very chip.
std::string TargetOf(int compute_capability);

// The most registers that a thread of any of its kernels takes, if the cubin says.
std::optional<std::uint32_t> RegistersOf(std::string_view cubin);

}  // namespace hyb::back::ptx
