#include "backends/vulkan/commands/batch.h"

#include <array>
#include <cstring>

#include "backends/vulkan/device/describe.h"

namespace hyb::backends::vulkan {
namespace {

// Enough to hide the cost of a submission; few enough that the device starts soon.
constexpr std::uint32_t kMaxCommands = 128;
constexpr std::uint32_t kStampQuery = 2 * kMaxCommands;  // Behind those of the timers.
constexpr std::uint64_t kParameterBytes = 128 << 10;
// The most that Vulkan lets a device ask of a descriptor's offset.
constexpr std::uint64_t kScratchAlignment = 256;

constexpr VkPipelineStageFlags kDeviceStages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kDeviceWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kDeviceReads =
    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

}  // namespace

Batch::Batch(const LogicalDevice& logical, bool for_graph)
    : logical_(logical),
      for_graph_(for_graph),
      staging_{.capacity = kStagingBytes, .use = MemoryUse::kStaging},
      parameters_{.capacity = kParameterBytes, .use = MemoryUse::kParameters} {}

absl::StatusOr<std::unique_ptr<Batch>> Batch::Create(const LogicalDevice& logical, bool for_graph) {
  const Api& api = logical.api();
  std::unique_ptr<Batch> batch(new Batch(logical, for_graph));
  const std::array<VkDescriptorPoolSize, 2> sizes = {
      {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kMaxDescriptors}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, kMaxDescriptors}}};
  HYB_ASSIGN_OR_RETURN(batch->descriptor_pool_, logical.Create(api.vkCreateDescriptorPool, api.vkDestroyDescriptorPool,
                                                               {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                                                .maxSets = kMaxCommands,
                                                                .poolSizeCount = sizes.size(),
                                                                .pPoolSizes = sizes.data()},
                                                               "create a descriptor pool"));
  HYB_ASSIGN_OR_RETURN(batch->timestamps_, logical.Create(api.vkCreateQueryPool, api.vkDestroyQueryPool,
                                                          {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                                           .queryCount = kStampQuery + 1},
                                                          "create a query pool"));
  HYB_ASSIGN_OR_RETURN(batch->command_pool_, logical.Create(api.vkCreateCommandPool, api.vkDestroyCommandPool,
                                                            {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                                             .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                                             .queueFamilyIndex = logical.adapter().family_index},
                                                            "create a command pool"));
  const VkCommandBufferAllocateInfo commands{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = batch->command_pool_.get(),
                                             .commandBufferCount = 1};
  HYB_RETURN_IF_ERROR(logical.Check(api.vkAllocateCommandBuffers(logical.device(), &commands, &batch->commands_),
                                    "create a command buffer"));
  return batch;
}

absl::Status Batch::Stack::Push(const LogicalDevice& logical, std::uint64_t bytes) {
  if (bytes == 0) return absl::OkStatus();
  if (!slab) {
    HYB_ASSIGN_OR_RETURN(slab, Slab::Create(logical, capacity, use));
  }
  last = {slab->buffer(), used, slab->address() + used, slab->mapping() + used};
  used += RoundUp(bytes, kScratchAlignment);
  return absl::OkStatus();
}

bool Batch::Fits(const Needs& needs) const {
  return command_count_ < kMaxCommands && staging_.used + needs.staging_bytes <= staging_.capacity &&
         parameters_.used + needs.parameter_bytes <= parameters_.capacity &&
         descriptors_ + needs.descriptors <= kMaxDescriptors;
}

absl::Status Batch::AddCommand(const Needs& needs) {
  HYB_RETURN_IF_ERROR(staging_.Push(logical_, needs.staging_bytes));
  HYB_RETURN_IF_ERROR(parameters_.Push(logical_, needs.parameter_bytes));
  if (empty()) {
    const VkCommandBufferUsageFlags usage =
        for_graph_ ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage};
    HYB_RETURN_IF_ERROR(logical_.Check(logical_.api().vkBeginCommandBuffer(commands_, &begin), "record commands"));
  }
  ++command_count_;
  descriptors_ += needs.descriptors;
  // Kernels reach memory by address, so any command may depend on any before it, in earlier batches too.
  Barrier(kDeviceStages, kDeviceReads | kDeviceWrites);
  return absl::OkStatus();
}

