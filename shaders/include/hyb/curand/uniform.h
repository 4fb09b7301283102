// Uniform numbers in (0, 1].
#pragma once

#include "hyb/curand/mrg32k3a.h"
#include "hyb/curand/philox.h"
#include "hyb/curand/xorwow.h"

#define CURAND_2POW32_INV (1.0F / 4294967296.0F)
#define CURAND_2POW32_INV_DOUBLE (1.0 / 4294967296.0)
#define CURAND_2POW53_INV_DOUBLE (1.0 / 9007199254740992.0)

namespace __hyb {

__HYB_ANYWHERE float UnitFloat(unsigned bits) { return (static_cast<float>(bits) + 0.5F) * CURAND_2POW32_INV; }

__HYB_ANYWHERE double UnitDouble(unsigned low, unsigned high) {
  return (static_cast<double>(low ^ static_cast<unsigned long long>(high) << 21) + 0.5) * CURAND_2POW53_INV_DOUBLE;
}

}  // namespace __hyb

__HYB_ANYWHERE double curand_uniform_double(curandStateXORWOW* state) {
  const unsigned low = curand(state);
  return __hyb::UnitDouble(low, curand(state));
}

// These two have only 32 random bits, as in cuRAND.
__HYB_ANYWHERE double curand_uniform_double(curandStatePhilox4_32_10* state) {
  return (curand(state) + 1.0) * CURAND_2POW32_INV_DOUBLE;
}
__HYB_ANYWHERE double curand_uniform_double(curandStateMRG32k3a* state) {
  return __hyb::NextOfMrg(state) * 2.3283065498378288e-10;
}

__HYB_ANYWHERE float curand_uniform(curandStateXORWOW* state) { return __hyb::UnitFloat(curand(state)); }
__HYB_ANYWHERE float curand_uniform(curandStatePhilox4_32_10* state) { return __hyb::UnitFloat(curand(state)); }
__HYB_ANYWHERE float curand_uniform(curandStateMRG32k3a* state) {
  return static_cast<float>(curand_uniform_double(state));
}

__HYB_ANYWHERE float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return make_float4(__hyb::UnitFloat(bits.x), __hyb::UnitFloat(bits.y), __hyb::UnitFloat(bits.z),
                     __hyb::UnitFloat(bits.w));
}

__HYB_ANYWHERE double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return make_double2(__hyb::UnitDouble(bits.x, bits.y), __hyb::UnitDouble(bits.z, bits.w));
}

__HYB_ANYWHERE double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
  const double2 first = curand_uniform2_double(state), second = curand_uniform2_double(state);
  return make_double4(first.x, first.y, second.x, second.y);
}
