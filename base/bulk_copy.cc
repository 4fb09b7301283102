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
    for (; at + kLineBytes <= from.size(); at += kLineBytes) {
      const auto* const source = reinterpret_cast<const __m128i_u*>(from.data() + at);
      auto* const line = reinterpret_cast<__m128i*>(to + at);
      for (std::size_t i = 0; i < kLineBytes / sizeof(__m128i); ++i) {
        _mm_stream_si128(line + i, _mm_loadu_si128(source + i));
      }
    }
    _mm_sfence();  // Nothing else orders these stores before the one that says that the copy is done.
    from = from.subspan(at);
    to += at;
  }
#endif
  std::memcpy(to, from.data(), from.size());
}

}  // namespace hyb
