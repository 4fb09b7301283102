#include "backends/vulkan/queue.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "backends/vulkan/commands/batch_ring.h"
#include "backends/vulkan/kernels/kernel.h"
#include "backends/vulkan/memory/heap.h"

namespace hyb::backends::vulkan {
namespace {

// `pattern` over and over.
std::vector<std::byte> Repeat(std::span<const std::byte> pattern, std::size_t bytes) {
  std::vector<std::byte> repeated(bytes);
  for (std::size_t i = 0; i < bytes; ++i) repeated[i] = pattern[i % pattern.size()];
  return repeated;
}

// A write up to this size travels in the command buffer.
constexpr std::size_t kInlineBytes = 4096;

struct VulkanGraph final : Graph {
  std::vector<std::unique_ptr<Batch>> batches;
  std::vector<VkCommandBuffer> commands;
};

class VulkanQueue final : public Queue {
 public:
  VulkanQueue(const LogicalDevice& logical, HardwareQueue& hardware, EventClock& clock, Owned<VkSemaphore> timeline,
              Marks marks)
      : logical_(logical),
        api_(logical.api()),
        ring_(logical, hardware, clock, std::move(timeline), std::move(marks)) {}

  absl::Status Run(const Dispatch& dispatch) override {
    if (!static_cast<VulkanKernel&>(*dispatch.kernel).is_serial()) return AddDispatch(dispatch);
    Dispatch one = dispatch;
    one.blocks = kUnitShape;
    for (std::uint64_t index = 0; index < Volume(dispatch.blocks); ++index) {
      std::uint64_t rest = index;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        one.first_block[axis] = dispatch.first_block[axis] + rest % dispatch.blocks[axis];
        rest /= dispatch.blocks[axis];
      }
      HYB_RETURN_IF_ERROR(AddDispatch(one));
    }
    return absl::OkStatus();
  }

  absl::Status Write(Buffer& to, std::uint64_t offset, std::span<const std::byte> data) override {
    const VulkanBuffer& buffer = Downcast(to);
    // Behind other commands, a small write is cheaper to copy twice than to wait for.
    if (baking_ == nullptr && buffer.mapping() && (ring_.idle() || data.size() > Batch::kStagingBytes)) {
      HYB_RETURN_IF_ERROR(ring_.Drain());
      std::ranges::copy(data, buffer.mapping() + offset);
      return absl::OkStatus();
    }
    if (!data.empty() && data.size() <= kInlineBytes && (offset | data.size()) % 4 == 0) {
      HYB_ASSIGN_OR_RETURN(Batch* const batch, AddCommand({}));
      api_.vkCmdUpdateBuffer(batch->commands(), buffer.handle(), buffer.offset() + offset, data.size(), data.data());
      return absl::OkStatus();
    }
    for (std::size_t done = 0; done < data.size(); done += Batch::kStagingBytes) {
      const auto chunk = data.subspan(done, std::min(data.size() - done, Batch::kStagingBytes));
      HYB_ASSIGN_OR_RETURN(Batch* const batch, AddCommand({.staging_bytes = chunk.size()}));
      const Scratch staging = batch->staging();
      std::memcpy(staging.mapping, chunk.data(), chunk.size());
      const VkBufferCopy region{staging.offset, buffer.offset() + offset + done, chunk.size()};
      api_.vkCmdCopyBuffer(batch->commands(), staging.buffer, buffer.handle(), 1, &region);
    }
    return absl::OkStatus();
  }

  absl::Status Read(Buffer& from, std::uint64_t offset, std::span<std::byte> data) override {
    const VulkanBuffer& buffer = Downcast(from);
    if (buffer.mapping()) {
      HYB_RETURN_IF_ERROR(ring_.Drain());
      std::copy_n(buffer.mapping() + offset, data.size(), data.data());
      return absl::OkStatus();
    }
    // Drained after an error too, since the batches refer to `data`.
    absl::Status status = RequestChunks(buffer, offset, data);
    status.Update(ring_.Drain());
    return status;
  }

  absl::Status Copy(Buffer& from, std::uint64_t from_offset, Buffer& to, std::uint64_t to_offset,
                    std::uint64_t bytes) override {
    if (bytes == 0) return absl::OkStatus();
    HYB_ASSIGN_OR_RETURN(Batch* const batch, AddCommand({}));
    const VkBufferCopy region{Downcast(from).offset() + from_offset, Downcast(to).offset() + to_offset, bytes};
    api_.vkCmdCopyBuffer(batch->commands(), Downcast(from).handle(), Downcast(to).handle(), 1, &region);
    return absl::OkStatus();
  }

  absl::Status Fill(Buffer& to, std::uint64_t offset, std::uint64_t bytes,
                    std::span<const std::byte> pattern) override {
    std::array<std::uint32_t, 2> words{};
    std::memcpy(words.data(), Repeat(pattern, sizeof(words)).data(), sizeof(words));
    if (words[0] != words[1]) return FillByDoubling(to, offset, bytes, pattern);

    // The device fills whole words; the ends are written.
    const std::uint64_t head = std::min(bytes, RoundUp(offset, 4) - offset);
    const std::uint64_t tail = (bytes - head) % 4;
    const std::uint64_t middle = bytes - head - tail;
    HYB_RETURN_IF_ERROR(Write(to, offset, Repeat(pattern, head)));
    HYB_RETURN_IF_ERROR(Write(to, offset + head + middle, Repeat(pattern, tail)));
    if (middle == 0) return absl::OkStatus();
    HYB_ASSIGN_OR_RETURN(Batch* const batch, AddCommand({}));
    api_.vkCmdFillBuffer(batch->commands(), Downcast(to).handle(), Downcast(to).offset() + offset + head, middle,
                         words[0]);
    return absl::OkStatus();
  }

