// cuBLAS's gemm in single and double precision: transposes, edges, long sums, batches, and zeros for alpha and beta.
// flags: -lcublas
#include "blas_check.h"

constexpr cublasOperation_t kN = CUBLAS_OP_N, kT = CUBLAS_OP_T;
cublasHandle_t blas;

template <typename T>
void Single(Shape s) {
  Array<T> a(s.a_size()), b(s.b_size()), c(s.c_size());
  const T alpha = 2, beta = -0.5;
  CHECK(BLAS(gemm)(blas, s.op_a, s.op_b, s.m, s.n, s.k, &alpha, a.device, s.lda(), b.device, s.ldb(), &beta, c.device,
                   s.ldc()));
  HostGemm(s, alpha, a.want.data(), b.want.data(), beta, c.want.data());
  EXPECT(c.Agrees());
}

// The strided batch shares one b. The list then goes through the matrices of a backwards.
template <typename T>
void Batches(Shape s, int count) {
  Array<T> a(s.a_size() * count), b(s.b_size()), c(s.c_size() * count);
  const T alpha = -1, beta = 2;
  CHECK(BLAS(gemmStridedBatched)(blas, s.op_a, s.op_b, s.m, s.n, s.k, &alpha, a.device, s.lda(), s.a_size(), b.device,
                                 s.ldb(), 0, &beta, c.device, s.ldc(), s.c_size(), count));
  for (int i = 0; i < count; ++i)
    HostGemm(s, alpha, &a.want[i * s.a_size()], b.want.data(), beta, &c.want[i * s.c_size()]);
  EXPECT(c.Agrees());

  std::vector<T*> pointers(3 * count);
  for (int i = 0; i < count; ++i) {
    const int from = (count - 1 - i) * s.a_size();
    pointers[i] = a.device + from;
    pointers[count + i] = b.device;
    pointers[2 * count + i] = c.device + i * s.c_size();
    HostGemm(s, alpha, &a.want[from], b.want.data(), beta, &c.want[i * s.c_size()]);
  }
  T** lists;
  CHECK(cudaMalloc(&lists, pointers.size() * sizeof(T*)));
  CHECK(cudaMemcpy(lists, pointers.data(), pointers.size() * sizeof(T*), cudaMemcpyHostToDevice));
  CHECK(BLAS(gemmBatched)(blas, s.op_a, s.op_b, s.m, s.n, s.k, &alpha, lists, s.lda(), lists + count, s.ldb(), &beta,
                          lists + 2 * count, s.ldc(), count));
  EXPECT(c.Agrees());
  CHECK(cudaFree(lists));
}

template <typename T>
void Zeros(cublasPointerMode_t mode) {
  Array<T> a(1), c(1), scalars(3);
  a.Set({3});
  scalars.Set({0, 2, INFINITY});
  const T* const zero = mode == CUBLAS_POINTER_MODE_HOST ? scalars.want.data() : scalars.device;
  const T *const two = zero + 1, *const infinity = zero + 2;
  const auto gives = [&](T result, int k, const T* alpha, const T* operand, const T* beta, T old) {
    c.Set({old});
    CHECK(BLAS(gemm)(blas, kN, kN, 1, 1, k, alpha, operand, 1, operand, 1, beta, c.device, 1));
    c.want = {result};
    return c.Agrees();
  };
  CHECK(cublasSetPointerMode(blas, mode));
  EXPECT(gives(18, 1, two, a.device, zero, NAN));
  EXPECT(gives(10, 1, zero, nullptr, two, 5));
  EXPECT(gives(0, 1, zero, nullptr, zero, NAN));
  EXPECT(gives(10, 0, infinity, nullptr, two, 5));
  CHECK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
}

template <typename T>
void All() {
  for (cublasOperation_t op_a : {kN, kT}) {
    for (cublasOperation_t op_b : {kN, CUBLAS_OP_C}) {
      Single<T>({op_a, op_b, 131, 70, 37});
      Single<T>({op_a, op_b, 1, 1, 1});
      Single<T>({op_a, op_b, 5, 7, 2500});
    }
  }
  Batches<T>({kT, kN, 19, 13, 23}, 3);
  Zeros<T>(CUBLAS_POINTER_MODE_HOST);
  Zeros<T>(CUBLAS_POINTER_MODE_DEVICE);
}

int main() {
  CHECK(cublasCreate(&blas));
  All<float>();
  All<double>();
  Single<float>({kT, kN, 2, 1, 600000});
  Batches<float>({kN, kT, 130, 67, 9}, 50);
  CHECK(cublasDestroy(blas));
  puts("PASS");
}
