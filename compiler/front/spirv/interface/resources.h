// A shader's buffers, uniform blocks, images and samplers as parameters.
#pragma once

#include <vector>

#include "base/signature.h"
#include "base/status.h"
#include "compiler/front/spirv/interface/reflection.h"
#include "compiler/front/spirv/interface/usage.h"

namespace hyb::front::spirv {

// What it means that two blocks of one kind have the same set and binding.
enum class Sharing : std::uint8_t {
  kAliases,      // They are views of one buffer.
  kUsedAliases,  // The same, but one that is not used belongs to another entry point.
  kCollision,    // They are different buffers: HLSL's registers t0 and u0 are both binding 0.
};

// One parameter for each, in the order of their bindings, with all its names as aliases, best first, and with no
// name or offset yet. Afterwards no two share a binding in `binary`.
absl::StatusOr<std::vector<Parameter>> BindResources(Binary& binary, Reflection& reflection, const Usage& usage,
                                                     Sharing sharing);

}  // namespace hyb::front::spirv
