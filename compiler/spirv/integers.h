// Integer arithmetic that Vulkan leaves open, or that drivers get wrong.
#pragma once

#include <functional>

#include "compiler/spirv/expansion.h"

namespace hyb::spirv {

// Adds code for a 32-bit zero that the driver cannot know to be one.
using OpaqueZero = std::function<Id(Expansion&)>;

// Afterwards no remainder is signed: Vulkan leaves those of negative numbers undefined, and NVIDIA takes it at its
// word.
void ExpandSignedRemainders(Editor& editor);

// Afterwards the driver does not know how narrow a number is whose bits it counts.
void HideCountedBits(Editor& editor, const OpaqueZero& zero);

// Afterwards the driver does not know of a 64-bit integer that it was a float.
void HideWideConversions(Editor& editor, const OpaqueZero& zero);

// Afterwards the driver sees no widened int that is multiplied by 2^31, or by a constant with that among its terms.
void HideWideFactors(Editor& editor, const OpaqueZero& zero);

// Afterwards the driver does not know which 64-bit values are narrower ones with their sign extended.
void HideWidenings(Editor& editor, const OpaqueZero& zero);

}  // namespace hyb::spirv
