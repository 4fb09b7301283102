// The API of matrix products.
#include "client/cuda/blas/product.h"

using hyb::blas::Gemm;
using hyb::blas::ListOf;

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                           const float* alpha, const float* a, int lda, const float* b, int ldb, const float* beta,
                           float* c, int ldc) {
  return Gemm(handle, {op_a,
                       op_b,
                       m,
                       n,
                       k,
                       alpha,
                       {a, CUDA_R_32F, lda},
                       {b, CUDA_R_32F, ldb},
                       beta,
                       {c, CUDA_R_32F, ldc},
                       1,
                       CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasSgemmBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                  int k, const float* alpha, const float* const* a, int lda, const float* const* b,
                                  int ldb, const float* beta, float* const* c, int ldc, int count) {
  return Gemm(handle, {op_a, op_b, m, n, k, alpha, ListOf(a, CUDA_R_32F, lda), ListOf(b, CUDA_R_32F, ldb), beta,
                       ListOf(c, CUDA_R_32F, ldc), count, CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                         int n, int k, const float* alpha, const float* a, int lda, long long a_stride,
                                         const float* b, int ldb, long long b_stride, const float* beta, float* c,
                                         int ldc, long long c_stride, int count) {
  return Gemm(handle, {op_a,
                       op_b,
                       m,
                       n,
                       k,
                       alpha,
                       {a, CUDA_R_32F, lda, a_stride},
                       {b, CUDA_R_32F, ldb, b_stride},
                       beta,
                       {c, CUDA_R_32F, ldc, c_stride},
                       count,
                       CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                           const double* alpha, const double* a, int lda, const double* b, int ldb, const double* beta,
                           double* c, int ldc) {
  return Gemm(handle, {op_a,
                       op_b,
                       m,
                       n,
                       k,
                       alpha,
                       {a, CUDA_R_64F, lda},
                       {b, CUDA_R_64F, ldb},
                       beta,
                       {c, CUDA_R_64F, ldc},
                       1,
                       CUBLAS_COMPUTE_64F});
}

cublasStatus_t cublasDgemmBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                  int k, const double* alpha, const double* const* a, int lda, const double* const* b,
                                  int ldb, const double* beta, double* const* c, int ldc, int count) {
  return Gemm(handle, {op_a, op_b, m, n, k, alpha, ListOf(a, CUDA_R_64F, lda), ListOf(b, CUDA_R_64F, ldb), beta,
                       ListOf(c, CUDA_R_64F, ldc), count, CUBLAS_COMPUTE_64F});
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                         int n, int k, const double* alpha, const double* a, int lda,
                                         long long a_stride, const double* b, int ldb, long long b_stride,
                                         const double* beta, double* c, int ldc, long long c_stride, int count) {
  return Gemm(handle, {op_a,
                       op_b,
                       m,
                       n,
                       k,
                       alpha,
                       {a, CUDA_R_64F, lda, a_stride},
                       {b, CUDA_R_64F, ldb, b_stride},
                       beta,
                       {c, CUDA_R_64F, ldc, c_stride},
                       count,
                       CUBLAS_COMPUTE_64F});
}

cublasStatus_t cublasHgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                           const __half* alpha, const __half* a, int lda, const __half* b, int ldb, const __half* beta,
                           __half* c, int ldc) {
  return Gemm(handle, {op_a,
                       op_b,
                       m,
                       n,
                       k,
                       alpha,
                       {a, CUDA_R_16F, lda},
                       {b, CUDA_R_16F, ldb},
                       beta,
                       {c, CUDA_R_16F, ldc},
                       1,
                       CUBLAS_COMPUTE_16F});
}

cublasStatus_t cublasHgemmBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                  int k, const __half* alpha, const __half* const* a, int lda, const __half* const* b,
                                  int ldb, const __half* beta, __half* const* c, int ldc, int count) {
  return Gemm(handle, {op_a, op_b, m, n, k, alpha, ListOf(a, CUDA_R_16F, lda), ListOf(b, CUDA_R_16F, ldb), beta,
                       ListOf(c, CUDA_R_16F, ldc), count, CUBLAS_COMPUTE_16F});
}

cublasStatus_t cublasHgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                         int n, int k, const __half* alpha, const __half* a, int lda,
                                         long long a_stride, const __half* b, int ldb, long long b_stride,
                                         const __half* beta, __half* c, int ldc, long long c_stride, int count) {
  return Gemm(handle, {op_a,
                       op_b,
                       m,
                       n,
                       k,
                       alpha,
                       {a, CUDA_R_16F, lda, a_stride},
                       {b, CUDA_R_16F, ldb, b_stride},
                       beta,
                       {c, CUDA_R_16F, ldc, c_stride},
                       count,
                       CUBLAS_COMPUTE_16F});
}

cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                             const float* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                             cudaDataType b_type, int ldb, const float* beta, void* c, cudaDataType c_type, int ldc) {
  return Gemm(
      handle,
      {op_a, op_b, m, n, k, alpha, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, 1, CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return Gemm(
      handle,
      {op_a, op_b, m, n, k, alpha, {a, a_type, lda}, {b, b_type, ldb}, beta, {c, c_type, ldc}, 1, compute, algorithm});
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                   int k, const void* alpha, const void* const* a, cudaDataType a_type, int lda,
                                   const void* const* b, cudaDataType b_type, int ldb, const void* beta, void* const* c,
                                   cudaDataType c_type, int ldc, int count, cublasComputeType_t compute,
                                   cublasGemmAlgo_t algorithm) {
  return Gemm(handle, {op_a, op_b, m, n, k, alpha, ListOf(a, a_type, lda), ListOf(b, b_type, ldb), beta,
                       ListOf(c, c_type, ldc), count, compute, algorithm});
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void* alpha, const void* a, cudaDataType a_type, int lda,
                                          long long a_stride, const void* b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_stride, int count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm) {
  return Gemm(handle, {op_a,
                       op_b,
                       m,
                       n,
                       k,
                       alpha,
                       {a, a_type, lda, a_stride},
                       {b, b_type, ldb, b_stride},
                       beta,
                       {c, c_type, ldc, c_stride},
                       count,
                       compute,
                       algorithm});
}
