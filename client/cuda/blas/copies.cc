// The API of copies between the host and the device. A vector is a matrix of one row.
#include <algorithm>
#include <optional>

#include "client/cuda/blas/status.h"

namespace {

cublasStatus_t Copy(int rows, int columns, int element_bytes, const void* from, int from_step, void* to, int to_step,
                    cudaMemcpyKind kind, std::optional<cudaStream_t> stream = std::nullopt) {
  return hyb::blas::Call([&] {
    hyb::blas::Require(rows >= 0 && columns >= 0 && element_bytes > 0 && from_step > 0 && to_step > 0);
    if (rows == 0 || columns == 0) return;
    hyb::blas::Require(columns == 1 || (from_step >= rows && to_step >= rows));
    const auto bytes = [&](int count) { return static_cast<std::size_t>(count) * element_bytes; };
    const std::size_t width = bytes(rows), to_pitch = std::max(bytes(to_step), width),
                      from_pitch = std::max(bytes(from_step), width);
    const cudaError_t code = stream ? cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, columns, kind, *stream)
                                    : cudaMemcpy2D(to, to_pitch, from, from_pitch, width, columns, kind);
    hyb::blas::Require(code == cudaSuccess, CUBLAS_STATUS_MAPPING_ERROR);
  });
}

}  // namespace

cublasStatus_t cublasSetVector(int n, int element_bytes, const void* from, int from_step, void* to, int to_step) {
  return Copy(1, n, element_bytes, from, from_step, to, to_step, cudaMemcpyHostToDevice);
}

cublasStatus_t cublasGetVector(int n, int element_bytes, const void* from, int from_step, void* to, int to_step) {
  return Copy(1, n, element_bytes, from, from_step, to, to_step, cudaMemcpyDeviceToHost);
}

cublasStatus_t cublasSetMatrix(int rows, int columns, int element_bytes, const void* from, int from_step, void* to,
                               int to_step) {
  return Copy(rows, columns, element_bytes, from, from_step, to, to_step, cudaMemcpyHostToDevice);
}

cublasStatus_t cublasGetMatrix(int rows, int columns, int element_bytes, const void* from, int from_step, void* to,
                               int to_step) {
  return Copy(rows, columns, element_bytes, from, from_step, to, to_step, cudaMemcpyDeviceToHost);
}

cublasStatus_t cublasSetVectorAsync(int n, int element_bytes, const void* from, int from_step, void* to, int to_step,
                                    cudaStream_t stream) {
  return Copy(1, n, element_bytes, from, from_step, to, to_step, cudaMemcpyHostToDevice, stream);
}

cublasStatus_t cublasGetVectorAsync(int n, int element_bytes, const void* from, int from_step, void* to, int to_step,
                                    cudaStream_t stream) {
  return Copy(1, n, element_bytes, from, from_step, to, to_step, cudaMemcpyDeviceToHost, stream);
}

cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int element_bytes, const void* from, int from_step, void* to,
                                    int to_step, cudaStream_t stream) {
  return Copy(rows, columns, element_bytes, from, from_step, to, to_step, cudaMemcpyHostToDevice, stream);
}

cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int element_bytes, const void* from, int from_step, void* to,
                                    int to_step, cudaStream_t stream) {
  return Copy(rows, columns, element_bytes, from, from_step, to, to_step, cudaMemcpyDeviceToHost, stream);
}
