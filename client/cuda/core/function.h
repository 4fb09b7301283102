// A kernel, with what is known of its launches on this device.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "base/signature.h"
#include "hyb/device.h"
#include "hyb/launch.h"

namespace hyb::runtime {

inline constexpr std::uint32_t kSharedBytesUnasked = 48 << 10;
inline constexpr int kThreadsPerMultiprocessor = 2048;
inline constexpr int kBlocksPerMultiprocessor = 32;

// Thread-safe.
// Reports that the kernel `name` is refused, and fails the call with `code`.
[[noreturn]] void RefuseKernel(cudaError_t code, const std::string& name, std::string reason);

class Function {
 public:
  Function(Kernel kernel, const Device& device) : kernel_(std::move(kernel)), device_(device) {}

  const Kernel& kernel() const { return kernel_; }
  const Signature& signature() const;

  // Reports and refuses a launch that cannot run. The first of each block shape waits for its code.
  void Check(dim3 grid, dim3 block, std::size_t shared_bytes);
  // The argument block, from the address of each argument.
  std::vector<std::byte> Pack(void* const* arguments) const;

  cudaFuncAttributes Attributes();
  void AllowShared(int dynamic_bytes);
  int ResidentBlocks(int threads, std::size_t shared_bytes);
  int most_threads() const;

 private:
  using Sides = std::array<unsigned, 3>;

  KernelResources Prepare(const Sides& block);
  // For any block, as what is asked of it does not depend on which.
  KernelResources PrepareAny(int threads);
  std::size_t MostDynamicShared(std::size_t static_bytes) const;
  [[noreturn]] void Refuse(cudaError_t code, const std::string& reason) const;

  const Kernel kernel_;
  const Device& device_;
  std::atomic<int> allowed_shared_ = -1;
  std::mutex mutex_;
  std::map<Sides, KernelResources> prepared_;
  std::map<Sides, cudaError_t> refused_;
};

}  // namespace hyb::runtime
