// How cuBLAS's kernels reach their operands. `kUnit` promises a step of 1, which lets the CPU load whole vectors.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "blas_arguments.cuh"

using namespace hyb::blas;  // NOLINT(google-build-using-namespace): for the names of entries.

template <typename T>
__device__ T Read(Scalar<T> scalar) {
  if (scalar.address == nullptr) return scalar.value;
  if (scalar.points_at_half) return T(__half2float(*static_cast<const __half*>(scalar.address)));
  return *static_cast<const T*>(scalar.address);
}

template <bool kUnit, typename T>
__device__ T& At(Vector<T> vector, Index i) {
  return vector.first[kUnit ? i : i * vector.step];
}

template <typename T>
__device__ T* Start(const Matrices& matrices, Index batch = 0) {
  if (matrices.is_list) return static_cast<T* const*>(matrices.base)[batch] + matrices.offset;
  return static_cast<T*>(const_cast<void*>(matrices.base)) + batch * matrices.stride + matrices.offset;
}

// With a beta of 0 the old value is not read, so it may be a NaN.
template <typename Out, typename T>
__device__ void Update(Out& out, T value, T beta) {
  if (beta != 0) value += beta * T(out);
  out = Out(value);
}
