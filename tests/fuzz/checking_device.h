// Stands in for a device, and aborts on any command that breaks what a back end takes on trust.
#pragma once

#include <memory>

#include "backends/backend.h"

namespace hyb::fuzz {

// Its buffers are real, so a sanitizer sees any copy that leaves one. Its kernels do nothing.
std::unique_ptr<backends::Device> MakeCheckingDevice();

}  // namespace hyb::fuzz
