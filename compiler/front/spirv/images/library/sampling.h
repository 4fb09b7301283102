// Filters an image by Vulkan's rules, with eight bits of fraction in a texel and between levels.
#pragma once

#include "compiler/front/spirv/images/library/levels.h"
#include "hyb/images/cubes.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code has no standard library.
namespace hyb::front::spirv::library {

using abi::image::Address;
using abi::image::Channel;
using abi::image::Compare;
using abi::image::Mode;
using abi::image::Reduction;
namespace cubes = __hyb::images;

constexpr int kFractionBits = 8;
constexpr int kWhole = 1 << kFractionBits;

// NaN becomes `low`.
inline float Bound(float x, float low, float high) { return __builtin_fminf(__builtin_fmaxf(x, low), high); }
inline int Floor(float x) { return static_cast<int>(__builtin_floorf(Bound(x, -(1 << 30), 1 << 30))); }

struct Request {
  Image image;
  InArguments<abi::image::SamplerSlot>* sampler;
  Mode mode;  // Only one that compares has a comparison.
  float at[3];
  int plane;  // The layer or face, unless the image is a volume.
  int offset[3];
  float reference;
};

// The index that an address mode makes of any that is near the image.
inline int Wrap(Address address, int index, int size) {
  const auto modulo = [&](int period) {
    const float turns = (static_cast<float>(index) + 0.5f) * (1 / static_cast<float>(period));
    return index - static_cast<int>(__builtin_floorf(turns)) * period;
  };
  if (address == Address::kRepeat) return Clamp(modulo(size), size - 1);
  if (address == Address::kMirror) {
    const int turned = modulo(2 * size);
    return Clamp(Min(turned, 2 * size - 1 - turned), size - 1);
  }
  return Clamp(address == Address::kMirrorOnce ? Max(index, ~index) : index, size - 1);
}

// Along one axis: the first texel that a filter takes, which may lie outside, and the weight of the next.
struct Tap {
  int first;
  float weight;
};

inline Tap TapAlong(const Request& request, int axis, int size, bool linear) {
  constexpr int kMostOffset = 1 << 16;
  float x = request.at[axis];
  if (request.mode.address(axis) == Address::kRepeat) x -= __builtin_floorf(x);
  if (request.mode.address(axis) == Address::kMirror) x -= 2 * __builtin_floorf(x * 0.5f);
  if (!request.mode.Has(Mode::kUnnormalized)) x *= static_cast<float>(size);
  const int offset = Max(Min(request.offset[axis], kMostOffset), -kMostOffset);
  if (!linear) return {Floor(x) + offset, 0};
  // Half a texel back, and to the nearest weight.
  const int fixed = (Floor(x * (2 * kWhole)) + 1 - kWhole) >> 1;
  return {(fixed >> kFractionBits) + offset, static_cast<float>(fixed & (kWhole - 1)) * (1.0f / kWhole)};
}

inline Texel BorderOf(const Request& request) {
  const Format format = request.image.format;
  Texel border;
  for (unsigned c = 0; c < 4; ++c) {
    const float value = request.sampler->border[c];
    const unsigned bits = format.is_integer() ? Floor(value) : BitsOf(value);
    border.words[c] = c < format.channels() ? bits : LackingChannel(format, c);
  }
  return border;
}

inline unsigned Compared(const Request& request, float depth) {
  const bool unorm = request.image.format.channel() == Channel::kUnorm;
  const float reference = unorm ? Bound(request.reference, 0, 1) : request.reference;
  // From "never" on, the comparisons have a bit each for less, equal and greater.
  const unsigned passing = static_cast<unsigned>(request.mode.compare()) - 1;
  const unsigned outcome = reference < depth ? 1 : reference == depth ? 2 : 4;
  return BitsOf((passing & outcome) != 0 ? 1 : 0);
}

// Texel `corner` of a footprint: the first, plus 1 on each axis that has its bit there.
template <int kAxes, bool kCube>
Texel TexelAt(const Request& request, const Level& level, const Tap (&taps)[kAxes], int corner) {
  int place[3] = {0, 0, request.plane};
  bool in_border = false;
  for (int axis = 0; axis < kAxes; ++axis) {
    const int index = taps[axis].first + (corner >> axis & 1);
    const Address address = request.mode.address(axis);
    if (address == Address::kBorder) in_border |= !IsInside(index, level.size[axis]);
    place[axis] = kCube ? Clamp(index + 1, level.size[0] + 1) - 1 : Wrap(address, index, level.size[axis]);
  }
  if constexpr (kCube) {
    const int face = request.plane % cubes::kFaces;
    const cubes::FaceTexel next = cubes::AcrossEdge({face, place[0], place[1]}, level.size[0]);
    place[0] = next.x;
    place[1] = next.y;
    place[2] += next.face - face;
  }
  Texel texel = Decode(request.image.format, LoadStored(request.image, level.IndexOf(place[0], place[1], place[2])));
  const Texel border = BorderOf(request);
  for (int c = 0; c < 4; ++c) texel.words[c] = in_border ? +border.words[c] : +texel.words[c];
  if (request.mode.compare() != Compare::kNone) texel.words[0] = Compared(request, AsFloat(texel.words[0]));
  return texel;
}

// Only three texels meet at a cube's corner, and their mean stands for the fourth.
inline void FillCorner(const Tap (&taps)[2], int size, Texel (&texels)[4]) {
  bool lacking[4];
  for (int i = 0; i < 4; ++i)
    lacking[i] = !IsInside(taps[0].first + i % 2, size) && !IsInside(taps[1].first + i / 2, size);
  for (int c = 0; c < 4; ++c) {
    float sum = 0;
    for (int i = 0; i < 4; ++i) sum += lacking[i] ? 0 : AsFloat(texels[i].words[c]);
    for (int i = 0; i < 4; ++i) texels[i].words[c] = lacking[i] ? BitsOf(sum * (1.0f / 3)) : +texels[i].words[c];
  }
}

template <int kAxes, bool kCube>
void LoadFootprint(const Request& request, const Level& level, const Tap (&taps)[kAxes], Texel (&texels)[1 << kAxes]) {
  for (int i = 0; i < 1 << kAxes; ++i) texels[i] = TexelAt<kAxes, kCube>(request, level, taps, i);
  if constexpr (kCube) {
    if (!request.image.format.is_integer()) FillCorner(taps, level.size[0], texels);
  }
}

// A texel of no weight has no say, even if it is infinite or NaN.
inline Texel Blend(const Request& request, Texel from, const Texel& to, float weight) {
  const Reduction reduction = request.mode.reduction();
  const bool finite = request.image.format.channel() != Channel::kFloat && reduction == Reduction::kAverage;
  for (int c = 0; c < 4; ++c) {
    const float a = AsFloat(from.words[c]), b = AsFloat(to.words[c]);
    const float both = reduction == Reduction::kMin   ? __builtin_fminf(a, b)
                       : reduction == Reduction::kMax ? __builtin_fmaxf(a, b)
                                                      : a * (1 - weight) + b * weight;
    const float rest = weight == 0 || a == b ? +a : +both;
    from.words[c] = BitsOf(finite ? a + weight * (b - a) : rest);
  }
  return from;
}

// Where `linear` differs between threads, the nearest texel is a blend with no weights.
template <int kAxes, bool kCube>
Texel SampleLevel(const Request& request, int number, bool ever_linear, bool linear) {
  const Level level = LevelOf(request.image, number);
  Tap taps[kAxes];
  for (int axis = 0; axis < kAxes; ++axis) {
    taps[axis] = TapAlong(request, axis, level.size[axis], linear);
    if (kCube && !linear) taps[axis].first = Clamp(taps[axis].first, level.size[axis] - 1);
  }
  if (!ever_linear) return TexelAt<kAxes, false>(request, level, taps, 0);
  Texel texels[1 << kAxes];
  LoadFootprint<kAxes, kCube>(request, level, taps, texels);
  for (int axis = 0; axis < kAxes; ++axis) {
    for (int i = 0; i < 1 << (kAxes - 1); ++i) {
      if (i < 1 << (kAxes - 1 - axis)) texels[i] = Blend(request, texels[2 * i], texels[2 * i + 1], taps[axis].weight);
    }
  }
  return texels[0];
}

// Integers are never blended.
template <int kAxes, bool kCube>
Texel Sample(const Request& request, float lod) {
  const Mode mode = request.mode;
  const bool floats = !request.image.format.is_integer();
  const bool magnifies = floats && !mode.Has(Mode::kNearestMagnified);
  const bool minifies = floats && !mode.Has(Mode::kNearestMinified);
  lod = Bound(lod + request.sampler->bias, request.sampler->least_level, request.sampler->most_level);
  const bool linear = magnifies == minifies ? magnifies : (lod <= 0) == magnifies;

  const bool mipmapped = request.image.format.Has(Format::kMipmapped) && !mode.Has(Mode::kUnnormalized);
  const bool blends = mipmapped && floats && !mode.Has(Mode::kNearestLevel);
  const float detail = mipmapped ? Bound(lod, 0, static_cast<float>(request.image.slot->levels - 1)) : 0;
  const int fixed = (static_cast<int>(detail * (2 * kWhole)) + 1) >> 1;
  const int first = blends ? fixed >> kFractionBits : static_cast<int>(__builtin_ceilf(detail - 0.5f));
  const int weight = fixed & (kWhole - 1);
  Texel result = {};
  // A loop, so that the filter's code is there once.
#pragma nounroll
  for (int next = first;; ++next) {
    const Texel sample = SampleLevel<kAxes, kCube>(request, next, magnifies || minifies, linear);
    if (!blends) return sample;
    result = next == first ? sample : Blend(request, result, sample, static_cast<float>(weight) * (1.0f / kWhole));
    if (next != first || weight == 0) return result;
  }
}

// One channel of each texel that the linear filter would blend: the later row's, then the earlier row's from its end.
template <bool kCube>
Texel Gather(const Request& request, int channel) {
  const Level level = LevelOf(request.image, 0);
  const Tap taps[2] = {TapAlong(request, 0, level.size[0], true), TapAlong(request, 1, level.size[1], true)};
  Texel texels[4];
  LoadFootprint<2, kCube>(request, level, taps, texels);
  Texel result;
  for (int i = 0; i < 4; ++i) {
    const auto [r, g, b, a] = texels[i < 2 ? i + 2 : 3 - i].words;
    result.words[i] = channel == 1 ? +g : channel == 2 ? +b : channel == 3 ? +a : +r;
  }
  return result;
}

}  // namespace hyb::front::spirv::library
// NOLINTEND(modernize-avoid-c-arrays)
