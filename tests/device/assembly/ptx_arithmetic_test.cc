// Inline PTX that computes: integers, bits, floats and conversions.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tests/device/expressions.h"
#include "tests/device/numbers/rounding.h"

namespace hyb::test {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint32_t, std::uint64_t, std::uint8_t;

class PtxArithmetic : public ExpressionTest {};

// An expression that runs `text` with a, b and c as %1, %2 and %3, and gives %0. `in` and `out` are constraints.
std::string Ptx(const std::string& text, char in = 'r', char out = 0) {
  out = out != 0 ? out : in;
  const char* type = out == 'r' ? "unsigned" : out == 'l' ? "unsigned long long" : out == 'f' ? "float" : "double";
  return fmt::format(R"([&] {{ {0} d; asm("{{ {1}; }}" : "={2}"(d) : "{3}"(a), "{3}"(b), "{3}"(c)); return d; }}())",
                     type, text, out, in);
}

template <typename Word>
Operands<Word> Words() {
  constexpr Word kTop = Word{1} << (8 * sizeof(Word) - 1);
  std::mt19937_64 random(1);
  return EdgesAndRandom<Word>({0, 1, 7, 31, 32, 33, 64, 0x80ff7f00, kTop - 1, kTop, ~Word{0}}, 327,
                              [&] { return static_cast<Word>(random() % 3 == 0 ? random() % 40 : random()); });
}

template <typename Word>
Word Field(Word x, uint32_t start, uint32_t length, bool is_signed) {
  constexpr uint32_t kLast = 8 * sizeof(Word) - 1;
  start &= 255, length &= 255;
  const Word sign = is_signed && length != 0 ? x >> std::min(start + length - 1, kLast) & 1 : 0;
  Word result = 0;
  for (uint32_t i = 0; i <= kLast; ++i) result |= (i < length && start + i <= kLast ? x >> (start + i) & 1 : sign) << i;
  return result;
}

uint32_t Inserted(uint32_t field, uint32_t into, uint32_t start, uint32_t length) {
  for (uint32_t i = 0; i < (length & 255) && (start & 255) + i < 32; ++i) {
    const uint32_t at = (start & 255) + i;
    into = (into & ~(1U << at)) | (field >> i & 1) << at;
  }
  return into;
}

uint64_t Pair(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

uint32_t Permuted(uint32_t a, uint32_t b, uint32_t selector) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, selector >>= 4) {
    const auto byte = static_cast<int8_t>(Pair(a, b) >> 8 * (selector & 7));
    result |= uint32_t{static_cast<uint8_t>((selector & 8) != 0 ? byte >> 7 : byte)} << 8 * i;
  }
  return result;
}

uint32_t Dot(uint32_t a, uint32_t b, uint32_t sum) {
  for (int i = 0; i < 32; i += 8) sum += static_cast<int8_t>(a >> i) * static_cast<uint8_t>(b >> i);
  return sum;
}

uint32_t NthSet(uint32_t mask, int base, int offset) {
  if (offset == 0) return (mask >> base & 1) != 0 ? base : ~0U;
  for (int left = std::abs(offset); base >= 0 && base < 32; base += offset > 0 ? 1 : -1) {
    if ((mask >> base & 1) != 0 && --left == 0) return base;
  }
  return ~0U;
}

int64_t S(uint32_t x) { return static_cast<int32_t>(x); }
uint32_t U(int64_t x) { return static_cast<uint32_t>(x); }

