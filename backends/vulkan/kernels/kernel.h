// A SPIR-V module and its pipelines. The two routes to SPIR-V differ in how they take their arguments.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "backends/backend.h"
#include "backends/vulkan/commands/batch.h"

namespace hyb::backends::vulkan {

class VulkanKernel : public Kernel {
 public:
  // Compiled when it is first asked for.
  absl::StatusOr<VkPipeline> PipelineFor(std::uint32_t dynamic_shared_bytes);

  absl::Status WarmUp(std::uint32_t dynamic_shared_bytes) final { return PipelineFor(dynamic_shared_bytes).status(); }

  // Whether each block must be a dispatch of its own.
  bool is_serial() const { return is_serial_; }

  virtual Needs needs() const = 0;
  // For the batch's newest command, which was added with `needs`.
  virtual absl::Status BindArguments(const Dispatch& dispatch, Batch& batch) const = 0;

 protected:
  VulkanKernel(const LogicalDevice& logical, const DeviceInfo& device);

  absl::Status Load(const DeviceCode& code, std::span<const VkDescriptorSetLayout> sets);
  // The push constants become `first` and then `second`.
  void Push(Batch& batch, std::span<const std::byte> first, std::span<const std::byte> second = {}) const;

  const LogicalDevice& logical() const { return logical_; }
  VkPipelineLayout layout() const { return layout_.get(); }
  std::uint32_t push_constant_limit() const { return push_constant_limit_; }

 private:
  const LogicalDevice& logical_;
  std::uint32_t push_constant_limit_;
  std::uint32_t subgroup_size_ = 0;  // 0 for any.
  bool full_subgroups_ = false;
  bool specialized_ = false;  // On dynamic shared memory. A shader's constants are its own.
  bool is_serial_ = false;
  Owned<VkShaderModule> module_;
  Owned<VkPipelineLayout> layout_;
  std::mutex mutex_;
  std::map<std::uint32_t, Owned<VkPipeline>> pipelines_;
};

// Code that follows base/abi/vulkan.h. `constant_data` holds the code's own, or is null.
absl::StatusOr<std::unique_ptr<Kernel>> LoadHubKernel(const LogicalDevice& logical, const DeviceInfo& device,
                                                      const Signature& signature, const DeviceCode& code,
                                                      std::unique_ptr<Buffer> constant_data);

// Code that follows base/abi/vulkan_shader.h.
absl::StatusOr<std::unique_ptr<Kernel>> LoadShader(const LogicalDevice& logical, const DeviceInfo& device,
                                                   const Signature& signature, const DeviceCode& code);

}  // namespace hyb::backends::vulkan
