// A variant that knows its launch, from the PTX of the general one.
#pragma once

#include <string>

#include "base/device_info.h"
#include "base/program.h"
#include "base/status.h"
#include "compiler/back/ptx/module.h"

namespace hyb::back::ptx {

struct Image {
  std::string ptx;
  std::string cubin;
};

// `module` lacks only its launch state, and `code` only its image. The result is launched as the general variant is,
// and gives the same bits. FailedPrecondition where that is not certain, or where the facts change nothing.
absl::StatusOr<Image> Specialize(Module module, const Signature& signature, const DeviceCode& code,
                                 const LaunchFacts& facts, const DeviceInfo& device);

}  // namespace hyb::back::ptx
