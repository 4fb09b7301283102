#include "compiler/back/shader/shared_memory.h"

#include <algorithm>
#include <limits>
#include <map>

namespace hyb::back::shader {
namespace {

// Sizes stop here, so that their products cannot overflow.
constexpr std::uint64_t kMostBytes = std::numeric_limits<std::uint32_t>::max();

struct Layout {
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
};

class Measure {
 public:
  explicit Measure(const Binary& module) : module_(module) {
    for (const Instruction& it : module.instructions) {
      if (it.opcode == spv::OpMemberDecorate && it[2] == spv::DecorationOffset) offsets_[{it[0], it[1]}] = it[3];
    }
  }

  absl::StatusOr<Layout> Of(Id type) {
    if (const auto known = known_.find(type); known != known_.end()) return known->second;
    HYB_ASSIGN_OR_RETURN(Layout layout, Compute(*module_.Find(type)));
    layout.size = std::min(layout.size, kMostBytes);
    return known_[type] = layout;
  }

 private:
  absl::StatusOr<Layout> Compute(const Instruction& type) {
    switch (type.opcode) {
      case spv::OpTypeBool: return Layout{4, 4};
      case spv::OpTypeInt:
      case spv::OpTypeFloat: return Layout{type[0] / 8, type[0] / 8};
      case spv::OpTypePointer: return Layout{8, 8};
      case spv::OpTypeVector: {
        HYB_ASSIGN_OR_RETURN(const Layout lane, Of(type[0]));
        return Layout{lane.size * type[1], lane.size * std::bit_ceil(type[1])};
      }
      case spv::OpTypeMatrix: return OfRow(type, type[1]);
      case spv::OpTypeArray: {
        const Instruction& length = *module_.Find(type[1]);
        if (length.opcode != spv::OpConstant) break;
        return OfRow(type, length[1] != 0 ? kMostBytes : length[0]);
      }
      case spv::OpTypeStruct: return OfStruct(type);
      default: break;
    }
    return Unimplemented("hyb cannot work out the size of the shader's shared memory");
  }

  absl::StatusOr<Layout> OfRow(const Instruction& type, std::uint64_t count) {
    HYB_ASSIGN_OR_RETURN(const Layout element, Of(type[0]));
    const std::optional<std::uint32_t> stride = DecorationOf(module_, type.result, spv::DecorationArrayStride);
    return Layout{count * (stride ? *stride : RoundUp(element.size, element.alignment)), element.alignment};
  }

  absl::StatusOr<Layout> OfStruct(const Instruction& type) {
    Layout whole;
    for (std::uint32_t index = 0; index < type.operands.size(); ++index) {
      HYB_ASSIGN_OR_RETURN(const Layout member, Of(type[index]));
      const auto given = offsets_.find({type.result, index});
      const std::uint64_t offset = given != offsets_.end() ? given->second : RoundUp(whole.size, member.alignment);
      whole = {std::max(whole.size, offset + member.size), std::max(whole.alignment, member.alignment)};
    }
    return Layout{RoundUp(whole.size, whole.alignment), whole.alignment};
  }

  const Binary& module_;
  std::map<std::pair<Id, std::uint32_t>, std::uint32_t> offsets_;
  std::map<Id, Layout> known_;
};

}  // namespace

absl::StatusOr<std::uint32_t> SharedBytes(const Binary& module) {
  Measure measure(module);
  std::uint64_t bytes = 0;
  for (const Instruction& it : module.instructions) {
    if (it.opcode != spv::OpVariable || it[0] != spv::StorageClassWorkgroup) continue;
    const Id type = (*module.Find(it.type))[1];
    HYB_ASSIGN_OR_RETURN(const Layout layout, measure.Of(type));
    // Shared blocks all start at the same place.
    const bool block = DecorationOf(module, type, spv::DecorationBlock).has_value();
    bytes = std::max(bytes, (block ? 0 : RoundUp(bytes, layout.alignment)) + layout.size);
  }
  return std::min(bytes, kMostBytes);
}

std::uint64_t LargestPrivateBytes(const Binary& module) {
  Measure measure(module);
  std::map<Id, Id> pointees;
  std::uint64_t most = 0;
  for (const Instruction& it : module.instructions) {
    if (it.opcode == spv::OpTypePointer) pointees[it.result] = it[1];
    if (it.opcode != spv::OpVariable || (it[0] != spv::StorageClassFunction && it[0] != spv::StorageClassPrivate))
      continue;
    most = std::max(most, measure.Of(pointees[it.type]).value_or(Layout()).size);
  }
  return most;
}

}  // namespace hyb::back::shader
