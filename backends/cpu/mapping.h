// Memory straight from the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/status.h"

namespace hyb::backends::cpu {

// Memory that reads as zeros, and takes no room until it is written.
class Mapping {
 public:
  // It starts `offset` bytes into a page.
  static absl::StatusOr<Mapping> Create(std::uint64_t bytes, std::size_t offset = 0);

  Mapping() = default;
  std::byte* data() const { return data_; }
  std::uint64_t size() const { return size_; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* start) const;
  };

  std::unique_ptr<void, Unmap> pages_;
  std::byte* data_ = nullptr;
  std::uint64_t size_ = 0;
};

}  // namespace hyb::backends::cpu
