#include "backends/vulkan/kernels/kernel.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "backends/vulkan/device/describe.h"
#include "base/abi/vulkan.h"

namespace hyb::backends::vulkan {

VulkanKernel::VulkanKernel(const LogicalDevice& logical, const DeviceInfo& device)
    : logical_(logical), push_constant_limit_(device.feature(abi::vulkan::kPushConstantBytes)) {}

absl::Status VulkanKernel::Load(const DeviceCode& code, std::span<const VkDescriptorSetLayout> sets) {
  HYB_ASSIGN_OR_RETURN(const auto properties, PropertiesOf<VulkanProperties>(code));
  subgroup_size_ = properties.subgroup_size;
  full_subgroups_ = properties.subgroup_size != 0 && properties.full_subgroups;
  specialized_ = code.route == Route::kHub;
  is_serial_ = specialized_ && code.image.find(abi::vulkan::kSerialName) != std::string::npos;
  if (code.image.empty() || code.image.size() % sizeof(std::uint32_t) != 0) return Internal("the code is not SPIR-V");
  std::vector<std::uint32_t> words(code.image.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), code.image.data(), code.image.size());

  const Api& api = logical_.api();
  HYB_ASSIGN_OR_RETURN(module_, logical_.Create(api.vkCreateShaderModule, api.vkDestroyShaderModule,
                                                {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                 .codeSize = code.image.size(),
                                                 .pCode = words.data()},
                                                "load the kernel"));
  const VkPushConstantRange range{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = push_constant_limit_};
  HYB_ASSIGN_OR_RETURN(layout_, logical_.Create(api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout,
                                                {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                 .setLayoutCount = static_cast<std::uint32_t>(sets.size()),
                                                 .pSetLayouts = sets.data(),
                                                 .pushConstantRangeCount = 1,
                                                 .pPushConstantRanges = &range},
                                                "create a pipeline layout"));
  return absl::OkStatus();
}

absl::StatusOr<VkPipeline> VulkanKernel::PipelineFor(std::uint32_t dynamic_shared_bytes) {
  const auto shared_bytes = static_cast<std::uint32_t>(RoundUp(std::max(dynamic_shared_bytes, 1U), 16));
  const std::lock_guard lock(mutex_);
  if (const auto found = pipelines_.find(shared_bytes); found != pipelines_.end()) return found->second.get();

  const VkSpecializationMapEntry constant{abi::vulkan::kDynamicSharedConstant, 0, sizeof(shared_bytes)};
  const VkSpecializationInfo constants{1, &constant, sizeof(shared_bytes), &shared_bytes};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = subgroup_size_};
  // Asking for a size limits the subgroups of a block, so a device that has only one is not asked.
  const Adapter& adapter = logical_.adapter();
  VkPipelineShaderStageCreateInfo stage{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .pNext = subgroup_size_ != 0 && adapter.CanChooseSubgroupSize() ? &size : nullptr,
      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
      .module = module_.get(),
      .pName = "main",
      .pSpecializationInfo = specialized_ ? &constants : nullptr};
  if (full_subgroups_ && adapter.subgroup_control.computeFullSubgroups) {
    stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout()};
  const Api& api = logical_.api();
  VkPipeline handle = VK_NULL_HANDLE;
  const VkResult result = api.vkCreateComputePipelines(logical_.device(), VK_NULL_HANDLE, 1, &info, nullptr, &handle);
  Owned<VkPipeline> pipeline(logical_.device(), handle, api.vkDestroyPipeline);
  HYB_RETURN_IF_ERROR(logical_.Check(result, "compile the kernel"));
  pipelines_.emplace(shared_bytes, std::move(pipeline));
  return handle;
}

void VulkanKernel::Push(Batch& batch, std::span<const std::byte> first, std::span<const std::byte> second) const {
  std::array<std::byte, kMaxPushConstantBytes> bytes{};
  std::ranges::copy(second, std::ranges::copy(first, bytes.begin()).out);
  logical_.api().vkCmdPushConstants(batch.commands(), layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, push_constant_limit_,
                                    bytes.data());
}

}  // namespace hyb::backends::vulkan
