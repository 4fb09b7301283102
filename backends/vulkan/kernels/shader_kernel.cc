// Shaders that stayed SPIR-V: buffers arrive by descriptor.
#include <algorithm>
#include <cstring>
#include <vector>

#include "backends/vulkan/kernels/kernel.h"
#include "backends/vulkan/memory/heap.h"
#include "base/abi/vulkan_shader.h"

namespace hyb::backends::vulkan {
namespace {

namespace shader = abi::vulkan_shader;

class ShaderKernel final : public VulkanKernel {
 public:
  ShaderKernel(const LogicalDevice& logical, const DeviceInfo& device, const Signature& signature, bool reports)
      : VulkanKernel(logical, device),
        device_id_(device.id()),
        push_constant_bytes_(signature.push_constant_bytes),
        reports_(reports),
        descriptors_(shader::DescriptorsOf(signature)) {
    AddBinding(shader::kSliceBinding, /*uniform=*/true, 1);
    if (reports) AddBinding(shader::kReportBinding, /*uniform=*/false, 1);
    for (const shader::Descriptor& one : descriptors_) AddBinding(one.binding, one.uniform, one.elements.size());
  }

  absl::Status LoadWithLayout(const DeviceCode& code) {
    if (push_constant_bytes_ > push_constant_limit()) return Internal("the shader's push constants do not fit");
    const Api& api = logical().api();
    HYB_ASSIGN_OR_RETURN(set_layout_,
                         logical().Create(api.vkCreateDescriptorSetLayout, api.vkDestroyDescriptorSetLayout,
                                          {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = static_cast<std::uint32_t>(bindings_.size()),
                                           .pBindings = bindings_.data()},
                                          "create a descriptor set layout"));
    return Load(code, {&set_layout_.get(), 1});
  }

  Needs needs() const override {
    return {.parameter_bytes = sizeof(shader::Slice), .descriptors = std::max(uniform_count_, storage_count_)};
  }

  absl::Status BindArguments(const Dispatch& dispatch, Batch& batch) const override {
    const shader::Slice slice{dispatch.first_block, dispatch.grid};
    const Scratch scratch = batch.parameters();
    std::memcpy(scratch.mapping, &slice, sizeof(slice));

    // In the order of `bindings_`.
    std::vector<VkDescriptorBufferInfo> ranges = {{scratch.buffer, scratch.offset, sizeof(slice)}};
    if (reports_) {
      const VulkanBuffer& report = Downcast(*dispatch.report);
      ranges.push_back(
          {report.handle(), report.offset() + dispatch.report_offset, report.size() - dispatch.report_offset});
    }
    for (const shader::Descriptor& descriptor : descriptors_) {
      for (const Parameter& element : descriptor.elements) {
        HYB_ASSIGN_OR_RETURN(const VkDescriptorBufferInfo range, RangeOf(element, dispatch, scratch));
        ranges.push_back(range);
      }
    }
    HYB_ASSIGN_OR_RETURN(VkDescriptorSet set, batch.AllocateSet(set_layout_.get()));
    WriteSet(set, ranges.data());
    logical().api().vkCmdBindDescriptorSets(batch.commands(), VK_PIPELINE_BIND_POINT_COMPUTE, layout(), 0, 1, &set, 0,
                                            nullptr);
    Push(batch, dispatch.arguments.first(push_constant_bytes_));
    return absl::OkStatus();
  }

 private:
  void AddBinding(std::uint32_t binding, bool uniform, std::uint32_t count) {
    bindings_.push_back({binding, uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                         count, VK_SHADER_STAGE_COMPUTE_BIT});
    (uniform ? uniform_count_ : storage_count_) += count;
  }

  absl::StatusOr<VkDescriptorBufferInfo> RangeOf(const Parameter& parameter, const Dispatch& dispatch,
                                                 const Scratch& scratch) const {
    const auto bound = std::ranges::find(dispatch.buffers, parameter.offset, &BoundBuffer::slot);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &dispatch.arguments[parameter.offset + sizeof(std::uint64_t)], sizeof(bytes));
    if (bound == dispatch.buffers.end() || bytes == 0) {
      // A range cannot be empty. One byte is the nearest, where there are no null descriptors.
      if (logical().adapter().robustness.nullDescriptor) return VkDescriptorBufferInfo{.range = VK_WHOLE_SIZE};
      return VkDescriptorBufferInfo{scratch.buffer, scratch.offset, 1};
    }

    const VkPhysicalDeviceLimits& limits = logical().adapter().limits();
    const bool uniform = parameter.binding->uniform;
    const std::uint64_t alignment =
        uniform ? limits.minUniformBufferOffsetAlignment : limits.minStorageBufferOffsetAlignment;
    if (bound->offset % alignment != 0) {
      return Unimplemented("buffer '{}' starts at byte {}, but device {} binds only at multiples of {}", parameter.name,
                           bound->offset, device_id_, alignment);
    }
    // The compiler has checked that a uniform block fits; what lies behind it is out of the shader's reach.
    if (uniform) bytes = std::min<std::uint64_t>(bytes, limits.maxUniformBufferRange);
    if (bytes > limits.maxStorageBufferRange) {
      return ResourceExhausted("buffer '{}' has {} bytes, but device {} binds at most {} to a shader", parameter.name,
                               bytes, device_id_, limits.maxStorageBufferRange);
    }
    const VulkanBuffer& buffer = Downcast(*bound->buffer);
    return VkDescriptorBufferInfo{buffer.handle(), buffer.offset() + bound->offset, bytes};
  }

  void WriteSet(VkDescriptorSet set, const VkDescriptorBufferInfo* ranges) const {
    std::vector<VkWriteDescriptorSet> writes;
    for (const VkDescriptorSetLayoutBinding& binding : bindings_) {
      writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                        .dstSet = set,
                        .dstBinding = binding.binding,
                        .descriptorCount = binding.descriptorCount,
                        .descriptorType = binding.descriptorType,
                        .pBufferInfo = ranges});
      ranges += binding.descriptorCount;
    }
    logical().api().vkUpdateDescriptorSets(logical().device(), writes.size(), writes.data(), 0, nullptr);
  }

  std::string device_id_;
  std::uint32_t push_constant_bytes_;
  bool reports_;
  std::vector<shader::Descriptor> descriptors_;
  std::vector<VkDescriptorSetLayoutBinding> bindings_;
  std::uint32_t uniform_count_ = 0;
  std::uint32_t storage_count_ = 0;
  Owned<VkDescriptorSetLayout> set_layout_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> LoadShader(const LogicalDevice& logical, const DeviceInfo& device,
                                                   const Signature& signature, const DeviceCode& code) {
  auto kernel = std::make_unique<ShaderKernel>(logical, device, signature, code.reports);
  HYB_RETURN_IF_ERROR(kernel->LoadWithLayout(code));
  return kernel;
}

}  // namespace hyb::backends::vulkan
