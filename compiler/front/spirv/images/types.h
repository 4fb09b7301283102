// SPIR-V's image and sampler types as the types of parameters.
#pragma once

#include "base/image.h"
#include "compiler/front/spirv/binary.h"

namespace hyb::front::spirv::images {

// For the type of a variable in the class UniformConstant, or of its elements. The error completes "'x' is ...".
absl::StatusOr<image::Resource> ResourceOf(const Binary& binary, Id type);

}  // namespace hyb::front::spirv::images
