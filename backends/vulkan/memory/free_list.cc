#include "backends/vulkan/memory/free_list.h"

namespace hyb::backends::vulkan {

std::optional<std::uint64_t> FreeList::Take(std::uint64_t bytes) {
  const auto best = by_size_.lower_bound({bytes, 0});
  if (best == by_size_.end()) return std::nullopt;
  const auto [size, offset] = *best;
  Remove(offset, size);
  if (size > bytes) Give(offset + bytes, size - bytes);
  return offset;
}

void FreeList::Give(std::uint64_t offset, std::uint64_t bytes) {
  if (const auto after = size_at_.find(offset + bytes); after != size_at_.end()) {
    bytes += after->second;
    Remove(after->first, after->second);
  }
  if (const auto next = size_at_.lower_bound(offset); next != size_at_.begin()) {
    if (const auto [start, size] = *std::prev(next); start + size == offset) {
      Remove(start, size);
      offset = start;
      bytes += size;
    }
  }
  size_at_.emplace(offset, bytes);
  by_size_.emplace(bytes, offset);
}

void FreeList::Remove(std::uint64_t offset, std::uint64_t bytes) {
  size_at_.erase(offset);
  by_size_.erase({bytes, offset});
}

}  // namespace hyb::backends::vulkan
