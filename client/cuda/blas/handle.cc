// The API of handles and versions.
#include "client/cuda/blas/handle.h"

#include <cublasLt.h>

#include <cstdint>

#include "client/cuda/blas/status.h"
#include "client/cuda/core/library.h"

struct cublasLtContext {};  // NOLINT(readability-identifier-naming)

namespace hyb::blas {
namespace {

template <typename Context>
cublasStatus_t Create(Context** result) {
  return Call([&] {
    Require(result != nullptr);
    *result = nullptr;
    Require(Call(runtime::CurrentDevice) == CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED);
    *result = new Context;
  });
}

template <typename T>
cublasStatus_t Get(cublasHandle_t handle, T cublasContext::* setting, T* result) {
  return Call(handle, [&] {
    Require(result != nullptr);
    *result = handle->*setting;
  });
}

template <typename T>
cublasStatus_t Set(cublasHandle_t handle, T cublasContext::* setting, T value, bool is_valid) {
  return Call(handle, [&] {
    Require(is_valid);
    handle->*setting = value;
  });
}

}  // namespace
}  // namespace hyb::blas

using namespace hyb::blas;  // NOLINT(google-build-using-namespace)

cublasStatus_t cublasCreate(cublasHandle_t* handle) { return Create(handle); }

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return Call(handle, [&] { delete handle; });
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return Create(handle); }

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

size_t cublasGetCudartVersion() { return CUDART_VERSION; }

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  return Call([&] {
    Require(version != nullptr);
    *version = CUBLAS_VERSION;
  });
}

cublasStatus_t cublasGetProperty(libraryPropertyType property, int* value) {
  return Call([&] {
    constexpr std::array kParts = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
    Require(value != nullptr && static_cast<unsigned>(property) < kParts.size());
    *value = kParts[property];
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return Set(handle, &cublasContext::stream, stream, /*is_valid=*/true);
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return Get(handle, &cublasContext::stream, stream);
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return Set(handle, &cublasContext::pointer_mode, mode, static_cast<unsigned>(mode) <= CUBLAS_POINTER_MODE_DEVICE);
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return Get(handle, &cublasContext::pointer_mode, mode);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  constexpr unsigned kFlags = CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return Set(handle, &cublasContext::math_mode, mode, (mode & ~kFlags) <= CUBLAS_FP32_EMULATED_BF16X9_MATH);
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return Get(handle, &cublasContext::math_mode, mode);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return Set(handle, &cublasContext::atomics_mode, mode, static_cast<unsigned>(mode) <= CUBLAS_ATOMICS_ALLOWED);
}

cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return Get(handle, &cublasContext::atomics_mode, mode);
}

// The handle has its own memory, and leaves the program's alone.
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t /*bytes*/) {
  constexpr std::uintptr_t kAlignment = 256;
  return Call(handle, [&] { Require(reinterpret_cast<std::uintptr_t>(workspace) % kAlignment == 0); });
}
