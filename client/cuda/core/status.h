// CUDA's error model. Inside the runtime errors are exceptions, which Call turns into codes.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace hyb::runtime {

struct Failure {
  cudaError_t code;
};

inline void Require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw Failure{otherwise};
}

// Writes a line to standard error, unless it has been written before. Many programs check no status.
void Report(const std::string& message);
[[noreturn]] void ReportAndFail(cudaError_t code, const std::string& message);

// The code for the exception that is being handled. One of the server's is reported.
cudaError_t CodeOfException() noexcept;

// Once a kernel has failed every call returns this, until the device is reset.
cudaError_t StickyError();
void ClearStickyError();

cudaError_t& LastError();

template <typename Body>
cudaError_t Call(const Body& body) noexcept {
  try {
    body();
    return cudaSuccess;
  } catch (...) {
    const cudaError_t code = CodeOfException();
    return code == cudaErrorNotReady ? code : LastError() = code;
  }
}

// A call that gives one result.
template <typename T, typename Body>
cudaError_t Give(T* result, const Body& body) noexcept {
  return Call([&] {
    Require(result != nullptr);
    *result = body();
  });
}

}  // namespace hyb::runtime
