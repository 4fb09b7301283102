// Whether a driver can run a shader's cooperative matrices.
#pragma once

#include "base/device_info.h"
#include "compiler/back/shader/editor.h"

namespace hyb::back::shader {

// Unavailable unless the device has each of the module's types of matrix, and each of its products.
absl::Status CheckMatrices(const Binary& module, const DeviceInfo& device);

}  // namespace hyb::back::shader
