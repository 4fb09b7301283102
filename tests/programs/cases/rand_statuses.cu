// cuRAND's host API answers wrong calls with NVIDIA's statuses, refuses the generators that hyb lacks, and uses
// streams. flags: -lcurand
#include <curand.h>
#include <string.h>

#include "check.h"

int main() {
  int version = 0;
  CHECK(curandGetVersion(&version));
  EXPECT(version == CURAND_VERSION);

  curandGenerator_t generator, twin;
  for (const curandRngType_t type : {CURAND_RNG_PSEUDO_MTGP32, CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_QUASI_SOBOL32}) {
    EXPECT(curandCreateGenerator(&generator, type) == CURAND_STATUS_TYPE_ERROR);
  }
  float expected[9], found[9], *device;
  EXPECT(curandGenerateUniform(nullptr, found, 1) == CURAND_STATUS_NOT_INITIALIZED);
  EXPECT(curandDestroyGenerator(nullptr) == CURAND_STATUS_NOT_INITIALIZED);

  CHECK(cudaMalloc(&device, sizeof found));
  CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  EXPECT(curandGenerateNormal(generator, device, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  EXPECT(curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT) == CURAND_STATUS_OUT_OF_RANGE);
  CHECK(curandGenerateUniform(generator, nullptr, 0));

  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(curandSetStream(generator, stream));
  CHECK(curandGenerateSeeds(generator));
  CHECK(curandGenerateUniform(generator, device, 9));
  CHECK(cudaMemcpyAsync(found, device, sizeof found, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(curandCreateGeneratorHost(&twin, CURAND_RNG_PSEUDO_XORWOW));
  CHECK(curandGenerateUniform(twin, expected, 9));
  EXPECT(memcmp(found, expected, sizeof found) == 0);
  CHECK(curandDestroyGenerator(generator));
  CHECK(curandDestroyGenerator(twin));
  puts("PASS");
}
