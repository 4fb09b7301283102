#include "base/bulk_copy.h"

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace hyb {

void CopyPart(std::span<const std::byte> from, std::byte* to, [[maybe_unused]] std::size_t whole_bytes) {
  if (from.empty()) return;
#ifdef __SSE2__
  constexpr std::size_t kLineBytes = 64;
  constexpr std::size_t kCachedBytes = 32 << 20;
  constexpr std::size_t kSmallestPart = 64 << 10;  // A shorter one is more likely an update, and soon read.
  if (whole_bytes > kCachedBytes && from.size() >= kSmallestPart) {
    std::size_t at = -reinterpret_cast<std::uintptr_t>(to) % kLineBytes;
    std::memcpy(to, from.data(), at);
    // All registers are loaded first: a load waits for an earlier store to the same place in another page.
    __m128i registers[16];
    for (; at + sizeof(registers) <= from.size(); at += sizeof(registers)) {
      const auto* source = reinterpret_cast<const __m128i_u*>(from.data() + at);
      auto* target = reinterpret_cast<__m128i*>(to + at);
      for (__m128i& each : registers) each = _mm_loadu_si128(source++);
      for (const __m128i& each : registers) _mm_stream_si128(target++, each);
    }
    _mm_sfence();  // Nothing else orders these stores before the one that says that the copy is done.
    from = from.subspan(at);
    to += at;
  }
#endif
  std::memcpy(to, from.data(), from.size());
}

}  // namespace hyb
