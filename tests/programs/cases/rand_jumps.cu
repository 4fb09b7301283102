// Each jump of cuRAND's device API equals two of half its length, down to one step. That proves the jump polynomials.
#include <curand_kernel.h>

#include "check.h"

template <typename State>
using Skip = void (*)(unsigned long long, State*);

template <typename State>
State Fresh() {
  State state;
  curand_init(0x123456789abcdef, 0, 0, &state);
  return state;
}

template <typename State>
void ExpectSame(State a, State b) {
  for (int i = 0; i < 8; ++i) EXPECT(curand(&a) == curand(&b));
}

// One unit of `skip` is `repeats` times `count` units of `shorter`.
template <typename State>
void CheckSkip(Skip<State> skip, Skip<State> shorter, unsigned long long count, int repeats) {
  State whole = Fresh<State>(), parts = whole;
  skip(1, &whole);
  for (int i = 0; i < repeats; ++i) shorter(count, &parts);
  ExpectSame(whole, parts);
  for (int bit = 1; bit < 64; ++bit) {
    skip(1ULL << bit, &whole);
    for (int half = 0; half < 2; ++half) skip(1ULL << (bit - 1), &parts);
    ExpectSame(whole, parts);
  }
}

template <typename State>
void Step(unsigned long long, State* state) {
  curand(state);
}

int main() {
  CheckSkip<curandStateXORWOW_t>(skipahead, Step, 1, 1);
  CheckSkip<curandStateXORWOW_t>(skipahead_sequence, skipahead, 1ULL << 63, 1 << (67 - 63));
  CheckSkip<curandStatePhilox4_32_10_t>(skipahead, Step, 1, 1);
  CheckSkip<curandStatePhilox4_32_10_t>(skipahead_sequence, skipahead, 1ULL << 63, 1 << (66 - 63));
  CheckSkip<curandStateMRG32k3a_t>(skipahead, Step, 1, 1);
  CheckSkip<curandStateMRG32k3a_t>(skipahead_subsequence, skipahead, 1ULL << 63, 1 << (76 - 63));
  CheckSkip<curandStateMRG32k3a_t>(skipahead_sequence, skipahead_subsequence, 1ULL << (127 - 76), 1);
  puts("PASS");
}