TEST_P(PtxArithmetic, Words) {
  Check<uint32_t>(
      {.type = "unsigned"}, Words<uint32_t>(),
      {
          HYB_EXPRESSION(Ptx("sub.s32 %0, %1, -5"), a + 5),
          HYB_EXPRESSION(Ptx("add.sat.s32 %0, %1, %2"), U(std::clamp<int64_t>(S(a) + S(b), INT32_MIN, INT32_MAX))),
          HYB_EXPRESSION(Ptx("mad.hi.s32 %0, %1, %2, %3"), U(S(a) * S(b) >> 32) + c),
          HYB_EXPRESSION(Ptx("mul.wide.s32 %0, %1, %2", 'r', 'l'), S(a) * S(b)),
          HYB_EXPRESSION(Ptx("mul24.hi.u32 %0, %1, %2"), U(int64_t{a & 0xffffff} * (b & 0xffffff) >> 16)),
          HYB_EXPRESSION(Ptx("or.b32 %0, %2, 1; rem.s32 %0, %1, %0"), U(S(a) % S(b | 1))),
          HYB_EXPRESSION(Ptx("sad.s32 %0, %1, %2, %3"), U(std::abs(S(a) - S(b))) + c),
          HYB_EXPRESSION(Ptx("dp4a.s32.u32 %0, %1, %2, %3"), Dot(a, b, c)),
          HYB_EXPRESSION(Ptx("add.cc.u32 %0, %1, %2; addc.cc.u32 %0, %3, 0; addc.u32 %0, %0, %0"),
                         U(2 * ((Pair(a, c) + b) >> 32)) + (Pair(a, c) + b < b)),
          HYB_EXPRESSION(Ptx("sub.cc.u32 %0, %1, %2; subc.u32 %0, %3, %1"), U((Pair(a, c) - Pair(b, a)) >> 32)),
          HYB_EXPRESSION(Ptx("mad.lo.cc.u32 %0, %1, %2, %3; madc.hi.u32 %0, %1, %2, 0"), (uint64_t{a} * b + c) >> 32),
          HYB_EXPRESSION(Ptx("shl.b32 %0, %1, %2"), b < 32 ? a << b : 0),
          HYB_EXPRESSION(Ptx("shr.s32 %0, %1, %2"), U(S(a) >> std::min(b, 31U))),
          HYB_EXPRESSION(Ptx("shf.l.wrap.b32 %0, %1, %2, %3"), Pair(a, b) << (c & 31) >> 32),
          HYB_EXPRESSION(Ptx("shf.r.clamp.b32 %0, %1, %2, %3"), U(Pair(a, b) >> std::min(c, 32U))),
          HYB_EXPRESSION(Ptx("lop3.b32 %0, %1, %2, %3, (0xf0 & ~0xcc) ^ 0xaa"), (a & ~b) ^ c),
          HYB_EXPRESSION(Ptx("bfe.u32 %0, %1, %2, %3"), Field(a, b, c, false)),
          HYB_EXPRESSION(Ptx("bfe.s32 %0, %1, %2, %3"), Field(a, b, c, true)),
          HYB_EXPRESSION(Ptx("bfi.b32 %0, %1, 0x12345678, %2, %3"), Inserted(a, 0x12345678, b, c)),
          HYB_EXPRESSION(Ptx("bmsk.wrap.b32 %0, %1, %2"), Inserted(~0U, 0, a & 31, b & 31)),
          HYB_EXPRESSION(Ptx("bfind.s32 %0, %1"), U(31 - std::countl_zero(S(a) < 0 ? ~a : a))),
          HYB_EXPRESSION(Ptx("prmt.b32 %0, %1, %2, %3"), Permuted(a, b, c)),
          HYB_EXPRESSION(Ptx("prmt.b32.f4e %0, %1, %2, %3"), U(Pair(a, b) >> 8 * (c & 3))),
          HYB_EXPRESSION(Ptx("cvt.sat.s8.s32 %0, %1"), U(std::clamp<int64_t>(S(a), -128, 127))),
          HYB_EXPRESSION(Ptx("cvt.sat.u16.s32 %0, %1"), std::clamp<int64_t>(S(a), 0, 65535)),
          HYB_EXPRESSION(
              Ptx("cvt.pack.sat.s16.s32 %0, %1, %2"),
              U(std::clamp<int64_t>(S(a), -32768, 32767) << 16 | (std::clamp<int64_t>(S(b), -32768, 32767) & 0xffff))),
          HYB_EXPRESSION(Ptx("cvt.pack.sat.u4.s32.b32 %0, %1, %2, %3"),
                         c << 8 | U(std::clamp<int64_t>(S(a), 0, 15) << 4 | std::clamp<int64_t>(S(b), 0, 15))),
          HYB_EXPRESSION(Ptx(".reg .b32 s, n; and.b32 s, %2, 31; shr.s32 n, %3, 27; fns.b32 %0, %1, s, n"),
                         NthSet(a, b & 31, static_cast<int>(S(c) >> 27))),
          HYB_EXPRESSION(Ptx("cvt.s64.s16 %0, %1", 'r', 'l'), static_cast<int16_t>(a)),
          HYB_EXPRESSION(Ptx(".reg .b16 h<2>; mov.b32 {h0, h1}, %1; mov.b32 %0, {h1, h0}"), std::rotl(a, 16)),
          HYB_EXPRESSION(Ptx(".reg .v2 .u32 v; mov.v2.u32 v, {%1, %2}; sub.u32 %0, v.y, v.x"), b - a),
          HYB_EXPRESSION(Ptx(".reg .pred p, q; setp.lo.u32 q, %2, %3; setp.lt.and.s32 p|q, %1, %2, !q;"
                             "mov.u32 %0, 0; @p mov.u32 %0, 1; @!q add.u32 %0, %0, 2"),
                         b >= c ? 3 * (S(a) < S(b)) : 2),
          HYB_EXPRESSION(Ptx("set.ge.u32.u32 %0, %1, %2"), a >= b ? ~0U : 0),
          HYB_EXPRESSION(Ptx("slct.b32.s32 %0, %1, %2, %3"), S(c) >= 0 ? a : b),
          HYB_EXPRESSION(Ptx(".reg .pred p; .reg .u32 x; mov.u32 x, %1; mov.u32 %0, 0; /* Counts bits. */ again:"
                             "setp.eq.u32 p, x, 0; @p bra done; { .reg .u32 x; mov.u32 x, 1; add.u32 %0, %0, x; }"
                             "shr.u32 x, x, 1; bra.uni again; done:"),
                         32 - std::countl_zero(a)),
      });
}

