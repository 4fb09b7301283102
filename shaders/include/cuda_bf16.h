// bfloat16, which is the upper half of a float, and pairs of it.
#pragma once

#include "cuda_fp16.h"

// Projects test this to learn that the types are declared.
#define __CUDA_BF16_TYPES_EXIST__

#ifndef __CUDA__
#include "hyb/cuda/narrow_host.h"
#else
#include "hyb/cuda/narrow_float.h"

#define __HYB_SCALAR __nv_bfloat16
#define __HYB_PAIR __nv_bfloat162
#define __HYB_SCALAR_RAW __nv_bfloat16_raw
#define __HYB_PAIR_RAW __nv_bfloat162_raw
#define __HYB_FORMAT __hyb::Bfloat16Format
#define __HYB_NAMED(before, after) before##bfloat16##after
#if defined(__CUDA_NO_BFLOAT16_CONVERSIONS__)
#define __HYB_CONVERSIONS 0
#else
#define __HYB_CONVERSIONS 1
#endif
#if defined(__CUDA_NO_BFLOAT16_OPERATORS__)
#define __HYB_SCALAR_OPERATORS 0
#else
#define __HYB_SCALAR_OPERATORS 1
#endif
#if defined(__CUDA_NO_BFLOAT162_OPERATORS__)
#define __HYB_PAIR_OPERATORS 0
#else
#define __HYB_PAIR_OPERATORS 1
#endif

#include "hyb/cuda/narrow_types.inc"
// The arithmetic needs the types.
#include "hyb/cuda/narrow_math.inc"

__HYB_ANYWHERE __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }
#endif

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
