#include "client/cli/data/texels.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "client/cli/data/array_file.h"
#include "client/cli/data/convert.h"
#include "client/cli/data/picture.h"
#include "client/cli/terminal/errors.h"

namespace hyb::cli {
namespace {

using abi::image::Channel;
using image::Kind;
using image::Resource;

constexpr std::uint64_t kFaces = 6;

// A packed texel is one uint32.
Scalar StoredScalar(image::Format format) {
  const unsigned bytes = format.channel_bytes();
  if (bytes == 0) return Scalar::kUint32;
  if (format.channel() == Channel::kFloat) return bytes == 2 ? Scalar::kFloat16 : Scalar::kFloat32;
  if (format.channel() == Channel::kSigned || format.channel() == Channel::kSnorm)
    return bytes == 1 ? Scalar::kInt8 : bytes == 2 ? Scalar::kInt16 : Scalar::kInt32;
  return bytes == 1 ? Scalar::kUint8 : bytes == 2 ? Scalar::kUint16 : Scalar::kUint32;
}

std::uint64_t StoredChannels(image::Format format) { return format.channel_bytes() == 0 ? 1 : format.channels(); }

// For `channels` numbers a texel. Where those have a type, the format keeps it if it can.
image::Format UsualFormat(const Resource& resource, std::uint64_t channels, std::optional<Scalar> held) {
  const Channel plain = resource.scalar == Scalar::kFloat32 ? Channel::kFloat
                        : resource.scalar == Scalar::kInt32 ? Channel::kSigned
                                                            : Channel::kUnsigned;
  if (channels == 0 || channels > 4) Refuse("a texel has one to four channels, not {}", channels);
  for (const Channel channel : {plain, Channel::kUnorm, Channel::kSnorm}) {
    const image::Format format = image::Format::Of(channels, SizeOf(held.value_or(resource.scalar)), channel);
    if (!image::NameOf(format).empty() && image::ReadAs(format) == resource.scalar && StoredScalar(format) == held)
      return format;
  }
  if (channels == 3 && held && SizeOf(*held) < 4)
    Refuse("no format has three channels of {}; add a fourth", NameOf(*held));
  return image::Format::Of(channels, 4, plain);
}

// The sides of an array of texels, without the channels.
std::size_t RankOf(const Resource& resource) {
  return (resource.kind == Kind::k1D ? 1 : resource.kind == Kind::k2D ? 2 : 3) + (resource.arrayed ? 1 : 0);
}

[[noreturn]] void RefuseShape(const Resource& resource, const Dimensions& shape) {
  Refuse("its shape is {}{}WIDTH, and then perhaps xCHANNELS, not {}", resource.arrayed ? "LAYERSx" : "",
         resource.kind == Kind::k1D   ? ""
         : resource.kind == Kind::k2D ? "HEIGHTx"
         : resource.kind == Kind::k3D ? "DEPTHxHEIGHTx"
                                      : "6xHEIGHTx",
         shape.empty() ? "one number" : fmt::to_string(fmt::join(shape, "x")));
}

image::Layout Finish(image::Layout layout, const ImageOptions& options) {
  layout.levels = options.levels.value_or(std::max(layout.most_levels(), 1U));
  if (const absl::Status sound = image::Check(layout); !sound.ok()) Refuse("{}", Message(sound));
  return layout;
}

image::Layout LayoutOf(const Dimensions& sides, image::Format format, const Resource& resource,
                       const ImageOptions& options) {
  const std::size_t rank = RankOf(resource);
  if (sides.size() < rank || (resource.kind == Kind::kCube && sides[rank - 3] != kFaces)) RefuseShape(resource, sides);
  const auto side = [&](bool exists, std::size_t from_end) -> std::uint32_t {
    return exists ? std::min<std::uint64_t>(sides[rank - from_end], std::numeric_limits<std::uint32_t>::max()) : 1;
  };
  return Finish({format, resource.kind, side(true, 1), side(resource.kind != Kind::k1D, 2),
                 side(resource.kind == Kind::k3D, 3), side(resource.arrayed, rank)},
                options);
}

Texels FromPng(const std::filesystem::path& path, const Resource& resource, const ImageOptions& options) {
  std::optional<image::Format> format = options.format ? options.format : resource.format;
  const Array picture = ReadArray(path, std::nullopt, format ? format->channels() : 4);
  if (!format) format = UsualFormat(resource, 4, picture.dtype.scalar);
  Dimensions sides = {picture.shape[0], picture.shape[1]};
  if (resource.kind == Kind::k1D && !resource.arrayed && sides[0] == 1) sides.erase(sides.begin());
  if (resource.kind == Kind::k2D && resource.arrayed) sides.insert(sides.begin(), 1);
  if (sides.size() != RankOf(resource)) RefuseShape(resource, sides);
  return {LayoutOf(sides, *format, resource, options), FromPicture(picture, *format)};
}

// The shape of a value's numbers, and their type if they have one.
Array Outline(const Value& value, const Resource& resource, std::optional<image::Format> format) {
  if (const auto* list = std::get_if<List>(&value)) return {.shape = list->shape};
  if (const auto* generator = std::get_if<Generator>(&value)) return {.shape = generator->shape};
  const auto* path = std::get_if<std::filesystem::path>(&value);
  if (path == nullptr) RefuseShape(resource, {});
  if (FormatOf(*path) != FileFormat::kRaw) return ReadArray(*path, std::nullopt, 0);
  if (!format || RankOf(resource) != 1) Refuse("raw bytes have no shape; they suit only a texel buffer with a format");
  Array raw = ReadArray(*path, StoredScalar(*format), 0);
  raw.shape = {raw.count() / StoredChannels(*format), StoredChannels(*format)};
  return raw;
}

Texels FromNumbers(Value value, const Resource& resource, const ImageOptions& options, std::uint64_t limit) {
  std::optional<image::Format> format = options.format ? options.format : resource.format;
  const Array outline = Outline(value, resource, format);
  const Dimensions& shape = outline.shape;
  const std::size_t rank = RankOf(resource);
  if (shape.size() != rank && shape.size() != rank + 1) RefuseShape(resource, shape);
  auto* const generator = shape.size() == rank ? std::get_if<Generator>(&value) : nullptr;
  const std::uint64_t channels = shape.size() > rank ? shape.back() : 1;
  if (!format) format = UsualFormat(resource, generator != nullptr ? 4 : channels, outline.dtype.scalar);
  if (generator != nullptr) {
    generator->shape.push_back(StoredChannels(*format));
  } else if (channels != StoredChannels(*format)) {
    Refuse("a texel of {} is {} numbers, not {}", image::NameOf(*format), StoredChannels(*format), channels);
  }
  const image::Layout layout = LayoutOf(shape, *format, resource, options);
  const Scalar scalar = StoredScalar(*format);
  Array stored = ToBuffer(value, {.kind = Type::Kind::kScalar, .size = SizeOf(scalar), .scalar = scalar}, limit);
  if (stored.size_bytes() != layout.OffsetOf(1))
    Refuse("{} bytes are not whole texels of {}", stored.size_bytes(), image::NameOf(*format));
  return {layout, std::move(stored.bytes)};
}

}  // namespace

Texels ToTexels(const Value& value, const Resource& resource, const ImageOptions& options, std::uint64_t limit) {
  const auto* path = std::get_if<std::filesystem::path>(&value);
  Texels texels = path != nullptr && FormatOf(*path) == FileFormat::kPng ? FromPng(*path, resource, options)
                                                                         : FromNumbers(value, resource, options, limit);
  if (!texels.bytes.empty()) AppendLevels(texels.layout, texels.bytes);
  return texels;
}

Texels TexelsLike(const image::Layout& model, const Resource& resource, const ImageOptions& options) {
  const image::Format alike = image::ReadAs(model.format) == resource.scalar
                                  ? model.format
                                  : UsualFormat(resource, model.format.channels(), std::nullopt);
  image::Layout layout = model;
  layout.format = options.format.value_or(resource.format.value_or(alike));
  return {Finish(layout, options)};
}

Array ArrayFor(const image::Layout& level, bool arrayed) {
  Array array{.dtype = Dtype::Of(StoredScalar(level.format)), .image = level};
  if (arrayed) array.shape.push_back(level.layers);
  if (level.kind == Kind::kCube) array.shape.push_back(kFaces);
  if (level.kind == Kind::k3D) array.shape.push_back(level.depth);
  if (level.kind != Kind::k1D) array.shape.push_back(level.height);
  array.shape.push_back(level.width);
  if (StoredChannels(level.format) > 1) array.shape.push_back(StoredChannels(level.format));
  return array;
}

}  // namespace hyb::cli
