// Buffers, cut from slabs: drivers allow few allocations, and each is slow.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "backends/backend.h"
#include "backends/vulkan/memory/free_list.h"
#include "backends/vulkan/memory/slab.h"

namespace hyb::backends::vulkan {

class VulkanBuffer;

// May be used from several threads.
class Heap {
 public:
  explicit Heap(const LogicalDevice& logical) : logical_(logical) {}

  // Its contents are left over from earlier use.
  absl::StatusOr<std::unique_ptr<VulkanBuffer>> Allocate(std::uint64_t bytes);
  absl::StatusOr<std::unique_ptr<VulkanBuffer>> Import(std::span<std::byte> memory);
  // One that has the whole slab to itself.
  std::unique_ptr<VulkanBuffer> Adopt(std::unique_ptr<Slab> slab, std::uint64_t bytes);

 private:
  friend class VulkanBuffer;

  struct Arena {
    std::unique_ptr<Slab> slab;
    FreeList free;
    std::size_t buffers = 0;
    bool dedicated = false;  // To one large buffer.
  };
  using Arenas = std::list<Arena>;

  void Free(Arenas::iterator arena, std::uint64_t offset, std::uint64_t bytes);

  const LogicalDevice& logical_;
  std::mutex mutex_;
  Arenas arenas_;
};

class VulkanBuffer final : public Buffer {
 public:
  VulkanBuffer(const VulkanBuffer&) = delete;
  VulkanBuffer& operator=(const VulkanBuffer&) = delete;
  ~VulkanBuffer() override { heap_.Free(arena_, offset_, capacity()); }

  std::uint64_t address() const override { return arena_->slab->address() + offset_; }
  std::uint64_t size() const override { return size_; }
  std::uint64_t capacity() const { return CapacityFor(size_); }  // With its padding.

  VkBuffer handle() const { return arena_->slab->buffer(); }
  std::uint64_t offset() const { return offset_; }  // In `handle`.
  std::byte* mapping() const { return arena_->slab->mapping() ? arena_->slab->mapping() + offset_ : nullptr; }

  // An empty buffer has an address of its own too.
  static std::uint64_t CapacityFor(std::uint64_t bytes) { return RoundUp(bytes == 0 ? 1 : bytes, kBufferAlignment); }

 private:
  friend class Heap;
  VulkanBuffer(Heap& heap, Heap::Arenas::iterator arena, std::uint64_t offset, std::uint64_t size)
      : heap_(heap), arena_(arena), offset_(offset), size_(size) {}

  Heap& heap_;
  Heap::Arenas::iterator arena_;
  std::uint64_t offset_;
  std::uint64_t size_;
};

inline const VulkanBuffer& Downcast(const Buffer& buffer) { return static_cast<const VulkanBuffer&>(buffer); }

}  // namespace hyb::backends::vulkan
