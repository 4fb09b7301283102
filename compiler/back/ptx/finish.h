// The last steps of both routes to CUDA devices.
#pragma once

#include <optional>
#include <string>

#include "base/device_info.h"
#include "base/program.h"
#include "compiler/back/ptx/module.h"

namespace hyb::back::ptx {

// Completes `code` from the kernel `entry`, as base/abi/cuda.h wants it. The image is a cubin where the toolkit's
// assembler is installed, which keeps code generation out of the executor, and else PTX, as a listing is. With
// `facts` it is as specialize.h says.
absl::StatusOr<DeviceCode> Finish(Module module, const std::string& entry, const Signature& signature,
                                  const DeviceInfo& device, ImageForm form, DeviceCode code,
                                  const std::optional<LaunchFacts>& facts);

}  // namespace hyb::back::ptx
