/* The 4-bit float e2m1, alone and in twos and fours. A plain C or C++ compiler reads this too. */
#pragma once

#include "cuda_fp6.h"

typedef unsigned char __nv_fp4_storage_t;
typedef unsigned char __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;

typedef enum __nv_fp4_interpretation_t { __NV_E2M1 } __nv_fp4_interpretation_t;

__HYB_ANYWHERE __nv_fp4_storage_t __hybToFp4(__hybWide __wide, __nv_fp4_interpretation_t __format,
                                             enum cudaRoundMode __rounding) {
  (void)__format;
  return __hybToFinite(__wide, 0x8, 1, 1, __rounding);
}

__HYB_ANYWHERE float __hybFromFp4(__nv_fp4_storage_t __code, __nv_fp4_interpretation_t __format) {
  (void)__format;
  return __hybFromFinite(__code, 0x8, 1, 1);
}

__HYB_CONVERSIONS_TO(fp4, __nv_fp4, 4, __hybToFp4, __nv_fp4_interpretation_t, enum cudaRoundMode)
__HYB_CONVERSIONS_FROM(fp4, 4, __hybFromFp4)

#ifdef __cplusplus
/* Projects test this to learn that the types are declared. */
#define __CUDA_FP4_TYPES_EXIST__

#define __HYB_FAMILY(count, after) __nv_fp4##count##after
#define __HYB_WIDTH 4
#if defined(__CUDA_NO_FP4_CONVERSIONS__)
#define __HYB_WAYS 0
#elif defined(__CUDA_NO_FP4_CONVERSION_OPERATORS__)
#define __HYB_WAYS 1
#else
#define __HYB_WAYS 2
#endif

#define __HYB_NAMED(count) __HYB_FAMILY(count, _e2m1)
#define __HYB_ENCODE(wide) __hybToFp4(wide, __NV_E2M1, cudaRoundNearest)
#define __HYB_DECODE(code) __hybFromFp4(code, __NV_E2M1)
#include "hyb/cuda/small_types.inc"

#undef __HYB_FAMILY
#undef __HYB_WIDTH
#undef __HYB_WAYS
#endif
