// What hybd checks of a command on the stream, and the executor of one that hybd has not seen.
#pragma once

#include <cstdint>

#include "base/device_info.h"
#include "base/shape.h"
#include "base/status.h"

namespace hyb {

absl::StatusOr<std::uint32_t> GridSide(std::size_t axis, std::uint64_t blocks);
absl::Status CheckWholeClusters(const Shape& grid, const Shape& cluster);

absl::Status CheckSharedMemory(std::string_view kernel, std::uint64_t own_bytes, std::uint64_t dynamic_bytes,
                               const DeviceInfo& device);

// What a parameter asks of the slice that it is given.
struct SliceRule {
  std::uint64_t alignment = 1;
  std::uint64_t least_bytes = 0;
};

// The error completes "argument 'x' of f is float*, but ...".
absl::Status CheckSlice(const SliceRule& rule, std::uint64_t buffer_bytes, std::uint64_t offset, std::uint64_t bytes);

inline constexpr std::string_view kNullRefusal = "a null pointer was given";
inline constexpr std::string_view kStrayPointerRefusal =
    "one of its pointers is neither null nor the address of one of the context's buffers";

// `buffer` is the client's handle.
absl::Status CheckRange(std::uint64_t buffer, std::uint64_t buffer_bytes, std::uint64_t offset, std::uint64_t bytes);
// For a copy within one buffer.
absl::Status CheckApart(std::uint64_t from_offset, std::uint64_t to_offset, std::uint64_t bytes);
absl::Status CheckPattern(std::size_t pattern_bytes, std::uint64_t offset, std::uint64_t bytes);

}  // namespace hyb
