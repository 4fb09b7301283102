#include "backends/vulkan/device/api.h"

#include <dlfcn.h>

namespace hyb::backends::vulkan {

#define HYB_LOAD(name)                              \
  name = reinterpret_cast<PFN_##name>(find(#name)); \
  if ((name) == nullptr) return Unavailable("the Vulkan library lacks {}", #name);

absl::Status Api::LoadLibrary() {
  // Never closed: drivers leave threads and exit handlers behind.
  void* const library = ::dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return Unavailable("Vulkan is not installed: {}", ::dlerror());
  vkGetInstanceProcAddr = reinterpret_cast<PFN_vkGetInstanceProcAddr>(::dlsym(library, "vkGetInstanceProcAddr"));
  if (vkGetInstanceProcAddr == nullptr) return Unavailable("libvulkan.so.1 is not a Vulkan loader");
  const auto find = [&](const char* name) { return vkGetInstanceProcAddr(VK_NULL_HANDLE, name); };
  HYB_VULKAN_GLOBAL_FUNCTIONS(HYB_LOAD)
  return absl::OkStatus();
}

absl::Status Api::LoadInstance(VkInstance instance) {
  const auto find = [&](const char* name) { return vkGetInstanceProcAddr(instance, name); };
  HYB_VULKAN_INSTANCE_FUNCTIONS(HYB_LOAD)
  return absl::OkStatus();
}

absl::Status Api::LoadDevice(VkDevice device) {
  const auto find = [&](const char* name) { return vkGetDeviceProcAddr(device, name); };
  HYB_VULKAN_DEVICE_FUNCTIONS(HYB_LOAD)
  return absl::OkStatus();
}

#undef HYB_LOAD

absl::Status ToStatus(VkResult result, std::string_view action) {
  switch (result) {
    case VK_SUCCESS: return absl::OkStatus();
    case VK_ERROR_OUT_OF_HOST_MEMORY: return ResourceExhausted("cannot {}: the host is out of memory", action);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return ResourceExhausted("cannot {}: the device is out of memory", action);
    case VK_ERROR_TOO_MANY_OBJECTS: return ResourceExhausted("cannot {}: the driver has too many objects", action);
    case VK_ERROR_DEVICE_LOST:
      return Aborted("the Vulkan device was lost: a kernel faulted, or ran past the driver's time limit");
    case VK_ERROR_INCOMPATIBLE_DRIVER: return Unavailable("cannot {}: no Vulkan driver is installed", action);
    case VK_ERROR_INITIALIZATION_FAILED: return Unavailable("cannot {}: the Vulkan driver failed", action);
    case VK_ERROR_LAYER_NOT_PRESENT: return Unavailable("cannot {}: a requested layer is not installed", action);
    default: return Internal("cannot {}: Vulkan error {}", action, static_cast<int>(result));
  }
}

}  // namespace hyb::backends::vulkan
