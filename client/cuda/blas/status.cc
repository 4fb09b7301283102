#include "client/cuda/blas/status.h"

#include "client/cuda/core/status.h"

namespace hyb::blas {
namespace {

struct Text {
  const char* name;
  const char* meaning;
};

Text TextOf(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS: return {"CUBLAS_STATUS_SUCCESS", "success"};
    case CUBLAS_STATUS_NOT_INITIALIZED: return {"CUBLAS_STATUS_NOT_INITIALIZED", "there is no handle, or no device"};
    case CUBLAS_STATUS_ALLOC_FAILED: return {"CUBLAS_STATUS_ALLOC_FAILED", "out of memory"};
    case CUBLAS_STATUS_INVALID_VALUE: return {"CUBLAS_STATUS_INVALID_VALUE", "an argument is invalid"};
    case CUBLAS_STATUS_ARCH_MISMATCH: return {"CUBLAS_STATUS_ARCH_MISMATCH", "the device lacks a feature"};
    case CUBLAS_STATUS_MAPPING_ERROR: return {"CUBLAS_STATUS_MAPPING_ERROR", "a copy has failed"};
    case CUBLAS_STATUS_EXECUTION_FAILED: return {"CUBLAS_STATUS_EXECUTION_FAILED", "a kernel has failed"};
    case CUBLAS_STATUS_INTERNAL_ERROR: return {"CUBLAS_STATUS_INTERNAL_ERROR", "an error inside the library"};
    case CUBLAS_STATUS_NOT_SUPPORTED: return {"CUBLAS_STATUS_NOT_SUPPORTED", "hyb does not support this"};
    case CUBLAS_STATUS_LICENSE_ERROR: return {"CUBLAS_STATUS_LICENSE_ERROR", "a licence is missing"};
  }
  return {"unknown status", "unknown status"};
}

}  // namespace

void Check(cudaError_t code) { runtime::Require(code == cudaSuccess, code); }

void Refuse(const std::string& what) {
  runtime::Report("cuBLAS does not support " + what);
  throw Failure{CUBLAS_STATUS_NOT_SUPPORTED};
}

cublasStatus_t StatusOfException() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (...) {
    switch (runtime::CodeOfException()) {
      case cudaErrorMemoryAllocation: return CUBLAS_STATUS_ALLOC_FAILED;
      case cudaErrorNotSupported: return CUBLAS_STATUS_NOT_SUPPORTED;
      case cudaErrorInitializationError:
      case cudaErrorNoDevice: return CUBLAS_STATUS_NOT_INITIALIZED;
      default: return CUBLAS_STATUS_EXECUTION_FAILED;
    }
  }
}

}  // namespace hyb::blas

const char* cublasGetStatusName(cublasStatus_t status) { return hyb::blas::TextOf(status).name; }

const char* cublasGetStatusString(cublasStatus_t status) { return hyb::blas::TextOf(status).meaning; }
