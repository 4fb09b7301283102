// Kernels that use CUB, libcu++, Thrust, cuRAND or PyTorch's types, outside a whole program.
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Library : public DeviceTest {};

TEST_P(Library, CubSortsAndScansABlock) {
  const Kernel kernel = Cuda(R"(
    #include <cub/cub.cuh>
    #include <iostream>
    #include <vector>

    template <int kThreads, int kEach>
    __global__ void sort_and_sum(int* keys, int* sums) {
      using Sort = cub::BlockRadixSort<int, kThreads, kEach>;
      using Scan = cub::BlockScan<int, kThreads>;
      __shared__ union { typename Sort::TempStorage sort; typename Scan::TempStorage scan; } storage;
      int own[kEach];
      cub::LoadDirectBlocked(threadIdx.x, keys, own);
      Sort(storage.sort).Sort(own);
      cub::StoreDirectBlocked(threadIdx.x, keys, own);
      __syncthreads();
      Scan(storage.scan).InclusiveSum(own, own);
      cub::StoreDirectBlocked(threadIdx.x, sums, own);
    }

    int main() {
      std::vector<int> host(512);
      int* keys = nullptr;
      cudaMalloc(&keys, 2 * sizeof(int) * host.size());
      sort_and_sum<128, 4><<<1, 128>>>(keys, keys + host.size());
      std::cout << cudaGetErrorString(cudaDeviceSynchronize()) << std::endl;
    })",
                             "sort_and_sum<128, 4>");
  std::vector<int> want(512);
  for (int i = 0; i < 512; ++i) want[i] = i * 7919 % 1009 - 500;
  const Buffer<int> keys = context().Upload(want), sums = context().Zeros<int>(want.size());
  kernel({.grid = {1}, .block = {128}}, keys, sums);
  std::ranges::sort(want);
  EXPECT_EQ(keys.Download(), want);
  std::partial_sum(want.begin(), want.end(), want.begin());
  EXPECT_EQ(sums.Download(), want);
}

TEST_P(Library, LibcudacxxTypesGoByValue) {
  const Kernel kernel = Cuda(R"(
    #include <cuda/std/array>
    #include <cuda/std/complex>
    #include <cuda/std/span>
    #include <cuda/std/tuple>
    namespace cs = cuda::std;
    __global__ void f(char shift, cs::complex<float> z, cs::array<short, 3> picks, cs::tuple<char, double, int> rest,
                      cs::span<float> out) {
      const cs::complex<float> square = z * z;
      const auto [small, real, whole] = rest;
      const float values[] = {square.real(), square.imag(), float(small + real + whole)};
      if (threadIdx.x < out.size()) out[threadIdx.x] = values[picks[threadIdx.x]] + shift;
    })");
  struct Tuple {
    char small;
    double real;
    int whole;
  };
  struct Span {
    std::uint64_t data;
    std::uint64_t size;
  };
  const Buffer<float> out = context().Zeros<float>(4);
  kernel({.grid = {1}, .block = {32}}, 1, std::array{3.0F, 2.0F}, std::array<std::int16_t, 3>{2, 0, 1},
         Tuple{7, 0.5, 100}, Span{out.address(), 3});
  EXPECT_THAT(out.Download(), ElementsAre(108.5, 6, 13, 0));
}

TEST_P(Library, ThrustsComplexAndLibcudacxxsAtomics) {
  const Kernel kernel = Cuda(R"(
    #include <thrust/complex.h>
    #include <cuda/atomic>
    __global__ void f(thrust::complex<float> z, int* out) {
      cuda::atomic_ref<int, cuda::thread_scope_device>(*out).fetch_add(thrust::norm(z), cuda::memory_order_relaxed);
    })");
  const Buffer<int> out = context().Zeros<int>(1);
  kernel({.grid = {2}, .block = {32}}, std::array{3.0F, 4.0F}, out);
  EXPECT_THAT(out.Download(), ElementsAre(64 * 25));
}

TEST_P(Library, AnErrorInAKernelThatUsesCubIsItsOwn) {
  EXPECT_THAT(ErrorOf([&] {
                Cuda(
                    "#include <cub/warp/warp_reduce.cuh>\n"
                    "__global__ void f(int* out) { cub::WarpReduce<int>::Absent(out); }")({.grid = {1}},
                                                                                          context().Zeros<int>(1));
              }),
              IsRefusal(HasSubstr("Absent")));
}

TEST_P(Library, PackedTensorAccessorsGoByValue) {
  const Kernel kernel = Cuda(R"(
    #include <torch/extension.h>
    template <typename scalar_t>
    __global__ void row_sums(const torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> in,
                             at::PackedTensorAccessor64<scalar_t, 1> out) {
      at::acc_type<scalar_t, true> sum = 0;
      if (threadIdx.x >= in.size(0)) return;
      const auto row = in[threadIdx.x];
      for (int i = 0; i < row.size(0); ++i) sum += row[i];
      out[threadIdx.x] = sum;
    }
    torch::Tensor sums(torch::Tensor in) { return in.sum(1); })",
                             "row_sums<float>");
  const Buffer<float> in = context().Upload(std::vector<float>{1, 2, 30, 40, 500, 600});
  const Buffer<float> out = context().Zeros<float>(4);
  // The input is transposed, and the output has gaps.
  kernel({.grid = {1}, .block = {32}}, Named("in.data_", in), Named("in.sizes_", std::array{2, 3}),
         Named("in.strides_", std::array{1, 2}), Named("out.data_", out), Named("out.sizes_[0]", 2),
         Named("out.strides_[0]", 2));
  EXPECT_THAT(out.Download(), ElementsAre(531, 0, 642, 0));
}

