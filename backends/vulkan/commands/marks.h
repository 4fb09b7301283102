// Where a queue's commands tell the host how far they have come, from within a batch.
#pragma once

#include <atomic>
#include <memory>

#include "backends/backend.h"
#include "backends/vulkan/memory/slab.h"

namespace hyb::backends::vulkan {

class Marks {
 public:
  static absl::StatusOr<Marks> Create(const LogicalDevice& logical);

  // These belong behind a barrier.
  void SetTick(VkCommandBuffer commands, Tick tick) const { Set(commands, 0, tick); }
  void SetStep(VkCommandBuffer commands, std::uint32_t step) const { Set(commands, 1, step); }

  Position Read() const;

 private:
  Marks(const Api& api, std::unique_ptr<Slab> slab) : api_(api), slab_(std::move(slab)) {}
  void Set(VkCommandBuffer commands, std::size_t word, std::uint32_t value) const;

  const Api& api_;
  std::unique_ptr<Slab> slab_;
  PFN_vkCmdWriteBufferMarkerAMD write_marker_ = nullptr;  // Cheaper than a fill. Most GPUs have it.
};

}  // namespace hyb::backends::vulkan
