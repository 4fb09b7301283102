// L'Ecuyer's MRG32k3a ("Good parameters and implementations for combined multiple recursive random number
// generators", 1999): the difference of two linear recurrences of order 3.
#pragma once

#include "hyb/cuda/vector_types.h"

struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];  // The oldest term is first.
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStateMRG32k3a_t = curandStateMRG32k3a;

namespace __hyb {

// s[n + 3] = kNewest s[n + 2] + kMiddle s[n + 1] - kOldest s[n], modulo a prime just below 2^32.
template <unsigned kModulus, unsigned kNewest, unsigned kMiddle, unsigned kOldest>
struct Recurrence {
  // Without a division, which vector units lack.
  __HYB_ANYWHERE static unsigned Reduce(unsigned long long value) {
    value = (value >> 32) * (0U - kModulus) + (value & 0xffffffffU);
    value = (value >> 32) * (0U - kModulus) + (value & 0xffffffffU);
    return static_cast<unsigned>(value >= kModulus ? value - kModulus : value);
  }

  __HYB_ANYWHERE static unsigned MultiplyAdd(unsigned a, unsigned b, unsigned c) {
    return Reduce(static_cast<unsigned long long>(a) * b + c);
  }

  __HYB_ANYWHERE static unsigned Next(unsigned long long oldest, unsigned long long middle, unsigned long long newest) {
    return Reduce(kNewest * newest + kMiddle * middle + kOldest * (kModulus - oldest));
  }

  __HYB_ANYWHERE static unsigned Step(unsigned* terms) {
    const unsigned next = Next(terms[0], terms[1], terms[2]);
    terms[0] = terms[1], terms[1] = terms[2], terms[2] = next;
    return next;
  }

  // Polynomials are kept modulo the characteristic one, with the constant coefficient first. This is p x + factor q.
  __HYB_ANYWHERE static uint3 HornerStep(uint3 p, unsigned factor, uint3 q) {
    return make_uint3(MultiplyAdd(factor, q.x, MultiplyAdd(p.z, kModulus - kOldest, 0)),
                      MultiplyAdd(factor, q.y, MultiplyAdd(p.z, kMiddle, p.x)),
                      MultiplyAdd(factor, q.z, MultiplyAdd(p.z, kNewest, p.y)));
  }

  __HYB_ANYWHERE static uint3 Square(uint3 p) {
    return HornerStep(HornerStep(HornerStep(make_uint3(0, 0, 0), p.z, p), p.y, p), p.x, p);
  }

  __HYB_ANYWHERE static unsigned Combine(uint3 p, unsigned first, unsigned second, unsigned third) {
    return MultiplyAdd(p.x, first, MultiplyAdd(p.y, second, MultiplyAdd(p.z, third, 0)));
  }

  // Takes `count` times n steps, where `jump` is x^n.
  __HYB_ANYWHERE static void Jump(unsigned long long count, uint3 jump, unsigned* terms) {
    uint3 s = make_uint3(terms[0], terms[1], terms[2]);
    for (; count != 0; count /= 2, jump = Square(jump)) {
      if (count % 2 == 0) continue;
      const unsigned fourth = Next(s.x, s.y, s.z), fifth = Next(s.y, s.z, fourth);
      s = make_uint3(Combine(jump, s.x, s.y, s.z), Combine(jump, s.y, s.z, fourth), Combine(jump, s.z, fourth, fifth));
    }
    terms[0] = s.x, terms[1] = s.y, terms[2] = s.z;
  }
};

constexpr unsigned kMrgModulus = 4294967087U;
using FirstRecurrence = Recurrence<kMrgModulus, 0, 1403580, 810728>;
using SecondRecurrence = Recurrence<4294944443U, 527612, 0, 1370589>;

// From 1 to kMrgModulus.
__HYB_ANYWHERE unsigned NextOfMrg(curandStateMRG32k3a* state) {
  const unsigned first = FirstRecurrence::Step(state->s1), second = SecondRecurrence::Step(state->s2);
  return first - second + (first > second ? 0 : kMrgModulus);
}

}  // namespace __hyb

// cuRAND stretches the generator's range to nearly 32 bits.
__HYB_ANYWHERE unsigned curand(curandStateMRG32k3a* state) {
  return static_cast<unsigned>(__hyb::NextOfMrg(state) * 1.000000048662);
}

__HYB_ANYWHERE void skipahead(unsigned long long count, curandStateMRG32k3a* state) {
  __hyb::FirstRecurrence::Jump(count, {0, 1, 0}, state->s1);
  __hyb::SecondRecurrence::Jump(count, {0, 1, 0}, state->s2);
}

// The polynomials here are x^(2^76), and below x^(2^127). tests/programs/cases/rand_jumps.cu proves them.
__HYB_ANYWHERE void skipahead_subsequence(unsigned long long count, curandStateMRG32k3a* state) {
  __hyb::FirstRecurrence::Jump(count, {82758667U, 1871391091U, 4127413238U}, state->s1);
  __hyb::SecondRecurrence::Jump(count, {1511326704U, 3759209742U, 1610795712U}, state->s2);
}

__HYB_ANYWHERE void skipahead_sequence(unsigned long long count, curandStateMRG32k3a* state) {
  __hyb::FirstRecurrence::Jump(count, {2427906178U, 3580155704U, 949770784U}, state->s1);
  __hyb::SecondRecurrence::Jump(count, {1464411153U, 277697599U, 1610723613U}, state->s2);
}

__HYB_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                curandStateMRG32k3a* state) {
  const unsigned low = seed == 0 ? 1 : static_cast<unsigned>(seed) ^ 0x55555555U;
  const unsigned high = seed == 0 ? 1 : static_cast<unsigned>(seed >> 32) ^ 0xaaaaaaaaU;
  curandStateMRG32k3a fresh = {};
  fresh.s1[0] = fresh.s1[2] = __hyb::FirstRecurrence::MultiplyAdd(12345, low, 0);
  fresh.s1[1] = __hyb::FirstRecurrence::MultiplyAdd(12345, high, 0);
  fresh.s2[0] = fresh.s2[2] = __hyb::SecondRecurrence::MultiplyAdd(12345, high, 0);
  fresh.s2[1] = __hyb::SecondRecurrence::MultiplyAdd(12345, low, 0);
  skipahead_subsequence(subsequence, &fresh);
  skipahead(offset, &fresh);
  *state = fresh;
}
