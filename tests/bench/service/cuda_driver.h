// The peer on a GPU: CUDA's driver, called from this process.
#pragma once

#include <span>

#include "backends/cuda/api.h"
#include "base/status.h"
#include "tests/bench/service/timing.h"

namespace hyb::test {

namespace cuda = backends::cuda;

// All that it allocates goes with its context.
class Driver {
 public:
  Driver() {
    absl::StatusOr<cuda::Api> loaded = cuda::Api::Load();
    Require(loaded.ok(), Message(loaded.status()));
    api = *loaded;
    Check(api.cuCtxCreate(&context_, 0, 0));
    Check(api.cuStreamCreate(&stream, cuda::kStreamNonBlocking));
  }
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() { api.cuCtxDestroy(context_); }

  void Check(cuda::Result result) const {
    if (result != cuda::kSuccess) Require(false, Message(api.Check(result, "call the driver")));
  }

  cuda::Address Allocate(std::size_t bytes) const {
    cuda::Address address = 0;
    Check(api.cuMemAlloc(&address, bytes));
    return address;
  }

  std::span<char> AllocatePinned(std::size_t bytes) const {
    void* data = nullptr;
    Check(api.cuMemHostAlloc(&data, bytes, 0));
    return {static_cast<char*>(data), bytes};
  }

  void ThereAndBack(std::span<const char> from, cuda::Address buffer, std::span<char> to) const {
    Check(api.cuMemcpyHtoDAsync(buffer, from.data(), from.size(), stream));
    Check(api.cuMemcpyDtoHAsync(to.data(), buffer, to.size(), stream));
    Check(api.cuStreamSynchronize(stream));
  }

  cuda::Api api;
  cuda::RawStream stream = nullptr;

 private:
  cuda::RawContext context_ = nullptr;
};

}  // namespace hyb::test
