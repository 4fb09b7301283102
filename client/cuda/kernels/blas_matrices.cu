// gemv, ger and geam. Blocks are patches, with threadIdx.x running down a column.
#include "blas_access.cuh"

struct Cell {
  Index row, column;
};

__device__ Cell CellOfThread(int rows) {
  const unsigned down = (unsigned(rows) + kPatchRows - 1) / kPatchRows;
  return {Index(blockIdx.x % down) * kPatchRows + threadIdx.x, Index(blockIdx.x / down) * kPatchColumns + threadIdx.y};
}

// y = alpha * a * x + beta * y, where a is m x k. Several threads share each sum.
template <typename T, bool kTransposed, bool kUnit>
__global__ void gemv(int m, int k, Scalar<T> alpha, const T* a, Index lda, Vector<T> x, Scalar<T> beta, Vector<T> y) {
  constexpr int kShares = kTransposed ? kPatchRows : kPatchColumns, kSums = kBlockThreads / kShares;
  __shared__ T shares[kShares][kSums + 1];
  const int share = kTransposed ? threadIdx.x : threadIdx.y, slot = kTransposed ? threadIdx.y : threadIdx.x;
  const Index row = Index(blockIdx.x) * kSums + slot;
  const T factor = Read(alpha), old_factor = Read(beta);
  T sum = 0;
  for (Index start = 0; start < (factor == 0 ? 0 : k); start += kShares) {
    const Index i = start + share;
    if (row < m && i < k) sum += a[kTransposed ? row * lda + i : i * lda + row] * At<kUnit>(x, i);
  }
  shares[share][slot] = sum;
  __syncthreads();
  if (share != 0 || row >= m) return;
#pragma unroll
  for (int other = 1; other < kShares; ++other) sum += shares[other][slot];
  Update(At<false>(y, row), factor * sum, old_factor);
}

template <typename T, bool kUnit>
__global__ void ger(int m, int n, Scalar<T> alpha, Vector<T> x, Vector<T> y, T* a, Index lda) {
  const auto [row, column] = CellOfThread(m);
  const T factor = Read(alpha);
  if (row < m && column < n && factor != 0)
    a[column * lda + row] += At<kUnit>(x, row) * (factor * At<false>(y, column));
}

template <typename T, bool kUnit>
__global__ void geam(int m, int n, Scalar<T> alpha, Matrices a, Scalar<T> beta, Matrices b, T* c, Index ldc) {
  const Cell cell = CellOfThread(m);
  const T a_factor = Read(alpha), b_factor = Read(beta);
  if (cell.row >= m || cell.column >= n) return;
  const auto term = [&](T factor, const Matrices& matrix) -> T {
    if (factor == 0) return 0;
    return factor * static_cast<const T*>(
                        matrix.base)[cell.row * (kUnit ? 1 : matrix.row_step) + cell.column * matrix.column_step];
  };
  c[cell.column * ldc + cell.row] = term(a_factor, a) + term(b_factor, b);
}
