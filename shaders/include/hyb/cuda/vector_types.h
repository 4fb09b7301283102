/* float4 and its kin, with CUDA's sizes and alignments, and dim3. */
#pragma once

#include "hyb/cuda/qualifiers.h"

#ifdef __cplusplus
#define __HYB_VECTOR(Name, alignment, members, parameters, ...) \
  struct __align__(alignment) Name {                            \
    members;                                                    \
  };                                                            \
  __HYB_ANYWHERE constexpr Name make_##Name parameters { return {__VA_ARGS__}; }
#else
#define __HYB_VECTOR(Name, alignment, members, parameters, ...) \
  typedef struct __align__(alignment) Name {                    \
    members;                                                    \
  } Name;                                                       \
  __HYB_ANYWHERE Name make_##Name parameters { return (Name){__VA_ARGS__}; }
#endif

#define __HYB_VECTOR4(Name, Scalar, alignment)                \
  __HYB_VECTOR(Name, alignment, Scalar x; Scalar y; Scalar z; \
               Scalar w, (Scalar x, Scalar y, Scalar z, Scalar w), x, y, z, w)

#define __HYB_VECTORS(name, Scalar)                                                                            \
  __HYB_VECTOR(name##1, sizeof(Scalar), Scalar x, (Scalar x), x)                                               \
  __HYB_VECTOR(name##2, 2 * sizeof(Scalar), Scalar x; Scalar y, (Scalar x, Scalar y), x, y)                    \
  __HYB_VECTOR(name##3, sizeof(Scalar), Scalar x; Scalar y; Scalar z, (Scalar x, Scalar y, Scalar z), x, y, z) \
  __HYB_VECTOR4(name##4, Scalar, sizeof(Scalar) < 4 ? 4 * sizeof(Scalar) : 16)

#define __HYB_WIDE_VECTORS(name, Scalar) \
  __HYB_VECTORS(name, Scalar)            \
  __HYB_VECTOR4(name##4_16a, Scalar, 16) \
  __HYB_VECTOR4(name##4_32a, Scalar, 32)

__HYB_VECTORS(char, signed char)
__HYB_VECTORS(uchar, unsigned char)
__HYB_VECTORS(short, short)
__HYB_VECTORS(ushort, unsigned short)
__HYB_VECTORS(int, int)
__HYB_VECTORS(uint, unsigned)
__HYB_VECTORS(float, float)
__HYB_WIDE_VECTORS(long, long)
__HYB_WIDE_VECTORS(ulong, unsigned long)
__HYB_WIDE_VECTORS(longlong, long long)
__HYB_WIDE_VECTORS(ulonglong, unsigned long long)
__HYB_WIDE_VECTORS(double, double)

typedef struct dim3 {
#ifdef __cplusplus
  __HYB_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __HYB_ANYWHERE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __HYB_ANYWHERE constexpr operator uint3() const { return {x, y, z}; }

#endif
  unsigned x, y, z;
} dim3;
