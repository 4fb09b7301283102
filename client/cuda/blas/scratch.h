// Device memory for what passes between the kernels of one call.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

namespace hyb::blas {

// A buffer for each stream, since calls on different streams may overlap.
class ScratchPool {
 public:
  ~ScratchPool() { Clear(); }

 private:
  friend class Scratch;

  struct Buffer {
    void* data = nullptr;
    std::size_t bytes = 0;
  };

  void Clear();

  std::mutex mutex_;
  std::map<unsigned long long, Buffer> buffers_;
};

// For the work that is put on `stream` while this lives. A graph that captures the work gets memory of its own.
class Scratch {
 public:
  Scratch(ScratchPool& pool, cudaStream_t stream, std::size_t bytes);
  ~Scratch();

  template <typename T>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  std::lock_guard<std::mutex> lock_;
  cudaStream_t stream_;
  bool captured_ = false;
  void* data_ = nullptr;
};

}  // namespace hyb::blas
