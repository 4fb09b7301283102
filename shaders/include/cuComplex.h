/* Complex numbers as float2 and double2, for C and C++. */
#pragma once

#include "hyb/cuda/vector_types.h"

#ifndef __CUDA__
#include <math.h>
#endif

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;

/* Division scales by the divisor's size first, so that its square cannot overflow. */
#define __HYB_COMPLEX(Complex, Real, f)                                                                       \
  __HYB_ANYWHERE Complex make_##Complex(Real real, Real imag) { return make_##Real##2(real, imag); }          \
  __HYB_ANYWHERE Real cuCreal##f(Complex a) { return a.x; }                                                   \
  __HYB_ANYWHERE Real cuCimag##f(Complex a) { return a.y; }                                                   \
  __HYB_ANYWHERE Real cuCabs##f(Complex a) { return hypot##f(a.x, a.y); }                                     \
  __HYB_ANYWHERE Complex cuConj##f(Complex a) { return make_##Complex(a.x, -a.y); }                           \
  __HYB_ANYWHERE Complex cuCadd##f(Complex a, Complex b) { return make_##Complex(a.x + b.x, a.y + b.y); }     \
  __HYB_ANYWHERE Complex cuCsub##f(Complex a, Complex b) { return make_##Complex(a.x - b.x, a.y - b.y); }     \
  __HYB_ANYWHERE Complex cuCmul##f(Complex a, Complex b) {                                                    \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                                      \
  }                                                                                                           \
  __HYB_ANYWHERE Complex cuCfma##f(Complex a, Complex b, Complex c) { return cuCadd##f(cuCmul##f(a, b), c); } \
  __HYB_ANYWHERE Complex cuCdiv##f(Complex a, Complex b) {                                                    \
    const Real size = fabs##f(b.x) + fabs##f(b.y);                                                            \
    const Complex conjugate = make_##Complex(b.x / size, -b.y / size);                                        \
    const Complex product = cuCmul##f(make_##Complex(a.x / size, a.y / size), conjugate);                     \
    const Real square = conjugate.x * conjugate.x + conjugate.y * conjugate.y;                                \
    return make_##Complex(product.x / square, product.y / square);                                            \
  }

__HYB_COMPLEX(cuFloatComplex, float, f)
__HYB_COMPLEX(cuDoubleComplex, double, )

__HYB_ANYWHERE cuComplex make_cuComplex(float real, float imag) { return make_float2(real, imag); }
__HYB_ANYWHERE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
__HYB_ANYWHERE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2((float)a.x, (float)a.y); }
