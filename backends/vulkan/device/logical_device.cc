#include "backends/vulkan/device/logical_device.h"

#include <algorithm>
#include <vector>

namespace hyb::backends::vulkan {
namespace {

// Each one makes a device slower to open.
constexpr std::uint32_t kMaxHardwareQueues = 4;

}  // namespace

LogicalDevice::LogicalDevice(std::unique_ptr<Instance> instance, std::unique_ptr<Adapter> adapter)
    : instance_(std::move(instance)), adapter_(std::move(adapter)), api_(instance_->api()) {}

LogicalDevice::~LogicalDevice() {
  if (device_ != VK_NULL_HANDLE) api_.vkDestroyDevice(device_, nullptr);
}

absl::StatusOr<std::unique_ptr<LogicalDevice>> LogicalDevice::Open(std::unique_ptr<Instance> instance,
                                                                   std::unique_ptr<Adapter> adapter) {
  std::unique_ptr<LogicalDevice> logical(new LogicalDevice(std::move(instance), std::move(adapter)));
  const Adapter& chosen = logical->adapter();
  const std::uint32_t queue_count = std::min(chosen.family.queueCount, kMaxHardwareQueues);
  const std::vector<float> priorities(queue_count, 0.5F);
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = chosen.family_index,
                                       .queueCount = queue_count,
                                       .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &chosen.features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = static_cast<std::uint32_t>(chosen.extensions.size()),
                                .ppEnabledExtensionNames = chosen.extensions.data()};
  Api& api = logical->api_;
  HYB_RETURN_IF_ERROR(
      logical->Check(api.vkCreateDevice(chosen.handle, &info, nullptr, &logical->device_), "open the device"));
  HYB_RETURN_IF_ERROR(api.LoadDevice(logical->device_));
  for (std::uint32_t index = 0; index < queue_count; ++index) {
    api.vkGetDeviceQueue(logical->device_, chosen.family_index, index, &logical->queues_.emplace_back().handle);
  }
  return logical;
}

HardwareQueue& LogicalDevice::NextQueue() {
  if (queues_.size() == 1) return queues_.front();
  return queues_[1 + turn_++ % (queues_.size() - 1)];
}

}  // namespace hyb::backends::vulkan
