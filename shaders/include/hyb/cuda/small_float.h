/* What the floats of 8, 6 and 4 bits have in common. A plain C or C++ compiler reads this too. */
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

/* A number to round, as a float of 32 bits with so many of fraction. */
typedef struct __hybWide {
  unsigned __bits;
  int __fraction_bits;
} __hybWide;

__HYB_ANYWHERE float __hybFloatOfBits(unsigned __bits) {
  float __value;
  __builtin_memcpy(&__value, &__bits, 4);
  return __value;
}

__HYB_ANYWHERE __hybWide __hybWide_float(float __value) {
  __hybWide __wide = {0, 23};
  __builtin_memcpy(&__wide.__bits, &__value, 4);
  return __wide;
}

/* Of the lower word, it matters only whether it is 0. */
__HYB_ANYWHERE __hybWide __hybWide_double(double __value) {
  unsigned long long __bits;
  __hybWide __wide = {0, 20};
  __builtin_memcpy(&__bits, &__value, 8);
  __wide.__bits = (unsigned)(__bits >> 32) | ((unsigned)__bits != 0);
  return __wide;
}

__HYB_ANYWHERE __hybWide __hybWide_halfraw(__half_raw __raw) {
  __half __value;
  __value.__x = __raw.x;
  return __hybWide_float(__half2float(__value));
}

__HYB_ANYWHERE __hybWide __hybWide_bfloat16raw(__nv_bfloat16_raw __raw) {
  const __hybWide __wide = {(unsigned)__raw.x << 16, 23};
  return __wide;
}

/* A float that has lost digits of it is made odd, so that the next rounding sees them. */
__HYB_ANYWHERE __hybWide __hybWide_whole(unsigned long long __size, int __negative) {
  const int __lost = 40 - __builtin_clzll(__size | 1 << 23);
  __hybWide __wide = __hybWide_float((float)(unsigned)(__size >> __lost));
  __wide.__bits += ((unsigned)__lost << 23) + ((unsigned)__negative << 31);
  __wide.__bits |= __size >> __lost << __lost != __size;
  return __wide;
}

__HYB_ANYWHERE int __hybIsNan(__hybWide __wide) {
  return (__wide.__bits & 0x7fffffff) > 0x80000000 - (1U << __wide.__fraction_bits);
}

__HYB_ANYWHERE int __hybExponent(__hybWide __wide) {
  return (int)((__wide.__bits & 0x7fffffff) >> __wide.__fraction_bits) - (1 << (30 - __wide.__fraction_bits)) + 1;
}

/* The code of its size, in a format with `__kept` bits of fraction and no greatest exponent. Any rounding other than to
   the nearest is towards zero. */
__HYB_ANYWHERE unsigned __hybSmallCode(__hybWide __wide, int __kept, int __bias, enum cudaRoundMode __rounding) {
  const unsigned __one = 1U << __wide.__fraction_bits, __digits = __one | (__wide.__bits & (__one - 1));
  /* How far the exponent is above that of the least normal number. */
  const int __above = __hybExponent(__wide) + __bias - 1;
  const int __cut = __wide.__fraction_bits - __kept + (__above >= 0 ? 0 : __above < -8 ? 8 : -__above);
  const unsigned __push = __rounding == cudaRoundNearest ? (1U << (__cut - 1)) - 1 + (__digits >> __cut & 1) : 0;
  return ((__digits + __push) >> __cut) + ((unsigned)(__above > 0 ? __above : 0) << __kept);
}

__HYB_ANYWHERE float __hybSmallValue(unsigned __size, int __kept, int __bias) {
  if (__size >> __kept == 0) return (float)__size * __hybFloatOfBits((unsigned)(128 - __bias - __kept) << 23);
  return __hybFloatOfBits((__size << (23 - __kept)) + ((unsigned)(127 - __bias) << 23));
}

/* For the formats of 6 and 4 bits, whose `__sign` is their top bit. All codes are finite, and a NaN gives the greatest.
 */
__HYB_ANYWHERE unsigned char __hybToFinite(__hybWide __wide, unsigned __sign, int __kept, int __bias,
                                           enum cudaRoundMode __rounding) {
  const unsigned __code = __hybSmallCode(__wide, __kept, __bias, __rounding);
  const int __negative = __wide.__bits >> 31 && !__hybIsNan(__wide);
  return (unsigned char)((__negative ? __sign : 0) | (__code < __sign ? __code : __sign - 1));
}

__HYB_ANYWHERE float __hybFromFinite(unsigned __code, unsigned __sign, int __kept, int __bias) {
  const float __value = __hybSmallValue(__code & (__sign - 1), __kept, __bias);
  return __code & __sign ? -__value : __value;
}

/* The __nv_cvt functions, for one number and for two. The codes of two lie `width` bits apart. */
#define __HYB_CONVERSION_TO(from, Scalar, Pair, to, family, width, encode, First, Second)                           \
  __HYB_ANYWHERE family##_storage_t __nv_cvt_##from##_to_##to(Scalar __value, First __first, Second __second) {     \
    return encode(__hybWide_##from(__value), __first, __second);                                                    \
  }                                                                                                                 \
  __HYB_ANYWHERE family##x2_storage_t __nv_cvt_##from##2_to_##to##x2(Pair __pair, First __first, Second __second) { \
    const Scalar __low = {__pair.x}, __high = {__pair.y};                                                           \
    return (family##x2_storage_t)(__nv_cvt_##from##_to_##to(__low, __first, __second) |                             \
                                  __nv_cvt_##from##_to_##to(__high, __first, __second) << width);                   \
  }
#define __HYB_CONVERSIONS_TO(...)                                    \
  __HYB_CONVERSION_TO(float, float, float2, __VA_ARGS__)             \
  __HYB_CONVERSION_TO(double, double, double2, __VA_ARGS__)          \
  __HYB_CONVERSION_TO(halfraw, __half_raw, __half2_raw, __VA_ARGS__) \
  __HYB_CONVERSION_TO(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw, __VA_ARGS__)

#define __HYB_CONVERSIONS_FROM(from, width, decode)                                                          \
  __HYB_ANYWHERE __half_raw __nv_cvt_##from##_to_halfraw(__nv_##from##_storage_t __code,                     \
                                                         __nv_##from##_interpretation_t __format) {          \
    const __half_raw __raw = {__float2half(decode(__code, __format)).__x};                                   \
    return __raw;                                                                                            \
  }                                                                                                          \
  __HYB_ANYWHERE __half2_raw __nv_cvt_##from##x2_to_halfraw2(__nv_##from##x2_storage_t __codes,              \
                                                             __nv_##from##_interpretation_t __format) {      \
    const __half2_raw __raw = {__nv_cvt_##from##_to_halfraw((unsigned char)__codes, __format).x,             \
                               __nv_cvt_##from##_to_halfraw((unsigned char)(__codes >> width), __format).x}; \
    return __raw;                                                                                            \
  }
