// The matrix product for GPUs. A block stages slices of a and b in shared memory, and a thread keeps a square of c in
// registers. The next slices are on their way while it works on these.
#include "blas_access.cuh"

constexpr int kDepth = 8;
// A thread's rows come in runs of this length, so that each is one load from shared memory.
constexpr int kRun = 4;

__device__ int PlaceInTile(int thread, int i) { return (i / kRun * kTileThreads + thread) * kRun + i % kRun; }

// A thread's share of a slice. Neighbouring threads take neighbours in memory, whichever way the matrix lies.
template <typename In, typename T, int kSide>
class Share {
 public:
  __device__ Share(const Matrices& matrix, Index batch, Index first_row, int rows) {
    const int thread = threadIdx.y * kTileThreads + threadIdx.x;
    const bool down = matrix.row_step == 1;
    row_ = down ? thread % kSide : thread / kDepth;
    depth_ = down ? thread / kSide : thread % kDepth;
    row_jump_ = down ? 0 : kBlockThreads / kDepth;
    depth_jump_ = down ? kBlockThreads / kSide : 0;
    rows_left_ = int(rows - first_row) - row_;
    next_ = Start<const In>(matrix, batch) + (first_row + row_) * matrix.row_step + depth_ * matrix.column_step;
    jump_ = row_jump_ * matrix.row_step + depth_jump_ * matrix.column_step;
    slice_ = kDepth * matrix.column_step;
  }

  __device__ void Fetch(int depth_left) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const bool inside = i * row_jump_ < rows_left_ && depth_ + i * depth_jump_ < depth_left;
      values_[i] = inside ? T(next_[i * jump_]) : T(0);
    }
    next_ += slice_;
  }

  __device__ void Stage(T (&slice)[kDepth][kSide + kRun]) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) slice[depth_ + i * depth_jump_][row_ + i * row_jump_] = values_[i];
  }

 private:
  static constexpr int kCount = kSide * kDepth / kBlockThreads;

  const In* next_;
  Index jump_, slice_;
  int row_, depth_, row_jump_, depth_jump_, rows_left_;
  T values_[kCount];
};

template <typename In, typename Out, typename T, int kOwn>
__global__ void __launch_bounds__(kBlockThreads, 2) tiles(Product<T> product) {
  constexpr int kSide = kTileThreads * kOwn;
  __shared__ __align__(16) T a_slice[kDepth][kSide + kRun];
  __shared__ __align__(16) T b_slice[kDepth][kSide + kRun];
  const unsigned down = (unsigned(product.m) + kSide - 1) / kSide;
  const Index first_row = Index(blockIdx.x % down) * kSide, first_column = Index(blockIdx.x / down) * kSide;
  const Index batch = product.first_batch + Index(blockIdx.y);
  const T alpha = product.k == 0 ? 0 : Read(product.alpha), beta = Read(product.beta);

  T sums[kOwn][kOwn] = {};
  if (alpha != 0) {
    Share<In, T, kSide> a(product.a, batch, first_row, product.m), b(product.b, batch, first_column, product.n);
    a.Fetch(product.k);
    b.Fetch(product.k);
    for (int left = product.k; left > 0; left -= kDepth) {
      a.Stage(a_slice);
      b.Stage(b_slice);
      __syncthreads();
      a.Fetch(left - kDepth);
      b.Fetch(left - kDepth);
#pragma unroll
      for (int depth = 0; depth < kDepth; ++depth) {
#pragma unroll
        for (int j = 0; j < kOwn; ++j) {
#pragma unroll
          for (int i = 0; i < kOwn; ++i)
            sums[j][i] += a_slice[depth][PlaceInTile(threadIdx.x, i)] * b_slice[depth][PlaceInTile(threadIdx.y, j)];
        }
      }
      __syncthreads();
    }
  }

  Out* const c = Start<Out>(product.c, batch);
#pragma unroll
  for (int j = 0; j < kOwn; ++j) {
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      const Index row = first_row + PlaceInTile(threadIdx.x, i), column = first_column + PlaceInTile(threadIdx.y, j);
      if (row < product.m && column < product.n)
        Update(c[column * product.c.column_step + row], alpha * sums[j][i], beta);
    }
  }
}
