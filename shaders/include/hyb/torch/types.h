// Stands in for PyTorch's headers where they are absent: the types and macros that its extensions' kernels use.
#pragma once

// Extensions count on the standard headers that come with PyTorch's.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "cuda_bf16.h"
#include "cuda_fp16.h"
#include "hyb/cuda/standard_library.h"

#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_ALWAYS_INLINE __forceinline__
#define C10_RESTRICT __restrict
#define C10_UNUSED __attribute__((unused))
#define C10_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define C10_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_0 __launch_bounds__(256)
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__((threads) <= 1024 ? (threads) : 256)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) C10_LAUNCH_BOUNDS_1(threads)
// NDEBUG does not remove it.
#define CUDA_KERNEL_ASSERT(condition) \
  if (!(condition)) __assert_fail(#condition, __FILE__, __LINE__, __func__);

#define __HYB_TORCH Half
#define __HYB_CUDA __half
#define __HYB_ROUND_TO_CUDA __float2half
#define __HYB_WIDEN_CUDA __half2float
#define __HYB_FRACTION_BITS 10
#include "hyb/torch/narrow_float.inc"

#define __HYB_TORCH BFloat16
#define __HYB_CUDA __nv_bfloat16
#define __HYB_ROUND_TO_CUDA __float2bfloat16
#define __HYB_WIDEN_CUDA __bfloat162float
#define __HYB_FRACTION_BITS 7
#include "hyb/torch/narrow_float.inc"

namespace __hyb::torch {

template <typename Value>
constexpr bool kIsNarrow = __is_same(Value, c10::Half) || __is_same(Value, c10::BFloat16) || __is_same(Value, __half);

template <typename Value>
using Widened = std::conditional_t<kIsNarrow<Value>, float, Value>;

}  // namespace __hyb::torch

namespace at {

using namespace c10;  // NOLINT(google-build-using-namespace): as PyTorch does.

template <typename Value>
using opmath_type = __hyb::torch::Widened<Value>;

// What sums of such values are kept in.
template <typename Value, bool kOnDevice>
using acc_type =
    std::conditional_t<std::is_integral_v<Value> && !__is_same(Value, bool), int64_t,
                       std::conditional_t<__is_same(Value, float) && !kOnDevice, double, __hyb::torch::Widened<Value>>>;

template <typename Integer>
__HYB_ANYWHERE Integer ceil_div(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename Integer>
__HYB_ANYWHERE Integer round_up(Integer value, Integer step) {
  return ceil_div(value, step) * step;
}

}  // namespace at

namespace torch {
using namespace at;  // NOLINT(google-build-using-namespace): as PyTorch does.
}  // namespace torch

#include "hyb/torch/accessors.h"
