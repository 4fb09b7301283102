// IEEE half precision, and pairs of it.
#pragma once

// Projects test this to learn that the types are declared.
#define __CUDA_FP16_TYPES_EXIST__

#ifndef __CUDA__
#include "hyb/cuda/narrow_host.h"
#else
#include "hyb/cuda/narrow_float.h"

#define __HYB_SCALAR __half
#define __HYB_PAIR __half2
#define __HYB_SCALAR_RAW __half_raw
#define __HYB_PAIR_RAW __half2_raw
#define __HYB_FORMAT __hyb::HalfFormat
#define __HYB_NAMED(before, after) before##half##after
#if defined(__CUDA_NO_HALF_CONVERSIONS__)
#define __HYB_CONVERSIONS 0
#else
#define __HYB_CONVERSIONS 1
#endif
#if defined(__CUDA_NO_HALF_OPERATORS__)
#define __HYB_SCALAR_OPERATORS 0
#else
#define __HYB_SCALAR_OPERATORS 1
#endif
#if defined(__CUDA_NO_HALF2_OPERATORS__)
#define __HYB_PAIR_OPERATORS 0
#else
#define __HYB_PAIR_OPERATORS 1
#endif

#include "hyb/cuda/narrow_types.inc"
// The arithmetic needs the types.
#include "hyb/cuda/narrow_math.inc"

__HYB_ANYWHERE __half2 __half2half2(__half x) { return {x, x}; }
#endif

typedef __half half;
typedef __half2 half2;
typedef __half nv_half;
typedef __half2 nv_half2;
typedef __half __nv_half;
typedef __half2 __nv_half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
