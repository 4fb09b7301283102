#include "compiler/front/spirv/images/types.h"

#include <array>
#include <string_view>

namespace hyb::front::spirv::images {
namespace {

using image::Kind;
using Use = image::Resource::Use;

// By their values in spv::ImageFormat, less one.
constexpr std::array<std::string_view, 39> kFormats = {
    "rgba32f",    "rgba16f",    "r32f",      "rgba8",    "rgba8_snorm", "rg32f",    "rg16f",    "r11f_g11f_b10f",
    "r16f",       "rgba16",     "rgb10_a2",  "rg16",     "rg8",         "r16",      "r8",       "rgba16_snorm",
    "rg16_snorm", "rg8_snorm",  "r16_snorm", "r8_snorm", "rgba32i",     "rgba16i",  "rgba8i",   "r32i",
    "rg32i",      "rg16i",      "rg8i",      "r16i",     "r8i",         "rgba32ui", "rgba16ui", "rgba8ui",
    "r32ui",      "rgb10_a2ui", "rg32ui",    "rg16ui",   "rg8ui",       "r16ui",    "r8ui"};

absl::StatusOr<image::Resource> Describe(const Binary& binary, const Instruction& type, bool combined) {
  const Instruction& number = *binary.Find(type[0]);
  const auto dimension = static_cast<spv::Dim>(type[1]);
  if (type[4] != 0) return Unimplemented("a multisampled image");
  if (number[0] != 32 || type[6] > kFormats.size()) return Unimplemented("an image of {}-bit numbers", number[0]);
  if (dimension > spv::DimCube && dimension != spv::DimBuffer) return Unimplemented("a rectangle or an attachment");
  constexpr std::array kKinds = {Kind::k1D, Kind::k2D, Kind::k3D, Kind::kCube};
  image::Resource resource{.use = type[5] == 2 ? Use::kStorage
                                  : combined   ? Use::kCombined
                                               : Use::kSampled,
                           .kind = dimension == spv::DimBuffer ? Kind::k1D : kKinds[dimension],
                           .arrayed = type[3] != 0,
                           .texel_buffer = dimension == spv::DimBuffer,
                           .scalar = number.opcode == spv::OpTypeFloat ? Scalar::kFloat32
                                     : number[1] != 0                  ? Scalar::kInt32
                                                                       : Scalar::kUint32};
  if (resource.arrayed && (resource.texel_buffer || resource.kind == Kind::k3D))
    return Unimplemented("an image of a kind that has no layers");
  // Compilers guess one for what is only read, and Vulkan ignores it.
  if (type[6] == spv::ImageFormatUnknown || resource.use != Use::kStorage || type[2] == kDepthOfGuessedFormat)
    return resource;
  HYB_ASSIGN_OR_RETURN(resource.format, image::FindFormat(kFormats[type[6] - 1]));
  resource.scalar = image::ReadAs(*resource.format);
  return resource;
}

}  // namespace

absl::StatusOr<image::Resource> ResourceOf(const Binary& binary, Id type) {
  const Instruction& it = *binary.Find(type);
  switch (it.opcode) {
    case spv::OpTypeSampler: return image::Resource{};
    case spv::OpTypeImage: return Describe(binary, it, /*combined=*/false);
    case spv::OpTypeSampledImage: return Describe(binary, *binary.Find(it[0]), /*combined=*/true);
    case spv::OpTypeAccelerationStructureKHR: return Unimplemented("an acceleration structure");
    default: return Unimplemented("an opaque resource");
  }
}

}  // namespace hyb::front::spirv::images
