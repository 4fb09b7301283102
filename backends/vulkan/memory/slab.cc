#include "backends/vulkan/memory/slab.h"

#include <unistd.h>

#include <vector>

#include "base/shape.h"

namespace hyb::backends::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kMapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

// What memory for `use` should be, best first.
std::vector<VkMemoryPropertyFlags> Preferences(const Adapter& adapter, MemoryUse use) {
  if (use == MemoryUse::kStaging) return {kMapped | kCached, kMapped};
  if (use == MemoryUse::kParameters) return {kLocal | kMapped, kMapped};
  // The switch lets a machine without a discrete GPU test that GPU's path.
  const bool discrete = adapter.properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (discrete || IsSwitchedOn("HYB_VULKAN_STAGING")) return {kLocal};
  return {kLocal | kMapped | kCached, kLocal};
}

// Vulkan lists the types that have the same properties with the fastest first.
std::optional<std::uint32_t> FindType(const Adapter& adapter, std::uint32_t allowed, VkMemoryPropertyFlags wanted) {
  for (std::uint32_t type = 0; type < adapter.memory.memoryTypeCount; ++type) {
    if ((allowed >> type & 1) && (adapter.memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
  }
  return std::nullopt;
}

struct Memory {
  Owned<VkDeviceMemory> handle;
  bool mappable = false;
};

absl::StatusOr<Memory> AllocateMemory(const LogicalDevice& logical, const VkMemoryRequirements& needs, MemoryUse use,
                                      const void* extension = nullptr) {
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .pNext = extension,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  absl::Status error = Internal("the Vulkan device has no suitable type of memory");
  for (const VkMemoryPropertyFlags wanted : Preferences(logical.adapter(), use)) {
    const std::optional<std::uint32_t> type = FindType(logical.adapter(), needs.memoryTypeBits, wanted);
    if (!type) continue;
    auto memory = logical.Create(logical.api().vkAllocateMemory, logical.api().vkFreeMemory,
                                 {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = &flags,
                                  .allocationSize = needs.size,
                                  .memoryTypeIndex = *type},
                                 fmt::format("allocate {} bytes", needs.size));
    if (memory.ok()) return Memory{*std::move(memory), (wanted & kMapped) != 0};
    error = memory.status();
    if (!absl::IsResourceExhausted(error)) break;
  }
  return error;
}

}  // namespace

absl::StatusOr<VkMemoryRequirements> Slab::CreateBuffer(const LogicalDevice& logical, std::uint64_t bytes,
                                                        const void* extension) {
  const Api& api = logical.api();
  constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .pNext = extension, .size = bytes, .usage = kUsage};
  HYB_ASSIGN_OR_RETURN(buffer_, logical.Create(api.vkCreateBuffer, api.vkDestroyBuffer, info, "create a buffer"));
  VkMemoryRequirements needs{};
  api.vkGetBufferMemoryRequirements(logical.device(), buffer(), &needs);
  return needs;
}

absl::Status Slab::Bind(const LogicalDevice& logical, Owned<VkDeviceMemory> memory) {
  const Api& api = logical.api();
  memory_ = std::move(memory);
  HYB_RETURN_IF_ERROR(
      logical.Check(api.vkBindBufferMemory(logical.device(), buffer(), memory_.get(), 0), "bind a buffer's memory"));
  const VkBufferDeviceAddressInfo address{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer()};
  address_ = api.vkGetBufferDeviceAddress(logical.device(), &address);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Slab>> Slab::Create(const LogicalDevice& logical, std::uint64_t bytes, MemoryUse use) {
  std::unique_ptr<Slab> slab(new Slab);
  HYB_ASSIGN_OR_RETURN(const VkMemoryRequirements needs, slab->CreateBuffer(logical, bytes, nullptr));
  HYB_ASSIGN_OR_RETURN(Memory memory, AllocateMemory(logical, needs, use));
  HYB_RETURN_IF_ERROR(slab->Bind(logical, std::move(memory.handle)));
  if (memory.mappable) {
    void* mapping = nullptr;
    HYB_RETURN_IF_ERROR(logical.Check(
        logical.api().vkMapMemory(logical.device(), slab->memory_.get(), 0, VK_WHOLE_SIZE, 0, &mapping), "map memory"));
    slab->mapping_ = static_cast<std::byte*>(mapping);
  }
  return slab;
}

absl::StatusOr<std::unique_ptr<Slab>> Slab::Import(const LogicalDevice& logical, std::span<std::byte> memory) {
  constexpr auto kKind = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
  const std::uint64_t alignment = logical.adapter().host_memory.minImportedHostPointerAlignment;
  const auto properties_of = reinterpret_cast<PFN_vkGetMemoryHostPointerPropertiesEXT>(
      logical.api().vkGetDeviceProcAddr(logical.device(), "vkGetMemoryHostPointerPropertiesEXT"));
  VkMemoryHostPointerPropertiesEXT host{.sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  if (IsSwitchedOn("HYB_VULKAN_NO_IMPORT") || alignment == 0 || std::cmp_greater(alignment, getpagesize()) ||
      properties_of == nullptr || properties_of(logical.device(), kKind, memory.data(), &host) != VK_SUCCESS) {
    return Unimplemented("this Vulkan driver cannot use memory that is shared with a client");
  }
  std::unique_ptr<Slab> slab(new Slab);
  const std::uint64_t bytes = RoundUp(memory.size(), alignment);
  const VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  .handleTypes = kKind};
  HYB_ASSIGN_OR_RETURN(VkMemoryRequirements needs, slab->CreateBuffer(logical, bytes, &external));
  if (needs.size > bytes) return Unimplemented("this Vulkan driver pads buffers, so it cannot use a client's memory");
  needs.memoryTypeBits &= host.memoryTypeBits;
  const VkImportMemoryHostPointerInfoEXT source{.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                                .handleType = kKind,
                                                .pHostPointer = memory.data()};
  HYB_ASSIGN_OR_RETURN(Memory imported, AllocateMemory(logical, needs, MemoryUse::kStaging, &source));
  HYB_RETURN_IF_ERROR(slab->Bind(logical, std::move(imported.handle)));
  slab->mapping_ = memory.data();
  return slab;
}

}  // namespace hyb::backends::vulkan
