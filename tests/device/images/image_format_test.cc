// Each format's texels, read and written, against the formulas of Vulkan's specification.
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "tests/device/shaders/shader_test.h"

namespace hyb::test {
namespace {

enum class Number : std::uint8_t { kUnorm, kSnorm, kSrgb, kFloat, kUint, kInt };

struct Format {
  std::string name;
  Number number;
  std::vector<int> bits;  // From the lowest.

  int ChannelAt(std::size_t place) const { return name.starts_with("bgra") && place % 2 == 0 ? 2 - place : place; }
  std::string_view prefix() const { return number == Number::kUint ? "u" : number == Number::kInt ? "i" : ""; }
};

std::vector<Format> Formats() {
  using enum Number;
  std::vector<Format> all = {{"rgba8_srgb", kSrgb, {8, 8, 8, 8}},    {"bgra8_srgb", kSrgb, {8, 8, 8, 8}},
                             {"bgra8", kUnorm, {8, 8, 8, 8}},        {"rgb10_a2", kUnorm, {10, 10, 10, 2}},
                             {"rgb10_a2ui", kUint, {10, 10, 10, 2}}, {"r11f_g11f_b10f", kFloat, {11, 11, 10}},
                             {"rgb32f", kFloat, {32, 32, 32}}};
  for (const std::string channels : {"r", "rg", "rgba"}) {
    for (const int bits : {8, 16, 32}) {
      const auto add = [&](const char* suffix, Number number) {
        all.push_back({fmt::format("{}{}{}", channels, bits, suffix), number, std::vector(channels.size(), bits)});
      };
      add("ui", kUint);
      add("i", kInt);
      if (bits > 8) add("f", kFloat);
      if (bits < 32) add("", kUnorm);
      if (bits < 32) add("_snorm", kSnorm);
    }
  }
  return all;
}

std::uint32_t BitsAt(const std::vector<std::uint8_t>& bytes, std::size_t start, int count) {
  std::uint32_t bits = 0;
  for (int i = 0; i < count; ++i) bits |= (bytes[(start + i) / 8] >> (start + i) % 8 & 1U) << i;
  return bits;
}

double ValueOf(Number number, int bits, std::uint32_t code) {
  const double range = std::ldexp(1, bits);
  const double extended = code >= range / 2 ? code - range : code;
  const double fraction = code / (range - 1);
  switch (number) {
    case Number::kUint: return code;
    case Number::kInt: return extended;
    case Number::kUnorm: return fraction;
    case Number::kSnorm: return std::max(extended / (range / 2 - 1), -1.0);
    case Number::kSrgb: return fraction <= 0.04045 ? fraction / 12.92 : std::pow((fraction + 0.055) / 1.055, 2.4);
    case Number::kFloat: break;
  }
  if (bits == 32) return std::bit_cast<float>(code);
  const int digits = bits == 16 ? 10 : bits - 5;
  const int exponent = static_cast<int>(code >> digits & 31);
  const double rest = std::ldexp(code % (1 << digits), -digits);
  const double size = exponent == 31  ? (rest == 0 ? INFINITY : NAN)
                      : exponent == 0 ? std::ldexp(rest, -14)
                                      : std::ldexp(1 + rest, exponent - 15);
  return bits == 16 && code >= 0x8000 ? -size : size;
}

double FromShader(const Format& format, std::uint32_t word) {
  return ValueOf(format.prefix().empty() ? Number::kFloat : format.number, 32, word);
}

class ImageFormat : public ShaderTest {
 protected:
  static constexpr std::uint32_t kTexels = 512;

  Kernel Converter(std::string_view prefix) {
    return Shader(fmt::format(R"(layout(local_size_x = 64) in;
      layout(binding = 0) uniform {0}textureBuffer source;
      layout(binding = 1) uniform writeonly {0}imageBuffer target;
      layout(binding = 2) buffer B {{ {0}vec4 values[]; }};
      void main() {{
        int i = int(gl_GlobalInvocationID.x);
        imageStore(target, i, values[i]);
        values[i] = texelFetch(source, i);
      }})",
                              prefix));
  }

  Image Make(const std::string& format) {
    return context().CreateImage({.format = format, .kind = ImageKind::k1D, .width = kTexels});
  }

