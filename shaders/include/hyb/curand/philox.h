// Philox4x32-10 (Salmon and others, "Parallel random numbers: as easy as 1, 2, 3", 2011).
#pragma once

#include "hyb/cuda/vector_types.h"

struct curandStatePhilox4_32_10 {
  uint4 ctr;
  uint4 output;  // Always the block of `ctr`.
  uint2 key;
  unsigned STATE;  // The word of `output` that comes next.
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStatePhilox4_32_10_t = curandStatePhilox4_32_10;

__HYB_ANYWHERE uint4 curand_Philox4x32_10(uint4 block, uint2 key) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int i = 0; i < 10; ++i) {
    const unsigned long long first = 0xd2511f53ULL * block.x, second = 0xcd9e8d57ULL * block.z;
    block = make_uint4(static_cast<unsigned>(second >> 32) ^ block.y ^ key.x, static_cast<unsigned>(second),
                       static_cast<unsigned>(first >> 32) ^ block.w ^ key.y, static_cast<unsigned>(first));
    key = make_uint2(key.x + 0x9e3779b9U, key.y + 0xbb67ae85U);
  }
  return block;
}

namespace __hyb {

// The counter's low half counts blocks, and its high half subsequences.
__HYB_ANYWHERE void AdvancePhilox(unsigned long long blocks, unsigned long long subsequences,
                                  curandStatePhilox4_32_10* state) {
  const uint4 old = state->ctr;
  const unsigned long long low = (old.x | static_cast<unsigned long long>(old.y) << 32) + blocks;
  const unsigned long long high =
      (old.z | static_cast<unsigned long long>(old.w) << 32) + subsequences + (low < blocks);
  state->ctr = make_uint4(static_cast<unsigned>(low), static_cast<unsigned>(low >> 32), static_cast<unsigned>(high),
                          static_cast<unsigned>(high >> 32));
  state->output = curand_Philox4x32_10(state->ctr, state->key);
}

__HYB_ANYWHERE unsigned PickWord(unsigned index, unsigned x, unsigned y, unsigned z, unsigned w) {
  return index < 2 ? (index == 0 ? x : y) : (index == 2 ? z : w);
}

}  // namespace __hyb

__HYB_ANYWHERE unsigned curand(curandStatePhilox4_32_10* state) {
  const uint4 block = state->output;
  const unsigned index = state->STATE;
  state->STATE = (index + 1) % 4;
  if (index == 3) __hyb::AdvancePhilox(1, 0, state);
  return __hyb::PickWord(index, block.x, block.y, block.z, block.w);
}

__HYB_ANYWHERE uint4 curand4(curandStatePhilox4_32_10* state) {
  const uint4 old = state->output;
  __hyb::AdvancePhilox(1, 0, state);
  const uint4 next = state->output;
  const unsigned index = state->STATE;
  return make_uint4(
      __hyb::PickWord(index, old.x, old.y, old.z, old.w), __hyb::PickWord(index, old.y, old.z, old.w, next.x),
      __hyb::PickWord(index, old.z, old.w, next.x, next.y), __hyb::PickWord(index, old.w, next.x, next.y, next.z));
}

__HYB_ANYWHERE void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  const unsigned words = state->STATE + static_cast<unsigned>(count % 4);
  state->STATE = words % 4;
  __hyb::AdvancePhilox(count / 4 + words / 4, 0, state);
}

__HYB_ANYWHERE void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
  __hyb::AdvancePhilox(0, count, state);
}

__HYB_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                curandStatePhilox4_32_10* state) {
  curandStatePhilox4_32_10 fresh = {};
  fresh.key = make_uint2(static_cast<unsigned>(seed), static_cast<unsigned>(seed >> 32));
  fresh.STATE = static_cast<unsigned>(offset % 4);
  __hyb::AdvancePhilox(offset / 4, subsequence, &fresh);
  *state = fresh;
}
