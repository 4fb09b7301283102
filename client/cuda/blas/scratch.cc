#include "client/cuda/blas/scratch.h"

#include <utility>

#include "client/cuda/blas/status.h"

namespace hyb::blas {
namespace {

// The pool does not learn that a stream is destroyed, so it starts afresh when it has seen this many.
constexpr std::size_t kMostStreams = 64;

}  // namespace

void ScratchPool::Clear() {
  for (const auto& [stream, buffer] : buffers_) cudaFree(buffer.data);
  buffers_.clear();
}

Scratch::Scratch(ScratchPool& pool, cudaStream_t stream, std::size_t bytes) : lock_(pool.mutex_), stream_(stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  Check(cudaStreamIsCapturing(stream, &capture));
  captured_ = capture != cudaStreamCaptureStatusNone;
  if (captured_) {
    Check(cudaMallocAsync(&data_, bytes, stream));
    return;
  }
  unsigned long long id = 0;
  Check(cudaStreamGetId(stream, &id));
  if (pool.buffers_.size() == kMostStreams && !pool.buffers_.contains(id)) pool.Clear();
  ScratchPool::Buffer& buffer = pool.buffers_[id];
  if (buffer.bytes < bytes) {
    Check(cudaFreeAsync(std::exchange(buffer, {}).data, stream));
    Check(cudaMalloc(&buffer.data, bytes));
    buffer.bytes = bytes;
  }
  data_ = buffer.data;
}

Scratch::~Scratch() {
  if (captured_) cudaFreeAsync(data_, stream_);
}

}  // namespace hyb::blas
