/* The 8-bit floats e4m3, e5m2 and e8m0, alone and in twos and fours. A plain C or C++ compiler reads this too. */
#pragma once

#include "hyb/cuda/small_float.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

/* Past the greatest finite code, e5m2 has its infinity and e4m3 its NaN. */
__HYB_ANYWHERE __nv_fp8_storage_t __hybToFp8(__hybWide __wide, __nv_saturation_t __saturation,
                                             __nv_fp8_interpretation_t __format) {
  const int __e4m3 = __format == __NV_E4M3;
  const unsigned __greatest = (__e4m3 ? 0x7e : 0x7b) + (__saturation == __NV_NOSAT);
  const unsigned __code = __hybSmallCode(__wide, __e4m3 ? 3 : 2, __e4m3 ? 7 : 15, cudaRoundNearest);
  if (__hybIsNan(__wide)) return 0x7f;
  return (__nv_fp8_storage_t)((__wide.__bits >> 24 & 0x80) | (__code < __greatest ? __code : __greatest));
}

__HYB_ANYWHERE float __hybFromFp8(__nv_fp8_storage_t __code, __nv_fp8_interpretation_t __format) {
  const int __e4m3 = __format == __NV_E4M3;
  const unsigned __size = __code & 0x7f;
  float __value = __hybSmallValue(__size, __e4m3 ? 3 : 2, __e4m3 ? 7 : 15);
  if (!__e4m3 && __size == 0x7c) __value = __builtin_inff();
  if (__size > (__e4m3 ? 0x7eU : 0x7cU)) return __builtin_nanf("");
  return __code >> 7 ? -__value : __value;
}

__HYB_CONVERSIONS_TO(fp8, __nv_fp8, 8, __hybToFp8, __nv_saturation_t, __nv_fp8_interpretation_t)
__HYB_CONVERSIONS_FROM(fp8, 8, __hybFromFp8)

/* e8m0 is a bare exponent, which block formats scale by. It has no sign, and rounds up or else towards zero. */
__HYB_ANYWHERE __nv_fp8_storage_t __hybToE8m0(__hybWide __wide, __nv_saturation_t __saturation,
                                              enum cudaRoundMode __rounding) {
  const unsigned __size = __wide.__bits & 0x7fffffff, __one = 1U << __wide.__fraction_bits;
  const int __overflows = __rounding == cudaRoundPosInf || __size == 0x80000000 - __one;
  const int __greatest = __saturation == __NV_NOSAT && __overflows ? 0xff : 0xfe;
  /* The least code is a denormal of `float`. */
  const int __inexact = __size < __one ? __size > __one / 2 : (__size & (__one - 1)) != 0;
  const int __code = __hybExponent(__wide) + 127 + (__inexact && __rounding == cudaRoundPosInf);
  if (__hybIsNan(__wide)) return 0xff;
  return (__nv_fp8_storage_t)(__code < 0 ? 0 : __code < __greatest ? __code : __greatest);
}

__HYB_ANYWHERE __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t __code) {
  const __nv_bfloat16_raw __raw = {(unsigned short)(__code == 0 ? 0x40 : __code == 0xff ? 0x7fff : __code << 7)};
  return __raw;
}

__HYB_ANYWHERE __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t __codes) {
  const __nv_bfloat162_raw __raw = {__nv_cvt_e8m0_to_bf16raw((__nv_fp8_storage_t)__codes).x,
                                    __nv_cvt_e8m0_to_bf16raw((__nv_fp8_storage_t)(__codes >> 8)).x};
  return __raw;
}

__HYB_CONVERSIONS_TO(e8m0, __nv_fp8, 8, __hybToE8m0, __nv_saturation_t, enum cudaRoundMode)
#define __nv_cvt_bfloat162raw_to_e8m0x2 __nv_cvt_bfloat16raw2_to_e8m0x2

#ifdef __cplusplus
/* Projects test this to learn that the types are declared. */
#define __CUDA_FP8_TYPES_EXIST__

#define __HYB_FAMILY(count, after) __nv_fp8##count##after
#define __HYB_WIDTH 8
#if defined(__CUDA_NO_FP8_CONVERSIONS__)
#define __HYB_WAYS 0
#elif defined(__CUDA_NO_FP8_CONVERSION_OPERATORS__)
#define __HYB_WAYS 1
#else
#define __HYB_WAYS 2
#endif

#define __HYB_NAMED(count) __HYB_FAMILY(count, _e4m3)
#define __HYB_ENCODE(wide) __hybToFp8(wide, __NV_SATFINITE, __NV_E4M3)
#define __HYB_DECODE(code) __hybFromFp8(code, __NV_E4M3)
#include "hyb/cuda/small_types.inc"

#define __HYB_NAMED(count) __HYB_FAMILY(count, _e5m2)
#define __HYB_ENCODE(wide) __hybToFp8(wide, __NV_SATFINITE, __NV_E5M2)
#define __HYB_DECODE(code) __hybFromFp8(code, __NV_E5M2)
#include "hyb/cuda/small_types.inc"

#define __HYB_NAMED(count) __HYB_FAMILY(count, _e8m0)
#define __HYB_ENCODE(wide) __hybToE8m0(wide, __NV_SATFINITE, cudaRoundPosInf)
#define __HYB_DECODE(code) __hybFloatOfBits((unsigned)__nv_cvt_e8m0_to_bf16raw(code).x << 16)
#include "hyb/cuda/small_types.inc"

#undef __HYB_FAMILY
#undef __HYB_WIDTH
#undef __HYB_WAYS
#endif
