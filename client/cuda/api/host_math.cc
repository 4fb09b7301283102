// The math functions that CUDA gives the host too, and the C library lacks.
#include <cmath>
#include <limits>
#include <numbers>

namespace {

using Wide = long double;
constexpr Wide kPi = std::numbers::pi_v<Wide>;
constexpr Wide kRootOfTwo = std::numbers::sqrt2_v<Wide>;

// Reduced exactly to a quarter turn, so that whole and half numbers give exact results.
Wide SinPi(Wide x) {
  const Wide turn = std::remainder(x, Wide{2});
  const Wide near = std::abs(turn) > 0.5 ? std::copysign(Wide{1}, turn) - turn : turn;
  return near == 0 ? std::copysign(Wide{0}, x) : std::sin(kPi * near);
}

Wide CosPi(Wide x) { return std::sin(kPi * (0.5L - std::abs(std::remainder(x, Wide{2})))); }

// By bisection, which is slow and sure. `function` must rise from 0 to 28, past which no double's erfc is above 0.
template <typename Function>
Wide Invert(Function function, Wide value) {
  Wide low = std::numeric_limits<double>::denorm_min() / Wide{4};
  Wide high = 28;
  for (int step = 0; step < 80; ++step) {
    const Wide middle = std::sqrt(low * high);
    (function(middle) < value ? low : high) = middle;
  }
  return high;
}

Wide ErfcInv(Wide y);

Wide ErfInv(Wide y) {
  if (y == 0 || std::isnan(y)) return y;
  if (std::abs(y) > 0.5) return std::copysign(ErfcInv(1 - std::abs(y)), y);
  return std::copysign(Invert([](Wide x) { return std::erf(x); }, std::abs(y)), y);
}

Wide ErfcInv(Wide y) {
  if (std::isnan(y) || y < 0 || y > 2) return std::numeric_limits<Wide>::quiet_NaN();
  if (y == 0) return std::numeric_limits<Wide>::infinity();
  return y >= 0.5 ? ErfInv(1 - y) : Invert([](Wide x) { return -std::erfc(x); }, -y);
}

Wide ErfcX(Wide x) {
  if (x < 100) return std::exp(x * x) * std::erfc(x);
  const Wide step = 1 / (2 * x * x);
  return (1 - step * (1 - 3 * step * (1 - 5 * step * (1 - 7 * step)))) * std::numbers::inv_sqrtpi_v<Wide> / x;
}

}  // namespace

#define HYB_DEFINE(name, expression)                 \
  extern "C" double name(double argument) noexcept { \
    const Wide x = argument;                         \
    return static_cast<double>(expression);          \
  }                                                  \
  extern "C" float name##f(float argument) noexcept { return static_cast<float>(name(argument)); }

HYB_DEFINE(rsqrt, 1 / std::sqrt(x))
HYB_DEFINE(rcbrt, 1 / std::cbrt(x))
HYB_DEFINE(sinpi, SinPi(x))
HYB_DEFINE(cospi, CosPi(x))
HYB_DEFINE(erfinv, ErfInv(x))
HYB_DEFINE(erfcinv, ErfcInv(x))
HYB_DEFINE(erfcx, ErfcX(x))
HYB_DEFINE(normcdf, std::erfc(-x / kRootOfTwo) / 2)
HYB_DEFINE(normcdfinv, (-kRootOfTwo) * ErfcInv(2 * x))

extern "C" void sincospi(double x, double* sine, double* cosine) noexcept {
  *sine = sinpi(x);
  *cosine = cospi(x);
}

extern "C" void sincospif(float x, float* sine, float* cosine) noexcept {
  *sine = sinpif(x);
  *cosine = cospif(x);
}