  // Some lie outside the format's range.
  std::vector<std::uint32_t> ValuesFor(const Format& format) {
    std::vector<std::uint32_t> words = Random<std::uint32_t>(std::size_t{4} * kTexels, 0, ~0U);
    const std::vector<float> reals = Random<float>(words.size(), -1.2, 1.2);
    for (std::size_t i = 0; i < words.size(); ++i) {
      const int shift = static_cast<int>(i / 4 % 32);
      words[i] = format.number == Number::kUint    ? words[i] >> shift
                 : format.number == Number::kInt   ? static_cast<std::int32_t>(words[i]) >> shift
                 : format.number == Number::kFloat ? std::bit_cast<std::uint32_t>(std::ldexp(reals[i], shift - 18))
                                                   : std::bit_cast<std::uint32_t>(reals[i]);
    }
    return words;
  }
};

void ExpectRead(Number number, int bits, std::uint32_t code, double read) {
  const double exact = ValueOf(number, bits, code);
  if (std::isnan(exact)) {
    EXPECT_TRUE(std::isnan(read));
  } else {
    EXPECT_EQ(read, number >= Number::kUint ? exact : static_cast<float>(exact)) << "from " << code;
  }
}

// Neither neighbouring code is nearer. sRGB rounds in its own scale, which moves the middle a little.
void ExpectNearest(Number number, int bits, std::uint32_t code, double written) {
  const double error = std::abs(ValueOf(number, bits, code) - written);
  EXPECT_FALSE(std::isnan(error));
  const std::uint32_t mask = ~0U >> (32 - bits);
  for (const std::uint32_t other : {(code - 1) & mask, (code + 1) & mask}) {
    const double slack = number == Number::kSrgb ? 1.1 : number <= Number::kSnorm ? 1.02 : 1;
    EXPECT_FALSE(std::abs(ValueOf(number, bits, other) - written) * slack < error) << written << " became " << code;
  }
  // Nor has it wrapped round.
  EXPECT_LE(error, std::abs(written));
}

TEST_P(ImageFormat, EachIsReadExactlyAndWrittenToTheNearestValue) {
  std::map<std::string_view, Kernel> kernels;
  for (const char* prefix : {"", "i", "u"}) kernels.emplace(prefix, Converter(prefix));
  for (const Format& format : Formats()) {
    SCOPED_TRACE(format.name);
    const Image source = Make(format.name);
    const Image target = Make(format.name);
    const std::vector<int> random = Random<int>(source.raw().size(), 0, 255);
    const std::vector<std::uint8_t> bytes(random.begin(), random.end());
    source.Write(bytes);
    const std::vector<std::uint32_t> written = ValuesFor(format);
    const Buffer<std::uint32_t> values = context().Upload(written);
    kernels.at(format.prefix())({.threads = {kTexels}}, source, target, values.raw());
    const std::vector<std::uint32_t> read = values.Download();
    const std::vector<std::uint8_t> stored = target.Download<std::uint8_t>();
    for (std::size_t at = 0, start = 0; at < read.size(); ++at) {
      const std::size_t place = at % 4;
      const std::size_t channel = at - place + format.ChannelAt(place);
      if (place >= format.bits.size()) {
        ASSERT_EQ(FromShader(format, read[at]), place == 3 ? 1 : 0);
        continue;
      }
      const int bits = format.bits[place];
      const Number number = format.number == Number::kSrgb && place == 3 ? Number::kUnorm : format.number;
      ExpectRead(number, bits, BitsAt(bytes, start, bits), FromShader(format, read[channel]));
      ExpectNearest(number, bits, BitsAt(stored, start, bits), FromShader(format, written[channel]));
      start += bits;
      ASSERT_FALSE(HasFailure()) << "at " << at;
    }
  }
}

TEST_P(ImageFormat, SpecialValuesAndSharedExponents) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Kernel convert = Converter("");
  const auto store = [&](const std::string& format, const std::vector<float>& channels) {
    const Image target = Make(format);
    const Buffer<float> values = context().Upload(channels);
    convert({.grid = {1}}, Image(), target, values);
    const std::uint32_t word = target.Download<std::uint32_t>().front();
    convert({.grid = {1}}, target, Image(), values);
    return std::pair(word, values.Download());
  };
  EXPECT_EQ(store("rgba8", {NAN, kInfinity, -kInfinity, 0.2}).first, 0x3300FF00);
  EXPECT_EQ(store("rgba8_snorm", {NAN, kInfinity, -kInfinity, 0}).first, 0x00817F00);
  EXPECT_EQ(store("rg16f", {1e9, -kInfinity, 0, 0}).first, 0xFC007C00);
  EXPECT_EQ(store("r11f_g11f_b10f", {1e9, kInfinity, -1, 0}).second, (std::vector<float>{65024, kInfinity, 0, 1}));
  const auto [word, back] = store("rgb9_e5", {1.999, 0.5, 0.001, 0});
  EXPECT_EQ(word, 256U | 64 << 9 | 17U << 27);
  EXPECT_EQ(back, (std::vector<float>{2, 0.5, 0, 1}));
}

HYB_ON_EVERY_DEVICE(ImageFormat);

}  // namespace
}  // namespace hyb::test
