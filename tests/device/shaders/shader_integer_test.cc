// Integer instructions and conversions in shaders.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "tests/device/shaders/shader_test.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;
using I32 = std::int32_t;
using I64 = std::int64_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;

// The expression sees the uints `x` and `y`, the same bits as the ints `s` and `t`, and both together as `w`.
struct Case {
  const char* expression;
  U32 (*reference)(U32 x, U32 y);
};

U64 Both(U32 x, U32 y) { return U64{x} << 32 | y; }

I32 Byte(U32 word, int index, bool is_signed) {
  const U32 byte = word >> 8 * index & 255;
  return is_signed ? static_cast<std::int8_t>(byte) : static_cast<I32>(byte);
}

I64 DotOfBytes(U32 x, bool x_signed, U32 y, bool y_signed) {
  I64 sum = 0;
  for (int i = 0; i < 4; ++i) sum += Byte(x, i, x_signed) * Byte(y, i, y_signed);
  return sum;
}

U32 Reversed(U32 x) {
  U32 result = 0;
  for (int bit = 0; bit < 32; ++bit) result |= (x >> bit & 1) << (31 - bit);
  return result;
}

class ShaderInteger : public ShaderTest {
 protected:
  void Check(std::string_view declarations, const std::vector<Case>& cases) {
    constexpr std::size_t kThreads = 96;
    std::vector<U32> xs = Random<U32>(kThreads, 0, ~0U);
    std::vector<U32> ys = Random<U32>(kThreads, 0, ~0U);
    const U32 edges[] = {0, 1, 0x7fffffff, 0x80000000, ~0U};
    for (std::size_t i = 0; i < 25; ++i) std::tie(xs[i], ys[i]) = std::pair(edges[i / 5], edges[i % 5]);
    const Buffer<U32> results = context().Zeros<U32>(cases.size() * kThreads);
    const Kernel kernel = Shader(fmt::format(R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer X {{ uint xs[]; }};
      layout(binding = 1) buffer Y {{ uint ys[]; }};
      layout(binding = 2) buffer Results {{ uint results[]; }};
      {}
      void main() {{
        const uint i = gl_GlobalInvocationID.x, x = xs[i], y = ys[i];
        const int s = int(x), t = int(y);
        #define w (uint64_t(x) << 32 | y)
        uint rest, low;
        int signed_rest, signed_low;
        {}
      }})",
                                             declarations, StoreEach(cases, "uint", kThreads)));
    if (!RanIfSupported([&] { kernel({.threads = {kThreads}}, context().Upload(xs), context().Upload(ys), results); }))
      return;
    const std::vector<U32> got = results.Download();
    for (std::size_t at = 0; at < got.size(); ++at) {
      const Case& one = cases[at / kThreads];
      const U32 x = xs[at % kThreads];
      const U32 y = ys[at % kThreads];
      ASSERT_EQ(got[at], one.reference(x, y)) << one.expression << " of " << x << " and " << y;
    }
  }
};

#define CASE(expression, ...)                  \
  Case {                                       \
    expression, [](U32 x, U32 y) -> U32 {      \
      [[maybe_unused]] const I32 s = x, t = y; \
      return __VA_ARGS__;                      \
    }                                          \
  }

TEST_P(ShaderInteger, ArithmeticAndBits) {
  Check("spirv_instruction(id = 138) int srem(int a, int b);",
        {CASE("x + y * 3 - (x ^ y)", x + y * 3 - (x ^ y)),
         CASE("-s & ~t | 5", (-x & ~y) | 5),
         CASE("x / (y >> 9 | 1) + x % 7", x / (y >> 9 | 1) + x % 7),
         CASE("s / (t >> 20 | 2) ", I64{s} / (t >> 20 | 2)),
         CASE("(s >> 1) / (t >> 31 | 1)", (s >> 1) / (t >> 31 | 1)),
         CASE("(s & 0xffff) % (t & 255 | 1)", (s & 0xffff) % ((t & 255) | 1)),
         CASE("srem(s >> 1, t >> 20 | 2)", (s >> 1) % (t >> 20 | 2)),
         CASE("(ivec2(3, s >> 1) % (t >> 20 | 2)).y", ((s >> 1) % (t >> 20 | 2) + (t >> 20 | 2)) % (t >> 20 | 2)),
         CASE("(x << (y & 31)) + (x >> (y & 15)) + uint(s >> (y & 7))",
              (x << (y & 31)) + (x >> (y & 15)) + (s >> (y & 7))),
         CASE("abs(s >> 1) + sign(t)", std::abs(s >> 1) + (t > 0) - (t < 0)),
         CASE("min(x, y) ^ uint(max(s, t))", std::min(x, y) ^ std::max(s, t)),
         CASE("clamp(x, 9u, 1u << 31) ^ uint(clamp(s, -9, 1 << 30))",
              std::clamp(x, 9U, 1U << 31) ^ std::clamp(s, -9, 1 << 30)),
         CASE("int(x < y) + 2 * int(s < t) + 4 * int(x >= y) + 8 * int(s > t) + 16 * int(x != y)",
              (x < y) + 2 * (s < t) + 4 * (x >= y) + 8 * (s > t) + 16 * (x != y)),
         CASE("int(any(lessThan(ivec2(s, t), ivec2(0)))) + 2 * int(all(lessThan(ivec2(s, t), ivec2(0))))",
              (s < 0 || t < 0) + 2 * (s < 0 && t < 0)),
         CASE("(s < 0) ^^ (t < 0)", (s < 0) != (t < 0)),
         CASE("uvec4(x, y, 3, 4)[y & 3]", std::array<U32, 4>{x, y, 3, 4}[y & 3]),
         CASE("bitCount(x)", std::popcount(x)),
         CASE("bitfieldReverse(x)", Reversed(x)),
         CASE("findLSB(x)", x == 0 ? -1 : std::countr_zero(x)),
         CASE("findMSB(x)", std::bit_width(x) - 1),
         CASE("findMSB(s)", std::bit_width(s < 0 ? ~x : x) - 1),
         CASE("bitfieldExtract(x, t & 15, t >> 4 & 15)", x >> (y & 15) & ((1U << (y >> 4 & 15)) - 1)),
         CASE("bitfieldExtract(s, t & 15, 5)", static_cast<I32>(x << (27 - (y & 15))) >> 27),
         CASE("bitfieldExtract(s, t & 15, t & 1)", -(x >> (y & 15) & y & 1)),
         CASE("bitfieldExtract(x, 0, 32)", x),
         CASE("bitfieldInsert(x, y, t & 7, 8)", (x & ~(255U << (y & 7))) | (y & 255) << (y & 7)),
         CASE("(uaddCarry(x, y, rest), rest)", x + y < x),
         CASE("(usubBorrow(x, y, rest), rest)", x < y),
         CASE("(umulExtended(x, y, rest, low), rest ^ low)", (U64{x} * y >> 32) ^ (x * y)),
         CASE("(imulExtended(s, t, signed_rest, signed_low), signed_rest)", I64{s} * t >> 32)});
}

