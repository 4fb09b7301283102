/* Levels 2 and 3 of BLAS, and cuBLAS's batches and mixed types. */
#pragma once

#include "hyb/blas/names.h"
#include "hyb/blas/types.h"

#define __HYB_BLAS_MATRICES(Real, letter)                                                                            \
  cublasStatus_t cublas##letter##gemv_v2(cublasHandle_t, cublasOperation_t, int, int, const Real*, const Real*, int, \
                                         const Real*, int, const Real*, Real*, int);                                 \
  cublasStatus_t cublas##letter##ger_v2(cublasHandle_t, int, int, const Real*, const Real*, int, const Real*, int,   \
                                        Real*, int);                                                                 \
  cublasStatus_t cublas##letter##geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, const Real*,   \
                                      const Real*, int, const Real*, const Real*, int, Real*, int);

#define __HYB_BLAS_PRODUCTS(Real, letter, version)                                                                   \
  cublasStatus_t cublas##letter##gemm##version(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,  \
                                               const Real*, const Real*, int, const Real*, int, const Real*, Real*,  \
                                               int);                                                                 \
  cublasStatus_t cublas##letter##gemmBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,    \
                                             const Real*, const Real* const*, int, const Real* const*, int,          \
                                             const Real*, Real* const*, int, int);                                   \
  cublasStatus_t cublas##letter##gemmStridedBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,  \
                                                    int, const Real*, const Real*, int, long long, const Real*, int, \
                                                    long long, const Real*, Real*, int, long long, int);

__HYB_C_BEGIN
__HYB_BLAS_MATRICES(float, S)
__HYB_BLAS_MATRICES(double, D)
__HYB_BLAS_PRODUCTS(float, S, _v2)
__HYB_BLAS_PRODUCTS(double, D, _v2)
__HYB_BLAS_PRODUCTS(__half, H, )

cublasStatus_t cublasSgemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const float*,
                             const void*, cudaDataType, int, const void*, cudaDataType, int, const float*, void*,
                             cudaDataType, int);
cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                            const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                            cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
cublasStatus_t cublasGemmBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                                   const void* const*, cudaDataType, int, const void* const*, cudaDataType, int,
                                   const void*, void* const*, cudaDataType, int, int, cublasComputeType_t,
                                   cublasGemmAlgo_t);
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                          const void*, const void*, cudaDataType, int, long long, const void*,
                                          cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                          long long, int, cublasComputeType_t, cublasGemmAlgo_t);
__HYB_C_END

#ifdef __cplusplus
/* Older programs give a data type as the compute type. The two have no value in common, and the library takes either.
 */
extern "C++" {
inline cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                                   int k, const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                                   cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type,
                                   int ldc, cudaDataType compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
                      static_cast<cublasComputeType_t>(compute), algorithm);
}

inline cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                                          int n, int k, const void* alpha, const void* const* a, cudaDataType a_type,
                                          int lda, const void* const* b, cudaDataType b_type, int ldb, const void* beta,
                                          void* const* c, cudaDataType c_type, int ldc, int count, cudaDataType compute,
                                          cublasGemmAlgo_t algorithm) {
  return cublasGemmBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
                             count, static_cast<cublasComputeType_t>(compute), algorithm);
}

inline cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                                                 int m, int n, int k, const void* alpha, const void* a,
                                                 cudaDataType a_type, int lda, long long a_stride, const void* b,
                                                 cudaDataType b_type, int ldb, long long b_stride, const void* beta,
                                                 void* c, cudaDataType c_type, int ldc, long long c_stride, int count,
                                                 cudaDataType compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, a_stride, b, b_type, ldb,
                                    b_stride, beta, c, c_type, ldc, c_stride, count,
                                    static_cast<cublasComputeType_t>(compute), algorithm);
}
}
#endif
