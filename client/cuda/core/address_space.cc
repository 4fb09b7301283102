#include "client/cuda/core/address_space.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>

namespace hyb::runtime {
namespace {

std::uint64_t PageStart(std::uint64_t address) { return address & -static_cast<std::uint64_t>(getpagesize()); }
std::uint64_t PageEnd(std::uint64_t address) { return PageStart(address + getpagesize() - 1); }

void* At(std::uint64_t address) { return reinterpret_cast<void*>(address); }

void* MapNothing(std::uint64_t start, std::uint64_t end, int placement) {
  return mmap(At(start), end - start, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
}

bool Take(std::uint64_t start, std::uint64_t end) {
  void* const taken = MapNothing(start, end, MAP_FIXED_NOREPLACE);
  // Any other error means that the process cannot have memory there either.
  if (taken == MAP_FAILED) return errno != EEXIST;
  // An old kernel takes the address for a hint.
  if (taken != At(start)) munmap(taken, end - start);
  return taken == At(start);
}

}  // namespace

bool Reserve(std::uint64_t address, std::size_t bytes) {
  static std::mutex mutex;
  static auto& reserved = *new std::map<std::uint64_t, std::uint64_t>;  // Starts, by ends.
  const std::lock_guard lock(mutex);
  const std::uint64_t end = PageEnd(address + bytes);
  for (std::uint64_t at = PageStart(address); at < end;) {
    const auto next = reserved.upper_bound(at);
    if (next != reserved.end() && next->second <= at) {
      at = next->first;
      continue;
    }
    const std::uint64_t stop = next == reserved.end() ? end : std::min(end, next->second);
    if (!Take(at, stop)) return false;
    const auto before = reserved.extract(at);
    reserved[stop] = before.empty() ? at : before.mapped();
    at = stop;
  }
  return true;
}

bool Populate(std::uint64_t address, std::size_t bytes) {
  const std::uint64_t end = address + bytes;
  if (mprotect(At(PageStart(address)), PageEnd(end) - PageStart(address), PROT_READ | PROT_WRITE) != 0) return false;
  // Whole pages inside may have been another's edge, and the edges may be another's still.
  const std::uint64_t first = std::min(PageEnd(address), end);
  const std::uint64_t last = std::max(PageStart(end), first);
  madvise(At(first), last - first, MADV_DONTNEED);
  std::memset(At(address), 0, first - address);
  std::memset(At(last), 0, end - last);
  return true;
}

bool Alias(void* data, std::uint64_t address, std::size_t bytes) {
  return address == PageStart(address) &&
         mremap(data, 0, PageEnd(bytes), MREMAP_MAYMOVE | MREMAP_FIXED, At(address)) != MAP_FAILED;
}

void Vacate(std::uint64_t address, std::size_t bytes, bool aliased) {
  const std::uint64_t end = aliased ? PageEnd(address + bytes) : PageStart(address + bytes);
  if (PageEnd(address) < end) MapNothing(PageEnd(address), end, MAP_FIXED);
}

}  // namespace hyb::runtime
