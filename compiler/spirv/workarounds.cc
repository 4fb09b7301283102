#include "compiler/spirv/workarounds.h"

#include "base/abi/vulkan_faults.h"
#include "compiler/spirv/fences.h"
#include "compiler/spirv/rounding.h"

namespace hyb::spirv {

void WorkAroundFaults(Editor& editor, const DeviceInfo& device, const OpaqueZero& zero) {
  namespace fault = abi::vulkan::fault;
  ExpandSignedRemainders(editor);
  if (device.feature(fault::kFencesAreBarriers)) ReplaceFences(editor.module());
  if (device.feature(fault::kMisroundsDoubles)) RoundByFloorAndCeil(editor);
  if (device.feature(fault::kNegatesWideFactor)) HideWideFactors(editor, zero);
  if (device.feature(fault::kMiscountsBytes)) HideCountedBits(editor, zero);
  if (device.feature(fault::kNarrowsConversions)) HideWideConversions(editor, zero);
  if (device.feature(fault::kMiscomparesWidenings)) HideWidenings(editor, zero);
}

}  // namespace hyb::spirv
