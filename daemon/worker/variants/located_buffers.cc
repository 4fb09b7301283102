#include "daemon/worker/variants/located_buffers.h"

#include <algorithm>
#include <mutex>

namespace hyb::worker {

void LocatedBuffers::Add(std::uint64_t address, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  ends_[address] = address + bytes;
}

void LocatedBuffers::Remove(std::uint64_t address) {
  const std::lock_guard lock(mutex_);
  ends_.erase(address);
}

std::optional<AddressRange> LocatedBuffers::Around(std::uint64_t address) const {
  const std::shared_lock lock(mutex_);
  std::optional<AddressRange> range;
  for (auto buffer = std::reverse_iterator(ends_.upper_bound(address));
       buffer != ends_.rend() && address <= buffer->second; ++buffer) {
    range = {buffer->first, range ? range->end : buffer->second};
  }
  if (range && !ends_.contains(address)) range->end = std::max(range->end, address + kReach);
  return range;
}

}  // namespace hyb::worker
