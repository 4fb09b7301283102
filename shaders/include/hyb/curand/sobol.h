// Sobol's quasi-random sequences of 32 and 64 bits, plain and scrambled. The caller brings a dimension's direction
// vectors. Number i is the sum, without carries, of those that the Gray code of i names.
#pragma once

#include "hyb/curand/normal.h"

typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

namespace __hyb {

template <typename Word, typename State>
__HYB_ANYWHERE void SkipSobol(Word count, State* state) {
  state->i += count;
  state->x = state->c;
  for (Word code = state->i ^ state->i >> 1; code != 0; code &= code - 1)
    state->x ^= state->direction_vectors[__builtin_ctzll(code)];
}

template <typename Word, typename State>
__HYB_ANYWHERE void StartSobol(const Word* directions, Word scramble, Word offset, State* state) {
  for (unsigned bit = 0; bit < 8 * sizeof(Word); ++bit) state->direction_vectors[bit] = directions[bit];
  state->i = 0;
  state->c = scramble;
  SkipSobol(offset, state);
}

template <typename Word, typename State>
__HYB_ANYWHERE Word NextOfSobol(State* state) {
  const Word value = state->x;
  state->x ^= state->direction_vectors[__builtin_ctzll(++state->i | Word{1} << (8 * sizeof(Word) - 1))];
  return value;
}

__HYB_ANYWHERE float SobolFloat(unsigned bits) { return UnitFloat(bits); }
__HYB_ANYWHERE float SobolFloat(unsigned long long bits) { return UnitFloat(static_cast<unsigned>(bits >> 32)); }
__HYB_ANYWHERE double SobolDouble(unsigned bits) { return (bits + 1.0) * CURAND_2POW32_INV_DOUBLE; }
__HYB_ANYWHERE double SobolDouble(unsigned long long bits) {
  return (static_cast<double>(bits >> 11) + 0.5) * CURAND_2POW53_INV_DOUBLE;
}

#ifdef __CUDA__
// By the inverse of the distribution, which keeps the numbers evenly spread. The upper half mirrors the lower.
template <typename Real, typename Word>
__HYB_DEVICE Real SobolNormal(Word bits) {
  constexpr int kKept = sizeof(Real) == 8 && sizeof(Word) == 8 ? 53 : 32;
  const bool upper = bits >> (8 * sizeof(Word) - 1) != 0;
  const Word step = (upper ? ~bits : bits) >> (8 * sizeof(Word) - kKept);
  const Real lower = ::normcdfinv((static_cast<Real>(step) + Real{0.5}) / static_cast<Real>(1ULL << kKept));
  return upper ? -lower : lower;
}

#define __HYB_SOBOL_NORMALS(State, Real, suffix)                                                            \
  __HYB_DEVICE Real curand_normal##suffix(State* state) { return __hyb::SobolNormal<Real>(curand(state)); } \
  __HYB_DEVICE Real curand_log_normal##suffix(State* state, Real mean, Real stddev) {                       \
    return __hyb::LogNormal(curand_normal##suffix(state), mean, stddev);                                    \
  }
#else
#define __HYB_SOBOL_NORMALS(State, Real, suffix)
#endif

}  // namespace __hyb

#define __HYB_SOBOL(State, Word)                                                                          \
  typedef struct State {                                                                                  \
    Word i, x, c;                                                                                         \
    Word direction_vectors[8 * sizeof(Word)];                                                             \
  } State##_t;                                                                                            \
  __HYB_ANYWHERE void skipahead(Word count, State* state) { __hyb::SkipSobol(count, state); }             \
  __HYB_ANYWHERE Word curand(State* state) { return __hyb::NextOfSobol<Word>(state); }                    \
  __HYB_ANYWHERE float curand_uniform(State* state) { return __hyb::SobolFloat(curand(state)); }          \
  __HYB_ANYWHERE double curand_uniform_double(State* state) { return __hyb::SobolDouble(curand(state)); } \
  __HYB_SOBOL_NORMALS(State, float, )                                                                     \
  __HYB_SOBOL_NORMALS(State, double, _double)

#define __HYB_SOBOLS(bits, Word)                                                                  \
  __HYB_SOBOL(curandStateSobol##bits, Word)                                                       \
  __HYB_SOBOL(curandStateScrambledSobol##bits, Word)                                              \
  __HYB_ANYWHERE void curand_init(Word* directions, Word offset, curandStateSobol##bits* state) { \
    __hyb::StartSobol(directions, static_cast<Word>(0), offset, state);                           \
  }                                                                                               \
  __HYB_ANYWHERE void curand_init(Word* directions, Word scramble, Word offset,                   \
                                  curandStateScrambledSobol##bits* state) {                       \
    __hyb::StartSobol(directions, scramble, offset, state);                                       \
  }

__HYB_SOBOLS(32, unsigned)
__HYB_SOBOLS(64, unsigned long long)
#undef __HYB_SOBOL_NORMALS
#undef __HYB_SOBOL
#undef __HYB_SOBOLS
