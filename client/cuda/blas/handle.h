// What a cublasHandle_t points at.
#pragma once

#include <cublas_v2.h>

#include "client/cuda/blas/scratch.h"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  // These two allow shortcuts that hyb never takes.
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  hyb::blas::ScratchPool scratch;
};
