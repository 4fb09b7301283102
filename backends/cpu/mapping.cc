#include "backends/cpu/mapping.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/shape.h"

namespace hyb::backends::cpu {
namespace {

constexpr std::uint64_t kHugePageBytes = 2 << 20;

}  // namespace

void Mapping::Unmap::operator()(void* start) const { ::munmap(start, bytes); }

absl::StatusOr<Mapping> Mapping::Create(std::uint64_t bytes, std::size_t offset) {
  // Only aligned huge pages can be used, so a large mapping has room to start on a boundary.
  const bool huge = bytes >= kHugePageBytes;
  const std::size_t length = offset + (huge ? bytes + kHugePageBytes : std::max<std::uint64_t>(bytes, 1));
  void* const start = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return ResourceExhausted("the host has no room for {} more bytes", bytes);

  Mapping mapping;
  mapping.pages_ = {start, Unmap{length}};
  mapping.data_ = static_cast<std::byte*>(start);
  mapping.size_ = bytes;
  if (huge) {
    mapping.data_ = reinterpret_cast<std::byte*>(RoundUp(reinterpret_cast<std::uintptr_t>(start), kHugePageBytes));
    ::madvise(mapping.data_, offset + bytes, MADV_HUGEPAGE);  // Only advice: small pages work too.
  }
  mapping.data_ += offset;
  return mapping;
}

}  // namespace hyb::backends::cpu
