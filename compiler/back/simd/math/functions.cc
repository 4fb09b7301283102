// Compiled to bitcode once for each instruction set. Each function takes and gives one register.
// lint: -march=x86-64-v4
#include <xsimd/xsimd.hpp>

#include <limits>

namespace hyb::back::simd::math {
namespace {

template <typename T>
xsimd::batch<T> Acosh(xsimd::batch<T> x) {
  return select(x >= 1, xsimd::acosh(x), xsimd::batch<T>(std::numeric_limits<T>::quiet_NaN()));
}

// One step of Newton's method from the 14-bit estimate, which is already right for zeros and infinities. The narrower
// sets' estimate needs so much more work that a root and a division are as quick.
xsimd::batch<float> Rsqrt(xsimd::batch<float> x) {
#ifdef __AVX512F__
  const xsimd::batch<float> estimate = _mm512_rsqrt14_ps(x);
  const __m512 excess = _mm512_fmsub_ps(x * estimate, estimate, _mm512_set1_ps(1));
  // For zeros and infinities that is a NaN with its sign set. As integers, which spare the multipliers, only such a NaN
  // lies above -1/4, and any negative excess keeps their estimate.
  const __m512i bounded = _mm512_min_epu32(_mm512_castps_si512(excess), _mm512_castps_si512(_mm512_set1_ps(-0.25f)));
  // So is the estimate halved. It is never denormal, and a zero's exponent saturates.
  const __m512i half = _mm512_subs_epu16(_mm512_castps_si512(estimate), _mm512_set1_epi32(1 << 23));
  return _mm512_fnmadd_ps(_mm512_castsi512_ps(half), _mm512_castsi512_ps(bounded), estimate);
#else
  return 1 / sqrt(x);
#endif
}

template <typename T>
using Register = typename xsimd::batch<T>::register_type;

}  // namespace

#define HYB_VECTOR_MATH(name, suffix, T, first_isa, expression)                                   \
  Register<T> name##_##suffix(Register<T> argument) asm("hyb.math." #name "." #suffix ".vector"); \
  Register<T> name##_##suffix(Register<T> argument) {                                             \
    const xsimd::batch<T> x = argument;                                                           \
    return expression;                                                                            \
  }
#include "compiler/back/simd/math/functions.inc"
#undef HYB_VECTOR_MATH

}  // namespace hyb::back::simd::math
