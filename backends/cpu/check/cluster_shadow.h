// Finds races between the blocks of a cluster. One dispatch is one phase, so nothing orders two blocks within it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backends/cpu/check/block_log.h"
#include "backends/cpu/check/shared_shadow.h"
#include "base/abi/block_memory.h"

namespace hyb::backends::cpu::check {

// Who has touched the shared memory of one cluster's blocks. Blocks go by their ranks.
class ClusterShadow {
 public:
  explicit ClusterShadow(const abi::check::Plan& plan) : places_(PlacesInMap(plan)) {}

  // The block `rank` makes `access` to the memory of `owner`. Several threads may be here at once.
  void Record(BlockLog& log, const Access& access, std::uint32_t rank, std::uint32_t owner);

 private:
  static constexpr std::uint16_t kNobody = 0xffff;

  struct Touch {
    std::uint16_t rank = kNobody;
    std::uint16_t thread = 0;
    std::uint32_t site = 0;
    std::uint32_t value = 0;
  };

  // For reads and writes, plain and atomic: the first touch, and the first by another block.
  using Cell = std::array<std::array<Touch, 2>, 4>;

  const std::vector<std::uint64_t> places_;
  std::mutex mutex_;
  std::array<std::unordered_map<std::uint64_t, Cell>, abi::block_memory::kClusterBlocks>
      cells_;  // By owner, and place.
};

// The clusters of a dispatch.
class Clusters {
 public:
  // A block's part in its cluster.
  struct Member {
    std::shared_ptr<ClusterShadow> shadow;
    std::uint32_t rank = 0;
    std::uint64_t first_slot = 0;  // The cluster's.
  };

  // An address in the shared memory of some block.
  struct Mapped {
    std::int64_t owner = 0;  // By rank, which may be none of the cluster's.
    std::uint64_t own = 0;   // The same place in the member's memory.
  };

  Clusters(const abi::check::Plan& plan, std::span<const std::byte> arguments);

  std::uint32_t blocks_in_each() const { return header_.cluster[0] * header_.cluster[1] * header_.cluster[2]; }

  // Once for each block. A shadow lasts until its cluster's last block has let go of it.
  Member Join(const Shape& block);

  std::optional<Mapped> Map(const Member& member, std::uint64_t address) const;

 private:
  struct Open {
    std::shared_ptr<ClusterShadow> shadow;
    std::uint32_t joined = 0;
  };

  const abi::check::Plan& plan_;
  abi::block_memory::Header header_ = {};
  std::mutex mutex_;
  std::map<std::uint64_t, Open> open_;  // By their numbers.
};

}  // namespace hyb::backends::cpu::check
