#include "backends/cpu/check/live_buffers.h"

#include <functional>
#include <map>
#include <mutex>

#include "backends/cpu/check/heap_blocks.h"

namespace hyb::backends::cpu::check {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::uint64_t, std::uint64_t, std::greater<>> sizes;  // By address.
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

}  // namespace

LiveBuffer::LiveBuffer(const void* start, std::uint64_t bytes) : address_(reinterpret_cast<std::uintptr_t>(start)) {
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().sizes[address_] = bytes;
}

LiveBuffer::~LiveBuffer() {
  ForgetHeap(address_);
  const std::lock_guard lock(TheRegistry().mutex);
  TheRegistry().sizes.erase(address_);
}

std::optional<LiveBuffer::Range> LiveBuffer::Find(std::uint64_t address, std::uint64_t bytes) {
  const std::lock_guard lock(TheRegistry().mutex);
  const auto below = TheRegistry().sizes.lower_bound(address);
  if (below == TheRegistry().sizes.end()) return std::nullopt;
  const auto [start, size] = *below;
  return bytes <= size && address - start <= size - bytes ? std::optional(Range{start, size}) : std::nullopt;
}

}  // namespace hyb::backends::cpu::check
