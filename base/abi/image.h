// How a shader gets its images and samplers: as slots of the argument block. Device code includes this too.
//
// The texels are in an ordinary buffer with no gaps: level after level, in each its layers or slices, in each its rows.
// A slot's format or mode is also a constant of the kernel's variant, so the code for the others is never generated.
#pragma once

namespace hyb::abi::image {

enum class Channel : unsigned char { kUnorm, kSnorm, kSrgb, kFloat, kUnsigned, kSigned };
enum class Packing : unsigned char { kNone, kBgra, kRgb10A2, kR11G11B10, kRgb9E5 };

// A format, and what else decides the code for an image. 0 is a null image.
struct Format {
  enum Flag : unsigned {
    kMipmapped = 1 << 16,
    // The compiler adds these.
    kVolume = 1 << 17,  // Its third side shrinks from level to level.
    kCoherent = 1 << 18,
    kMaybeNull = 1 << 19,
  };

  static constexpr Format Of(unsigned channels, unsigned channel_bytes, Channel channel,
                             Packing packing = Packing::kNone) {
    return {channels | channel_bytes << 4 | static_cast<unsigned>(channel) << 8 | static_cast<unsigned>(packing) << 12};
  }

  constexpr unsigned channels() const { return word & 15; }
  constexpr unsigned channel_bytes() const { return word >> 4 & 15; }  // 0 where all are packed into 32 bits.
  constexpr Channel channel() const { return static_cast<Channel>(word >> 8 & 15); }
  constexpr Packing packing() const { return static_cast<Packing>(word >> 12 & 15); }
  constexpr unsigned texel_bytes() const { return channel_bytes() == 0 ? 4 : channels() * channel_bytes(); }
  constexpr unsigned alignment() const { return texel_bytes() & -texel_bytes(); }
  constexpr bool is_integer() const { return channel() >= Channel::kUnsigned; }
  constexpr bool Has(Flag flag) const { return (word & flag) != 0; }
  constexpr bool operator==(const Format&) const = default;

  unsigned word = 0;
};

// The values of these three are those of hyb.v1.Sampler.
enum class Address : unsigned char { kClamp, kRepeat, kMirror, kBorder, kMirrorOnce };
enum class Compare : unsigned char {
  kNone,
  kNever,
  kLess,
  kEqual,
  kLessEqual,
  kGreater,
  kNotEqual,
  kGreaterEqual,
  kAlways
};
enum class Reduction : unsigned char { kAverage, kMin, kMax };

// What decides the code for a sampler. 0 is linear, and clamps.
struct Mode {
  enum Flag : unsigned {
    kNearestMagnified = 1 << 20,
    kNearestMinified = 1 << 21,
    kNearestLevel = 1 << 22,
    kUnnormalized = 1 << 23,
  };

  static constexpr Mode Of(Address x, Address y, Address z, Compare compare, Reduction reduction) {
    return {static_cast<unsigned>(x) | static_cast<unsigned>(y) << 4 | static_cast<unsigned>(z) << 8 |
            static_cast<unsigned>(compare) << 12 | static_cast<unsigned>(reduction) << 16};
  }

  constexpr Address address(int axis) const { return static_cast<Address>(word >> 4 * axis & 15); }
  constexpr Compare compare() const { return static_cast<Compare>(word >> 12 & 15); }
  constexpr Reduction reduction() const { return static_cast<Reduction>(word >> 16 & 15); }
  constexpr bool Has(Flag flag) const { return (word & flag) != 0; }

  unsigned word = 0;
};

// It starts as a buffer's slot does. All zeros for a null image.
struct alignas(16) ImageSlot {
  unsigned long long texels;
  unsigned long long bytes;
  int size[3];  // Of the first level. The last counts slices, layers or faces.
  int levels;
  unsigned format;
};

// A combined image and sampler has this right behind its ImageSlot.
struct alignas(16) SamplerSlot {
  unsigned mode;
  float bias, least_level, most_level;
  float border[4];
};

// The id of the variant's constant that holds the format or mode of the slot at `offset`.
constexpr unsigned ConstantFor(unsigned offset) { return 0xFF000000 | offset; }

}  // namespace hyb::abi::image