TEST_P(PtxArithmetic, VideoInstructions) {
  // Adds what `function` makes of each pair of bytes, moved up by `step` bits for each bit of their place.
  const auto bytes = [](uint32_t x, uint32_t y, int step, auto function) {
    uint32_t sum = 0;
    for (int at = 0; at < 32; at += 8)
      sum += U(function(static_cast<uint8_t>(x >> at), static_cast<uint8_t>(y >> at))) << at * step;
    return sum;
  };
  const auto distance = [](int x, int y) { return std::abs(x - y); };
  const auto difference = [](int8_t x, int8_t y) { return std::clamp(x - y, -128, 127) & 0xff; };
  const auto average = [](int8_t x, int8_t y) { return std::lround((x + y) / 2.0) & 0xff; };
  Check<uint32_t>({.type = "unsigned"}, Words<uint32_t>(),
                  {
                      HYB_EXPRESSION(Ptx("vadd.u32.u32.s32.sat %0, %1.h0, %2"),
                                     std::clamp<int64_t>((a & 0xffff) + S(b), 0, UINT32_MAX)),
                      HYB_EXPRESSION(Ptx("vsub.s32.s32.u32 %0, %1.b3, %2.h0"), U((S(a) >> 24) - (b & 0xffff))),
                      HYB_EXPRESSION(Ptx("vshr.u32.u32.u32.clamp.add %0, %1, %2, %3"), (b < 32 ? a >> b : 0) + c),
                      HYB_EXPRESSION(Ptx("vshl.u32.u32.u32.wrap %0, %1, %2"), a << b % 32),
                      HYB_EXPRESSION(Ptx("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3"), bytes(a, b, 0, distance) + c),
                      HYB_EXPRESSION(Ptx("vsub4.s32.s32.s32.sat %0, %1, %2, %3"), bytes(a, b, 1, difference)),
                      HYB_EXPRESSION(Ptx("vavrg4.s32.s32.s32 %0, %1, %2, %3"), bytes(a, b, 1, average)),
                      HYB_EXPRESSION(Ptx("vset4.u32.u32.lt %0, %1, %2, %3"), bytes(a, b, 1, std::less())),
                      HYB_EXPRESSION(Ptx("vmax2.u32.u32.u32 %0, %1, %2, %3"),
                                     std::max(a >> 16, b >> 16) << 16 | std::max(a & 0xffff, b & 0xffff)),
                  });
}

uint32_t Saturated(__int128_t x) { return U(static_cast<int32_t>(std::clamp<__int128_t>(x, INT32_MIN, INT32_MAX))); }

