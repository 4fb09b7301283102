// Report buffers for launches that print. Each has a whole one, so several can be under way and none loses text.
#pragma once

#include <array>
#include <list>
#include <mutex>

#include "backends/backend.h"
#include "proto/session_status.h"

namespace hyb::worker {

// Thread-safe. Its buffers lie in the memory that hybd shares, if the device can use that: hybd then passes on what a
// launch has printed even if it never ends.
class ReportPool {
 public:
  struct Item {
    backends::MappedBuffer memory;
    proto::SessionStatus::Report* owner = nullptr;  // Where hybd can read it.
    const void* holder = nullptr;
  };

  ReportPool(backends::Device& device, proto::SessionStatus& status, proto::SessionMemory* memory)
      : device_(device), status_(status), memory_(memory) {}

  // One with a header of zeros. Null if all are taken and `holder` has some, which it should then wait for.
  absl::StatusOr<Item*> Take(const void* holder, std::uint64_t kernel);
  void GiveBack(Item& item);
  // hybd is not to print what the holder's launches have.
  void Silence(const void* holder);

 private:
  absl::StatusOr<Item*> Add();

  backends::Device& device_;
  proto::SessionStatus& status_;
  proto::SessionMemory* const memory_;
  std::mutex mutex_;
  std::list<Item> items_;
  std::uint64_t taken_ = 0;
};

}  // namespace hyb::worker
