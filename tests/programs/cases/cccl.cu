// Thrust, CUB's look-back scan and libcu++, unpatched.
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include "check.h"

__global__ void Count(int* total) { cuda::atomic_ref<int, cuda::thread_scope_device>(*total).fetch_add(2); }

int main() {
  constexpr int kCount = 50000;
  thrust::device_vector<int> in(kCount), out(kCount);
  thrust::sequence(in.begin(), in.end());
  Count<<<3, 40>>>(in.data().get());
  EXPECT(thrust::reduce(in.begin(), in.end()) == kCount / 2 * (kCount - 1) + 240);
  size_t bytes = 0;
  CHECK(cub::DeviceScan::InclusiveSum(nullptr, bytes, in.data().get(), out.data().get(), kCount));
  thrust::device_vector<char> scratch(bytes);
  CHECK(cub::DeviceScan::InclusiveSum(scratch.data().get(), bytes, in.data().get(), out.data().get(), kCount));
  EXPECT(out[10] == 295 && out[kCount - 1] == kCount / 2 * (kCount - 1) + 240);
  puts("PASS");
}
