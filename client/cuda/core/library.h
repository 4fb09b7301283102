// What cuBLAS and cuRAND need of the runtime, besides its public API.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <span>
#include <string_view>

#include "hyb/device.h"

namespace hyb::runtime {

// These throw as the runtime does inside: see status.h.
const Device& CurrentDevice();

// A kernel of a .cu file in client/cuda/kernels: {"gemm.cu", "tiled<float, 64>"}. It is compiled when it is first
// launched, and may include the .cuh files there.
struct LibraryKernel {
  std::string_view file;
  std::string_view entry;
};

struct LaunchShape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// Each argument's bytes, which must be as many as its parameter has.
void LaunchWithBytes(const LibraryKernel& kernel, const LaunchShape& shape,
                     std::span<const std::span<const std::byte>> arguments);

// As a program's launch: it may be captured, and takes any pointer that those take.
template <typename... Arguments>
void Launch(const LibraryKernel& kernel, const LaunchShape& shape, const Arguments&... arguments) {
  LaunchWithBytes(
      kernel, shape,
      std::array<std::span<const std::byte>, sizeof...(Arguments)>{std::as_bytes(std::span(&arguments, 1))...});
}

}  // namespace hyb::runtime
