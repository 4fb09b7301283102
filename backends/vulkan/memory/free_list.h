// The free parts of a range of bytes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace hyb::backends::vulkan {

// Best fit; neighbours are joined. Both operations take logarithmic time.
class FreeList {
 public:
  std::optional<std::uint64_t> Take(std::uint64_t bytes);
  void Give(std::uint64_t offset, std::uint64_t bytes);

 private:
  void Remove(std::uint64_t offset, std::uint64_t bytes);

  std::map<std::uint64_t, std::uint64_t> size_at_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_size_;  // Size and offset.
};

}  // namespace hyb::backends::vulkan