TEST_P(PtxArithmetic, VideoInstructionsSelectMergeAndMultiply) {
  const auto byte = [](uint32_t word, int index) { return word >> 8 * index & 0xff; };
  Check<uint32_t>({.type = "unsigned"}, Words<uint32_t>(),
                  {
                      HYB_EXPRESSION(Ptx("vmad.u32.u32.u32.po %0, %1, %2.b1, %3"), a * byte(b, 1) + c + 1),
                      HYB_EXPRESSION(Ptx("vmad.s32.s32.u32 %0, %1.b3, %2.h0, -%3"), U(S(a) >> 24) * (b & 0xffff) - c),
                      HYB_EXPRESSION(Ptx("vmad.s32.s32.s32.sat.shr7 %0, -%1, %2, %3"),
                                     Saturated((S(c) - __int128_t{S(a)} * S(b)) >> 7)),
                      HYB_EXPRESSION(Ptx("vsub.s32.u32.u32.max %0, %1.h0, %2.h0, %3"),
                                     U(std::max<int64_t>(int64_t{a & 0xffff} - (b & 0xffff), S(c)))),
                      HYB_EXPRESSION(Ptx("vmax.u32.u32.u32.min %0, %1, %2, %3"), std::min(std::max(a, b), c)),
                      HYB_EXPRESSION(Ptx("vadd.u32.u32.u32.sat %0.b2, %1.b0, %2.b1, %3"),
                                     (c & 0xff00ffff) | std::min(byte(a, 0) + byte(b, 1), 255U) << 16),
                      HYB_EXPRESSION(Ptx("vmin2.u32.u32.u32 %0.h1, %1.h20, %2.h13, %3"),
                                     std::min(b & 0xffff, a >> 16) << 16 | (c & 0xffff)),
                      HYB_EXPRESSION(Ptx("vadd4.u32.u32.u32.add %0.b20, %1.b0123, %2.b4477, %3"),
                                     c + byte(a, 3) + byte(b, 3) + byte(a, 1) + byte(b, 0)),
                  });
}

TEST_P(PtxArithmetic, VideoProductsKeepUnsignedWordsUnsigned) {
  if (GetParam().starts_with("cuda")) GTEST_SKIP() << "an H100 takes these words for signed, against the specification";
  Check<uint32_t>({.type = "unsigned"}, Words<uint32_t>(),
                  {
                      HYB_EXPRESSION(Ptx("vmad.u32.u32.u32.shr15 %0, %1.h0, %2.h1, %3"),
                                     static_cast<uint32_t>((uint64_t{a & 0xffff} * (b >> 16) + c) >> 15)),
                      HYB_EXPRESSION(Ptx("vmad.s32.u32.u32.sat %0, %1, -%2, %3"), Saturated(S(c) - __int128_t{a} * b)),
                  });
}

TEST_P(PtxArithmetic, DoubleWords) {
  Check<uint64_t>(
      {.type = "unsigned long long"}, Words<uint64_t>(),
      {
          HYB_EXPRESSION(Ptx("mul.hi.u64 %0, %1, %2", 'l'), static_cast<uint64_t>(__uint128_t{a} * b >> 64)),
          HYB_EXPRESSION(Ptx("add.cc.u64 %0, %1, %2; addc.u64 %0, %3, 0", 'l'), c + (a + b < a)),
          HYB_EXPRESSION(Ptx(".reg .u32 s, n; cvt.u32.u64 s, %2; mov.b64 {n, _}, %3;"
                             " and.b32 s, s, 255; and.b32 n, n, 255; bfe.s64 %0, %1, s, n",
                             'l'),
                         Field(a, b, c, true)),
          HYB_EXPRESSION(Ptx("clz.b64 %0, %1", 'l', 'r'), std::countl_zero(a)),
          HYB_EXPRESSION(Ptx("cvt.rz.f32.u64 %0, %1", 'l', 'f'),
                         kRoundingModes[1].Apply([](uint64_t x) { return static_cast<float>(x); }, a)),
          HYB_EXPRESSION(Ptx("cvt.rp.f64.s64 %0, %1", 'l', 'd'),
                         kRoundingModes[2].Apply([](int64_t x) { return static_cast<double>(x); }, a)),
      });
}

Operands<float> Floats() {
  std::mt19937 random(1);
  return EdgesAndRandom<float>({0.0F, -0.0F, 1, -1, 2.5F, 0.1F, 65519, 3e38F, -3e38F, INFINITY, NAN}, 327, [&] {
    return std::ldexp(static_cast<float>(static_cast<int32_t>(random())), static_cast<int>(random() % 30) - 44);
  });
}

