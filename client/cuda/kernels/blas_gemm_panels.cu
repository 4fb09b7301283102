// The matrix product for the CPU, after Goto. Both operands are first packed into panels, in the order of their use
// and padded with zeros. A block is then a vector of lanes that keeps its part of c in registers, with no barrier.
#include "blas_access.cuh"

// Panel p has element (p * kWidth + i, depth) at (p * k + depth) * kWidth + i. Threads run the way the matrix lies.
template <typename In, typename T, int kWidth, bool kDown>
__global__ void pack(Matrices matrix, int rows, int k, int first_batch, Scalar<T> alpha, T* __restrict__ packed) {
  if (Read(alpha) == 0) return;
  const unsigned panels = (unsigned(rows) + kWidth - 1) / kWidth, slices = (unsigned(k) + kPackDepth - 1) / kPackDepth;
  const Index panel = kDown ? blockIdx.x % panels : blockIdx.x / slices;
  const Index first_depth = Index(kDown ? blockIdx.x / panels : blockIdx.x % slices) * kPackDepth;
  const In* const from = Start<const In>(matrix, first_batch + Index(blockIdx.y));
  T* const to = packed + (Index(blockIdx.y) * panels + panel) * k * kWidth;
  if constexpr (kDown) {
    const Index row = panel * kWidth + threadIdx.x;
    for (Index depth = first_depth; depth < min(first_depth + kPackDepth, Index(k)); ++depth)
      to[depth * kWidth + threadIdx.x] = row < rows ? T(from[depth * matrix.column_step + row]) : T(0);
  } else {
    const Index depth = first_depth + threadIdx.x;
    if (depth >= k) return;
    T values[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const Index row = panel * kWidth + i;
      const T value = T(from[min(row, Index(rows - 1)) * matrix.row_step + depth]);
      values[i] = row < rows ? value : T(0);
    }
#pragma unroll
    for (int i = 0; i < kWidth; ++i) to[depth * kWidth + i] = values[i];
  }
}

// Successive blocks share a panel of a, which stays in the core's own cache.
template <typename Out, typename T, int kOwnRows>
__global__ void panels(Product<T> product, const T* a, const T* b) {
  constexpr int kRows = kOwnRows * kPanelThreads;
  const unsigned down = (unsigned(product.m) + kRows - 1) / kRows;
  const unsigned across = (unsigned(product.n) + kPanelColumns - 1) / kPanelColumns;
  const Index a_panel = blockIdx.x / across, b_panel = blockIdx.x % across;
  const T alpha = product.k == 0 ? 0 : Read(product.alpha), beta = Read(product.beta);
  a += (Index(blockIdx.y) * down + a_panel) * product.k * kRows;
  b += (Index(blockIdx.y) * across + b_panel) * product.k * kPanelColumns;

  T sums[kPanelColumns][kOwnRows] = {};
  const Index k = alpha == 0 ? 0 : product.k;
  for (Index depth = 0; depth < k; ++depth) {
#pragma unroll
    for (int j = 0; j < kPanelColumns; ++j) {
#pragma unroll
      for (int i = 0; i < kOwnRows; ++i)
        sums[j][i] += a[depth * kRows + i * kPanelThreads + threadIdx.x] * b[depth * kPanelColumns + j];
    }
  }

  Out* const c = Start<Out>(product.c, product.first_batch + Index(blockIdx.y));
#pragma unroll
  for (int j = 0; j < kPanelColumns; ++j) {
#pragma unroll
    for (int i = 0; i < kOwnRows; ++i) {
      const Index row = a_panel * kRows + i * kPanelThreads + threadIdx.x, column = b_panel * kPanelColumns + j;
      if (row < product.m && column < product.n)
        Update(c[column * product.c.column_step + row], alpha * sums[j][i], beta);
    }
  }
}
