// Stands in for <ATen/cuda/detail/KernelUtils.h>: a loop that is spread over the grid.
#pragma once

#include "hyb/torch/types.h"

namespace at::cuda::detail {
constexpr int CUDA_NUM_THREADS = 1024;
}  // namespace at::cuda::detail

// It counts in 64 bits, so that the last step cannot overflow a narrower index.
#define CUDA_KERNEL_LOOP_TYPE(index, count, Index)                                                                    \
  for (int64_t __hyb_at = int64_t{blockIdx.x} * blockDim.x + threadIdx.x, __hyb_once = 1; __hyb_once; __hyb_once = 0) \
    for (Index index = __hyb_at; __hyb_at < (count); index = __hyb_at += int64_t{gridDim.x} * blockDim.x)
#define CUDA_KERNEL_LOOP(index, count) CUDA_KERNEL_LOOP_TYPE(index, count, int)
