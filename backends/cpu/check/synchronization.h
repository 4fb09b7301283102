// Follows a block's threads through barriers and warp operations: finds where they diverge, and knows what is in order.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/check/block_log.h"
#include "backends/cpu/check/named_barriers.h"
#include "backends/cpu/check/warp_order.h"

namespace hyb::backends::cpu::check {

// When a thread did something.
struct Moment {
  std::uint32_t epoch = 0;  // Rises at each barrier, and from block to block. 0 is before any.
  std::uint32_t time = 0;   // Rises at each operation of its warp.
};

class Synchronization {
 public:
  explicit Synchronization(BlockLog& log);

  void StartBlock();
  void EndBlock();

  // As in base/abi/check.h.
  void Arrive(std::uint32_t thread, std::uint32_t site);
  void Pass(std::uint32_t thread, std::uint32_t site) { ++passes_[site * threads_.size() + thread]; }
  void Meet(std::uint32_t thread, std::uint32_t site, std::uint32_t members, std::uint32_t present, bool orders_memory);
  void ArriveNamed(std::uint32_t thread, std::uint32_t number, std::uint32_t threads, bool waits);
  void LeaveNamed(std::uint32_t thread, std::uint32_t number) { named_.Leave(thread / kWarpSize, number); }

  std::uint32_t first_epoch() const { return first_epoch_; }  // The block's.
  Moment Now(std::uint32_t thread) const { return {threads_[thread].epoch, times_[thread / kWarpSize]}; }

  // Of two threads in one epoch: whether a __syncwarp or named barriers have ordered them since `time`.
  bool HaveSynchronized(std::uint32_t earlier, std::uint32_t time, std::uint32_t later) const {
    if (earlier / kWarpSize != later / kWarpSize) return named_.Orders(earlier / kWarpSize, time, later / kWarpSize);
    return warps_[later / kWarpSize].synchronized.Orders(earlier % kWarpSize, time, later % kWarpSize);
  }
  // Of two in one warp: whether they have met at any operation.
  bool HaveMet(std::uint32_t earlier, std::uint32_t time, std::uint32_t later) const {
    return warps_[later / kWarpSize].met.Orders(earlier % kWarpSize, time, later % kWarpSize);
  }

  // Whether its counts have come so far that they could wrap round.
  bool worn() const;

 private:
  struct Arrival {
    std::uint32_t site = 0;
    std::uint32_t thread = 0;
    std::uint32_t passes = 0;  // Of that site, by that thread, until then.
  };

  struct Thread {
    std::uint32_t epoch = 0;
    bool diverged = false;
    std::optional<Arrival> missed;  // A warp operation that named it since it last took part in anything.
  };

  struct Warp {
    WarpOrder synchronized;
    WarpOrder met;
    std::uint32_t absent = 0;  // The lanes that may have missed an operation.
  };

  BlockLog& log_;
  std::uint32_t first_epoch_ = 0;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  NamedBarriers named_;
  std::vector<std::uint32_t> times_;   // By warp.
  std::vector<Arrival> barriers_;      // The first arrival at the end of each of the block's epochs.
  std::vector<std::uint32_t> passes_;  // By barrier and thread.
};

}  // namespace hyb::backends::cpu::check
