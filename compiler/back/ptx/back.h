// The code generator for CUDA devices, through LLVM's NVPTX back end.
#pragma once

#include <optional>

#include "base/device_info.h"
#include "base/program.h"
#include "base/status.h"
#include "compiler/hub/pipeline.h"

namespace hyb::back::ptx {

// Consumes a hub module as a front end left it. `facts` are applied to the PTX, so the module must be the same as
// for the general variant.
absl::StatusOr<DeviceCode> Generate(llvm::Module& module, const Signature& signature, const DeviceInfo& device,
                                    ImageForm form = ImageForm::kLoadable, const hub::RunOptions& run = {},
                                    const std::optional<LaunchFacts>& facts = std::nullopt);

}  // namespace hyb::back::ptx
