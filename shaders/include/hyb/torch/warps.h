// Stands in for <ATen/cuda/DeviceUtils.cuh>: warp operations whose mask may be left out.
#pragma once

#include "hyb/torch/types.h"

namespace __hyb::torch {
template <typename Value>
using Shuffled = std::conditional_t<__is_same(Value, __half), Value, Widened<Value>>;
}  // namespace __hyb::torch

__HYB_DEVICE unsigned ACTIVE_MASK() { return __activemask(); }
__HYB_DEVICE void WARP_SYNC(unsigned lanes = ~0U) { __syncwarp(lanes); }
__HYB_DEVICE unsigned WARP_BALLOT(int vote, unsigned lanes = ~0U) { return __ballot_sync(lanes, vote); }

#define __HYB_SHUFFLE(name, shuffle)                                                              \
  template <typename Value>                                                                       \
  __HYB_DEVICE Value name(Value value, int lane, int width = 32, unsigned lanes = ~0U) {          \
    return static_cast<Value>(shuffle(lanes, __hyb::torch::Shuffled<Value>(value), lane, width)); \
  }

__HYB_SHUFFLE(WARP_SHFL, __shfl_sync)
__HYB_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync)
__HYB_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync)
__HYB_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync)
#undef __HYB_SHUFFLE

template <typename Value>
__HYB_DEVICE Value doLdg(const Value* address) {
  return *address;
}
