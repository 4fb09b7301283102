#include "backends/cpu/check/heap_blocks.h"

#include <atomic>
#include <functional>
#include <iterator>
#include <map>
#include <mutex>

#include "backends/cpu/check/live_buffers.h"

namespace hyb::backends::cpu::check {
namespace {

struct Heap {
  std::uint64_t bytes = 0;
  std::map<std::uint64_t, HeapBlock> blocks;  // By their starts. There is at least one.
};

struct Registry {
  Heap* Find(std::uint64_t address) {
    const auto below = heaps.lower_bound(address);
    return below != heaps.end() && address - below->first < below->second.bytes ? &below->second : nullptr;
  }

  std::atomic<bool> used = false;  // Most processes never have a heap, and need not take the lock.
  std::mutex mutex;
  std::map<std::uint64_t, Heap, std::greater<>> heaps;  // By address.
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

}  // namespace

void NoteAllocation(std::uint64_t start, std::uint64_t bytes) {
  const std::optional<LiveBuffer::Range> buffer = LiveBuffer::Find(start, bytes);
  if (!buffer) return;
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().used = true;
  auto& blocks = TheRegistry().heaps.try_emplace(buffer->start, buffer->bytes).first->second.blocks;
  auto first = blocks.lower_bound(start);
  if (first != blocks.begin() && std::prev(first)->second.Holds(start, 1)) --first;
  blocks.erase(first, blocks.upper_bound(start + bytes));
  blocks[start] = {start, bytes};
}

void NoteFree(std::uint64_t start) {
  const std::lock_guard lock(TheRegistry().mutex);
  Heap* heap = TheRegistry().Find(start);
  if (heap != nullptr && heap->blocks.contains(start)) heap->blocks[start].freed = true;
}

void ForgetHeap(std::uint64_t start) {
  if (!TheRegistry().used) return;
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().heaps.erase(start);
}

std::optional<HeapBlock> NearestHeapBlock(std::uint64_t address) {
  if (!TheRegistry().used) return std::nullopt;
  const std::lock_guard lock(TheRegistry().mutex);
  const Heap* heap = TheRegistry().Find(address);
  if (heap == nullptr) return std::nullopt;
  const auto above = heap->blocks.upper_bound(address);
  if (above == heap->blocks.begin()) return above->second;
  const HeapBlock& below = std::prev(above)->second;
  const bool above_is_nearer = above != heap->blocks.end() && above->first + below.start + below.bytes < 2 * address;
  return above_is_nearer ? above->second : below;
}

}  // namespace hyb::backends::cpu::check
