// wmma SIDE: times products of square matrices of halves, summed in floats, and checks them. SIDE is a multiple of 128.
#include <mma.h>

#include <cstdlib>
#include <random>
#include <type_traits>

#include "stopwatch.h"

namespace {

namespace wmma = nvcuda::wmma;

using Left = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
template <bool kByRows>
using Right =
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, std::conditional_t<kByRows, wmma::row_major, wmma::col_major>>;
using Sum = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// Each warp makes one fragment, straight from global memory. B lies by columns.
__global__ void Direct(const half* a, const half* b, float* c, int side) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * 16;
  const int column = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
  Sum sum;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < side; k += 16) {
    Left left;
    Right<false> right;
    wmma::load_matrix_sync(left, &a[row * side + k], side);
    wmma::load_matrix_sync(right, &b[column * side + k], side);
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(&c[row * side + column], sum, side, wmma::mem_row_major);
}

constexpr int kTile = 128, kDepth = 64, kSkew = 8, kThreads = 256;

template <int kLines, int kLength>
__device__ void Stage(half (&to)[kLines][kLength + kSkew], const half* from, int side) {
#pragma unroll
  for (int i = 0; i < kLines * kLength / 8; i += kThreads) {
    const unsigned line = (i + threadIdx.x) / (kLength / 8), place = threadIdx.x % (kLength / 8) * 8;
    *reinterpret_cast<int4*>(&to[line][place]) = *reinterpret_cast<const int4*>(&from[line * side + place]);
  }
}

// Each block makes a tile through shared memory, and each of its warps two by four fragments.
template <bool kByRows>
__global__ void Tiled(const half* a, const half* b, float* c, int side) {
  constexpr int kLines = kByRows ? kDepth : kTile, kLength = kByRows ? kTile : kDepth;
  __shared__ __align__(32) half lefts[kTile][kDepth + kSkew], rights[kLines][kLength + kSkew];
  const int top = blockIdx.y * kTile, start = blockIdx.x * kTile;
  const int row = threadIdx.x / 64 * 32, column = threadIdx.x / 32 % 2 * 64;
  Sum sums[2][4];
  for (int i = 0; i < 8; ++i) wmma::fill_fragment(sums[i / 4][i % 4], 0);
  for (int deep = 0; deep < side; deep += kDepth) {
    Stage<kTile, kDepth>(lefts, &a[top * side + deep], side);
    Stage<kLines, kLength>(rights, &b[kByRows ? deep * side + start : start * side + deep], side);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kDepth; k += 16) {
      Left left[2];
      for (int i = 0; i < 2; ++i) wmma::load_matrix_sync(left[i], &lefts[row + 16 * i][k], kDepth + kSkew);
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        Right<kByRows> right;
        const int at = column + 16 * j;
        wmma::load_matrix_sync(right, kByRows ? &rights[k][at] : &rights[at][k], kLength + kSkew);
        for (int i = 0; i < 2; ++i) wmma::mma_sync(sums[i][j], left[i], right, sums[i][j]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    float* const to = &c[(top + row + i / 4 * 16) * side + start + column + i % 4 * 16];
    wmma::store_matrix_sync(to, sums[i / 4][i % 4], side, wmma::mem_row_major);
  }
}

}  // namespace

int main(int, char** argv) {
  const int side = std::atoi(argv[1]);
  const std::size_t count = std::size_t(side) * side;
  std::mt19937 random(1);
  std::vector<half> factors(2 * count);
  for (half& value : factors) value = __float2half(float(random() % 17) - 8);  // Sums of these are exact.

  half* a = nullptr;
  float* c = nullptr;
  cudaMalloc(&a, 2 * count * sizeof(half));
  cudaMalloc(&c, count * sizeof(float));
  cudaMemcpy(a, factors.data(), 2 * count * sizeof(half), cudaMemcpyHostToDevice);
  const half* const b = a + count;

  const auto run = [&](const char* name, bool by_rows, const auto& launch) {
    cudaMemset(c, 0, count * sizeof(float));
    Time(name, launch);
    std::vector<float> product(count);
    if (cudaMemcpy(product.data(), c, count * sizeof(float), cudaMemcpyDeviceToHost) != cudaSuccess) return false;
    for (int sample = 0; sample < 1000; ++sample) {
      const std::size_t row = random() % side, column = random() % side;
      float sum = 0;
      for (std::size_t k = 0; k < std::size_t(side); ++k) {
        sum += __half2float(factors[row * side + k]) *
               __half2float(factors[count + (by_rows ? k * side + column : column * side + k)]);
      }
      if (product[row * side + column] != sum) return false;
    }
    return true;
  };
  const dim3 tiles(side / kTile, side / kTile);
  const bool right =
      run("direct", false, [&] { Direct<<<dim3(side / 64, side / 64), dim3(128, 4)>>>(a, b, c, side); }) &&
      run("tiled", false, [&] { Tiled<false><<<tiles, kThreads>>>(a, b, c, side); }) &&
      run("tiled-by-rows", true, [&] { Tiled<true><<<tiles, kThreads>>>(a, b, c, side); });
  return right ? 0 : 1;
}
