// Poisson numbers. For a mean from 64 to 4000 they are not cuRAND's sequence.
#pragma once

#include "hyb/curand/normal.h"

namespace __hyb {

constexpr double kSmallPoissonMean = 64, kLargePoissonMean = 4000;

// Knuth's method: how many uniform factors a product takes before it falls below e^-mean.
template <typename State>
__HYB_ANYWHERE unsigned PoissonByProduct(State* state, float mean) {
  unsigned count = 0;
  for (float product = ::expf(mean); (product *= curand_uniform(state)) > 1;) ++count;
  return count;
}

// Hörmann's PTRS ("The transformed rejection method for generating Poisson random variables", 1993).
template <typename State>
__HYB_ANYWHERE unsigned PoissonByRejection(State* state, float mean) {
  const float b = 0.931F + 2.53F * ::sqrtf(mean), a = 0.02483F * b - 0.059F;
  const float scale = 1.1239F + 1.1328F / (b - 3.4F), squeeze = 0.9277F - 3.6224F / (b - 2);
  for (;;) {
    const float u = curand_uniform(state) - 0.5F, v = curand_uniform(state), margin = 0.5F - ::fabsf(u);
    if (margin < 0.013F && v > margin) continue;
    const float k = ::floorf((2 * a / margin + b) * u + mean + 0.43F);
    if (margin >= 0.07F && v <= squeeze) return static_cast<unsigned>(k);
    if (k < 1) continue;
    // Stirling's series, arranged so that no large terms cancel.
    const float log_probability =
        k * ::log1pf((mean - k) / k) + (k - mean) - 0.5F * ::logf(static_cast<float>(kTurn) * k) - 1 / (12 * k);
    if (::logf(v * scale / (a / (margin * margin) + b)) <= log_probability) return static_cast<unsigned>(k);
  }
}

__HYB_ANYWHERE unsigned PoissonFromNormal(double normal, double mean) {
  return static_cast<unsigned>(::floor(::sqrt(mean) * normal + mean + 0.5));
}

template <typename State>
__HYB_ANYWHERE unsigned Poisson(State* state, double mean) {
  if (mean > kLargePoissonMean) return PoissonFromNormal(curand_normal_double(state), mean);
  if (mean >= kSmallPoissonMean) return PoissonByRejection(state, static_cast<float>(mean));
  return PoissonByProduct(state, static_cast<float>(mean));
}

}  // namespace __hyb

__HYB_ANYWHERE unsigned curand_poisson(curandStateXORWOW* state, double mean) { return __hyb::Poisson(state, mean); }
__HYB_ANYWHERE unsigned curand_poisson(curandStatePhilox4_32_10* state, double mean) {
  return __hyb::Poisson(state, mean);
}
__HYB_ANYWHERE unsigned curand_poisson(curandStateMRG32k3a* state, double mean) { return __hyb::Poisson(state, mean); }

__HYB_ANYWHERE uint4 curand_poisson4(curandStatePhilox4_32_10* state, double mean) {
  if (mean > __hyb::kLargePoissonMean) {
    const double4 normal = curand_normal4_double(state);
    return make_uint4(__hyb::PoissonFromNormal(normal.x, mean), __hyb::PoissonFromNormal(normal.y, mean),
                      __hyb::PoissonFromNormal(normal.z, mean), __hyb::PoissonFromNormal(normal.w, mean));
  }
  uint4 counts = {};
  for (int i = 0; i < 4; ++i) counts = make_uint4(counts.y, counts.z, counts.w, curand_poisson(state, mean));
  return counts;
}
