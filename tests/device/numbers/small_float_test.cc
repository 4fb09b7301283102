// The floats of 8, 6 and 4 bits, and their cvt in inline PTX.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "tests/device/expressions.h"

namespace hyb::test {
namespace {

struct Format {
  const char* name;
  const char* interpretation;
  int fraction_bits;
  int greatest;  // Of the finite codes.

  // As if no code were set aside.
  double Size(int code) const {
    const int one = 1 << fraction_bits, exponent = code / one;
    return std::ldexp(code % one + (exponent != 0 ? one : 0), std::max(exponent, 1) - (64 / one - 1) - fraction_bits);
  }

  float Decode(int code) const {
    const int size = code & 0x7f;
    const float value = size <= greatest ? static_cast<float>(Size(size)) : size == 0x7c ? INFINITY : NAN;
    return (code & 0x80) != 0 ? -value : value;
  }

  int Encode(double x, bool saturates = true) const {
    if (std::isnan(x)) return 0x7f;
    int code = 0;
    for (; code < greatest + (saturates ? 0 : 1); ++code) {
      const double middle = (Size(code) + Size(code + 1)) / 2;
      if (std::abs(x) < middle || (std::abs(x) == middle && code % 2 == 0)) break;
    }
    return code | (std::signbit(x) ? 0x80 : 0);
  }

  // Each tie with its two neighbours, and then the ends of the range.
  template <typename Real>
  Operands<Real> Ties() const {
    Operands<Real> rows;
    for (int code = 0; code < 256; ++code) {
      const Real tie = (Size(code % 128) + Size(code % 128 + 1)) / (code < 128 ? 2 : -2);
      rows.push_back({tie, std::nextafter(tie, Real{0}), std::nextafter(tie, 2 * tie)});
    }
    rows.insert(rows.end(), {{0, -0.0, 1e-30}, {INFINITY, -INFINITY, 1e30}, {NAN, 1, -1e-30}});
    return rows;
  }
};

constexpr Format kFormats[] = {{"e4m3", "__NV_E4M3", 3, 0x7e}, {"e5m2", "__NV_E5M2", 2, 0x7b}};

class SmallFloat : public ExpressionTest {
 protected:
  template <typename Real>
  void CheckClasses(const std::string& type) {
    for (const Format& it : kFormats) {
      const std::string scope = fmt::format(R"(
        #include <cuda_fp8.h>
        using One = __nv_fp8_{0}; using Two = __nv_fp8x2_{0}; using Four = __nv_fp8x4_{0};
        constexpr auto kFormat = {1};
        template <class T> __device__ T coded(unsigned code) {{ T x; x.__x = code; return x; }})",
                                            it.name, it.interpretation);
      const auto whole = [=](int code, float least, float most) {
        return std::isnan(it.Decode(code)) ? 0 : static_cast<int>(std::clamp(it.Decode(code), least, most));
      };
      Check<Real>({.type = type, .file_scope = scope}, it.Ties<Real>(),
                  {
                      HYB_EXPRESSION("Four(make_" + type + "4(a, b, c, 1)).__x",
                                     it.Encode(a) | it.Encode(b) << 8 | it.Encode(c) << 16 | it.Encode(1) << 24),
                      HYB_EXPRESSION("__nv_cvt_" + type + "_to_fp8(c, __NV_NOSAT, kFormat)", it.Encode(c, false)),
                      HYB_EXPRESSION("Two(__floats2half2_rn(a, 0)).__x", it.Encode(a)),
                      HYB_EXPRESSION("One(__float2bfloat16(a)).__x", it.Encode(a)),
                      HYB_EXPRESSION("One(i * 5 - 600).__x", it.Encode(i * 5 - 600)),
                      HYB_EXPRESSION("float4(coded<Four>(i << 24)).w", it.Decode(i)),
                      HYB_EXPRESSION("__high2float(__half2(coded<Two>(i << 8)))", it.Decode(i)),
                      HYB_EXPRESSION("static_cast<short>(coded<One>(i))", whole(i, -32768, 32767)),
                      HYB_EXPRESSION("static_cast<unsigned char>(coded<One>(i))", whole(i, 0, 255)),
                  });
    }
  }
};

TEST_P(SmallFloat, FloatsRoundToEvenAndComeBack) { CheckClasses<float>("float"); }

TEST_P(SmallFloat, DoublesAreRoundedOnce) {
  if (device().kind == "cuda") GTEST_SKIP() << "the toolkit gives another NaN from a double";
  CheckClasses<double>("double");
}

TEST_P(SmallFloat, ThoseOfSixAndFourBitsSaturate) {
  for (const auto& [name, bits, fraction_bits, least] :
       {std::tuple("e2m1", 4, 1, 0.5F), {"e2m3", 6, 3, 0.125F}, {"e3m2", 6, 2, 0.0625F}}) {
    const int sign = 1 << (bits - 1), one = 1 << fraction_bits, width = bits == 4 ? 4 : 8;
    const auto size = [one, unit = least](int code) {
      return std::ldexp(unit * static_cast<float>(code % one + (code >= one ? one : 0)), std::max(code / one - 1, 0));
    };
    const auto encode = [=](float x, bool nearest = true) {
      int code = 0;
      for (; code < sign - 1; ++code) {
        const float limit = nearest ? (size(code) + size(code + 1)) / 2 : size(code + 1);
        if (std::abs(x) < limit || (nearest && std::abs(x) == limit && code % 2 == 0)) break;
      }
      return code | (std::signbit(x) ? sign : 0);
    };
    Operands<float> rows = {{INFINITY, -INFINITY, 1e30}, {NAN, -0.0, 1e-30}};
    for (int code = 0; code < 2 * sign; ++code) {
      const float tie = (size(code % sign) + size(code % sign + 1)) / (code < sign ? 2 : -2);
      rows.push_back({tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)});
    }
    const std::string scope = fmt::format(R"(
      #include <cuda_fp{0}.h>
      using One = __nv_fp{0}_{1}; using Four = __nv_fp{0}x4_{1};
      __device__ int truncated(float x) {{ return __nv_cvt_float_to_fp{0}(x, __NV_E{2}M{3}, cudaRoundZero); }}
      __device__ Four coded(unsigned code) {{ Four x; x.__x = code; return x; }})",
                                          bits, name, name[1], name[3]);
    Check<float>({.type = "float", .file_scope = scope}, rows,
                 {
                     HYB_EXPRESSION("Four(make_float4(a, b, c, 0)).__x",
                                    encode(a) | encode(b) << width | encode(c) << 2 * width),
                     HYB_EXPRESSION("truncated(c)", encode(c, false)),
                     HYB_EXPRESSION("One(i - 9).__x", encode(i - 9)),
                     HYB_EXPRESSION(fmt::format("float4(coded(i % {} << {})).w", 2 * sign, 3 * width),
                                    (i & sign) != 0 ? -size(i % sign) : size(i % sign)),
                 });
  }
}

