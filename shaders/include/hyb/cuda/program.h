// Follows the prelude and the command line's macros in a file of a whole program: what nvcc includes before every file,
// and the settings under which CUB, Thrust and libcu++ suit hyb.
#pragma once

#undef _GLIBCXX_BITS_SPECFUN_H
#undef __CLANG_RDC__
#define CCCL_DISABLE_CDP
#define CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVFP8_SUPPORT

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hyb/cuda/standard_library.h"

// CUDA's own math functions that the host has too. The prelude declares the others.
extern "C" {
float rcbrtf(float) noexcept;
double rcbrt(double) noexcept;
float normcdff(float) noexcept;
double normcdf(double) noexcept;
void sincospif(float, float*, float*) noexcept;
void sincospi(double, double*, double*) noexcept;
}