TEST_P(PtxArithmetic, FloatsRoundInEachMode) {
  std::vector<Expression<float>> table;
  for (const RoundingMode& mode : kRoundingModes) {
    const std::string name = mode.mode == FE_UPWARD ? "rp" : mode.mode == FE_DOWNWARD ? "rm" : mode.suffix + 1;
    table.insert(
        table.end(),
        {
            HYB_EXPRESSION(Ptx("sub." + name + ".f32 %0, %1, %2", 'f'), mode.Apply(std::minus(), a, b)),
            HYB_EXPRESSION(Ptx("mul." + name + ".f32 %0, %1, %2", 'f'), mode.Apply(std::multiplies(), a, b)),
            HYB_EXPRESSION(Ptx("div." + name + ".f32 %0, %1, %2", 'f'), mode.Apply(std::divides(), a, b)),
            HYB_EXPRESSION(Ptx("sqrt." + name + ".f32 %0, %1", 'f'), mode.Apply(sqrtf, a)),
            HYB_EXPRESSION(Ptx("fma." + name + ".f32 %0, %1, %2, %3", 'f'), mode.Apply(fmaf, a, b, c)),
            HYB_EXPRESSION(Ptx("cvt." + name + "i.s32.f32 %0, %1", 'f', 'r'), U(mode.ToInteger<int32_t>(a, 0))),
        });
  }
  Check<float>({.type = "float"}, Floats(), table);
}

TEST_P(PtxArithmetic, DoublesRoundInEachMode) {
  std::vector<Expression<double>> table;
  const auto fused = [](double x, double y, double z) { return std::fma(x, y, z); };
  for (const auto& [name, mode] : {std::pair<std::string, RoundingMode>("rz", kRoundingModes[1]),
                                   {"rp", kRoundingModes[2]},
                                   {"rm", kRoundingModes[3]}}) {
    table.insert(table.end(),
                 {
                     HYB_EXPRESSION(Ptx("mul." + name + ".f64 %0, %1, %2", 'd'), mode.Apply(std::multiplies(), a, b)),
                     HYB_EXPRESSION(Ptx("div." + name + ".f64 %0, %1, %2", 'd'), mode.Apply(std::divides(), a, b)),
                     HYB_EXPRESSION(Ptx("rcp." + name + ".f64 %0, %1", 'd'), mode.Apply(std::divides(), 1.0, a)),
                     HYB_EXPRESSION(Ptx("sqrt." + name + ".f64 %0, %1", 'd'),
                                    mode.Apply([](double x) { return std::sqrt(x); }, a)),
                     HYB_EXPRESSION(Ptx("fma." + name + ".f64 %0, %1, %2, %3", 'd'), mode.Apply(fused, a, b, c)),
                 });
  }
  std::mt19937_64 random(1);
  const auto any = [&] { return std::ldexp(static_cast<int64_t>(random()), static_cast<int>(random() % 30) - 76); };
  Check({.type = "double"},
        EdgesAndRandom<double>({0.0, -0.0, 1, -1, 2.25, 0.1, 1e-150, 1e300, -1e300, INFINITY, NAN}, 327, any), table);
}

// To nearest, in a format of so many significant bits whose exponents are not exceeded.
float Shortened(double x, int bits, int least_exponent, double largest) {
  if (x == 0 || !std::isfinite(x)) return static_cast<float>(x);
  const int unit = std::max(std::ilogb(x), least_exponent) - bits + 1;
  const double rounded = std::ldexp(std::rint(std::ldexp(x, -unit)), unit);
  return static_cast<float>(std::abs(rounded) > largest ? x * INFINITY : rounded);
}
float Half(double x) { return Shortened(x, 11, -14, 65504); }
float Bfloat(double x) { return Shortened(x, 8, -126, 0x1.fep127); }

