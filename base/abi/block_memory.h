// The contract for code whose blocks keep their state in global memory. It is the same on Vulkan and the CPU.
//
// Such code takes a Header after its arguments, and DeviceCode::image starts with its Plan.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/device_info.h"

namespace hyb::abi::block_memory {

// A Vulkan device offers this much shared memory, however little its driver has.
inline constexpr std::uint32_t kLeastSharedBytes = 96 << 10;

// In DeviceInfo::features: the shared memory that the driver itself has for a block.
inline constexpr std::string_view kDriverSharedBytes = "driver_shared_bytes";

// The same for a thread's private arrays, where a driver has a limit.
inline constexpr std::string_view kDriverPrivateBytes = "driver_private_bytes";

// Whether the shared memory is too little, though the device offers more.
bool OutgrowsDriver(const DeviceInfo& device, std::uint64_t static_bytes, std::uint64_t dynamic_bytes);

// Among the constants of a CUDA kernel's Variant, which has none of its own: its dynamic shared memory outgrows the
// driver's.
inline constexpr std::uint32_t kOutgrownConstant = 0;

// The most blocks in a cluster, as on every CUDA device that has them.
inline constexpr std::uint32_t kClusterBlocks = 8;

struct Plan {
  std::uint32_t header_at = 0;         // In the argument block.
  std::uint32_t shared_bytes = 0;      // Up to the start of dynamic shared memory.
  std::uint32_t shared_alignment = 0;  // 0 where shared memory stays the device's own.
  std::uint32_t threads = 0;           // Of a block.
  std::uint32_t frame_bytes = 0;       // Each one's private arrays, and what it keeps from one phase to the next.
  Shape cluster = {0, 0, 0};           // As the source declares it, if it does.
  // A barrier between blocks ends a thread's run. The box is run again and again, until no thread wants that.
  bool has_phases = false;
  bool waits_for_grid = false;  // Then the whole grid is one box.
};

// Zeros before the first phase. A thread that stops at a barrier writes the number of the next one.
struct Progress {
  std::uint32_t wanted;
  std::uint32_t wanted_by_cluster[2];  // For a cluster's barrier, by that number's lowest bit.
};

// A launch is cut into boxes of whole clusters, which use the same memory one after another. In a box each block has a
// slot. The addresses are those of the first slot's parts.
struct Header {
  std::uint64_t shared;
  std::uint64_t frames;
  std::uint64_t places;  // A word for each thread, which is 0 before the first phase.
  std::uint64_t progress;
  std::uint32_t shared_stride;
  std::uint32_t frame_stride;
  std::uint32_t first_block[3];
  std::uint32_t blocks[3];
  std::uint32_t cluster[3];
  std::uint32_t phase;
};

void Prepend(const Plan& plan, std::string& image);
// Takes the plan off `image`, if it has one.
std::optional<Plan> TakePlan(std::string& image);
bool HasPlan(std::string_view image);

}  // namespace hyb::abi::block_memory
