// What only a CUDA device runs, from files that hold their host code too.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CudaNative : public DeviceTest {
 protected:
  void SetUp() override {
    if (device().kind != "cuda") GTEST_SKIP() << "only CUDA devices have this part of the dialect";
  }
};

TEST_P(CudaNative, TensorCoresMultiplyTiles) {
  const Kernel kernel = Cuda(R"(
    #include <cuda_fp16.h>
    #include <mma.h>
    #include <cstdio>
    using namespace nvcuda;

    __global__ void multiply(const float* a, const float* b, float* c) {
      __shared__ __align__(32) half tiles[2][256];
      for (int i = threadIdx.x; i < 256; i += 32) tiles[0][i] = __float2half(a[i]), tiles[1][i] = __float2half(b[i]);
      __syncwarp();
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
      wmma::fragment<wmma::accumulator, 16, 16, 16, float> product;
      wmma::fill_fragment(product, 0.5f);
      wmma::load_matrix_sync(left, tiles[0], 16);
      wmma::load_matrix_sync(right, tiles[1], 16);
      wmma::mma_sync(product, left, right, product);
      wmma::store_matrix_sync(c, product, 16, wmma::mem_row_major);
    }

    int main() {
      float* all;
      if (cudaMalloc(&all, 3 * 256 * sizeof(float)) != cudaSuccess) return std::puts("no memory");
      multiply<<<1, 32>>>(all, all + 256, all + 512);
    })");
  std::vector<float> a(256), b(256), want(256, 0.5F);
  for (int i = 0; i < 256; ++i) a[i] = i % 7 - 3, b[i] = i % 11 - 4;
  for (int i = 0; i < 256; ++i) {
    for (int k = 0; k < 16; ++k) want[i] += a[i / 16 * 16 + k] * b[k * 16 + i % 16];
  }
  const Buffer<float> c = context().Zeros<float>(256);
  kernel({.grid = {1}, .block = {32}}, context().Upload(a), context().Upload(b), c);
  EXPECT_EQ(c.Download(), want);
}

TEST_P(CudaNative, InlinePtxRecursionAndTheHeapWork) {
  const Kernel kernel = Cuda(R"(
    __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    __global__ void f(int n, unsigned* out) {
      unsigned block, bit;
      asm("mov.u32 %0, %%ctaid.x;" : "=r"(block));
      asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; selp.u32 %0, 1000, 2000, p; }" : "=r"(bit) : "r"(block));
      volatile int* cell = static_cast<int*>(malloc(sizeof(int)));
      *cell = fibonacci(n + blockIdx.x);
      out[block] = bit + *cell;
      free(const_cast<int*>(cell));
    })");
  const Buffer<unsigned> out = context().Zeros<unsigned>(2);
  kernel({.grid = {2}, .block = {1}}, 9, out);
  EXPECT_THAT(out.Download(), ElementsAre(2034, 1055));
}

