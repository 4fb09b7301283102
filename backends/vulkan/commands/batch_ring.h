// A few batches in a ring, so that the host fills one while the device runs the others.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backends/vulkan/commands/batch.h"
#include "backends/vulkan/commands/event.h"
#include "backends/vulkan/commands/marks.h"

namespace hyb::backends::vulkan {

// Batch number n (from 0) raises a timeline semaphore to n + 1. After a submission or a wait has failed, nobody
// knows what has run, so every later call gives the same error.
class BatchRing {
 public:
  BatchRing(const LogicalDevice& logical, HardwareQueue& queue, EventClock& clock, Owned<VkSemaphore> timeline,
            Marks marks)
      : logical_(logical), queue_(queue), clock_(clock), timeline_(std::move(timeline)), marks_(std::move(marks)) {}
  BatchRing(const BatchRing&) = delete;
  BatchRing& operator=(const BatchRing&) = delete;
  ~BatchRing();

  // The batch in which a new command has been started.
  absl::StatusOr<Batch*> AddCommand(const Needs& needs);

  // Submits what has been recorded. `event` becomes its end, and `graph` runs after the tick.
  absl::Status Signal(Tick tick, std::shared_ptr<VulkanEvent> event = nullptr,
                      std::span<const VkCommandBuffer> graph = {});
  absl::Status Await(const VulkanEvent& event);
  absl::StatusOr<Tick> Reached();
  // Submits what has been recorded, and waits for everything.
  absl::Status Drain();

  bool idle() const { return retired_ == submitted_ && !recording(); }
  const Marks& marks() const { return marks_; }
  std::chrono::nanoseconds TakeDeviceTime() { return std::exchange(device_time_, {}); }

 private:
  static constexpr std::uint64_t kBatches = 8;

  struct Slot {
    std::unique_ptr<Batch> batch;
    std::optional<Tick> tick;
    std::shared_ptr<VulkanEvent> event;
  };

  Slot& current() { return slots_[submitted_ % kBatches]; }
  bool recording() const { return slots_[submitted_ % kBatches].batch != nullptr; }
  absl::Status Submit(std::span<const VkCommandBuffer> graph = {});
  absl::Status WaitAndRetire();
  absl::Status Retire();
  VkResult WaitFor(std::uint64_t value) const;

  const LogicalDevice& logical_;
  HardwareQueue& queue_;
  EventClock& clock_;
  Owned<VkSemaphore> timeline_;
  Marks marks_;
  std::array<Slot, kBatches> slots_;
  // The last is used first, so a queue that waits after each few commands needs one batch's memory alone.
  std::vector<std::unique_ptr<Batch>> spare_;
  std::optional<std::pair<VkSemaphore, std::uint64_t>> awaited_;  // By the current batch.
  std::uint64_t submitted_ = 0;
  std::uint64_t retired_ = 0;
  Tick reached_ = 0;
  std::chrono::nanoseconds device_time_{0};
  absl::Status failure_;
};

}  // namespace hyb::backends::vulkan
