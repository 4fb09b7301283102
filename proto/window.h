// Slots in shared memory, through which chunks of transfers pass between hybd and an executor in one direction.
//
// That spares each chunk the four copies of a message on a socket. The sender takes a slot, and the receiver gives it
// back. Any value in the other's message or in this memory is safe here. Slots that are never used take no memory.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "base/futex.h"

namespace hyb::proto {

class Window {
 public:
  static constexpr std::uint32_t kSlotBytes = 1 << 20;
  static constexpr std::uint32_t kSmallestBytes = 64 << 10;  // That are worth a slot.

  std::optional<std::uint32_t> TryTake() {
    for (std::uint32_t slot = 0; slot < kSlots; ++slot) {
      if ((taken_.fetch_or(1U << slot) >> slot & 1) == 0) return slot;
    }
    return std::nullopt;
  }

  // Returns when a slot may be free, or after a moment.
  void Wait() { SleepOn(taken_, kAllTaken, std::chrono::milliseconds(20)); }

  void GiveBack(std::uint32_t slot) {
    if (taken_.fetch_and(~(1U << slot % kSlots)) == kAllTaken) Wake(taken_);
  }

  std::span<char> At(std::uint32_t slot, std::uint32_t bytes) {
    return std::span(slots_[slot % kSlots]).first(std::min(bytes, kSlotBytes));
  }

 private:
  static constexpr std::uint32_t kSlots = 4;
  static constexpr std::uint32_t kAllTaken = (1U << kSlots) - 1;

  std::atomic<std::uint32_t> taken_;
  alignas(4096) std::array<std::array<char, kSlotBytes>, kSlots> slots_;
};

}  // namespace hyb::proto
