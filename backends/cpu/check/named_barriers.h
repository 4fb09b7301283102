// Which earlier accesses of a block's warps its named barriers order before which later ones.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/cpu/check/warp_order.h"
#include "base/shape.h"

namespace hyb::backends::cpu::check {

// A vector clock for each warp and each barrier. As in WarpOrder, times never fall.
class NamedBarriers {
 public:
  void StartBlock() {
    for (Barrier& barrier : barriers_) {
      if (barrier.arrived != 0) barrier = {};
    }
  }

  // The barrier opens once so many `warps` have come. `time` is later than any access of `warp` so far.
  void Arrive(std::uint32_t warp, std::uint32_t time, std::uint32_t number, std::uint32_t warps, bool waits) {
    Barrier& barrier = barriers_[number % barriers_.size()];
    known_[warp][warp] = time;
    Join(known_[warp], barrier.known);
    if (waits) barrier.waiting |= 1U << warp;
    if (++barrier.arrived >= warps) Open(barrier);
  }

  // One for the whole block opens without the warps that have returned.
  void Leave(std::uint32_t warp, std::uint32_t number) {
    Barrier& barrier = barriers_[number % barriers_.size()];
    if ((barrier.waiting >> warp & 1) != 0) Open(barrier);
  }

  // Whether what the warp `earlier` did at `time` comes before all that `later` does from now on.
  bool Orders(std::uint32_t earlier, std::uint32_t time, std::uint32_t later) const {
    return time < known_[later][earlier];
  }

 private:
  static constexpr std::uint32_t kMaxWarps = kMaxBlockThreads / kWarpSize;
  static constexpr std::uint32_t kBarriers = 16;
  using Clock = std::array<std::uint32_t, kMaxWarps>;

  struct Barrier {
    Clock known = {};
    std::uint32_t arrived = 0;
    std::uint32_t waiting = 0;  // A bit for each warp.
  };

  static void Join(const Clock& from, Clock& to) {
    std::ranges::transform(from, to, to.begin(), [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
  }

  void Open(Barrier& barrier) {
    ForEachLane(barrier.waiting, [&](int warp) { Join(barrier.known, known_[warp]); });
    barrier = {};
  }

  std::array<Clock, kMaxWarps> known_ = {};
  std::array<Barrier, kBarriers> barriers_;
};

}  // namespace hyb::backends::cpu::check
