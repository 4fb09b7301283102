// One allocation of Vulkan memory, with one buffer over all of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "backends/vulkan/device/logical_device.h"

namespace hyb::backends::vulkan {

enum class MemoryUse : std::uint8_t {
  kBuffers,     // Fastest for kernels. Mapped only where the host shares the device's memory.
  kStaging,     // Mapped; the host reads and writes it at full speed.
  kParameters,  // Mapped; the host writes a little, and kernels read it often.
};

class Slab {
 public:
  static absl::StatusOr<std::unique_ptr<Slab>> Create(const LogicalDevice& logical, std::uint64_t bytes, MemoryUse use);
  // Over the pages of the host's that hold `memory`.
  static absl::StatusOr<std::unique_ptr<Slab>> Import(const LogicalDevice& logical, std::span<std::byte> memory);

  VkBuffer buffer() const { return buffer_.get(); }
  std::uint64_t address() const { return address_; }
  std::byte* mapping() const { return mapping_; }  // Coherent, or null.

 private:
  Slab() = default;

  absl::StatusOr<VkMemoryRequirements> CreateBuffer(const LogicalDevice& logical, std::uint64_t bytes,
                                                    const void* extension);
  absl::Status Bind(const LogicalDevice& logical, Owned<VkDeviceMemory> memory);

  Owned<VkDeviceMemory> memory_;  // Declared first, so freed last.
  Owned<VkBuffer> buffer_;
  std::uint64_t address_ = 0;
  std::byte* mapping_ = nullptr;
};

}  // namespace hyb::backends::vulkan
