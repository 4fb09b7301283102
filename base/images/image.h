// Shaders' images: their formats and layouts, and the types of the parameters that take them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/abi/image.h"
#include "base/signature.h"
#include "base/status.h"

namespace hyb::image {

using abi::image::Format;

// By GLSL's names: "rgba8", "r32f", "rg16ui".
absl::StatusOr<Format> FindFormat(std::string_view name);
std::string_view NameOf(Format format);

// What a shader reads: float32, int32 or uint32.
Scalar ReadAs(Format format);

// The values are those of hyb.v1.ImageLayout.Kind.
enum class Kind : std::uint8_t { k2D, k1D, k3D, kCube };

struct Layout {
  Format format;
  Kind kind = Kind::k2D;
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;
  std::uint32_t layers = 1;  // Of a cube map, whole cubes.
  std::uint32_t levels = 1;

  // Slices, layers or faces.
  std::uint64_t planes() const { return std::uint64_t{depth} * layers * (kind == Kind::kCube ? 6 : 1); }
  std::uint32_t most_levels() const;

  // These need a layout that has passed Check.
  Layout Level(std::uint32_t level) const;
  std::uint64_t OffsetOf(std::uint32_t level) const;
  std::uint64_t bytes() const { return OffsetOf(levels); }
};

absl::Status Check(const Layout& layout);

// A parameter that is an image, a sampler or both. In a signature it is a binding that points to an opaque type. The
// pointer is named as GLSL names the type, and the pointee after the format that the shader declares, if any.
struct Resource {
  enum class Use : std::uint8_t { kStorage, kSampled, kCombined, kSampler };

  Use use = Use::kSampler;
  Kind kind = Kind::k2D;
  bool arrayed = false;
  bool texel_buffer = false;  // Its kind is k1D.
  Scalar scalar = Scalar::kFloat32;
  std::optional<Format> format;

  bool has_image() const { return use != Use::kSampler; }
  bool has_sampler() const { return use >= Use::kCombined; }
  std::uint32_t sampler_offset() const { return has_image() ? sizeof(abi::image::ImageSlot) : 0; }
  std::uint32_t slot_bytes() const { return sampler_offset() + (has_sampler() ? sizeof(abi::image::SamplerSlot) : 0); }
};

Type TypeOf(const Resource& resource);
std::optional<Resource> ResourceOf(const Parameter& parameter);

// What a parameter takes of the argument block.
std::uint64_t SlotBytes(const Parameter& parameter);

// The error completes "argument 'x' of f is image2D, but ...".
absl::Status CheckSuits(const Resource& resource, const Layout& layout);

}  // namespace hyb::image
