// Conversions and arithmetic in each rounding mode, and the math functions that the headers build from others.
#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "tests/device/expressions.h"
#include "tests/device/numbers/rounding.h"

namespace hyb::test {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

// Random ones have exponents within `spread` of 0, and half of them have few digits, so that results can be exact.
template <typename Real>
Operands<Real> Reals(int spread) {
  using Limits = std::numeric_limits<Real>;
  std::mt19937_64 random(1);
  return EdgesAndRandom<Real>(
      {0, -0.0, 1, -1, 2.5, -0.5, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64, Limits::max(), -Limits::max(), Limits::min(),
       -Limits::denorm_min(), Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()},
      600, [&] {
        const int64_t digits = static_cast<int64_t>(random()) & -(int64_t{1} << (random() % 2 * 58));
        return std::ldexp(static_cast<Real>(digits), static_cast<int>(random() % (2 * spread)) - spread - 63);
      });
}

// By way of an exact long double, as compilers convert unsigned integers with code that assumes rounding to nearest.
template <typename To>
constexpr auto kCast = [](auto x) { return static_cast<To>(Opaque<long double>(x)); };

class FloatIntrinsics : public ExpressionTest {
 protected:
  template <typename Real>
  void CheckArithmetic(const char* type, const std::string& prefix, const std::string& fused) {
    std::vector<Expression<Real>> table;
    for (const RoundingMode mode : kRoundingModes) {
      const auto fma = [](Real x, Real y, Real z) { return std::fma(x, y, z); };
      table.insert(
          table.end(),
          {
              HYB_EXPRESSION(mode.Call(prefix + "add", "(a, b)"), mode.Apply(std::plus<>(), a, b)),
              HYB_EXPRESSION(mode.Call(prefix + "sub", "(a, b)"), mode.Apply(std::minus<>(), a, b)),
              HYB_EXPRESSION(mode.Call(prefix + "mul", "(a, b)"), mode.Apply(std::multiplies<>(), a, b)),
              HYB_EXPRESSION(mode.Call(prefix + "div", "(a, b)"), mode.Apply(std::divides<>(), a, b)),
              HYB_EXPRESSION(mode.Call(prefix + "sqrt", "(a)"), mode.Apply([](Real x) { return std::sqrt(x); }, a)),
              HYB_EXPRESSION(mode.Call(fused, "(a, b, c)"), mode.Apply(fma, a, b, c)),
          });
    }
    table.push_back(HYB_EXPRESSION(fmt::format("{0}add_rn({0}mul_rn(a, b), c)", prefix), Opaque(a * b) + c));
    Check({.type = type}, Reals<Real>(12), table);
  }

  // `nan` is what NaN gives as a 32-bit integer.
  template <typename Real>
  void CheckConversions(const std::string& type, uint32_t nan, std::vector<Expression<Real>> table) {
    for (const RoundingMode mode : kRoundingModes) {
      const auto call = [&](const char* to) { return mode.Call("__" + type + to, "(a)"); };
      table.insert(table.end(), {
                                    HYB_EXPRESSION(call("2int"), mode.ToInteger<int32_t>(a, nan)),
                                    HYB_EXPRESSION(call("2uint"), mode.ToInteger<uint32_t>(a, nan)),
                                    HYB_EXPRESSION(call("2ll"), mode.ToInteger<int64_t>(a, 1ULL << 63)),
                                    HYB_EXPRESSION(call("2ull"), mode.ToInteger<uint64_t>(a, 1ULL << 63)),
                                });
    }
    Check({.type = type}, Reals<Real>(70), table);
  }

