// The one matrix product behind all forms of gemm.
#pragma once

#include <cublas_v2.h>

namespace hyb::blas {

struct GemmOperand {
  const void* base;
  cudaDataType type;
  int leading;
  long long stride = 0;
  bool is_list = false;
};

template <typename T>
GemmOperand ListOf(T* const* list, cudaDataType type, int leading) {
  return {.base = static_cast<const void*>(list), .type = type, .leading = leading, .is_list = true};
}

// In the order of the API's parameters.
struct GemmCall {
  cublasOperation_t op_a, op_b;
  int m, n, k;
  const void* alpha;
  GemmOperand a, b;
  const void* beta;
  GemmOperand c;
  int count;
  cublasComputeType_t compute;
  cublasGemmAlgo_t algorithm = CUBLAS_GEMM_DEFAULT;
};

cublasStatus_t Gemm(cublasHandle_t handle, const GemmCall& call);

}  // namespace hyb::blas
