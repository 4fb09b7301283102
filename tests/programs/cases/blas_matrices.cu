// cuBLAS's gemv, ger and geam: transposes, steps of either sign, long sums, and operands that must not be read.
// flags: -lcublas
#include "blas_check.h"

constexpr cublasOperation_t kN = CUBLAS_OP_N, kT = CUBLAS_OP_T;
cublasHandle_t blas;

template <typename T>
void Gemv(cublasOperation_t op, int m, int n, int incx, int incy, T beta) {
  const int lda = m + 1, rows = op == kN ? m : n, terms = op == kN ? n : m;
  Array<T> a(lda * n), x(terms * abs(incx)), y(rows * abs(incy));
  if (beta == 0) y.want[0] = NAN;
  y.Upload();
  const T alpha = 2;
  CHECK(BLAS(gemv)(blas, op, m, n, &alpha, a.device, lda, x.device, incx, &beta, y.device, incy));
  for (int i = 0; i < rows; ++i) {
    T& out = y.At(i, rows, incy);
    out = beta == 0 ? 0 : beta * out;
    for (int l = 0; l < terms; ++l) out += alpha * a.want[op == kN ? i + l * lda : l + i * lda] * x.At(l, terms, incx);
  }
  EXPECT(y.Agrees());
}

template <typename T>
void Ger(int m, int n, int incx, int incy) {
  const int lda = m + 2;
  Array<T> a(lda * n), x(m * abs(incx)), y(n * abs(incy));
  const T alpha = -3;
  CHECK(BLAS(ger)(blas, m, n, &alpha, x.device, incx, y.device, incy, a.device, lda));
  for (int i = 0; i < m * n; ++i) a.want[i % m + i / m * lda] += alpha * x.At(i % m, m, incx) * y.At(i / m, n, incy);
  EXPECT(a.Agrees());
}

template <typename T>
void Geam(int m, int n) {
  Array<T> a(m * n), c(m * n);
  const T two = 2, zero = 0;
  CHECK(BLAS(geam)(blas, kN, kT, m, n, &two, c.device, m, &two, a.device, n, c.device, m));
  for (int i = 0; i < m * n; ++i) c.want[i] = 2 * c.want[i] + 2 * a.want[i / m + i % m * n];
  EXPECT(c.Agrees());
  CHECK(BLAS(geam)(blas, kN, kN, m, n, &two, a.device, m, &zero, nullptr, m, c.device, m));
  for (int i = 0; i < m * n; ++i) c.want[i] = 2 * a.want[i];
  EXPECT(c.Agrees());
  EXPECT(BLAS(geam)(blas, kT, kN, m, n, &two, c.device, n, &two, a.device, m, c.device, m) ==
         CUBLAS_STATUS_INVALID_VALUE);
}

int main() {
  CHECK(cublasCreate(&blas));
  for (cublasOperation_t op : {kN, kT}) {
    Gemv<float>(op, 70, 45, 1, 1, 0);
    Gemv<double>(op, 33, 100, -2, -3, 0.5);
  }
  Gemv<double>(kN, 2, 600000, -1, 1, 2);
  Ger<float>(70, 19, 1, 1);
  Ger<double>(33, 9, -2, -1);
  Geam<float>(45, 18);
  Geam<double>(3, 70);
  CHECK(cublasDestroy(blas));
  puts("PASS");
}
