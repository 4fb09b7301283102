// All of a program's streams, and the order that the legacy default stream puts among them.
#pragma once

#include <vector>

#include "client/cuda/core/handles.h"
#include "client/cuda/core/stream.h"
#include "hyb/context.h"

namespace hyb::runtime {

// While one lives, stream 0 is the calling thread's own.
class PerThreadDefault {
 public:
  PerThreadDefault();
  PerThreadDefault(const PerThreadDefault&) = delete;
  PerThreadDefault& operator=(const PerThreadDefault&) = delete;
  ~PerThreadDefault();

  // `stream` by a handle that means the same afterwards.
  static cudaStream_t Settle(cudaStream_t stream);
};

// Thread-safe.
class Streams {
 public:
  explicit Streams(const Context& context);

  cudaStream_t Create(unsigned flags);
  // Its work goes on.
  void Destroy(cudaStream_t handle);
  std::shared_ptr<Stream> Find(cudaStream_t handle);
  bool IsLegacy(const Stream& stream) const { return &stream == legacy_.get(); }

  // Has `stream` wait for what its next step must follow by the legacy stream's rules.
  void Join(Stream& stream);

  std::vector<std::shared_ptr<Stream>> All();
  bool idle() const { return unfinished_ == 0; }

 private:
  std::shared_ptr<Stream> Add(unsigned flags);

  const Context context_;
  const std::uint64_t generation_;
  std::atomic<std::uint64_t> unfinished_ = 0;
  const std::shared_ptr<Stream> legacy_;
  Handles<cudaStream_t, Stream> handles_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Stream>> others_;
  std::vector<Queue> queues_;
  std::size_t next_queue_ = 0;
};

}  // namespace hyb::runtime