  Completion Finish() override {
    absl::Status failure = ring_.Drain();
    return {.device_time = ring_.TakeDeviceTime(), .failure = std::move(failure)};
  }

  absl::Status Signal(Tick tick) override { return ring_.Signal(tick); }

  absl::StatusOr<std::shared_ptr<Event>> Record(Tick tick) override {
    auto event = std::make_shared<VulkanEvent>();
    HYB_RETURN_IF_ERROR(ring_.Signal(tick, event));
    return event;
  }

  absl::Status Await(const Event& event) override { return ring_.Await(static_cast<const VulkanEvent&>(event)); }
  absl::StatusOr<Tick> Reached() override { return ring_.Reached(); }
  Position position() const override { return ring_.marks().Read(); }

  absl::StatusOr<std::unique_ptr<Graph>> Bake(absl::FunctionRef<absl::Status()> commands) override {
    auto graph = std::make_unique<VulkanGraph>();
    baking_ = graph.get();
    const absl::Status taken = commands();
    baking_ = nullptr;
    HYB_RETURN_IF_ERROR(taken);
    if (!graph->batches.empty()) graph->batches.back()->Conclude();
    for (const std::unique_ptr<Batch>& batch : graph->batches) {
      HYB_RETURN_IF_ERROR(batch->Close());
      graph->commands.push_back(batch->commands());
    }
    return graph;
  }

  absl::Status Replay(Graph& graph, Tick tick) override {
    return ring_.Signal(tick, nullptr, static_cast<VulkanGraph&>(graph).commands);
  }

 private:
  absl::StatusOr<Batch*> AddCommand(const Needs& needs) {
    if (baking_ == nullptr) return ring_.AddCommand(needs);
    // Each batch of a graph would keep megabytes for it.
    if (needs.staging_bytes != 0) return Unimplemented("a graph cannot hold a staged write");
    std::vector<std::unique_ptr<Batch>>& batches = baking_->batches;
    if (batches.empty() || !batches.back()->Fits(needs)) {
      HYB_ASSIGN_OR_RETURN(std::unique_ptr<Batch> batch, Batch::Create(logical_, /*for_graph=*/true));
      batches.push_back(std::move(batch));
    }
    HYB_RETURN_IF_ERROR(batches.back()->AddCommand(needs));
    return batches.back().get();
  }

  absl::Status AddDispatch(const Dispatch& dispatch) {
    auto& kernel = static_cast<VulkanKernel&>(*dispatch.kernel);
    HYB_ASSIGN_OR_RETURN(VkPipeline pipeline, kernel.PipelineFor(dispatch.dynamic_shared_bytes));
    HYB_ASSIGN_OR_RETURN(Batch* const batch, AddCommand(kernel.needs()));
    api_.vkCmdBindPipeline(batch->commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    HYB_RETURN_IF_ERROR(kernel.BindArguments(dispatch, *batch));
    baking_ != nullptr ? ring_.marks().SetStep(batch->commands(), dispatch.tick)
                       : ring_.marks().SetTick(batch->commands(), dispatch.tick);
    if (dispatch.timed) batch->StartTimer();
    api_.vkCmdDispatch(batch->commands(), dispatch.blocks[0], dispatch.blocks[1], dispatch.blocks[2]);
    if (dispatch.timed) batch->StopTimer();
    return absl::OkStatus();
  }

  absl::Status RequestChunks(const VulkanBuffer& buffer, std::uint64_t offset, std::span<std::byte> data) {
    for (std::size_t done = 0; done < data.size(); done += Batch::kStagingBytes) {
      const auto chunk = data.subspan(done, std::min(data.size() - done, Batch::kStagingBytes));
      HYB_ASSIGN_OR_RETURN(Batch* const batch, AddCommand({.staging_bytes = chunk.size()}));
      const VkBufferCopy region{buffer.offset() + offset + done, batch->staging().offset, chunk.size()};
      api_.vkCmdCopyBuffer(batch->commands(), buffer.handle(), batch->staging().buffer, 1, &region);
      batch->DeliverStagingTo(chunk);
    }
    return absl::OkStatus();
  }

  // Vulkan has no command for a pattern of eight bytes.
  absl::Status FillByDoubling(Buffer& to, std::uint64_t offset, std::uint64_t bytes,
                              std::span<const std::byte> pattern) {
    constexpr std::uint64_t kSeedBytes = 16 << 10;
    HYB_RETURN_IF_ERROR(Write(to, offset, Repeat(pattern, std::min(bytes, kSeedBytes))));
    for (std::uint64_t done = kSeedBytes; done < bytes; done *= 2) {
      HYB_RETURN_IF_ERROR(Copy(to, offset, to, offset + done, std::min(done, bytes - done)));
    }
    return absl::OkStatus();
  }

  const LogicalDevice& logical_;
  const Api& api_;
  BatchRing ring_;
  VulkanGraph* baking_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Queue>> MakeQueue(const LogicalDevice& logical, HardwareQueue& hardware,
                                                 EventClock& clock) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  HYB_ASSIGN_OR_RETURN(auto timeline, logical.Create(logical.api().vkCreateSemaphore, logical.api().vkDestroySemaphore,
                                                     {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type},
                                                     "create a semaphore"));
  HYB_ASSIGN_OR_RETURN(Marks marks, Marks::Create(logical));
  return std::make_unique<VulkanQueue>(logical, hardware, clock, std::move(timeline), std::move(marks));
}

}  // namespace hyb::backends::vulkan
