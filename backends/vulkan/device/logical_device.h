// An open logical device: what buffers, kernels and queues are made from.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>

#include "backends/vulkan/device/adapter.h"
#include "backends/vulkan/device/instance.h"

namespace hyb::backends::vulkan {

// Several of hyb's queues may share one.
struct HardwareQueue {
  VkQueue handle = VK_NULL_HANDLE;
  std::mutex mutex;
};

class LogicalDevice {
 public:
  static absl::StatusOr<std::unique_ptr<LogicalDevice>> Open(std::unique_ptr<Instance> instance,
                                                             std::unique_ptr<Adapter> adapter);
  LogicalDevice(const LogicalDevice&) = delete;
  LogicalDevice& operator=(const LogicalDevice&) = delete;
  ~LogicalDevice();

  const Api& api() const { return api_; }
  const Adapter& adapter() const { return *adapter_; }
  VkDevice device() const { return device_; }

  absl::Status Check(VkResult result, std::string_view action) const { return instance_->Check(result, action); }

  // Calls a function of the shape of vkCreateBuffer.
  template <typename Info, typename Handle>
  absl::StatusOr<Owned<Handle>> Create(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                                       typename Owned<Handle>::Destroy destroy, const std::type_identity_t<Info>& info,
                                       std::string_view action) const {
    Handle handle = VK_NULL_HANDLE;
    const VkResult result = create(device_, &info, nullptr, &handle);
    Owned<Handle> owned(device_, result == VK_SUCCESS ? handle : VK_NULL_HANDLE, destroy);
    HYB_RETURN_IF_ERROR(Check(result, action));
    return owned;
  }

  // For clearing new buffers. Where the device has several queues, no kernel holds this one up.
  HardwareQueue& housekeeping_queue() { return queues_.front(); }
  // The others, in turn.
  HardwareQueue& NextQueue();

 private:
  LogicalDevice(std::unique_ptr<Instance> instance, std::unique_ptr<Adapter> adapter);

  std::unique_ptr<Instance> instance_;
  std::unique_ptr<Adapter> adapter_;
  Api api_;
  VkDevice device_ = VK_NULL_HANDLE;
  std::deque<HardwareQueue> queues_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace hyb::backends::vulkan
