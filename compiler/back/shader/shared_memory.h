// How much shared and private memory a shader takes.
#pragma once

#include <cstdint>

#include "compiler/back/shader/editor.h"

namespace hyb::back::shader {

// By Vulkan's rule, which is the layout of std430 where the shader gives none. At most 2^32 - 1.
absl::StatusOr<std::uint32_t> SharedBytes(const Binary& module);

// The size of the largest variable that a thread has to itself.
std::uint64_t LargestPrivateBytes(const Binary& module);

}  // namespace hyb::back::shader
