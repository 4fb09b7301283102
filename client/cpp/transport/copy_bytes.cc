#include "client/cpp/transport/copy_bytes.h"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "base/bulk_copy.h"
#include "base/shape.h"

namespace hyb::inline client::detail {

void CopyBytes(std::span<const std::byte> from, std::byte* to, std::size_t whole_bytes) {
  constexpr std::size_t kSmallestPart = 1 << 20;  // That is worth a thread.
  static const std::size_t kThreads = std::clamp(std::thread::hardware_concurrency() / 4, 1U, 4U);
  if (from.empty()) return;
  const std::size_t part = std::max(kSmallestPart, DivideRoundingUp(from.size(), kThreads));
  const auto copy = [&](std::size_t at) {
    CopyPart(from.subspan(at, std::min(part, from.size() - at)), to + at, whole_bytes);
  };
  std::vector<std::future<void>> others;
  for (std::size_t at = part; at < from.size(); at += part) others.push_back(std::async(copy, at));
  copy(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace hyb::inline client::detail
