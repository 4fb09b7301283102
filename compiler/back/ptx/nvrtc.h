// The native route to CUDA devices: NVIDIA's own compiler, loaded at run time.
#pragma once

#include <optional>
#include <span>

#include "base/device_info.h"
#include "base/program.h"
#include "base/source.h"
#include "base/status.h"

namespace hyb::back::ptx {

// `source` holds no host code. Unavailable where NVRTC is not installed.
absl::StatusOr<DeviceCode> GenerateWithNvrtc(const Source& source, const Entry& entry,
                                             std::span<const Variable> variables, const DeviceInfo& device,
                                             ImageForm form = ImageForm::kLoadable,
                                             const std::optional<LaunchFacts>& facts = std::nullopt);

}  // namespace hyb::back::ptx
