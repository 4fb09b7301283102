// The float sine, cosine and tangent.
#include "compiler/hub/library/coefficients.h"
#include "compiler/hub/library/real.h"

namespace hyb::hub::library {
namespace {

using Wide = unsigned long long;

constexpr float kHalfPi[] = {0x1.921fb6p0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f};

// The bits of 2 / pi, after a word of zeros.
constexpr unsigned kTwoOverPi[] = {0,          0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                   0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};

// quadrant * pi / 2 + r, with |r| up to about pi / 4.
struct Angle {
  float r;
  unsigned quadrant;
};

// Cody and Waite's method.
Angle ReduceSmall(float x) {
  const float shifted = Mad(x, 0.636619772f, kRounder<float>);
  const float quadrants = kRounder<float> - shifted;
  return {Fma(quadrants, kHalfPi[2], Fma(quadrants, kHalfPi[1], Fma(quadrants, kHalfPi[0], x))), ToBits(shifted)};
}

// Payne and Hanek's: of 2 / pi only 96 bits matter, as those before them make whole turns.
Angle ReduceLarge(float x) {
  const Wide mantissa = (ToBits(x) & 0x7fffff) | 0x800000;
  const unsigned first_bit = (ToBits(x) >> 23) - 120;
  const auto window = [&](unsigned word) -> Wide {
    const unsigned* pair = &kTwoOverPi[first_bit / 32 + word];
    return pair[0] << first_bit % 32 | pair[1] >> 1 >> (31 - first_bit % 32);
  };
  const Wide turn = (mantissa * window(0) << 32) + mantissa * window(1) + (mantissa * window(2) >> 32);

  // What is left of a quadrant, signed, in three parts that floats hold exactly.
  const auto upper = static_cast<int>(turn >> 30);
  const auto lower = static_cast<int>(turn & 0x3fffffff);
  const Sum<float> rest = AddOrdered(static_cast<float>(upper >> 8) * 0x1p-24f,
                                     static_cast<float>((upper & 0xff) << 16 | lower >> 14) * 0x1p-48f);
  const float low = Mad(static_cast<float>(lower & 0x3fff), 0x1p-62f, rest.low);
  const float r = Fma(rest.high, kHalfPi[0], Mad(rest.high, kHalfPi[1], low * kHalfPi[0]));
  return {IsFinite(x) ? r : kNan<float>, static_cast<unsigned>((turn + (Wide{1} << 61)) >> 62)};
}

// For x >= 0. The usual case runs whole before the branch, so that a sine and a cosine of one angle share all of it.
template <float (*kFunction)(Angle)>
float OfAngle(float x) {
  float result = kFunction(ReduceSmall(x));
  if (x > 0x1p16f) result = kFunction(ReduceLarge(x));
  return result;
}

float SinNearZero(float r) { return Mad(r, r * r * Polynomial(r * r, kSin), r); }
float CosNearZero(float r) { return Mad(r * r, Polynomial(r * r, kCos), 1.0f); }

float TimesSignOf(float x, float value) { return FromBits<float>(ToBits(value) ^ (ToBits(x) & 0x80000000)); }

float InQuadrant(unsigned quadrant, float sine, float cosine) {
  return TimesSignOf(FromBits<float>(quadrant << 30), quadrant % 2 == 0 ? sine : cosine);
}

float Sin(Angle angle) { return InQuadrant(angle.quadrant, SinNearZero(angle.r), CosNearZero(angle.r)); }

float Cos(Angle angle) { return Sin({angle.r, angle.quadrant + 1}); }

float Tan(Angle angle) {
  const float sine = SinNearZero(angle.r);
  const float cosine = CosNearZero(angle.r);
  const bool even = angle.quadrant % 2 == 0;
  return (even ? sine : -cosine) / (even ? cosine : sine);
}

// sin(pi x + offset * pi / 2), with positive zeros.
float SinPi(float x, unsigned offset) {
  x -= 2 * Rint(0.5f * x);
  const float shifted = Mad(x, 2.0f, kRounder<float>);
  const float rest = Mad(x, 2.0f, kRounder<float> - shifted);
  const auto [r, error] = MultiplyExactly(rest, kHalfPi[0]);
  const float low = Mad(rest, kHalfPi[1], error);
  const float sine = r + Mad(r, r * r * Polynomial(r * r, kSin), low);
  const float cosine = 1 + Mad(r * r, Polynomial(r * r, kCos), -r * low);
  return WithPositiveZero(InQuadrant(ToBits(shifted) + offset, sine, cosine));
}

// Keeps the results between -1 and 1 where the argument is too large for ReduceSmall.
Angle ReduceLoosely(float x) {
  const Angle angle = ReduceSmall(x);
  return {Clamp(angle.r, -1.0f, 1.0f), angle.quadrant};
}

}  // namespace

HYB_MATH(float, sin, float) { return TimesSignOf(x, OfAngle<Sin>(Abs(x))); }
HYB_MATH(float, cos, float) { return OfAngle<Cos>(Abs(x)); }
HYB_MATH(float, tan, float) { return TimesSignOf(x, OfAngle<Tan>(Abs(x))); }
HYB_MATH(float, sinpi, float) { return TimesSignOf(x, SinPi(Abs(x), 0)); }
HYB_MATH(float, cospi, float) { return SinPi(x, 1); }
HYB_MATH(float, loose_sin, float) { return Sin(ReduceLoosely(x)); }
HYB_MATH(float, loose_cos, float) { return Cos(ReduceLoosely(x)); }
HYB_MATH(float, loose_tan, float) { return Tan(ReduceLoosely(x)); }

}  // namespace hyb::hub::library