TEST_P(CudaNative, BlocksOfAClusterReadEachOthersSharedMemory) {
  if (device().limits.cluster_blocks == 0) GTEST_SKIP() << "the device has no block clusters";
  const Module module = Compile({.text = R"(
    #include <cooperative_groups.h>
    #include <stdexcept>
    namespace cg = cooperative_groups;

    __device__ void pass_round(int* out) {
      __shared__ int own;
      cg::cluster_group cluster = cg::this_cluster();
      own = 100 * cg::this_grid().cluster_rank() + blockIdx.x;
      cluster.sync();
      out[blockIdx.x] = *cluster.map_shared_rank(&own, (cluster.block_rank() + 1) % cluster.num_blocks());
      cluster.sync();
    }
    __global__ void given(int* out) { pass_round(out); }
    __global__ void __cluster_dims__(2, 1, 1) declared(int* out) { pass_round(out); }

    void launch(int* out) {
      declared<<<6, 32>>>(out);
      if (cudaGetLastError() != cudaSuccess) throw std::runtime_error("launch");
    })"});
  const Buffer<int> out = context().Zeros<int>(6);
  module["given"]({.grid = {6}, .block = {32}, .cluster = {3}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(1, 2, 0, 104, 105, 103));
  module["declared"]({.grid = {6}, .block = {32}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(1, 0, 103, 102, 205, 204));
  EXPECT_THAT(ErrorOf([&] { module["declared"]({.grid = {5}, .block = {32}}, out); }), IsRefusal(HasSubstr("cluster")));
}

TEST_P(CudaNative, AGridBarrierWaitsForEveryBlock) {
  const Kernel kernel = Cuda(R"(
    #include <cooperative_groups.h>
    __global__ void f(int* count, int* seen) {
      atomicAdd(count, 1);
      cooperative_groups::this_grid().sync();
      seen[blockIdx.x] = *static_cast<volatile int*>(count);
    })");
  const Buffer<int> seen = context().Zeros<int>(8);
  kernel({.grid = {8}, .block = {64}}, context().Zeros<int>(1), seen);
  EXPECT_THAT(seen.Download(), Each(8 * 64));
}

TEST_P(CudaNative, DynamicSharedMemoryReachesTheDevicesLimit) {
  const Kernel kernel = Cuda(R"(
    __global__ void f(unsigned words, unsigned* sum) {
      extern __shared__ unsigned all[];
      for (unsigned i = threadIdx.x; i < words; i += blockDim.x) all[i] = i;
      __syncthreads();
      for (unsigned i = threadIdx.x; i < words; i += blockDim.x) atomicAdd(sum, all[words - 1 - i]);
    })");
  const std::uint64_t words = device().limits.shared_bytes / 4;
  const Buffer<unsigned> sum = context().Zeros<unsigned>(1);
  kernel({.grid = {1}, .shared_bytes = 4 * words}, words, sum);
  EXPECT_THAT(sum.Download(), ElementsAre(words * (words - 1) / 2));
}

TEST_P(CudaNative, OccupancyFollowsSharedMemory) {
  const Kernel kernel = Cuda(R"(
    __global__ void f(int* out) {
      extern __shared__ int cells[];
      int own[100];
      for (int i = 0; i < out[0]; ++i) own[i] = cells[i];
      out[threadIdx.x] = own[out[1]];
    })");
  const KernelResources free = kernel.Prepare({.block = {256}});
  EXPECT_GT(free.registers, 0U);
  EXPECT_GE(free.private_bytes, 400U);
  EXPECT_GT(free.occupancy, 0.5);
  EXPECT_LE(free.occupancy, 1.0);
  EXPECT_EQ(kernel.Prepare({.block = {256}, .shared_bytes = device().limits.shared_bytes}).resident_blocks, 1U);
}

// Reading %pm0 keeps these kernels from falling back to the portable route.
TEST_P(CudaNative, VariablesAndReportsWorkBesideInlinePtx) {
  const Module module = Compile({.text = R"(
    __constant__ int step = 1;
    static __device__ int start = 5;
    namespace state { __device__ int total[2]; }
    __device__ int* last = &state::total[1];
    __device__ int lane() { int id; asm("mov.u32 %0, %%pm0; mov.u32 %0, %%laneid;" : "=r"(id)); return id; }
    __device__ __noinline__ int calls() { static int count = 0; return ++count; }
    __device__ int twice(int x) { return 2 * x; }
    __device__ int place(int x) { return x + blockIdx.x + gridDim.x; }
    __device__ int (*const operations[])(int) = {twice, place};
    __global__ void add(int which) { state::total[1] += step * operations[which](calls()) + lane(); }
    __global__ void show(const char* name) {
      printf(*last % 2 ? "odd %s %*d %.2s\n" : "even %s %*d %.2s\n", name, 5, start + *last + lane(), name);
      assert(calls() < 4);
    })"});
  const LaunchOptions one = {.grid = {1}, .block = {1}};
  module["add"](one, 0);
  module.Variable<int>("step").Fill(10);
  module.Variable<int>("start").Fill(1000);
  module["add"](one, 1);
  EXPECT_THAT(module.Variable<int>("state::total").Download(), ElementsAre(0, 32));
  const Buffer<char> name = context().Upload(std::string_view("total\0", 6));
  module["show"](one, name);
  EXPECT_EQ(printed(), "even total  1032 to\n");
  EXPECT_THAT(ErrorOf([&] { module["show"](one, name); }),
              IsFailure(HasSubstr("kernel.cu:14: assertion `calls() < 4`")));
}

TEST_P(CudaNative, InlinePtxBesideAChangeableFunctionPointerIsRefusedWithTheReason) {
  const auto launch = [&] {
    Cuda(R"(
      __device__ int twice(int x) { return 2 * x; }
      __device__ int (*operation)(int) = twice;
      __global__ void f(int* out) { int id; asm("mov.u32 %0, %%pm0;" : "=r"(id)); *out = operation(id); })")(
        {.grid = {1}, .block = {1}}, context().Zeros<int>(1));
  };
  EXPECT_THAT(ErrorOf(launch), IsRefusal(HasSubstr("addresses of functions, with other kernels")));
}

HYB_ON_EVERY_DEVICE(CudaNative);

}  // namespace
}  // namespace hyb::test