TEST_P(Library, TorchsNarrowFloatsRoundAsTorchsDo) {
  const Kernel kernel = Cuda(R"(
    #define __CUDA_NO_HALF_OPERATORS__
    #define __CUDA_NO_HALF_CONVERSIONS__
    #include <ATen/ATen.h>
    __global__ void f(c10::Half h, at::BFloat16 b, float* out) {
      out[0] = h + 1;     // 2049 is no half.
      out[1] = h + 1.0f;
      out[2] = b * b;     // Nor is 289 a bfloat16.
      out[3] = -b / 2.0;
      out[4] = __half2float(__hmul(h, at::Half(2)));
      out[5] = std::numeric_limits<at::Half>::lowest();
      out[6] = std::numeric_limits<at::BFloat16>::epsilon();
      out[7] = h > b ? sqrt(h * 2) : 0;
    })");
  const Buffer<float> out = context().Zeros<float>(8);
  kernel({.grid = {1}, .block = {1}}, 2048.0F, 17.0F, out);
  EXPECT_THAT(out.Download(), ElementsAre(2048, 2049, 288, -8.5, 4096, -65504, 1.0 / 128, 64));
}

TEST_P(Library, TorchsHalvesCompare) {
  const Buffer<int> out = context().Zeros<int>(1);
  Cuda(R"(
    #include <ATen/ATen.h>
    __global__ void f(int* out, float x) {
      const at::Half a = x, b = 2 * x;
      *out = (a < b) + 2 * (a == b) + 4 * (a > 0) + 8 * (2.5 <= b) + 16 * (at::BFloat16(x) != x);
    })")({.grid = {1}, .block = {1}}, out, 1.5F);
  EXPECT_EQ(out.Download().front(), 13);
}

TEST_P(Library, TorchsAtomicsLoopsAndShuffles) {
  const Kernel kernel = Cuda(R"(
    #include <ATen/cuda/CUDAApplyUtils.cuh>
    #include <ATen/cuda/detail/KernelUtils.h>
    __global__ void f(float* out) {
      __shared__ at::Half halves[2];
      __shared__ __align__(4) uint8_t bytes[4];
      if (threadIdx.x < 4) halves[threadIdx.x % 2] = bytes[threadIdx.x] = 0;
      __syncthreads();
      CUDA_KERNEL_LOOP(i, 100) {
        atomicAdd(&halves[i % 2], at::Half(i % 2 + 1));
        gpuAtomicAdd(&bytes[i % 2 + 1], uint8_t(7));
        gpuAtomicMax(&out[0], float(i));
      }
      const at::Half next = WARP_SHFL_DOWN(at::Half(threadIdx.x), 3);
      __syncthreads();
      if (threadIdx.x == 0) out[1] = halves[1], out[2] = bytes[1], out[3] = bytes[0] + bytes[3], out[4] = next;
    })");
  const Buffer<float> out = context().Zeros<float>(5);
  kernel({.grid = {1}, .block = {32}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(99, 100, 350 % 256, 0, 3));
}

TEST_P(Library, AProjectMayDefineWhatItDoesNotInclude) {
  const Buffer<float> out = context().Zeros<float>(1);
  Cuda(R"(
    #include <torch/extension.h>
    __device__ float atomicAdd(at::Half*, at::Half) { return 3; }
    __device__ float WARP_SHFL(float) { return 4; }
    __global__ void f(float* out) { at::Half x = 0; *out = std::get<0>(std::make_tuple(atomicAdd(&x, x))) + WARP_SHFL(0) + C10_WARP_SIZE; })")(
      {.grid = {1}, .block = {1}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(39));
}

TEST_P(Library, SobolWithOneBitForEachDirectionReversesTheGrayCode) {
  const Kernel kernel = Cuda(R"(
    #include <curand_kernel.h>
    __global__ void f(float* uniform, float* normal) {
      curandDirectionVectors32_t narrow;
      curandDirectionVectors64_t wide;
      for (int i = 0; i < 64; ++i) wide[i] = 1ULL << (63 - i), narrow[i % 32] = 1U << (31 - i % 32);
      curandStateSobol32 plain;
      curand_init(narrow, threadIdx.x, &plain);
      curand(&plain);
      uniform[threadIdx.x] = curand_uniform(&plain);
      curandStateScrambledSobol64 scrambled;
      curand_init(wide, 1ULL << 61, threadIdx.x, &scrambled);
      normal[threadIdx.x] = curand_normal(&scrambled);
    })");
  const Buffer<float> uniform = context().Zeros<float>(4), normal = context().Zeros<float>(4);
  kernel({.grid = {1}, .block = {4}}, uniform, normal);
  EXPECT_THAT(uniform.Download(), ElementsAre(0.5, 0.75, 0.25, 0.375));
  // The quantiles of 1/8, 5/8, 7/8 and 3/8.
  EXPECT_THAT(normal.Download(), ::testing::Pointwise(::testing::FloatNear(1e-5F),
                                                      std::vector{-1.150349F, 0.318639F, 1.150349F, -0.318639F}));
}

HYB_ON_EVERY_DEVICE(Library);

}  // namespace
}  // namespace hyb::test
