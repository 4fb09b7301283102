// curand_poisson follows Poisson's distribution with each of its three methods.
#include <curand_kernel.h>
#include <math.h>

#include <vector>

#include "check.h"

constexpr int kThreads = 256, kEach = 256, kCount = 4 * kThreads * kEach;

__global__ void draw(double mean, uint4* counts) {
  curandStatePhilox4_32_10_t state;
  curand_init(5, threadIdx.x, 0, &state);
  for (int i = 0; i < kEach; ++i) counts[i * kThreads + threadIdx.x] = curand_poisson4(&state, mean);
}

int main() {
  std::vector<unsigned> counts(kCount);
  uint4* device;
  CHECK(cudaMalloc(&device, kCount * sizeof(unsigned)));
  for (const double mean : {0.5, 20.0, 64.0, 333.3, 4000.0, 20000.0}) {
    draw<<<1, kThreads>>>(mean, device);
    CHECK(cudaMemcpy(counts.data(), device, kCount * sizeof(unsigned), cudaMemcpyDeviceToHost));
    std::vector<int> seen(2 * static_cast<size_t>(mean) + 30);
    for (const unsigned count : counts) ++seen.at(count);
    double surplus = 0;  // Kolmogorov and Smirnov's statistic, here at the 0.1% level.
    for (size_t k = 0; k < seen.size(); ++k) {
      surplus += static_cast<double>(seen[k]) / kCount - exp(k * log(mean) - mean - lgamma(k + 1.0));
      EXPECT(fabs(surplus) < 1.95 / sqrt(kCount));
    }
  }
  puts("PASS");
}
