// A Vulkan instance, under the validation layer if HYB_VULKAN_VALIDATION=1.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "backends/vulkan/device/api.h"

namespace hyb::backends::vulkan {

// Whether the environment sets `name` to 1.
bool IsSwitchedOn(const char* name);

class Instance {
 public:
  static absl::StatusOr<std::unique_ptr<Instance>> Create();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  VkInstance handle() const { return handle_; }
  const Api& api() const { return api_; }
  std::uint32_t version() const { return version_; }

  // As ToStatus, but also an error if the validation layer has complained since the last check.
  absl::Status Check(VkResult result, std::string_view action);

 private:
  Instance() = default;
  absl::Status ListenToValidation();
  static VkBool32 OnMessage(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
                            const VkDebugUtilsMessengerCallbackDataEXT* data, void* self);

  Api api_;
  std::uint32_t version_ = 0;
  VkInstance handle_ = VK_NULL_HANDLE;
  Owned<VkDebugUtilsMessengerEXT, VkInstance> messenger_;
  std::mutex mutex_;
  std::string complaint_;  // The first that nobody has been told of.
};

inline constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";

}  // namespace hyb::backends::vulkan