void Batch::Barrier(VkPipelineStageFlags stages, VkAccessFlags access) {
  const VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = kDeviceWrites, .dstAccessMask = access};
  logical_.api().vkCmdPipelineBarrier(commands_, kDeviceStages, stages, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

absl::StatusOr<VkDescriptorSet> Batch::AllocateSet(VkDescriptorSetLayout layout) {
  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = descriptor_pool_.get(),
                                         .descriptorSetCount = 1,
                                         .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  HYB_RETURN_IF_ERROR(logical_.Check(logical_.api().vkAllocateDescriptorSets(logical_.device(), &info, &set),
                                     "allocate a descriptor set"));
  return set;
}

void Batch::DeliverStagingTo(std::span<std::byte> destination) {
  deliveries_.push_back({staging().mapping, destination});
}

// Both timestamps wait for all earlier commands, so that the time is this one's alone.
void Batch::StartTimer() {
  if (logical_.adapter().family.timestampValidBits == 0) return;
  logical_.api().vkCmdResetQueryPool(commands_, timestamps_.get(), 2 * timers_, 2);
  logical_.api().vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_.get(), 2 * timers_);
}

void Batch::StopTimer() {
  if (logical_.adapter().family.timestampValidBits == 0) return;
  logical_.api().vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_.get(),
                                     2 * timers_++ + 1);
}

void Batch::Conclude() {
  Barrier(VK_PIPELINE_STAGE_HOST_BIT | kDeviceStages,
          VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT | kDeviceWrites);
}

void Batch::Stamp() {
  if (logical_.adapter().family.timestampValidBits == 0) return;
  logical_.api().vkCmdResetQueryPool(commands_, timestamps_.get(), kStampQuery, 1);
  logical_.api().vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_.get(), kStampQuery);
}

absl::StatusOr<std::optional<std::uint64_t>> Batch::ReadStamp() const {
  if (logical_.adapter().family.timestampValidBits == 0) return std::nullopt;
  std::uint64_t stamp = 0;
  HYB_RETURN_IF_ERROR(ReadQueries(kStampQuery, {&stamp, 1}));
  return stamp;
}

absl::Status Batch::ReadQueries(std::uint32_t first, std::span<std::uint64_t> stamps) const {
  return logical_.Check(logical_.api().vkGetQueryPoolResults(logical_.device(), timestamps_.get(), first, stamps.size(),
                                                             stamps.size_bytes(), stamps.data(), sizeof(stamps[0]),
                                                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                        "read timestamps");
}

absl::Status Batch::Close() { return logical_.Check(logical_.api().vkEndCommandBuffer(commands_), "record commands"); }

absl::StatusOr<std::chrono::nanoseconds> Batch::ReadTimers() const {
  std::array<std::uint64_t, 2 * kMaxCommands> stamps{};
  HYB_RETURN_IF_ERROR(ReadQueries(0, std::span(stamps).first(2 * timers_)));
  const std::uint64_t valid = ~std::uint64_t{0} >> (64 - logical_.adapter().family.timestampValidBits);
  std::uint64_t ticks = 0;
  for (std::uint32_t timer = 0; timer < timers_; ++timer) ticks += (stamps[2 * timer + 1] - stamps[2 * timer]) & valid;
  const double period = logical_.adapter().limits().timestampPeriod;
  return std::chrono::nanoseconds(static_cast<std::int64_t>(static_cast<double>(ticks) * period));
}

absl::Status Batch::Recycle() {
  for (const auto& [source, destination] : deliveries_) std::memcpy(destination.data(), source, destination.size());
  deliveries_.clear();
  staging_.used = parameters_.used = 0;
  command_count_ = timers_ = 0;
  const Api& api = logical_.api();
  HYB_RETURN_IF_ERROR(
      logical_.Check(api.vkResetCommandPool(logical_.device(), command_pool_.get(), 0), "reuse a command buffer"));
  if (std::exchange(descriptors_, 0) == 0) return absl::OkStatus();
  return logical_.Check(api.vkResetDescriptorPool(logical_.device(), descriptor_pool_.get(), 0), "reuse descriptors");
}

}  // namespace hyb::backends::vulkan
