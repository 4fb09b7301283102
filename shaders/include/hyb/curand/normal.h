// Normal and log-normal numbers, in pairs by the Box-Muller transform. A call for one number keeps the other in the
// state.
#pragma once

#ifndef __CUDA__
#include <math.h>
#endif

#include "hyb/curand/uniform.h"

namespace __hyb {

constexpr double kTurn = 6.283185307179586;

__HYB_ANYWHERE float2 BoxMuller(float uniform, float turns) {
  const float radius = ::sqrtf(-2 * ::logf(uniform)), angle = turns * static_cast<float>(kTurn);
  return make_float2(radius * ::sinf(angle), radius * ::cosf(angle));
}

__HYB_ANYWHERE double2 BoxMuller(double uniform, double turns) {
  const double radius = ::sqrt(-2 * ::log(uniform)), angle = turns * kTurn;
  return make_double2(radius * ::sin(angle), radius * ::cos(angle));
}

template <typename State>
__HYB_ANYWHERE double2 TwoUniformDoubles(State* state) {
  const double first = curand_uniform_double(state);
  return make_double2(first, curand_uniform_double(state));
}
__HYB_ANYWHERE double2 TwoUniformDoubles(curandStatePhilox4_32_10* state) { return curand_uniform2_double(state); }

__HYB_ANYWHERE float LogNormal(float normal, float mean, float stddev) { return ::expf(mean + stddev * normal); }
__HYB_ANYWHERE double LogNormal(double normal, double mean, double stddev) { return ::exp(mean + stddev * normal); }

// What a state's boxmuller_flag says of its boxmuller_extra.
enum Spare { kNoSpare, kSpareNormal, kSpareLogNormal };

template <typename Real, typename MakePair>
__HYB_ANYWHERE Real OneOfPair(Spare kind, int* flag, Real* spare, MakePair make_pair) {
  if (*flag == kind) {
    *flag = kNoSpare;
    return *spare;
  }
  const auto pair = make_pair();
  *flag = kind;
  *spare = pair.y;
  return pair.x;
}

}  // namespace __hyb

// Not templates, so that a program's own overloads and conversions resolve as with cuRAND's.
#define __HYB_NORMAL_FORMS(State, Real, suffix)                                                                      \
  __HYB_ANYWHERE Real curand_normal##suffix(State* state) {                                                          \
    return __hyb::OneOfPair(__hyb::kSpareNormal, &state->boxmuller_flag##suffix, &state->boxmuller_extra##suffix,    \
                            [=] { return curand_normal2##suffix(state); });                                          \
  }                                                                                                                  \
  __HYB_ANYWHERE Real##2 curand_log_normal2##suffix(State* state, Real mean, Real stddev) {                          \
    const Real##2 pair = curand_normal2##suffix(state);                                                              \
    return make_##Real##2(__hyb::LogNormal(pair.x, mean, stddev), __hyb::LogNormal(pair.y, mean, stddev));           \
  }                                                                                                                  \
  __HYB_ANYWHERE Real curand_log_normal##suffix(State* state, Real mean, Real stddev) {                              \
    return __hyb::OneOfPair(__hyb::kSpareLogNormal, &state->boxmuller_flag##suffix, &state->boxmuller_extra##suffix, \
                            [=] { return curand_log_normal2##suffix(state, mean, stddev); });                        \
  }

#define __HYB_NORMALS(State)                                   \
  __HYB_ANYWHERE float2 curand_normal2(State* state) {         \
    const float first = curand_uniform(state);                 \
    return __hyb::BoxMuller(first, curand_uniform(state));     \
  }                                                            \
  __HYB_ANYWHERE double2 curand_normal2_double(State* state) { \
    const double2 uniform = __hyb::TwoUniformDoubles(state);   \
    return __hyb::BoxMuller(uniform.x, uniform.y);             \
  }                                                            \
  __HYB_NORMAL_FORMS(State, float, )                           \
  __HYB_NORMAL_FORMS(State, double, _double)

__HYB_NORMALS(curandStateXORWOW)
__HYB_NORMALS(curandStatePhilox4_32_10)
__HYB_NORMALS(curandStateMRG32k3a)

__HYB_ANYWHERE float4 curand_normal4(curandStatePhilox4_32_10* state) {
  const float4 uniform = curand_uniform4(state);
  const float2 first = __hyb::BoxMuller(uniform.x, uniform.y), second = __hyb::BoxMuller(uniform.z, uniform.w);
  return make_float4(first.x, first.y, second.x, second.y);
}

__HYB_ANYWHERE double4 curand_normal4_double(curandStatePhilox4_32_10* state) {
  const double2 first = curand_normal2_double(state), second = curand_normal2_double(state);
  return make_double4(first.x, first.y, second.x, second.y);
}

__HYB_ANYWHERE float4 curand_log_normal4(curandStatePhilox4_32_10* state, float mean, float stddev) {
  const float4 normal = curand_normal4(state);
  return make_float4(__hyb::LogNormal(normal.x, mean, stddev), __hyb::LogNormal(normal.y, mean, stddev),
                     __hyb::LogNormal(normal.z, mean, stddev), __hyb::LogNormal(normal.w, mean, stddev));
}

__HYB_ANYWHERE double4 curand_log_normal4_double(curandStatePhilox4_32_10* state, double mean, double stddev) {
  const double2 first = curand_log_normal2_double(state, mean, stddev);
  const double2 second = curand_log_normal2_double(state, mean, stddev);
  return make_double4(first.x, first.y, second.x, second.y);
}
