// Finds an image's levels, and loads and stores their texels.
#pragma once

#include "base/abi/texels.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code has no standard library.
namespace hyb::front::spirv::library {

using abi::image::AsFloat;
using abi::image::BitsOf;
using abi::image::Format;
using abi::image::Texel;

template <typename Value>
using Global = __attribute__((address_space(1))) Value;
template <typename Value>
using InArguments = const __attribute__((address_space(4))) Value;

using TwoWords = unsigned __attribute__((vector_size(8)));
using FourWords = unsigned __attribute__((vector_size(16)));

inline int Min(int x, int y) { return __builtin_elementwise_min(x, y); }
inline int Max(int x, int y) { return __builtin_elementwise_max(x, y); }
inline int Clamp(int index, int last) { return Max(Min(index, last), 0); }
inline bool IsInside(int index, int size) { return static_cast<unsigned>(index) < static_cast<unsigned>(size); }

struct Image {
  InArguments<abi::image::ImageSlot>* slot;
  Format format;

  Global<char>* texels() const { return *reinterpret_cast<InArguments<Global<char>*>*>(slot); }
};

struct Level {
  int size[3];
  int first;  // The index of its first texel.

  int IndexOf(int x, int y, int z) const { return first + (z * size[1] + y) * size[0] + x; }
  bool Holds(int x, int y, int z) const {
    const bool in_row = IsInside(x, size[0]), in_plane = IsInside(y, size[1]), in_level = IsInside(z, size[2]);
    return in_row && in_plane && in_level;
  }
};

// `number` is one that the image has.
inline Level LevelOf(const Image& image, int number) {
  Level level = {{image.slot->size[0], image.slot->size[1], image.slot->size[2]}, 0};
  if (!image.format.Has(Format::kMipmapped)) return level;
#pragma nounroll
  for (int before = 0; before < number; ++before) {
    level.first += level.size[0] * level.size[1] * level.size[2];
    level.size[0] = Max(level.size[0] >> 1, 1);
    level.size[1] = Max(level.size[1] >> 1, 1);
    if (image.format.Has(Format::kVolume)) level.size[2] = Max(level.size[2] >> 1, 1);
  }
  return level;
}

template <typename Value>
Value LoadAs(const Image& image, long long index) {
  Global<Value>* const place = reinterpret_cast<Global<Value>*>(image.texels()) + index;
  if (image.format.Has(Format::kCoherent)) return *static_cast<volatile Global<Value>*>(place);
  return *place;
}

template <typename Value>
void StoreAs(const Image& image, long long index, Value value) {
  Global<Value>* const place = reinterpret_cast<Global<Value>*>(image.texels()) + index;
  if (image.format.Has(Format::kCoherent)) {
    *static_cast<volatile Global<Value>*>(place) = value;
  } else {
    *place = value;
  }
}

// A texel's bytes. `index` lies inside the image.
inline Texel LoadStored(const Image& image, int index) {
  const unsigned bytes = image.format.texel_bytes();
  if (bytes == 1) return {{LoadAs<unsigned char>(image, index)}};
  if (bytes == 2) return {{LoadAs<unsigned short>(image, index)}};
  if (bytes == 4) return {{LoadAs<unsigned>(image, index)}};
  if (bytes == 8) {
    const auto words = LoadAs<TwoWords>(image, index);
    return {{words[0], words[1]}};
  }
  if (bytes == 12) {
    const long long first = 3LL * index;
    return {{LoadAs<unsigned>(image, first), LoadAs<unsigned>(image, first + 1), LoadAs<unsigned>(image, first + 2)}};
  }
  const auto words = LoadAs<FourWords>(image, index);
  return {{words[0], words[1], words[2], words[3]}};
}

inline void Store(const Image& image, int index, const Texel& stored) {
  const unsigned bytes = image.format.texel_bytes();
  const auto [r, g, b, a] = stored.words;
  if (bytes == 1) return StoreAs<unsigned char>(image, index, r);
  if (bytes == 2) return StoreAs<unsigned short>(image, index, r);
  if (bytes == 4) return StoreAs(image, index, r);
  if (bytes == 8) return StoreAs(image, index, TwoWords{r, g});
  if (bytes == 16) return StoreAs(image, index, FourWords{r, g, b, a});
  for (int word = 0; word < 3; ++word) StoreAs(image, 3LL * index + word, stored.words[word]);
}

}  // namespace hyb::front::spirv::library
// NOLINTEND(modernize-avoid-c-arrays)
