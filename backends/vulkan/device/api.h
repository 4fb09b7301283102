// The Vulkan functions that hyb calls, found at run time, and the meaning of their results.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"

// clang-format off
#define HYB_VULKAN_GLOBAL_FUNCTIONS(X) \
  X(vkCreateInstance) X(vkEnumerateInstanceVersion)

#define HYB_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(vkDestroyInstance) X(vkEnumeratePhysicalDevices) X(vkEnumerateDeviceExtensionProperties) \
  X(vkEnumerateDeviceLayerProperties) X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2) \
  X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkCreateDevice) \
  X(vkDestroyDevice) X(vkGetDeviceProcAddr)

#define HYB_VULKAN_DEVICE_FUNCTIONS(X) \
  X(vkGetDeviceQueue) X(vkQueueSubmit) \
  X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory) X(vkCreateBuffer) X(vkDestroyBuffer) \
  X(vkGetBufferMemoryRequirements) X(vkBindBufferMemory) X(vkGetBufferDeviceAddress) \
  X(vkCreateShaderModule) X(vkDestroyShaderModule) X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout) \
  X(vkCreateComputePipelines) X(vkDestroyPipeline) \
  X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout) X(vkCreateDescriptorPool) \
  X(vkDestroyDescriptorPool) X(vkResetDescriptorPool) X(vkAllocateDescriptorSets) X(vkUpdateDescriptorSets) \
  X(vkCreateCommandPool) X(vkDestroyCommandPool) X(vkAllocateCommandBuffers) X(vkResetCommandPool) \
  X(vkBeginCommandBuffer) X(vkEndCommandBuffer) \
  X(vkCreateSemaphore) X(vkDestroySemaphore) X(vkWaitSemaphores) X(vkGetSemaphoreCounterValue) \
  X(vkCreateQueryPool) X(vkDestroyQueryPool) X(vkGetQueryPoolResults) \
  X(vkCmdPipelineBarrier) X(vkCmdCopyBuffer) X(vkCmdFillBuffer) X(vkCmdUpdateBuffer) \
  X(vkCmdBindPipeline) X(vkCmdBindDescriptorSets) \
  X(vkCmdPushConstants) X(vkCmdDispatch) X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp)
// clang-format on

namespace hyb::backends::vulkan {

struct Api {
  // Each step fills in its own list of functions.
  absl::Status LoadLibrary();
  absl::Status LoadInstance(VkInstance instance);
  absl::Status LoadDevice(VkDevice device);

#define HYB_DECLARE(name) PFN_##name name = nullptr;
  HYB_DECLARE(vkGetInstanceProcAddr)
  HYB_VULKAN_GLOBAL_FUNCTIONS(HYB_DECLARE)
  HYB_VULKAN_INSTANCE_FUNCTIONS(HYB_DECLARE)
  HYB_VULKAN_DEVICE_FUNCTIONS(HYB_DECLARE)
#undef HYB_DECLARE
};

// `action` completes "cannot ...".
absl::Status ToStatus(VkResult result, std::string_view action);

// Calls one of the functions that first count their results and then write them.
template <typename T, typename Function, typename... Arguments>
std::vector<T> Enumerate(Function function, Arguments... arguments) {
  std::uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<T> items(count);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

// A handle that is destroyed through its parent, which it must not outlive.
template <typename Handle, typename Parent = VkDevice>
class Owned {
 public:
  using Destroy = void (*)(Parent, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(Parent parent, Handle handle, Destroy destroy) : parent_(parent), handle_(handle), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(parent_, other.parent_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_ != VK_NULL_HANDLE) destroy_(parent_, handle_, nullptr);
  }

  const Handle& get() const { return handle_; }

 private:
  Parent parent_ = VK_NULL_HANDLE;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

}  // namespace hyb::backends::vulkan
