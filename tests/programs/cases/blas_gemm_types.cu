// cuBLAS's gemm with halves, bfloat16 and integers, in each of its forms, and the refusal of other mixtures.
// flags: -lcublas
#include "blas_check.h"

constexpr Shape s = {CUBLAS_OP_T, CUBLAS_OP_T, 37, 20, 1100};
cublasHandle_t blas;

template <typename In, typename Out, typename Scalar, typename Call>
void Product(const Call& call) {
  Array<In> a(s.a_size()), b(s.b_size());
  Array<Out> c(s.c_size());
  Array<Scalar> scalars(2);
  scalars.Set({Scalar(3.0F), Scalar(-1.0F)});
  for (cublasPointerMode_t mode : {CUBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_HOST}) {
    CHECK(cublasSetPointerMode(blas, mode));
    const Scalar* alpha = mode == CUBLAS_POINTER_MODE_HOST ? scalars.want.data() : scalars.device;
    CHECK(call(alpha, a.device, b.device, alpha + 1, c.device));
    HostGemm(s, 3, a.want.data(), b.want.data(), -1, c.want.data());
    EXPECT(c.Agrees());
  }
}

template <typename In, typename Out, typename Scalar, typename Compute>
void Mixed(cudaDataType in, cudaDataType out, Compute compute) {
  Product<In, Out, Scalar>([&](auto alpha, auto a, auto b, auto beta, auto c) {
    return cublasGemmEx(blas, s.op_a, s.op_b, s.m, s.n, s.k, alpha, a, in, s.lda(), b, in, s.ldb(), beta, c, out,
                        s.ldc(), compute, CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  });
}

int main() {
  CHECK(cublasCreate(&blas));
  Mixed<half, half, half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
  Mixed<half, half, float>(CUDA_R_16F, CUDA_R_16F, CUDA_R_32F);
  Mixed<nv_bfloat16, nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  Mixed<signed char, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  Mixed<signed char, float, float>(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC);
  Product<half, half, half>([](auto alpha, auto a, auto b, auto beta, auto c) {
    return cublasHgemm(blas, s.op_a, s.op_b, s.m, s.n, s.k, alpha, a, s.lda(), b, s.ldb(), beta, c, s.ldc());
  });
  Product<half, float, float>([](auto alpha, auto a, auto b, auto beta, auto c) {
    return cublasSgemmEx(blas, s.op_a, s.op_b, s.m, s.n, s.k, alpha, a, CUDA_R_16F, s.lda(), b, CUDA_R_16F, s.ldb(),
                         beta, c, CUDA_R_32F, s.ldc());
  });
  Product<nv_bfloat16, float, float>([](auto alpha, auto a, auto b, auto beta, auto c) {
    return cublasGemmStridedBatchedEx(blas, s.op_a, s.op_b, s.m, s.n, s.k, alpha, a, CUDA_R_16BF, s.lda(), 0, b,
                                      CUDA_R_16BF, s.ldb(), 0, beta, c, CUDA_R_32F, s.ldc(), 0, 1, CUDA_R_32F,
                                      CUBLAS_GEMM_ALGO3);
  });
  void** lists;
  CHECK(cudaMalloc(&lists, 3 * sizeof(void*)));
  Product<float, float, float>([&](auto alpha, auto a, auto b, auto beta, auto c) {
    void* const pointers[] = {a, b, c};
    CHECK(cudaMemcpy(lists, pointers, sizeof(pointers), cudaMemcpyHostToDevice));
    return cublasGemmBatchedEx(blas, s.op_a, s.op_b, s.m, s.n, s.k, alpha, lists, CUDA_R_32F, s.lda(), lists + 1,
                               CUDA_R_32F, s.ldb(), beta, lists + 2, CUDA_R_32F, s.ldc(), 1,
                               CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT);
  });

  const cuComplex one = make_cuComplex(1, 0);
  EXPECT(cublasGemmEx(blas, s.op_a, s.op_b, 1, 1, 1, &one, lists, CUDA_C_32F, 1, lists, CUDA_C_32F, 1, &one, lists,
                      CUDA_C_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
  CHECK(cudaFree(lists));
  CHECK(cublasDestroy(blas));
  puts("PASS");
}
