#include "base/command_rules.h"

#include <algorithm>
#include <bit>

namespace hyb {

absl::StatusOr<std::uint32_t> GridSide(std::size_t axis, std::uint64_t blocks) {
  if (blocks <= kMaxGrid[axis]) return static_cast<std::uint32_t>(blocks);
  return InvalidArgument("the grid has {} blocks in {}; the limit is {}", blocks, "xyz"[axis], kMaxGrid[axis]);
}

absl::Status CheckWholeClusters(const Shape& grid, const Shape& cluster) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (grid[axis] % cluster[axis] == 0) continue;
    return InvalidArgument("the grid {} is not made of whole clusters of {}", ToString(grid), ToString(cluster));
  }
  return absl::OkStatus();
}

absl::Status CheckSharedMemory(std::string_view kernel, std::uint64_t own_bytes, std::uint64_t dynamic_bytes,
                               const DeviceInfo& device) {
  const std::uint32_t limit = device.limits.shared_bytes;
  if (own_bytes + dynamic_bytes <= limit) return absl::OkStatus();
  if (dynamic_bytes == 0) {
    return ResourceExhausted("{} needs {} bytes of shared memory, but device {} has {}", kernel, own_bytes, device.id(),
                             limit);
  }
  return ResourceExhausted("{} needs {} bytes of dynamic shared memory and {} of its own, but device {} has {}", kernel,
                           dynamic_bytes, own_bytes, device.id(), limit);
}

absl::Status CheckSlice(const SliceRule& rule, std::uint64_t buffer_bytes, std::uint64_t offset, std::uint64_t bytes) {
  if (offset > buffer_bytes)
    return InvalidArgument("its offset {} is past the buffer's {} bytes", offset, buffer_bytes);
  if (offset % rule.alignment != 0)
    return InvalidArgument("its offset {} is not a multiple of {}", offset, rule.alignment);
  if (bytes > buffer_bytes - offset)
    return InvalidArgument("its slice of {} bytes ends past the buffer's {}", bytes, buffer_bytes);
  if (bytes < rule.least_bytes)
    return InvalidArgument("the buffer has {} bytes of the {} that it needs", bytes, rule.least_bytes);
  return absl::OkStatus();
}

absl::Status CheckRange(std::uint64_t buffer, std::uint64_t buffer_bytes, std::uint64_t offset, std::uint64_t bytes) {
  if (offset <= buffer_bytes && bytes <= buffer_bytes - offset) return absl::OkStatus();
  return InvalidArgument("{} bytes at offset {} lie outside buffer {}, which has {}", bytes, offset, buffer,
                         buffer_bytes);
}

absl::Status CheckApart(std::uint64_t from_offset, std::uint64_t to_offset, std::uint64_t bytes) {
  const auto [low, high] = std::minmax(from_offset, to_offset);
  return high - low < bytes ? InvalidArgument("the ranges of a copy must not overlap") : absl::OkStatus();
}

absl::Status CheckPattern(std::size_t pattern_bytes, std::uint64_t offset, std::uint64_t bytes) {
  if (std::has_single_bit(pattern_bytes) && pattern_bytes <= 8 && (offset | bytes) % pattern_bytes == 0)
    return absl::OkStatus();
  return InvalidArgument("a fill's pattern must have 1, 2, 4 or 8 bytes, and divide its offset and length");
}

}  // namespace hyb
