/* The 6-bit floats e2m3 and e3m2, alone and in twos and fours. A plain C or C++ compiler reads this too. */
#pragma once

#include "cuda_fp8.h"

typedef unsigned char __nv_fp6_storage_t;
typedef unsigned short __nv_fp6x2_storage_t;
typedef unsigned __nv_fp6x4_storage_t;

typedef enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 } __nv_fp6_interpretation_t;

__HYB_ANYWHERE __nv_fp6_storage_t __hybToFp6(__hybWide __wide, __nv_fp6_interpretation_t __format,
                                             enum cudaRoundMode __rounding) {
  return __hybToFinite(__wide, 0x20, __format == __NV_E2M3 ? 3 : 2, __format == __NV_E2M3 ? 1 : 3, __rounding);
}

__HYB_ANYWHERE float __hybFromFp6(__nv_fp6_storage_t __code, __nv_fp6_interpretation_t __format) {
  return __hybFromFinite(__code, 0x20, __format == __NV_E2M3 ? 3 : 2, __format == __NV_E2M3 ? 1 : 3);
}

__HYB_CONVERSIONS_TO(fp6, __nv_fp6, 8, __hybToFp6, __nv_fp6_interpretation_t, enum cudaRoundMode)
__HYB_CONVERSIONS_FROM(fp6, 8, __hybFromFp6)

#ifdef __cplusplus
/* Projects test this to learn that the types are declared. */
#define __CUDA_FP6_TYPES_EXIST__

#define __HYB_FAMILY(count, after) __nv_fp6##count##after
#define __HYB_WIDTH 8
#if defined(__CUDA_NO_FP6_CONVERSIONS__)
#define __HYB_WAYS 0
#elif defined(__CUDA_NO_FP6_CONVERSION_OPERATORS__)
#define __HYB_WAYS 1
#else
#define __HYB_WAYS 2
#endif

#define __HYB_NAMED(count) __HYB_FAMILY(count, _e2m3)
#define __HYB_ENCODE(wide) __hybToFp6(wide, __NV_E2M3, cudaRoundNearest)
#define __HYB_DECODE(code) __hybFromFp6(code, __NV_E2M3)
#include "hyb/cuda/small_types.inc"

#define __HYB_NAMED(count) __HYB_FAMILY(count, _e3m2)
#define __HYB_ENCODE(wide) __hybToFp6(wide, __NV_E3M2, cudaRoundNearest)
#define __HYB_DECODE(code) __hybFromFp6(code, __NV_E3M2)
#include "hyb/cuda/small_types.inc"

#undef __HYB_FAMILY
#undef __HYB_WIDTH
#undef __HYB_WAYS
#endif
