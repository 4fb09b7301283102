// One submission's worth of commands, with the memory that they need until they have run.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/vulkan/device/logical_device.h"
#include "backends/vulkan/memory/slab.h"

namespace hyb::backends::vulkan {

// What one command takes from its batch.
struct Needs {
  std::uint64_t staging_bytes = 0;
  std::uint64_t parameter_bytes = 0;
  std::uint32_t descriptors = 0;  // Of the type that it has more of.
};

// Mapped bytes that a command may use.
struct Scratch {
  VkBuffer buffer = VK_NULL_HANDLE;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::byte* mapping = nullptr;
};

// Goes round: commands are added, it is closed and submitted, and once it has run it is recycled. A graph's batch is
// closed once, and submitted any number of times.
class Batch {
 public:
  static constexpr std::uint64_t kStagingBytes = 4 << 20;

  static absl::StatusOr<std::unique_ptr<Batch>> Create(const LogicalDevice& logical, bool for_graph = false);

  VkCommandBuffer commands() const { return commands_; }
  bool empty() const { return command_count_ == 0; }
  bool Fits(const Needs& needs) const;

  // Starts a command that sees the results of all before it. What follows is for that command.
  absl::Status AddCommand(const Needs& needs);
  Scratch staging() const { return staging_.last; }
  Scratch parameters() const { return parameters_.last; }
  absl::StatusOr<VkDescriptorSet> AllocateSet(VkDescriptorSetLayout layout);
  void DeliverStagingTo(std::span<std::byte> destination);  // When the batch is recycled.
  void StartTimer();
  void StopTimer();

  // Makes the results visible to the host. Only a mark or a stamp may follow.
  void Conclude();
  void Stamp();
  absl::Status Close();
  absl::StatusOr<std::optional<std::uint64_t>> ReadStamp() const;  // Nothing where the queue tells no time.
  bool timed() const { return timers_ > 0; }
  absl::StatusOr<std::chrono::nanoseconds> ReadTimers() const;
  absl::Status Recycle();

 private:
  // Made when it is first needed.
  struct Stack {
    std::uint64_t capacity;
    MemoryUse use;
    std::unique_ptr<Slab> slab;
    std::uint64_t used = 0;
    Scratch last;

    absl::Status Push(const LogicalDevice& logical, std::uint64_t bytes);
  };

  struct Delivery {
    const std::byte* source;
    std::span<std::byte> destination;
  };

  Batch(const LogicalDevice& logical, bool for_graph);
  void Barrier(VkPipelineStageFlags stages, VkAccessFlags access);
  absl::Status ReadQueries(std::uint32_t first, std::span<std::uint64_t> stamps) const;

  const LogicalDevice& logical_;
  const bool for_graph_;
  Stack staging_;
  Stack parameters_;
  Owned<VkDescriptorPool> descriptor_pool_;
  Owned<VkQueryPool> timestamps_;
  Owned<VkCommandPool> command_pool_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::uint32_t command_count_ = 0;
  std::uint32_t descriptors_ = 0;
  std::uint32_t timers_ = 0;
  std::vector<Delivery> deliveries_;
};

}  // namespace hyb::backends::vulkan
