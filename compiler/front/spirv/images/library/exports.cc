// What the reader calls for SPIR-V's image instructions. compiler/front/spirv/images/calls.h describes each.
// lint: --target=nvptx64-nvidia-cuda -march=sm_70 -ffreestanding -nostdlibinc -isystem shaders/include
#include "compiler/front/spirv/images/library/sampling.h"

#define HYB_EXPORT(Result, name, symbol, ...)            \
  Result name(__VA_ARGS__) __asm__("hyb.image." symbol); \
  Result name(__VA_ARGS__)

namespace hyb::front::spirv::library {

using ImageSlot = InArguments<abi::image::ImageSlot>*;
using SamplerSlot = InArguments<abi::image::SamplerSlot>*;

__attribute__((const)) float Log2(float) __asm__("hyb.math.log2.f32");

namespace {

constexpr int kCube = 4;  // In place of a number of axes.

FourWords Returned(const Texel& texel) {
  return FourWords{texel.words[0], texel.words[1], texel.words[2], texel.words[3]};
}

bool IsNull(const Image& image) {
  if (image.format.channels() == 0) return true;
  return image.format.Has(Format::kMaybeNull) && image.slot->levels == 0;
}

bool HasLevel(const Image& image, int level) {
  return image.format.Has(Format::kMipmapped) ? IsInside(level, image.slot->levels) : level == 0;
}

// Finds the layer, and turns a cube's direction into a place on a face.
void Locate(Request& request, int axes, float layer) {
  const int planes = request.image.slot->size[2];
  const int nearest = Floor(__builtin_rintf(layer));
  if (axes != kCube) {
    request.plane = Clamp(nearest, planes - 1);
    return;
  }
  constexpr unsigned kAddresses = 0xFFF;
  request.mode.word &= ~(kAddresses | Mode::kUnnormalized);
  const cubes::Direction<float> to = {request.at[0], request.at[1], request.at[2]};
  const int face = cubes::FaceOf(to);
  const cubes::Direction<float> on = cubes::OntoFace(face, to);
  request.plane = Clamp(nearest, planes / cubes::kFaces - 1) * cubes::kFaces + face;
  request.at[0] = Bound(on.x / on.z * 0.5f + 0.5f, 0, 1);
  request.at[1] = Bound(on.y / on.z * 0.5f + 0.5f, 0, 1);
}

}  // namespace

HYB_EXPORT(FourWords, Fetch, "fetch", ImageSlot slot, unsigned format, int x, int y, int z, int number) {
  const Image image = {slot, {format}};
  if (IsNull(image)) return FourWords{};
  const bool exists = HasLevel(image, number);
  const Level level = LevelOf(image, exists ? number : 0);
  Texel stored = {};
  if (level.Holds(x, y, z) && exists) stored = LoadStored(image, level.IndexOf(x, y, z));
  return Returned(Decode(image.format, stored));
}

HYB_EXPORT(void, Write, "write", ImageSlot slot, unsigned format, int x, int y, int z, unsigned r, unsigned g,
           unsigned b, unsigned a) {
  const Image image = {slot, {format}};
  if (image.format.channels() == 0) return;
  const Level level = LevelOf(image, 0);
  if (level.Holds(x, y, z)) Store(image, level.IndexOf(x, y, z), Encode(image.format, {{r, g, b, a}}));
}

HYB_EXPORT(FourWords, WordIndex, "word", ImageSlot slot, unsigned format, int x, int y, int z) {
  const Image image = {slot, {format}};
  const Level level = LevelOf(image, 0);
  return FourWords{level.Holds(x, y, z) ? level.IndexOf(x, y, z) : ~0U};
}

HYB_EXPORT(FourWords, Size, "size", ImageSlot slot, unsigned format, int number) {
  const Image image = {slot, {format}};
  const bool exists = !IsNull(image) && HasLevel(image, number);
  const auto side = [&](int axis, bool shrinks) -> unsigned {
    return exists ? Max(slot->size[axis] >> (shrinks ? number & 31 : 0), 1) : 0;
  };
  return FourWords{side(0, true), side(1, true), side(2, image.format.Has(Format::kVolume)),
                   static_cast<unsigned>(slot->levels)};
}

HYB_EXPORT(float, Detail, "detail", ImageSlot slot, unsigned /*format*/, int axes, float x, float y, float z, float dx,
           float dy, float dz) {
  if (axes == kCube) {
    const int face = cubes::FaceOf<float>({x, y, z});
    const auto on = cubes::OntoFace<float>(face, {x, y, z}), by = cubes::OntoFace<float>(face, {dx, dy, dz});
    const float scale = 0.5f / (on.z * on.z);
    dx = (by.x * on.z - on.x * by.z) * scale;
    dy = (by.y * on.z - on.y * by.z) * scale;
    dz = 0;
  }
  const auto square = [&](float change, int axis) {
    const float texels = change * static_cast<float>(slot->size[axis]);
    return texels * texels;
  };
  return 0.5f * Log2(square(dx, 0) + square(dy, 1) + square(dz, 2));
}

HYB_EXPORT(FourWords, Filter, "sample", ImageSlot slot, unsigned format, SamplerSlot sampler, unsigned mode, int axes,
           float x, float y, float z, float layer, int dx, int dy, int dz, float reference, float lod) {
  Request request = {{slot, {format}}, sampler, {mode}, {x, y, z}, 0, {dx, dy, dz}, reference};
  if (IsNull(request.image)) return FourWords{};
  Locate(request, axes, layer);
  return Returned(axes == 1   ? Sample<1, false>(request, lod)
                  : axes == 2 ? Sample<2, false>(request, lod)
                  : axes == 3 ? Sample<3, false>(request, lod)
                              : Sample<2, true>(request, lod));
}

HYB_EXPORT(FourWords, GatherFour, "gather", ImageSlot slot, unsigned format, SamplerSlot sampler, unsigned mode,
           int axes, float x, float y, float z, float layer, int dx, int dy, int dz, float reference, int channel) {
  Request request = {{slot, {format}}, sampler, {mode}, {x, y, z}, 0, {dx, dy, dz}, reference};
  if (IsNull(request.image)) return FourWords{};
  Locate(request, axes, layer);
  return Returned(axes == kCube ? Gather<true>(request, channel) : Gather<false>(request, channel));
}

}  // namespace hyb::front::spirv::library