TEST_P(SmallFloat, AScaleIsAPowerOfTwo) {
  Operands<float> rows;
  for (int exponent = -125; exponent <= 127; ++exponent) {
    const float power = std::ldexp(1.0F, exponent);
    rows.push_back({power, -std::nextafter(power, 0.0F), std::nextafter(power, INFINITY)});
  }
  Check<float>({.type = "float", .file_scope = "#include <cuda_fp8.h>\n"}, rows,
               {
                   HYB_EXPRESSION("float(__nv_fp8_e8m0(b))", a),
                   HYB_EXPRESSION("__nv_fp8x2_e8m0(make_float2(a, c)).__x", (i + 2) | std::min(i + 3, 254) << 8),
                   HYB_EXPRESSION("__nv_cvt_float_to_e8m0(b, __NV_NOSAT, cudaRoundZero)", i + 1),
                   HYB_EXPRESSION("__nv_cvt_float_to_e8m0(c, __NV_NOSAT, cudaRoundPosInf)", i + 3),
                   HYB_EXPRESSION("__nv_fp8_e8m0((1LL << i % 60) + 1).__x", 128 + i % 60),
               });
}

TEST_P(SmallFloat, PtxConvertsPairs) {
  if (device().kind == "cuda") GTEST_SKIP() << "not every CUDA device has these instructions";
  for (const Format& it : kFormats) {
    const auto ptx = [&](const std::string& text, const char* type = "unsigned short", char constraint = 'h') {
      return fmt::format(R"([&] {{ {} d; asm("{{ .reg .b32 w; .reg .b16 h; {}; }}" : "={}"(d)
                                             : "f"(a), "f"(b), "f"(c), "h"(short(i << 8))); return d; }}())",
                         type, fmt::format(fmt::runtime(text), it.name), constraint);
    };
    Check<float>(
        {.type = "float"}, it.Ties<float>(),
        {
            HYB_EXPRESSION(ptx("cvt.rn.satfinite.{}x2.f32 %0, %1, %2"), it.Encode(a) << 8 | it.Encode(b)),
            HYB_EXPRESSION(ptx("cvt.rn.satfinite.relu.{}x2.f32 %0, 0.0, %3"), c > 0 ? it.Encode(c) : 0),
            HYB_EXPRESSION(ptx("cvt.rn.f16x2.f32 w, %1, 2.0; cvt.rn.satfinite.{}x2.f16x2 %0, w"),
                           it.Encode(a) << 8 | it.Encode(2)),
            HYB_EXPRESSION(ptx("cvt.rn.f16x2.{}x2 w, %4; mov.b32 {{_, h}}, w; cvt.f32.f16 %0, h", "float", 'f'),
                           it.Decode(i)),
        });
  }
}

HYB_ON_EVERY_DEVICE(SmallFloat);

}  // namespace
}  // namespace hyb::test
