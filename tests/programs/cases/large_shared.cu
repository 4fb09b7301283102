// More dynamic shared memory than a Vulkan driver has.
#include "check.h"

constexpr int kCells = 20'000, kThreads = 250, kBlocks = 3;

__global__ void Reverse(int* out) {
  extern __shared__ int cells[];
  for (int i = threadIdx.x; i < kCells; i += kThreads) cells[i] = i + blockIdx.x;
  __syncthreads();
  out[blockIdx.x * kThreads + threadIdx.x] = cells[kCells - 1 - threadIdx.x];
}

int main() {
  int got[kBlocks * kThreads], *out;
  CHECK(cudaMalloc(&out, sizeof got));
  CHECK(cudaFuncSetAttribute(Reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, kCells * sizeof(int)));
  Reverse<<<kBlocks, kThreads, kCells * sizeof(int)>>>(out);
  CHECK(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
  for (int i = 0; i < kBlocks * kThreads; ++i) EXPECT(got[i] == kCells - 1 - i % kThreads + i / kThreads);
  puts("PASS");
}