TEST_P(ShaderInteger, NarrowAndWideTypes) {
  Check("", {CASE("uint8_t(x) * uint8_t(y) + uint8_t(200)", (x * y + 200) & 255),
             CASE("int64_t(s) * 0x7fffffffl >> 32", I64{s} * 0x7fffffff >> 32),
             CASE("int64_t(s) * 0x80000001l >> 32", I64{s} * 0x80000001 >> 32),
             CASE("int64_t(s) * 0x80000000l >> 40", I64{s} >> 9), CASE("(i64vec2(s, t) << 31).y >> 40", I64{t} >> 9),
             CASE("int8_t(s) / int8_t(t & 63 | 2)", Byte(x, 0, true) / ((t & 63) | 2)),
             CASE("int16_t(s) >> 3", static_cast<std::int16_t>(s) >> 3),
             CASE("max(int16_t(s), int16_t(t))", std::max<std::int16_t>(s, t)),
             CASE("pack32(unpack8(x).wzyx)", __builtin_bswap32(x)),
             CASE("pack32(u16vec2(unpack16(x).y, y))", x >> 16 | y << 16),
             CASE("w * w >> 29", Both(x, y) * Both(x, y) >> 29),
             CASE("w / (y | 1) % 1000003", Both(x, y) / (y | 1) % 1000003),
             CASE("int64_t(w) >> (y & 63)", static_cast<I64>(Both(x, y)) >> (y & 63)),
             CASE("unpack32(w + 1).y", (Both(x, y) + 1) >> 32),
             CASE("unpackDouble2x32(double(s)).y", std::bit_cast<U64>(static_cast<double>(s)) >> 32),
             CASE("int64_t(double(s) * 1024.0lf) >> 10", s), CASE("int(float(s >> 8) * 0.5)", (s >> 8) / 2),
             CASE("uint(float(x & 0xffffff00))", x & 0xffffff00), CASE("int(float16_t(s >> 22))", s >> 22)});
}

TEST_P(ShaderInteger, DotProducts) {
  Check(R"(
    #define DOT(op) spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018, 6016], id = op)
    DOT(4450) int sdot(uint a, uint b, spirv_literal int format);
    DOT(4451) uint udot(uint a, uint b, spirv_literal int format);
    DOT(4452) int sudot(uint a, uint b, spirv_literal int format);
    DOT(4450) int sdot2(ivec2 a, ivec2 b);
    DOT(4453) int sdot_sat(uint a, uint b, int sum, spirv_literal int format);)",
        {CASE("sdot(x, y, 0)", DotOfBytes(x, true, y, true)), CASE("udot(x, y, 0)", DotOfBytes(x, false, y, false)),
         CASE("sudot(x, y, 0)", DotOfBytes(x, true, y, false)), CASE("sdot2(ivec2(s, 3), ivec2(5, t))", x * 5 + 3 * y),
         CASE("sdot_sat(x, y, 0x7fffff00, 0)", std::min<I64>(DotOfBytes(x, true, y, true) + 0x7fffff00, 0x7fffffff))});
}

#undef CASE

TEST_P(ShaderInteger, WhatIsUndefinedDoesNoHarm) {
  const Kernel kernel = Shader(R"(
    layout(push_constant) uniform P { int zero, minus_one, lowest, forty; float huge; };
    layout(binding = 0) buffer Junk { int junk[]; };
    layout(binding = 1) buffer Reached { int reached[]; };
    void main() {
      const int values[] = {7 / zero, 7 % zero, int(7u / uint(zero)), lowest / minus_one, lowest % minus_one,
                            1 << forty, 1 << 40, int(huge), int(uint(-huge)), int(1e30), ivec2(1, 2)[forty & 1]};
      for (int k = 0; k < values.length(); ++k) {
        if (values[k] > 0) junk[k] = values[k]; else junk[k + 16] = 1;
        ++reached[0];
      }
    })");
  const Buffer<int> reached = context().Zeros<int>(1);
  kernel({.grid = {1}}, 0, -1, std::numeric_limits<int>::min(), 40, 1e30F, context().Zeros<int>(32), reached);
  EXPECT_THAT(reached.Download(), ElementsAre(11));
}

HYB_ON_EVERY_DEVICE(ShaderInteger);

}  // namespace
}  // namespace hyb::test
