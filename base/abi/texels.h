// Converts texels between their bytes and their four channels, by Vulkan's rules. Device code includes this too.
#pragma once

#include "base/abi/image.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): device code has no standard library.
namespace hyb::abi::image {

// A texel's bytes, or the bits of its channels: floats, unless the format has integers.
struct Texel {
  unsigned words[4];
};

constexpr float AsFloat(unsigned bits) { return __builtin_bit_cast(float, bits); }
constexpr unsigned BitsOf(float value) { return __builtin_bit_cast(unsigned, value); }

namespace detail {

constexpr float PowerOfTwo(int exponent) { return AsFloat(static_cast<unsigned>(127 + exponent) << 23); }
constexpr unsigned Ones(unsigned bits) { return ~0U >> (32 - bits); }

// NaN becomes 0.
constexpr float Within(float x, float low, float high) { return x > high ? high : x >= low ? x : x < low ? low : 0; }
inline int Rounded(float x) { return static_cast<int>(__builtin_rintf(x)); }

constexpr double LinearOf(double srgb) {
  if (srgb <= 0.04045) return srgb / 12.92;
  const double base = (srgb + 0.055) / 1.055;
  const double square = base * base;
  double root = 1;  // The fifth, by Newton's method.
  for (int step = 0; step < 16; ++step) root = (4 * root + square / (root * root * root * root)) / 5;
  return square * root;
}

struct SrgbTable {
  float value[256];
  float least[256];  // That is stored as this code.
};

constexpr SrgbTable MakeSrgbTable() {
  SrgbTable table{};
  for (int code = 0; code < 256; ++code) {
    table.value[code] = static_cast<float>(LinearOf(code / 255.0));
    table.least[code] = static_cast<float>(LinearOf((code - 0.5) / 255.0));
  }
  return table;
}

#ifdef __NVPTX__
constexpr __attribute__((address_space(1))) SrgbTable kSrgb = MakeSrgbTable();
#else
inline constexpr SrgbTable kSrgb = MakeSrgbTable();
#endif

inline unsigned ToSrgb(float x) {
  unsigned code = 0;
  for (unsigned step = 128; step != 0; step /= 2) code += x >= kSrgb.least[code + step] ? step : 0;
  return code;
}

// value / (2^bits - 1), correctly rounded with no division, as the larger product is exact.
constexpr float Fraction(int value, unsigned bits) {
  const float unit = PowerOfTwo(-static_cast<int>(bits));
  const auto x = static_cast<float>(value);
  return x * unit + x * (unit / static_cast<float>(Ones(bits)));
}

// These two are for a float with no sign, and five bits of exponent. Neither computes with a denormal.
constexpr float FromSmallFloat(unsigned code, unsigned fraction) {
  const unsigned exponent = code >> fraction;
  if (exponent == 0) return static_cast<float>(code) * PowerOfTwo(-14 - static_cast<int>(fraction));
  return AsFloat((code << (23 - fraction)) + (exponent == 31 ? 224U << 23 : 112U << 23));
}

// To the nearest, and at most `highest`.
inline unsigned ToSmallFloat(float x, unsigned fraction, unsigned highest) {
  const unsigned bits = BitsOf(x) & ~0U >> 1;
  const unsigned infinity = 31 << fraction;
  if (bits >= 0xFF << 23) return bits == 0xFF << 23 ? infinity : infinity | 1 << (fraction - 1);
  if (bits < 113 << 23) return Rounded(AsFloat(bits) * PowerOfTwo(14 + static_cast<int>(fraction)));
  const unsigned cut = 23 - fraction;
  const unsigned code = (bits - (112 << 23) + Ones(cut - 1) + (bits >> cut & 1)) >> cut;
  return code < highest ? code : highest;
}

// Where a channel lies in its texel, in bits.
struct Span {
  unsigned start, bits;
};

constexpr Span SpanOf(Format format, unsigned channel) {
  const Packing packing = format.packing();
  if (packing == Packing::kRgb10A2) return {10 * channel, channel < 3 ? 10U : 2U};
  if (packing == Packing::kR11G11B10) return {11 * channel, channel < 2 ? 11U : 10U};
  if (packing == Packing::kRgb9E5) return {9 * channel, 9};
  const unsigned bits = 8 * format.channel_bytes();
  return {(packing == Packing::kBgra && channel % 2 == 0 ? 2 - channel : channel) * bits, bits};
}

inline unsigned DecodeChannel(Format format, const Texel& stored, unsigned channel) {
  const auto [start, bits] = SpanOf(format, channel);
  const unsigned word = bits == 32 ? stored.words[channel] : start >= 32 ? stored.words[1] : stored.words[0];
  const unsigned code = word >> start % 32 & Ones(bits);
  const int extended = static_cast<int>(code << (32 - bits)) >> (32 - bits);
  const Channel kind = format.channel();
  if (bits == 32 || kind == Channel::kUnsigned) return code;
  if (kind == Channel::kSigned) return extended;
  if (kind == Channel::kSnorm) return BitsOf(Fraction(code == 1U << (bits - 1) ? extended + 1 : extended, bits - 1));
  if (kind == Channel::kSrgb && channel < 3) return BitsOf(kSrgb.value[code]);
  if (kind != Channel::kFloat) return BitsOf(Fraction(static_cast<int>(code), bits));
  if (bits == 9) return BitsOf(static_cast<float>(code) * PowerOfTwo(static_cast<int>(word >> 27) - 24));
  if (bits != 16) return BitsOf(FromSmallFloat(code, bits - 5));
#ifdef __NVPTX__
  return BitsOf(__builtin_bit_cast(_Float16, static_cast<unsigned short>(code)));
#else
  return BitsOf(FromSmallFloat(code & 0x7FFF, 10)) | code >> 15 << 31;
#endif
}

// Integers that do not fit are clamped.
inline unsigned EncodeChannel(Channel kind, unsigned bits, unsigned value) {
  if (bits == 32) return value;
  const float x = AsFloat(value);
  const int most = static_cast<int>(Ones(bits - 1));
  const int whole = static_cast<int>(value);
  if (kind == Channel::kUnsigned) return value < Ones(bits) ? value : Ones(bits);
  if (kind == Channel::kSigned) return whole > most ? most : whole < ~most ? ~most : whole;
  if (kind == Channel::kSnorm) return Rounded(Within(x, -1, 1) * static_cast<float>(most));
  if (kind == Channel::kUnorm) return Rounded(Within(x, 0, 1) * static_cast<float>(Ones(bits)));
  if (kind == Channel::kSrgb) return ToSrgb(x);
  if (bits != 16) return x < 0 ? 0 : ToSmallFloat(x, bits - 5, (31 << (bits - 5)) - 1);
#ifdef __NVPTX__
  return __builtin_bit_cast(unsigned short, static_cast<_Float16>(x));
#else
  return ToSmallFloat(x, 10, 31 << 10) | value >> 31 << 15;
#endif
}

inline unsigned EncodeSharedExponent(const Texel& channels) {
  const auto at = [&](int channel) { return Within(AsFloat(channels.words[channel]), 0, 65408); };
  const float largest = at(0) > at(1) && at(0) > at(2) ? at(0) : at(1) > at(2) ? at(1) : at(2);
  // Rounding to nine bits may carry into the exponent.
  const int rounded = static_cast<int>(((BitsOf(largest) & ~0U >> 1) + (1 << 14)) >> 23) - 111;
  const int exponent = rounded > 0 ? rounded : 0;
  const auto code = [&](int channel) {
    return (static_cast<unsigned>(at(channel) * PowerOfTwo(25 - exponent)) + 1) / 2;
  };
  return code(0) | code(1) << 9 | code(2) << 18 | static_cast<unsigned>(exponent) << 27;
}

}  // namespace detail

// What a channel that the format lacks reads as.
constexpr unsigned LackingChannel(Format format, unsigned channel) {
  return channel < 3 || format.channels() == 0 ? 0 : format.is_integer() ? 1 : BitsOf(1);
}

inline Texel Decode(Format format, const Texel& stored) {
  const auto at = [&](unsigned channel) {
    return channel < format.channels() ? detail::DecodeChannel(format, stored, channel)
                                       : LackingChannel(format, channel);
  };
  return {{at(0), at(1), at(2), at(3)}};
}

inline Texel Encode(Format format, const Texel& channels) {
  if (format.channel_bytes() == 4) return channels;
  if (format.packing() == Packing::kRgb9E5) return {{detail::EncodeSharedExponent(channels)}};
  Texel stored{};
  const auto add = [&](unsigned channel) {
    if (channel >= format.channels()) return;
    const auto [start, bits] = detail::SpanOf(format, channel);
    const Channel kind = format.channel() == Channel::kSrgb && channel == 3 ? Channel::kUnorm : format.channel();
    const unsigned code = (detail::EncodeChannel(kind, bits, channels.words[channel]) & detail::Ones(bits))
                          << start % 32;
    stored.words[0] |= start < 32 ? code : 0;
    stored.words[1] |= start < 32 ? 0 : code;
  };
  add(0);
  add(1);
  add(2);
  add(3);
  return stored;
}

}  // namespace hyb::abi::image
// NOLINTEND(modernize-avoid-c-arrays)