TEST_P(PtxArithmetic, FloatsAndHalves) {
  const auto halves = [](const std::string& type, const std::string& text) {
    return Ptx(fmt::format(".reg .b32 x, y; .reg .b16 h; cvt.rn.{0}x2.f32 x, %1, %2; cvt.rn.{0}x2.f32 y, %3, %3; {1};"
                           "mov.b32 {{_, h}}, x; cvt.f32.{0} %0, h",
                           type, text),
               'f');
  };
  Check<float>(
      {.type = "float"}, Floats(),
      {
          HYB_EXPRESSION(Ptx("mul.f32 %0, %1, 0f40400000", 'f'), a * 3),
          HYB_EXPRESSION(Ptx("add.rn.f32 %0, %1, -2.5e-1", 'f'), a - 0.25F),
          HYB_EXPRESSION(Ptx("add.ftz.sat.f32 %0, %1, %2", 'f'), a + b > 0 ? std::min(a + b, 1.0F) : 0.0F),
          HYB_EXPRESSION(Ptx("max.f32 %0, %1, %2", 'f'), a == b && a == 0 ? a + b : std::fmax(a, b)),
          HYB_EXPRESSION(Ptx("copysign.f32 %0, %1, %2", 'f'), std::copysign(b, a)),
          HYB_EXPRESSION(Ptx("set.ltu.f32.f32 %0, %1, %2", 'f'), a >= b ? 0.0F : 1.0F),
          HYB_EXPRESSION(Ptx(".reg .pred p; testp.finite.f32 p, %1; selp.u32 %0, 1, 0, p", 'f', 'r'), std::isfinite(a)),
          HYB_EXPRESSION(Ptx("cvt.rmi.f32.f32 %0, %1", 'f'), std::floor(a)),
          HYB_EXPRESSION(Ptx("cvt.rzi.u8.f32 %0, %1", 'f', 'r'), kRoundingModes[1].ToInteger<uint8_t>(a, 0)),
          HYB_EXPRESSION(Ptx("cvt.f64.f32 %0, %1", 'f', 'd'), double{a}),
          HYB_EXPRESSION(
              "!(fabsf(a) < 20) || fabsf(" + Ptx("ex2.approx.ftz.f32 %0, %1", 'f') + " / exp2f(a) - 1) < 1e-5f", true),
          HYB_EXPRESSION("!(fabsf(" + Ptx("tanh.approx.f32 %0, %1", 'f') + " - tanhf(a)) > 1e-3f)", true),
          HYB_EXPRESSION(halves("f16", "add.f16x2 x, x, y"), Half(double{Half(a)} + Half(c))),
          HYB_EXPRESSION(halves("f16", "fma.rn.f16x2 x, x, y, x"), Half(double{Half(a)} * Half(c) + Half(a))),
          HYB_EXPRESSION(halves("bf16", "fma.rn.bf16x2 x, x, y, x"), Bfloat(double{Bfloat(a)} * Bfloat(c) + Bfloat(a))),
      });
}

TEST_P(PtxArithmetic, Warps) {
  const Operands<uint32_t> rows = Words<uint32_t>();  // Whole warps.
  const auto of = [=](int i, int lane) { return rows[i / 32 * 32 + lane][0]; };
  const auto lanes = [=](int i, auto test) {
    uint32_t mask = 0;
    for (int lane = 0; lane < 32; ++lane) mask |= uint32_t{test(of(i, lane))} << lane;
    return mask;
  };
  const auto sum = [=](int i, uint32_t members) {
    uint32_t total = 0;
    for (int lane = 0; lane < 32; ++lane) total += (members >> lane & 1) * of(i, lane);
    return total;
  };
  const auto shuffle = [](const std::string& how) {
    return Ptx(".reg .pred p; shfl.sync." + how + ", -1; selp.b32 %0, %0, 77, p");
  };
  Check<uint32_t>(
      {.type = "unsigned", .block = {16, 4}}, rows,
      {
          HYB_EXPRESSION(Ptx("mov.u32 %0, %laneid"), i % 32),
          HYB_EXPRESSION(Ptx("mad.lo.u32 %0, %%warpid, %ntid.x, %%tid.y"), i % 64 / 32 * 16 + i % 64 / 16),
          HYB_EXPRESSION(Ptx("mov.u32 %0, %%lanemask_le"), (2U << i % 32) - 1),
          HYB_EXPRESSION(shuffle("up.b32 %0|p, %1, 3, 0x1800"), i % 8 >= 3 ? of(i, i % 32 - 3) : 77),
          HYB_EXPRESSION(shuffle("down.b32 %0|p, %1, 5, 20"), i % 32 + 5 <= 20 ? of(i, i % 32 + 5) : 77),
          HYB_EXPRESSION(shuffle("bfly.b32 %0|p, %1, 9, 31"), of(i, i % 32 ^ 9)),
          HYB_EXPRESSION(shuffle("idx.b32 %0|p, %1, %2, 0x101f"), of(i, (i & 16) | (b & 15))),
          HYB_EXPRESSION(Ptx(".reg .pred p; setp.gt.u32 p, %1, 31; vote.ballot.sync.b32 %0, !p, 0xffffffff"),
                         lanes(i, [](uint32_t x) { return x <= 31; })),
          HYB_EXPRESSION(Ptx("match.any.sync.b32 %0, %1, -1"), lanes(i, [=](uint32_t x) { return x == a; })),
          HYB_EXPRESSION(Ptx("redux.sync.add.s32 %0, %1, -1"), sum(i, ~0U)),
          HYB_EXPRESSION("i % 32 % 3 ? 0 : " + Ptx("redux.sync.add.s32 %0, %1, 0x49249249"),
                         i % 32 % 3 != 0 ? 0 : sum(i, 0x49249249)),
      });
}

HYB_ON_EVERY_DEVICE(PtxArithmetic);

}  // namespace
}  // namespace hyb::test
