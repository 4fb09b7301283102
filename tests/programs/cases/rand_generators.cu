// cuRAND's generators, on the device and on the host, give the numbers of NVIDIA's cuRAND 10.4 in its order.
// flags: -lcurand
#include <curand.h>
#include <math.h>

#include <vector>

#include "check.h"

// Sums in which each number counts by its place.
struct Digest {
  unsigned bits;
  double uniform, normal, log_normal;
};

class Source {
 public:
  Source(curandRngType_t type, bool on_host) : on_host_(on_host) {
    CHECK(on_host ? curandCreateGeneratorHost(&generator, type) : curandCreateGenerator(&generator, type));
  }
  ~Source() { CHECK(curandDestroyGenerator(generator)); }

  template <typename Value, typename... Parameters>
  double Sum(curandStatus_t (*generate)(curandGenerator_t, Value*, size_t, Parameters...), size_t count,
             decltype(Parameters())... parameters) {
    std::vector<Value> values(count + 1, 77);
    const size_t bytes = values.size() * sizeof(Value);
    Value* output = values.data();
    if (!on_host_) {
      CHECK(cudaMalloc(&output, bytes));
      CHECK(cudaMemcpy(output, values.data(), bytes, cudaMemcpyHostToDevice));
    }
    CHECK(generate(generator, output, count, parameters...));
    if (!on_host_) {
      CHECK(cudaMemcpy(values.data(), output, bytes, cudaMemcpyDeviceToHost));
      CHECK(cudaFree(output));
    }
    EXPECT(values[count] == 77);
    double sum = 0;
    for (size_t i = 0; i < count; ++i) sum += values[i] * (i % 7 + 1.0);
    return sum;
  }

  curandGenerator_t generator;

 private:
  bool on_host_;
};

Digest Run(curandRngType_t type, bool on_host) {
  Source source(type, on_host);
  Digest digest = {};
  const auto add_bits = [&](size_t count) {
    digest.bits = digest.bits * 31 + static_cast<unsigned long long>(source.Sum(curandGenerate, count));
  };
  CHECK(curandSetPseudoRandomGeneratorSeed(source.generator, 0xfeedfacecafe));
  CHECK(curandSetGeneratorOffset(source.generator, 1000003));
  for (const size_t count : {1, 2, 7, 300001}) add_bits(count);
  digest.uniform = source.Sum(curandGenerateUniformDouble, 1001);
  digest.normal = source.Sum(curandGenerateNormal, 1002, 2, 3);
  digest.log_normal = source.Sum(curandGenerateLogNormalDouble, 1002, 1, 0.5);
  add_bits(300001);  // Each subsequence goes on from where those calls left it.
  CHECK(curandSetGeneratorOrdering(source.generator, CURAND_ORDERING_PSEUDO_LEGACY));
  add_bits(5001);
  CHECK(curandSetPseudoRandomGeneratorSeed(source.generator, 2));
  add_bits(5);
  return digest;
}

void Check(curandRngType_t type, const Digest& expected) {
  for (const bool on_host : {true, false}) {
    const Digest digest = Run(type, on_host);
    EXPECT(digest.bits == expected.bits && fabs(digest.uniform - expected.uniform) < 1e-9);
    EXPECT(fabs(digest.normal - expected.normal) < 0.02 && fabs(digest.log_normal - expected.log_normal) < 1e-8);
  }
}

int main() {
  Check(CURAND_RNG_PSEUDO_XORWOW, {0x576a70cd, 2068.23412834088, 8181.6739, 12602.2078892966});
  Check(CURAND_RNG_PSEUDO_MRG32K3A, {0xf5b84676, 1994.67332539655, 8298.4324, 11968.9482108569});
  Check(CURAND_RNG_PSEUDO_PHILOX4_32_10, {0x54a61b78, 1958.01083312487, 7977.4079, 12592.6860019216});
  puts("PASS");
}
