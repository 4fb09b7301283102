#include "backends/cuda/driver_context.h"

namespace hyb::backends::cuda {

absl::StatusOr<std::unique_ptr<DriverContext>> DriverContext::Open(const Api& api, int device) {
  RawContext handle = nullptr;
  HYB_RETURN_IF_ERROR(api.Check(api.cuCtxCreate(&handle, 0, device), "open the device"));
  return std::unique_ptr<DriverContext>(new DriverContext(api, handle));
}

absl::StatusOr<Owned<RawStream>> DriverContext::CreateStream() const {
  RawStream stream = nullptr;
  HYB_RETURN_IF_ERROR(Check(Enter().cuStreamCreate(&stream, kStreamNonBlocking), "create a stream"));
  return Owned<RawStream>(*this, stream, api_.cuStreamDestroy);
}

absl::StatusOr<Owned<RawEvent>> DriverContext::CreateEvent(bool timed) const {
  RawEvent event = nullptr;
  HYB_RETURN_IF_ERROR(Check(Enter().cuEventCreate(&event, timed ? 0 : kEventDisableTiming), "create an event"));
  return Owned<RawEvent>(*this, event, api_.cuEventDestroy);
}

absl::StatusOr<Owned<void*>> DriverContext::Pin(std::size_t bytes) const {
  void* memory = nullptr;
  HYB_RETURN_IF_ERROR(Check(Enter().cuMemHostAlloc(&memory, bytes, 0), "pin memory"));
  return Owned<void*>(*this, memory, api_.cuMemFreeHost);
}

}  // namespace hyb::backends::cuda
