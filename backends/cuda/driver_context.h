// A CUDA context, and ownership of what is made in it.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "backends/cuda/api.h"

namespace hyb::backends::cuda {

template <typename Handle>
class Owned;

class DriverContext {
 public:
  static absl::StatusOr<std::unique_ptr<DriverContext>> Open(const Api& api, int device);
  DriverContext(const DriverContext&) = delete;
  DriverContext& operator=(const DriverContext&) = delete;
  ~DriverContext() { api_.cuCtxDestroy(handle_); }

  // The driver's calls go to the thread's current context, so they are all made through this.
  const Api& Enter() const {
    api_.cuCtxSetCurrent(handle_);
    return api_;
  }

  absl::Status Check(Result result, std::string_view action) const { return api_.Check(result, action); }

  absl::StatusOr<Owned<RawStream>> CreateStream() const;
  absl::StatusOr<Owned<RawEvent>> CreateEvent(bool timed) const;
  // Host memory that the device sees at the same address.
  absl::StatusOr<Owned<void*>> Pin(std::size_t bytes) const;

 private:
  DriverContext(const Api& api, RawContext handle) : api_(api), handle_(handle) {}

  Api api_;
  RawContext handle_;
};

// Must not outlive its context.
template <typename Handle>
class Owned {
 public:
  using Destroy = Result (*)(Handle);

  Owned() = default;
  Owned(const DriverContext& context, Handle handle, Destroy destroy)
      : context_(&context), handle_(handle), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (context_ == nullptr) return;
    context_->Enter();
    destroy_(handle_);
  }

  Handle get() const { return handle_; }

 private:
  const DriverContext* context_ = nullptr;
  Handle handle_{};
  Destroy destroy_ = nullptr;
};

}  // namespace hyb::backends::cuda
