// cuBLAS's error model. As in the runtime, errors are exceptions until a call returns.
#pragma once

#include <cublas_v2.h>

#include <string>

namespace hyb::blas {

struct Failure {
  cublasStatus_t status;
};

inline void Require(bool condition, cublasStatus_t otherwise = CUBLAS_STATUS_INVALID_VALUE) {
  if (!condition) throw Failure{otherwise};
}

// Passes on the failure of a call to the runtime.
void Check(cudaError_t code);

// Says that hyb lacks `what`, and fails with CUBLAS_STATUS_NOT_SUPPORTED.
[[noreturn]] void Refuse(const std::string& what);

cublasStatus_t StatusOfException() noexcept;

template <typename Body>
cublasStatus_t Call(const Body& body) noexcept {
  try {
    body();
    return CUBLAS_STATUS_SUCCESS;
  } catch (...) {
    return StatusOfException();
  }
}

template <typename Body>
cublasStatus_t Call(cublasHandle_t handle, const Body& body) noexcept {
  return handle == nullptr ? CUBLAS_STATUS_NOT_INITIALIZED : Call(body);
}

}  // namespace hyb::blas
