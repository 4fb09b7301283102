#include "backends/cpu/check/synchronization.h"

#include <algorithm>
#include <utility>

namespace hyb::backends::cpu::check {

Synchronization::Synchronization(BlockLog& log)
    : log_(log),
      threads_(log.threads()),
      warps_(DivideRoundingUp(log.threads(), kWarpSize)),
      times_(warps_.size()),
      passes_(std::size_t{log.plan().barriers} * log.threads()) {}

void Synchronization::StartBlock() {
  first_epoch_ += barriers_.size() + 1;
  barriers_.clear();
  named_.StartBlock();
  std::ranges::fill(threads_, Thread{first_epoch_});
  std::ranges::fill(passes_, 0);
}

void Synchronization::Arrive(std::uint32_t thread, std::uint32_t site) {
  threads_[thread].missed.reset();
  const std::uint32_t index = threads_[thread].epoch++ - first_epoch_;
  if (index == barriers_.size()) barriers_.push_back({site, thread, passes_[site * threads_.size() + thread]});
  const Arrival& first = barriers_[index];
  if (first.site == site) return;
  // Threads that are one barrier behind stay so, and it is the first parting that matters.
  if (std::exchange(threads_[thread].diverged, true)) return;
  log_.Report({Problem::kDivergence, site, first.site}, thread, [&] {
    return fmt::format("divergent barrier: {} waits at another, {}", log_.NameOf(first.thread),
                       log_.plan().sites[first.site].location);
  });
}

// A thread with fewer barriers than the others has returned, unless it came by the next one more often than they did.
void Synchronization::EndBlock() {
  for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) {
    const std::uint32_t index = threads_[thread].epoch - first_epoch_;
    if (index == barriers_.size() || threads_[thread].diverged) continue;
    const Arrival& next = barriers_[index];
    if (passes_[next.site * threads_.size() + thread] <= next.passes) continue;
    log_.Report({Problem::kDivergence, next.site, next.site}, thread, [&] {
      return fmt::format("divergent barrier: {} waits here, while another goes on without it",
                         log_.NameOf(next.thread));
    });
  }
}

// A lane that is named but absent may have returned. It has not if it turns up at another operation with these lanes.
void Synchronization::Meet(std::uint32_t thread, std::uint32_t site, std::uint32_t members, std::uint32_t present,
                           bool orders_memory) {
  Warp& warp = warps_[thread / kWarpSize];
  const std::uint32_t base = thread - thread % kWarpSize;
  const std::uint32_t existing = ~0U >> (kWarpSize - std::min(kWarpSize, log_.threads() - base));
  ForEachLane(present & warp.absent, [&](int lane) {
    const std::optional<Arrival> missed = std::exchange(threads_[base + lane].missed, std::nullopt);
    if (!missed || (members >> missed->thread % kWarpSize & 1) == 0) return;
    log_.Report({Problem::kDivergence, site, missed->site}, base + lane, [&] {
      return fmt::format("divergent warp operation: {} waits for this thread at another, {}",
                         log_.NameOf(missed->thread), log_.plan().sites[missed->site].location);
    });
  });
  const std::uint32_t absent = members & existing & ~present;
  ForEachLane(absent, [&](int lane) { threads_[base + lane].missed = Arrival{site, thread}; });
  warp.absent = (warp.absent & ~present) | absent;

  const std::uint32_t time = ++times_[thread / kWarpSize];
  warp.met.Meet(present | ~existing, time);
  if (orders_memory) warp.synchronized.Meet(present | ~existing, time);
}

void Synchronization::ArriveNamed(std::uint32_t thread, std::uint32_t number, std::uint32_t threads, bool waits) {
  const std::uint32_t warp = thread / kWarpSize;
  const std::uint32_t time = ++times_[warp];
  named_.Arrive(warp, time, number, threads == 0 ? warps_.size() : threads / kWarpSize, waits);
  warps_[warp].met.Meet(~0U, time);
  if (waits) warps_[warp].synchronized.Meet(~0U, time);
}

bool Synchronization::worn() const { return std::max(first_epoch_, std::ranges::max(times_)) > 1U << 30; }

}  // namespace hyb::backends::cpu::check
