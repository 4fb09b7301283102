// What the passes and the printer share while one kernel becomes SPIR-V.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>
#include <spirv/unified1/spirv.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/abi/vulkan.h"
#include "base/device_info.h"
#include "base/program.h"
#include "base/shape.h"
#include "base/signature.h"
#include "compiler/hub/optimizer.h"

namespace hyb::back::spirv {

namespace fault = abi::vulkan::fault;

// A SPIR-V variable. All memory but global memory is a flat array of one scalar type.
struct Array {
  std::string name;
  spv::StorageClass storage = spv::StorageClassFunction;
  llvm::Type* element = nullptr;
  std::uint32_t length = 0;
  bool dynamic = false;  // The launch's dynamic shared memory follows the `length` elements.

  std::uint32_t element_bytes() const { return element->getScalarSizeInBits() / 8; }
};

inline constexpr std::uint32_t kTileAlignment = 16;
inline constexpr spv::Capability kSharedBlockCapabilities[] = {
    spv::CapabilityWorkgroupMemoryExplicitLayoutKHR, spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
    spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR};

// A selection or loop, as its header's merge instruction describes it.
struct Construct {
  llvm::BasicBlock* merge = nullptr;
  llvm::BasicBlock* continue_target = nullptr;  // Null for a selection.
  bool dont_flatten = false;                    // A selection's arm is rare, and too dear to run in case it is needed.
};

struct Lowering {
  static constexpr unsigned kPushConstants = 0;  // In `arrays`.

  bool Has(std::string_view feature) const { return device.feature(feature) != 0; }
  // For a feature that is a sum of float widths.
  bool Has(std::string_view feature, unsigned width) const { return (device.feature(feature) & width) != 0; }

  bool UsesMemoryModel() const { return Has(abi::vulkan::kMemoryModel) && !Has(fault::kFencesAreBarriers); }

  std::uint32_t threads() const { return Volume(block); }
  // The work group's size: the block, padded to whole subgroups where they serve as warps.
  std::uint32_t invocations() const { return subgroup_size == 0 ? threads() : RoundUp(threads(), subgroup_size); }

  unsigned AddArray(Array array) {
    arrays.push_back(std::move(array));
    return arrays.size() - 1;
  }

  llvm::Function& kernel;
  const Signature& signature;
  const Shape& block;
  const DeviceInfo& device;

  DeviceCode code;
  hub::Optimizer optimizer;
  std::uint32_t subgroup_size = 0;  // Not 0 once warps have become subgroups of this size, or parts of them.
  bool takes_turns = false;         // As in hub::Prepared.
  // The shared arrays are members of one block, each at a multiple of kTileAlignment. A driver that places them itself
  // aligns them only to their elements, and then loads a tile from the wrong place.
  bool places_shared = false;
  std::vector<Array> arrays;
  llvm::DenseMap<const llvm::BasicBlock*, Construct> constructs{};  // By header.
};

}  // namespace hyb::back::spirv