  template <typename Real>
  void CheckParts(const std::string& type) {
    const auto fraction = [](Real x, int exponent = 0) { return std::frexp(x, &exponent); };
    const auto exponent = [](Real x) { return x != 0 && std::isfinite(x) ? std::ilogb(x) + 1 : 0; };
    const auto quotient = [](Real x, Real y, int bits = 0) {
      return std::isnan(std::remquo(x, y, &bits)) ? 0 : bits % 8;
    };
    Check<Real>(
        {.type = type, .locals = "int n; Operand whole;"}, Reals<Real>(12),
        {
            HYB_EXPRESSION("frexp(a, &n)", fraction(a)),
            HYB_EXPRESSION("isfinite(a) ? n : 0", exponent(a)),
            HYB_EXPRESSION("modf(a, &whole)", std::modf(a, &b)),
            HYB_EXPRESSION("whole", std::trunc(a)),
            HYB_EXPRESSION("isnan(remquo(a, b, &n)) ? 0 : n % 8", quotient(a, b)),
            HYB_EXPRESSION("scalbn(a, i % 9)", std::scalbn(a, i % 9)),
            HYB_EXPRESSION("fdim(a, b)", std::fdim(a, b)),
            HYB_EXPRESSION("llround(a)", kRoundingModes[1].ToInteger<int64_t>(std::round(a), 1ULL << 63)),
            HYB_EXPRESSION("copysign(Operand(3), b == b ? b : 1)", std::copysign(Real{3}, std::isnan(b) ? 1 : b)),
            HYB_EXPRESSION("max(a, Operand(1))", std::fmax(a, Real{1})),
            HYB_EXPRESSION("!!isinf(a) + 2 * !!isfinite(a)", std::isinf(a) + 2 * std::isfinite(a)),
            HYB_EXPRESSION("__saturatef(a) + 1", (a > 0 ? std::min(static_cast<float>(a), 1.0F) : 0) + 1),
        });
  }
};

TEST_P(FloatIntrinsics, FloatArithmeticRoundsAsTold) { CheckArithmetic<float>("float", "__f", "__fmaf"); }

TEST_P(FloatIntrinsics, DoubleArithmeticRoundsAsTold) { CheckArithmetic<double>("double", "__d", "__fma"); }

TEST_P(FloatIntrinsics, FloatsSaturateAsIntegers) {
  CheckConversions<float>("float", 0, {HYB_EXPRESSION("__float_as_int(a)", std::bit_cast<int32_t>(a))});
}

TEST_P(FloatIntrinsics, DoublesSaturateAsIntegersAndRoundToFloats) {
  std::vector<Expression<double>> table = {HYB_EXPRESSION("__hiloint2double(__double2hiint(a), __double2loint(a))", a)};
  for (const RoundingMode mode : kRoundingModes) {
    table.push_back(HYB_EXPRESSION(mode.Call("__double2float", "(a)"), mode.Apply(kCast<float>, a)));
  }
  CheckConversions<double>("double", 1U << 31, table);
}

TEST_P(FloatIntrinsics, TheLowHalfOfAWideConversionWraps) {
  const Buffer<int> out = context().Zeros<int>(4);
  Cuda(R"(
    __global__ void f(int* out, float x, double y) {
      out[0] = (unsigned long long)x, out[1] = (long long)-x, out[2] = (unsigned long long)y, out[3] = (long long)-y;
    })")({.grid = {1}, .block = {1}}, out, 0x1.001p32F, 0x1p32 + 5);
  EXPECT_EQ(out.Download(), (std::vector{1 << 20, -(1 << 20), 5, -5}));
}

TEST_P(FloatIntrinsics, IntegersRoundToFloatsAsTold) {
  std::vector<Expression<uint64_t>> table;
  for (const RoundingMode mode : kRoundingModes) {
    table.insert(
        table.end(),
        {
            HYB_EXPRESSION(mode.Call("__int2float", "(a)"), mode.Apply(kCast<float>, static_cast<int32_t>(a))),
            HYB_EXPRESSION(mode.Call("__uint2float", "(a)"), mode.Apply(kCast<float>, static_cast<uint32_t>(a))),
            HYB_EXPRESSION(mode.Call("__ll2float", "(a)"), mode.Apply(kCast<float>, static_cast<int64_t>(a))),
            HYB_EXPRESSION(mode.Call("__ull2float", "(a)"), mode.Apply(kCast<float>, a)),
            HYB_EXPRESSION(mode.Call("__ll2double", "(a)"), mode.Apply(kCast<double>, static_cast<int64_t>(a))),
            HYB_EXPRESSION(mode.Call("__ull2double", "(a)"), mode.Apply(kCast<double>, a)),
        });
  }
  std::mt19937_64 random(1);
  Check({.type = "unsigned long long"},
        EdgesAndRandom<uint64_t>(
            {0, 0x1000001, 0x7fffffff, 0x80000000, 0x8000008000000001, ~0ULL >> 1, 1ULL << 63, ~0ULL}, 200,
            [&] { return random() >> random() % 48; }),
        table);
}

TEST_P(FloatIntrinsics, FloatsComeApartExactly) { CheckParts<float>("float"); }

TEST_P(FloatIntrinsics, DoublesComeApartExactly) { CheckParts<double>("double"); }

TEST_P(FloatIntrinsics, CompositeFunctionsStayWithinCudasBounds) {
  using Real = long double;
  struct Function {
    const char* code;
    Real (*reference)(Real x);
    double relative, absolute = 0;
  };
  constexpr double kFloat = 0x1p-23, kDouble = 0x1p-52;
  constexpr auto kNormal = [](Real x) { return std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2; };
  const std::vector<Function> functions = {
      {"normcdff(x)", kNormal, 5 * kFloat},
      {"normcdf(double(x))", kNormal, 5 * kDouble},
      {"rcbrtf(x)", [](Real x) { return 1 / std::cbrt(x); }, 1.5 * kFloat},
      {"rcbrt(double(x))", [](Real x) { return 1 / std::cbrt(x); }, 1.5 * kDouble},
      {"rhypotf(x, 3)", [](Real x) { return 1 / std::hypot(x, 3); }, 2 * kFloat},
      {"norm3df(x * 0x1p100f, 0x1p100f, -0x1p101f)", [](Real x) { return std::sqrt(x * x + 5) * 0x1p100; }, 3 * kFloat},
      {"rnorm4d(x * 0x1p-600, 0, 0x1p-600, 0)", [](Real x) { return 0x1p600 / std::hypot(x, 1); }, 2 * kDouble},
      {"jn(7, double(x))", [](Real x) { return jnl(7, x); }, 0, 5e-12},
      {"yn(3, fabs(x) + 1.0)", [](Real x) { return ynl(3, std::abs(x) + 1); }, 0, 5e-12},
      {"__expf(x)", [](Real x) { return std::exp(x); }, 16 * kFloat},
      {"__logf(fabsf(x))", [](Real x) { return std::log(std::abs(x)); }, 3 * kFloat, 0x1p-21},
      {"__sinf(x / 4)", [](Real x) { return std::sin(x / 4); }, 0, 0x1p-21},
      {"__fdividef(7, x)", [](Real x) { return 7 / x; }, 2.5 * kFloat},
      {"__frsqrt_rn(fabsf(x))", [](Real x) { return 1 / std::sqrt(std::abs(x)); }, kFloat / 2},
  };
  constexpr int kPoints = 256;
  std::string source = "__global__ void f(double* out) {\n  const float x = (threadIdx.x - 127.5f) * 0.09375f;\n";
  for (const Function& function : functions)
    source += fmt::format("  out[threadIdx.x] = {}, out += {};\n", function.code, kPoints);
  const Buffer<double> out = context().Zeros<double>(kPoints * functions.size());
  Cuda(source + "}")({.grid = {1}, .block = {kPoints}}, out);
  const std::vector<double> got = out.Download();
  for (std::size_t at = 0; at < got.size(); ++at) {
    const auto& [code, reference, relative, absolute] = functions[at / kPoints];
    const double x = (static_cast<double>(at % kPoints) - 127.5) * 0.09375;
    const Real want = reference(x);
    ASSERT_LE(std::abs(got[at] - want), relative * std::abs(want) + absolute) << code << " at " << x;
  }
}

HYB_ON_EVERY_DEVICE(FloatIntrinsics);

}  // namespace
}  // namespace hyb::test
