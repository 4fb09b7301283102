// SPIR-V's image and sampler types as the types of parameters.
#pragma once

#include "base/images/image.h"
#include "compiler/front/spirv/binary.h"

namespace hyb::front::spirv::images {

// No storage image holds depths. So this value of that operand says that the type's format is there only for
// `spirv-val`.
inline constexpr std::uint32_t kDepthOfGuessedFormat = 1;

// For the type of a variable in the class UniformConstant, or of its elements. The error completes "'x' is ...".
absl::StatusOr<image::Resource> ResourceOf(const Binary& binary, Id type);

}  // namespace hyb::front::spirv::images
