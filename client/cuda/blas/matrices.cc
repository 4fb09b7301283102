// The API of gemv, ger and geam.
#include <fmt/format.h>

#include "client/cuda/blas/operands.h"

namespace hyb::blas {
namespace {

constexpr std::string_view kFile = "blas_matrices.cu";
// Longer sums take several launches, since lavapipe limits a thread's rounds.
constexpr Index kMostTerms = 1 << 18;

runtime::LaunchShape Patches(const cublasContext& context, Index count) {
  return {.grid = GridOf(count), .block = {kPatchRows, kPatchColumns}, .stream = context.stream};
}

runtime::LaunchShape Patches(const cublasContext& context, int m, int n) {
  return Patches(context, Pieces(m, kPatchRows) * Pieces(n, kPatchColumns));
}

template <typename T>
cublasStatus_t Gemv(cublasHandle_t handle, cublasOperation_t op, int m, int n, const T* alpha, const T* a, int lda,
                    const T* x, int incx, const T* beta, T* y, int incy) {
  return Call(handle, [&] {
    const bool transposed = Transposes(op);
    const int rows = transposed ? n : m, terms = transposed ? m : n;
    const Matrices matrix = MatrixOf(a, op, rows, terms, lda);
    Require(incx != 0 && incy != 0);
    if (m == 0 || n == 0) return;
    const Scalar<T> factor = ScalarOf<T>(*handle, alpha), old_factor = ScalarOf<T>(*handle, beta);
    if (Is(factor, 0) && Is(old_factor, 1)) return;
    const std::string entry = fmt::format("gemv<{}, {}, {}>", kNameOf<T>, transposed, incx == 1);
    for (Index done = 0; done < terms; done += kMostTerms) {
      runtime::Launch({kFile, entry}, Patches(*handle, Pieces(rows, transposed ? kPatchColumns : kPatchRows)), rows,
                      static_cast<int>(std::min(kMostTerms, terms - done)), factor, a + done * matrix.column_step,
                      Index{lda}, Vector<const T>{VectorOf(x, terms, incx).first + done * incx, incx},
                      done == 0 ? old_factor : Scalar<T>{.value = 1}, VectorOf(y, rows, incy));
    }
  });
}

template <typename T>
cublasStatus_t Ger(cublasHandle_t handle, int m, int n, const T* alpha, const T* x, int incx, const T* y, int incy,
                   T* a, int lda) {
  return Call(handle, [&] {
    MatrixOf(a, CUBLAS_OP_N, m, n, lda);
    Require(incx != 0 && incy != 0);
    if (m == 0 || n == 0) return;
    runtime::Launch({kFile, fmt::format("ger<{}, {}>", kNameOf<T>, incx == 1)}, Patches(*handle, m, n), m, n,
                    ScalarOf<T>(*handle, alpha), VectorOf(x, m, incx), VectorOf(y, n, incy), a, Index{lda});
  });
}

template <typename T>
cublasStatus_t Geam(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, const T* alpha,
                    const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc) {
  return Call(handle, [&] {
    const Matrices left = MatrixOf(a, op_a, m, n, lda), right = MatrixOf(b, op_b, m, n, ldb);
    MatrixOf(c, CUBLAS_OP_N, m, n, ldc);
    if (m == 0 || n == 0) return;
    // In place, each element must stay where it is.
    Require(a != c || (op_a == CUBLAS_OP_N && lda == ldc));
    Require(b != c || (op_b == CUBLAS_OP_N && ldb == ldc));
    runtime::Launch({kFile, fmt::format("geam<{}, {}>", kNameOf<T>, left.row_step == 1 && right.row_step == 1)},
                    Patches(*handle, m, n), m, n, ScalarOf<T>(*handle, alpha), left, ScalarOf<T>(*handle, beta), right,
                    c, Index{ldc});
  });
}

}  // namespace
}  // namespace hyb::blas

using namespace hyb::blas;  // NOLINT(google-build-using-namespace)

cublasStatus_t cublasSgemv(cublasHandle_t handle, cublasOperation_t op, int m, int n, const float* alpha,
                           const float* a, int lda, const float* x, int incx, const float* beta, float* y, int incy) {
  return Gemv(handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

cublasStatus_t cublasDgemv(cublasHandle_t handle, cublasOperation_t op, int m, int n, const double* alpha,
                           const double* a, int lda, const double* x, int incx, const double* beta, double* y,
                           int incy) {
  return Gemv(handle, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

cublasStatus_t cublasSger(cublasHandle_t handle, int m, int n, const float* alpha, const float* x, int incx,
                          const float* y, int incy, float* a, int lda) {
  return Ger(handle, m, n, alpha, x, incx, y, incy, a, lda);
}

cublasStatus_t cublasDger(cublasHandle_t handle, int m, int n, const double* alpha, const double* x, int incx,
                          const double* y, int incy, double* a, int lda) {
  return Ger(handle, m, n, alpha, x, incx, y, incy, a, lda);
}

cublasStatus_t cublasSgeam(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                           const float* alpha, const float* a, int lda, const float* beta, const float* b, int ldb,
                           float* c, int ldc) {
  return Geam(handle, op_a, op_b, m, n, alpha, a, lda, beta, b, ldb, c, ldc);
}

cublasStatus_t cublasDgeam(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n,
                           const double* alpha, const double* a, int lda, const double* beta, const double* b, int ldb,
                           double* c, int ldc) {
  return Geam(handle, op_a, op_b, m, n, alpha, a, lda, beta, b, ldb, c, ldc);
}
