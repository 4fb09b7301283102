// cuRAND's device API gives the numbers that NVIDIA's cuRAND 10.4 gives, in kernels and on the host.
#include <curand_kernel.h>
#include <math.h>

#include "check.h"

static_assert(sizeof(curandState) == 48 && sizeof(curandStateMRG32k3a) == 48 && sizeof(curandStatePhilox4_32_10) == 64,
              "");

constexpr int kThreads = 64;

struct Draws {
  unsigned bits, after_skips, few, many;
  float uniform;
  double uniform_double;
  float normal, spare, log_normal;
  double normal_double;
};

template <typename State>
__host__ __device__ Draws Draw(unsigned long long thread) {
  State state;
  curand_init(0xfeedfacecafe, thread * 0x12345678901, thread * 0x3ffffffffffffff, &state);
  Draws draws;
  draws.bits = curand(&state);
  skipahead(1001, &state);
  skipahead_sequence(3, &state);
  draws.after_skips = curand(&state);
  draws.uniform = curand_uniform(&state);
  draws.uniform_double = curand_uniform_double(&state);
  draws.normal = curand_normal(&state);
  draws.spare = curand_normal(&state);
  draws.log_normal = curand_log_normal(&state, 1, 0.5F);
  draws.normal_double = curand_normal_double(&state);
  draws.few = curand_poisson(&state, 7.5);
  draws.many = curand_poisson(&state, 5000);
  return draws;
}

template <typename State>
__global__ void draw(Draws* draws) {
  draws[threadIdx.x] = Draw<State>(threadIdx.x);
}

void ExpectSame(const Draws& a, const Draws& b) {
  EXPECT(a.bits == b.bits && a.after_skips == b.after_skips && a.few == b.few && a.many == b.many);
  EXPECT(a.uniform == b.uniform && a.uniform_double == b.uniform_double);
  EXPECT(fabs(a.normal - b.normal) < 1e-4 && fabs(a.spare - b.spare) < 1e-4 &&
         fabs(a.log_normal - b.log_normal) < 1e-3);
  EXPECT(fabs(a.normal_double - b.normal_double) < 1e-12);
}

template <typename State>
void Check(const Draws& last) {
  Draws draws[kThreads], *device;
  CHECK(cudaMalloc(&device, sizeof draws));
  draw<State><<<1, kThreads>>>(device);
  CHECK(cudaMemcpy(draws, device, sizeof draws, cudaMemcpyDeviceToHost));
  CHECK(cudaFree(device));
  ExpectSame(draws[kThreads - 1], last);
  for (int thread = 0; thread < kThreads; ++thread) ExpectSame(draws[thread], Draw<State>(thread));
}

int main() {
  Check<curandStateXORWOW_t>({0xba8892be, 0x87f05aab, 10, 5000, 0.775865197F, 0.16706688543332332, 0.1990954F,
                              -1.53627F, 1.914769F, 1.51504207879774});
  Check<curandStateMRG32k3a_t>({0x48009f4, 0x7cabed2e, 6, 5012, 0.0137020713F, 0.016418846424561671, -0.4725918F,
                                0.4282228F, 4.507053F, 0.970978031057647});
  Check<curandStatePhilox4_32_10_t>({0xed4a26bb, 0xab7ec7f4, 5, 5043, 0.649384737F, 0.61353901657275856, -2.110406F,
                                     -0.3142833F, 3.588166F, -3.1774632951404});
  puts("PASS");
}
