// Marsaglia's XORWOW ("Xorshift RNGs", 2003): 160 bits of xorshift, plus a Weyl sequence.
#pragma once

#include "hyb/curand/xorwow_jumps.h"

struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStateXORWOW_t = curandStateXORWOW;
using curandState_t = curandStateXORWOW;
using curandState = curandStateXORWOW;

namespace __hyb {

constexpr unsigned kWeylStep = 362437;

struct Xorshift {
  unsigned a, b, c, d, e;

  __HYB_ANYWHERE static Xorshift From(const unsigned* words) {
    return {words[0], words[1], words[2], words[3], words[4]};
  }
  __HYB_ANYWHERE void To(unsigned* words) const {
    words[0] = a, words[1] = b, words[2] = c, words[3] = d, words[4] = e;
  }

  __HYB_ANYWHERE Xorshift Next() const {
    const unsigned mixed = a ^ (a >> 2);
    return {b, c, d, e, e ^ (e << 4) ^ mixed ^ (mixed << 1)};
  }
};

// The sum of those of the next 160 states that the row's coefficients pick.
__HYB_ANYWHERE Xorshift JumpByRow(Xorshift state, int row) {
  Xorshift sum = {};
  for (int word = 0; word < 5; ++word) {
    const unsigned coefficients = XorwowJumpWord(row, word);
#ifdef __CUDA_ARCH__
#pragma unroll  // lavapipe limits a thread's loop iterations.
#endif
    for (int bit = 0; bit < 32; ++bit) {
      const unsigned mask = 0U - (coefficients >> bit & 1);
      sum = {sum.a ^ (state.a & mask), sum.b ^ (state.b & mask), sum.c ^ (state.c & mask), sum.d ^ (state.d & mask),
             sum.e ^ (state.e & mask)};
      state = state.Next();
    }
  }
  return sum;
}

__HYB_ANYWHERE void JumpXorwow(unsigned long long count, int first_row, curandStateXORWOW* state) {
  Xorshift shifted = Xorshift::From(state->v);
  for (; count != 0; count &= count - 1) shifted = JumpByRow(shifted, first_row + __builtin_ctzll(count));
  shifted.To(state->v);
}

}  // namespace __hyb

__HYB_ANYWHERE unsigned curand(curandStateXORWOW* state) {
  __hyb::Xorshift::From(state->v).Next().To(state->v);
  state->d += __hyb::kWeylStep;
  return state->v[4] + state->d;
}

__HYB_ANYWHERE void skipahead(unsigned long long count, curandStateXORWOW* state) {
  __hyb::JumpXorwow(count, __hyb::kXorwowSteps, state);
  state->d += __hyb::kWeylStep * static_cast<unsigned>(count);
}

// A subsequence is 2^67 steps, which bring the Weyl sequence back to where it was.
__HYB_ANYWHERE void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
  __hyb::JumpXorwow(count, __hyb::kXorwowSubsequences, state);
}

__HYB_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                curandStateXORWOW* state) {
  const unsigned low = (static_cast<unsigned>(seed) ^ 0xaad26b49U) * 1099087573U;
  const unsigned high = (static_cast<unsigned>(seed >> 32) ^ 0xf7dcefddU) * 2591861531U;
  curandStateXORWOW fresh = {};
  fresh.d = 6615241 + low + high;
  __hyb::Xorshift{123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}.To(fresh.v);
  skipahead_sequence(subsequence, &fresh);
  skipahead(offset, &fresh);
  *state = fresh;
}
