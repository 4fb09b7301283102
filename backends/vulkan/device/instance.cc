#include "backends/vulkan/device/instance.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace hyb::backends::vulkan {

bool IsSwitchedOn(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && std::string_view(value) == "1";
}

absl::StatusOr<std::unique_ptr<Instance>> Instance::Create() {
  std::unique_ptr<Instance> instance(new Instance);
  Api& api = instance->api_;
  HYB_RETURN_IF_ERROR(api.LoadLibrary());
  HYB_RETURN_IF_ERROR(ToStatus(api.vkEnumerateInstanceVersion(&instance->version_), "start Vulkan"));
  if (instance->version_ < VK_API_VERSION_1_2) return Unavailable("the Vulkan loader is older than version 1.2");
  instance->version_ = std::min(instance->version_, VK_API_VERSION_1_3);

  const bool validate = IsSwitchedOn("HYB_VULKAN_VALIDATION");
  const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "hyb", .apiVersion = instance->version_};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = validate ? 1U : 0U,
                                  .ppEnabledLayerNames = &kValidationLayer,
                                  .enabledExtensionCount = validate ? 1U : 0U,
                                  .ppEnabledExtensionNames = &extension};
  VkInstance handle = VK_NULL_HANDLE;
  HYB_RETURN_IF_ERROR(ToStatus(api.vkCreateInstance(&info, nullptr, &handle),
                               validate ? "start Vulkan under the validation layer" : "start Vulkan"));
  HYB_RETURN_IF_ERROR(api.LoadInstance(handle));
  instance->handle_ = handle;
  if (validate) HYB_RETURN_IF_ERROR(instance->ListenToValidation());
  return instance;
}

Instance::~Instance() {
  messenger_ = {};
  if (handle_ != VK_NULL_HANDLE) api_.vkDestroyInstance(handle_, nullptr);
}

absl::Status Instance::Check(VkResult result, std::string_view action) {
  const std::lock_guard lock(mutex_);
  if (!complaint_.empty()) return Internal("the Vulkan validation layer reports: {}", std::exchange(complaint_, {}));
  return ToStatus(result, action);
}

absl::Status Instance::ListenToValidation() {
  const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      api_.vkGetInstanceProcAddr(handle_, "vkCreateDebugUtilsMessengerEXT"));
  const auto destroy = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
      api_.vkGetInstanceProcAddr(handle_, "vkDestroyDebugUtilsMessengerEXT"));
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = &OnMessage,
      .pUserData = this};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  HYB_RETURN_IF_ERROR(ToStatus(create(handle_, &info, nullptr, &messenger), "listen to the validation layer"));
  messenger_ = {handle_, messenger, destroy};
  return absl::OkStatus();
}

VkBool32 Instance::OnMessage(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                             VkDebugUtilsMessageTypeFlagsEXT /*type*/, const VkDebugUtilsMessengerCallbackDataEXT* data,
                             void* self) {
  // Printed too, since no check follows a complaint about the last things to be destroyed.
  fmt::print(stderr, "Vulkan validation: {}\n", data->pMessage);
  Instance& instance = *static_cast<Instance*>(self);
  const std::lock_guard lock(instance.mutex_);
  if (instance.complaint_.empty()) instance.complaint_ = data->pMessage;
  return VK_FALSE;
}

}  // namespace hyb::backends::vulkan
