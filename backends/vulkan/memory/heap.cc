#include "backends/vulkan/memory/heap.h"

#include <algorithm>

namespace hyb::backends::vulkan {
namespace {

constexpr std::uint64_t kArenaBytes = 32 << 20;
constexpr std::uint64_t kMaxSharedBytes = kArenaBytes / 4;

}  // namespace

absl::StatusOr<std::unique_ptr<VulkanBuffer>> Heap::Allocate(std::uint64_t bytes) {
  const std::uint64_t capacity = VulkanBuffer::CapacityFor(bytes);
  const std::lock_guard lock(mutex_);
  const auto take_from = [&](Arenas::iterator arena) -> std::unique_ptr<VulkanBuffer> {
    const std::optional<std::uint64_t> offset = arena->free.Take(capacity);
    if (!offset) return nullptr;
    ++arena->buffers;
    return std::unique_ptr<VulkanBuffer>(new VulkanBuffer(*this, arena, *offset, bytes));
  };
  const bool dedicated = capacity > kMaxSharedBytes;
  for (auto arena = arenas_.begin(); !dedicated && arena != arenas_.end(); ++arena) {
    if (auto buffer = take_from(arena)) return buffer;
  }

  // A driver need not align the slab's address as CUDA aligns a buffer's.
  const std::uint64_t usable = dedicated ? capacity : kArenaBytes - kBufferAlignment;
  HYB_ASSIGN_OR_RETURN(auto slab, Slab::Create(logical_, usable + kBufferAlignment, MemoryUse::kBuffers));
  const std::uint64_t start = RoundUp(slab->address(), kBufferAlignment) - slab->address();
  const auto arena = arenas_.insert(arenas_.end(), Arena{.slab = std::move(slab), .dedicated = dedicated});
  arena->free.Give(start, usable);
  return take_from(arena);
}

absl::StatusOr<std::unique_ptr<VulkanBuffer>> Heap::Import(std::span<std::byte> memory) {
  HYB_ASSIGN_OR_RETURN(auto slab, Slab::Import(logical_, memory));
  return Adopt(std::move(slab), memory.size());
}

std::unique_ptr<VulkanBuffer> Heap::Adopt(std::unique_ptr<Slab> slab, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto arena = arenas_.insert(arenas_.end(), Arena{.slab = std::move(slab), .buffers = 1, .dedicated = true});
  return std::unique_ptr<VulkanBuffer>(new VulkanBuffer(*this, arena, 0, bytes));
}

void Heap::Free(Arenas::iterator arena, std::uint64_t offset, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  arena->free.Give(offset, bytes);
  if (--arena->buffers > 0) return;
  // One empty arena is kept, so that a buffer that comes and goes does not reach the driver each time.
  if (arena->dedicated || std::ranges::count(arenas_, 0U, &Arena::buffers) > 1) arenas_.erase(arena);
}

}  // namespace hyb::backends::vulkan
