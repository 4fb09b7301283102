#include "base/images/image.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <vector>

namespace hyb::image {
namespace {

using abi::image::Channel;
using abi::image::Packing;

constexpr std::uint32_t kMaxSide = 1 << 16;  // Shaders find a texel in floats, with eight bits of fraction.
constexpr std::uint64_t kMaxTexels = (1U << 31) - 1;

constexpr std::array<std::string_view, 4> kKindNames = {"2D", "1D", "3D", "Cube"};

using Formats = std::map<std::string, Format, std::less<>>;

Formats ListFormats() {
  Formats formats = {
      {"rgba8_srgb", Format::Of(4, 1, Channel::kSrgb)},
      {"bgra8", Format::Of(4, 1, Channel::kUnorm, Packing::kBgra)},
      {"bgra8_srgb", Format::Of(4, 1, Channel::kSrgb, Packing::kBgra)},
      {"rgb10_a2", Format::Of(4, 0, Channel::kUnorm, Packing::kRgb10A2)},
      {"rgb10_a2ui", Format::Of(4, 0, Channel::kUnsigned, Packing::kRgb10A2)},
      {"r11f_g11f_b10f", Format::Of(3, 0, Channel::kFloat, Packing::kR11G11B10)},
      {"rgb9_e5", Format::Of(3, 0, Channel::kFloat, Packing::kRgb9E5)},
  };
  for (const unsigned bytes : {1, 2, 4}) {
    for (unsigned channels = 1; channels <= 4; ++channels) {
      if (channels == 3 && bytes != 4) continue;
      const auto add = [&](std::string_view suffix, Channel channel) {
        formats[fmt::format("{:.{}}{}{}", "rgba", channels, 8 * bytes, suffix)] = Format::Of(channels, bytes, channel);
      };
      add("ui", Channel::kUnsigned);
      add("i", Channel::kSigned);
      if (bytes > 1) add("f", Channel::kFloat);
      if (bytes < 4) add("", Channel::kUnorm);
      if (bytes < 4) add("_snorm", Channel::kSnorm);
    }
  }
  return formats;
}

const Formats& AllFormats() {
  static const auto* const formats = new Formats(ListFormats());
  return *formats;
}

std::string NameOf(const Resource& resource) {
  if (!resource.has_image()) return "sampler";
  constexpr std::array<std::string_view, 3> kUses = {"image", "texture", "sampler"};
  const std::string_view sign = resource.scalar == Scalar::kInt32 ? "i" : resource.scalar == Scalar::kUint32 ? "u" : "";
  return fmt::format("{}{}{}{}", sign, kUses[static_cast<int>(resource.use)],
                     resource.texel_buffer ? "Buffer" : kKindNames[static_cast<int>(resource.kind)],
                     resource.arrayed ? "Array" : "");
}

std::map<std::string, Resource> ListResources() {
  std::map<std::string, Resource> resources;
  const auto add = [&](const Resource& resource) { resources[NameOf(resource)] = resource; };
  add({});
  for (const Resource::Use use : {Resource::Use::kStorage, Resource::Use::kSampled, Resource::Use::kCombined}) {
    for (const Scalar scalar : {Scalar::kFloat32, Scalar::kInt32, Scalar::kUint32}) {
      add({.use = use, .kind = Kind::k1D, .texel_buffer = true, .scalar = scalar});
      for (const Kind kind : {Kind::k1D, Kind::k2D, Kind::k3D, Kind::kCube}) {
        for (const bool arrayed : {false, true}) add({.use = use, .kind = kind, .arrayed = arrayed, .scalar = scalar});
      }
    }
  }
  return resources;
}

std::string Describe(const Layout& layout) {
  const std::string sides = layout.kind == Kind::k1D ? fmt::format("{}", layout.width)
                            : layout.kind == Kind::k3D
                                ? fmt::format("{}x{}x{}", layout.width, layout.height, layout.depth)
                                : fmt::format("{}x{}", layout.width, layout.height);
  return fmt::format("a {} image of {}",
                     layout.kind == Kind::kCube ? "cube" : kKindNames[static_cast<int>(layout.kind)], sides);
}

}  // namespace

absl::StatusOr<Format> FindFormat(std::string_view name) {
  const auto found = AllFormats().find(name);
  if (found != AllFormats().end()) return found->second;
  return InvalidArgument("'{}' is not an image format, such as rgba8, rgba8_srgb, rg16f, r32f or r32ui", name);
}

std::string_view NameOf(Format format) {
  const auto found = std::ranges::find(AllFormats(), format, &Formats::value_type::second);
  return found != AllFormats().end() ? std::string_view(found->first) : "";
}

Scalar ReadAs(Format format) {
  if (!format.is_integer()) return Scalar::kFloat32;
  return format.channel() == Channel::kSigned ? Scalar::kInt32 : Scalar::kUint32;
}

std::uint32_t Layout::most_levels() const { return std::bit_width(std::max({width, height, depth})); }

Layout Layout::Level(std::uint32_t level) const {
  const auto side = [&](std::uint32_t first) { return std::max(first >> level, 1U); };
  return {format, kind, side(width), side(height), side(depth), layers};
}

std::uint64_t Layout::OffsetOf(std::uint32_t level) const {
  std::uint64_t texels = 0;
  for (std::uint32_t before = 0; before < level; ++before) {
    const Layout one = Level(before);
    texels += one.planes() * one.width * one.height;
  }
  return texels * format.texel_bytes();
}

absl::Status Check(const Layout& layout) {
  const auto& [format, kind, width, height, depth, layers, levels] = layout;
  if (kind > Kind::kCube) return InvalidArgument("an image's kind is unknown");
  if (std::min({width, height, depth, layers, levels}) == 0)
    return InvalidArgument("an image's sides, layers and levels must be at least 1");
  if (kind == Kind::k1D && height != 1) return InvalidArgument("a 1D image cannot have a height");
  if (kind != Kind::k3D && depth != 1) return InvalidArgument("only a 3D image has a depth");
  if (kind == Kind::k3D && layers != 1) return InvalidArgument("a 3D image cannot have layers");
  if (kind == Kind::kCube && width != height) return InvalidArgument("{} is not square", Describe(layout));
  if (std::max({kind == Kind::k1D ? 1 : width, height, depth, layers}) > kMaxSide)
    return InvalidArgument("an image's sides and layers are at most {}", kMaxSide);
  if (levels > layout.most_levels())
    return InvalidArgument("{} has at most {} levels, not {}", Describe(layout), layout.most_levels(), levels);
  if (layout.bytes() / format.texel_bytes() > kMaxTexels)
    return InvalidArgument("an image has at most {} texels", kMaxTexels);
  return absl::OkStatus();
}

Type TypeOf(const Resource& resource) {
  return {.kind = Type::Kind::kPointer,
          .name = NameOf(resource),
          .size = sizeof(std::uint64_t),
          .inner = {Type{.name = std::string(NameOf(resource.format.value_or(Format{})))}}};
}

std::optional<Resource> ResourceOf(const Parameter& parameter) {
  if (!parameter.binding || parameter.binding->uniform || parameter.type.element().kind != Type::Kind::kOpaque)
    return std::nullopt;
  static const auto* const resources = new std::map(ListResources());
  const auto found = resources->find(parameter.type.name);
  if (found == resources->end()) return std::nullopt;
  Resource resource = found->second;
  const auto format = AllFormats().find(parameter.type.element().name);
  if (format != AllFormats().end()) resource.format = format->second;
  return resource;
}

std::uint64_t SlotBytes(const Parameter& parameter) {
  if (const std::optional<Resource> resource = ResourceOf(parameter)) return resource->slot_bytes();
  return parameter.binding ? kBindingSlotBytes : parameter.type.size;
}

absl::Status CheckSuits(const Resource& resource, const Layout& layout) {
  const bool as_faces = layout.kind == Kind::kCube && resource.kind == Kind::k2D && resource.arrayed;
  if (layout.kind != resource.kind && !as_faces) return InvalidArgument("{} was given", Describe(layout));
  if (layout.layers != 1 && !resource.arrayed) return InvalidArgument("the image has {} layers", layout.layers);
  if (layout.levels != 1 && (resource.use == Resource::Use::kStorage || resource.texel_buffer))
    return InvalidArgument("the image has {} levels; give one of them", layout.levels);
  if (layout.width > kMaxSide && !resource.texel_buffer)
    return InvalidArgument("only a texel buffer is longer than {}", kMaxSide);
  if (resource.format && layout.format != *resource.format)
    return InvalidArgument("the image is {}, where the shader declares {}", NameOf(layout.format),
                           NameOf(*resource.format));
  if (ReadAs(layout.format) != resource.scalar) {
    return InvalidArgument("the image is {}, which is read as {} and not as {}", NameOf(layout.format),
                           hyb::NameOf(ReadAs(layout.format)), hyb::NameOf(resource.scalar));
  }
  return absl::OkStatus();
}

}  // namespace hyb::image
