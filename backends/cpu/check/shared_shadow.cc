#include "backends/cpu/check/shared_shadow.h"

#include <bit>
#include <cstring>

namespace hyb::backends::cpu::check {
namespace {

using abi::check::Object;
using abi::check::Site;

bool InOneWarp(std::uint32_t a, std::uint32_t b) { return a / kWarpSize == b / kWarpSize; }

void Mark(std::uint8_t* map, std::size_t bytes) {
  if (bytes == sizeof(float)) {
    std::memset(map, 0xff, sizeof(float));  // Needs no call.
  } else {
    std::memset(map, 0xff, bytes);
  }
}

}  // namespace

SharedShadow::SharedShadow(BlockLog& log, const Synchronization& order, std::span<const std::uint64_t> sizes)
    : log_(log), order_(order), granule_bits_(std::countr_zero(log.plan().granule)), places_(PlacesInMap(log.plan())) {
  std::uint64_t end = 0;
  for (std::size_t number = 0; number < places_.size(); ++number) {
    const Object& object = log.plan().objects[number];
    if (object.shared()) end = std::max(end, places_[number] + sizes[number]);
    if (!object.shared() || object.unwatched) places_[number] = kNone;
  }
  written_.resize(end);
  cells_.resize(DivideRoundingUp(end, log.plan().granule));
}

inline void SharedShadow::History::Add(const Touch& touch) {
  const bool other_is_better = other.moment.epoch == touch.moment.epoch && !InOneWarp(other.thread, touch.thread) &&
                               InOneWarp(latest.thread, touch.thread);
  if (latest.thread != touch.thread && !other_is_better) other = latest;
  latest = touch;
}

inline void SharedShadow::Compare(const History& history, const Touch& touch, const Access& access, std::size_t cell) {
  if (history.latest.moment.epoch != touch.moment.epoch) return;
  for (const Touch* earlier : {&history.latest, &history.other}) {
    if (earlier->moment.epoch == touch.moment.epoch && earlier->thread != touch.thread)
      ReportRace(*earlier, access, cell);
  }
}

void SharedShadow::Record(const Access& access) {
  const Site& site = log_.plan().sites[access.site];
  const Touch touch = {order_.Now(access.thread), access.thread, access.site, access.value};
  const std::size_t start = places_[access.object] + access.offset;
  if (site.writes) Mark(&written_[start], access.bytes);
  const std::size_t first = start >> granule_bits_;
  const std::size_t count = access.bytes >> granule_bits_;
  std::size_t unwritten = 0;
  for (std::size_t index = first; index < first + count; ++index) {
    Cell& cell = cells_[index];
    unwritten += cell.writes.latest.moment.epoch < order_.first_epoch() ? 1 : 0;
    Compare(cell.writes, touch, access, index);
    if (site.writes) Compare(cell.reads, touch, access, index);
    (site.writes ? cell.writes : cell.reads).Add(touch);
  }
  if (log_.plan().has_phases || log_.plan().maps_shared_memory) return;
  // A struct's padding is never written.
  if (unwritten == 0 || (site.writes && !site.updates) || (site.copies && unwritten < count)) return;
  log_.Report({Problem::kUnwritten, access.site}, access.thread, [&] {
    return fmt::format("{} of unwritten {}, at offset {}", log_.ActionOf(access.site),
                       log_.plan().objects[access.object].name, access.offset);
  });
}

void SharedShadow::ReportRace(const Touch& earlier, const Access& access, std::size_t cell) {
  const Site& first = log_.plan().sites[earlier.site];
  const Site& second = log_.plan().sites[access.site];
  const bool one_warp = InOneWarp(earlier.thread, access.thread);
  if (first.atomic && second.atomic) return;
  if (order_.HaveSynchronized(earlier.thread, earlier.moment.time, access.thread)) return;

  std::string_view excuse;
  if (first.stores_value() && second.stores_value() && earlier.value == access.value) {
    excuse = " (both write the same value)";
  } else if (one_warp && (first.is_volatile || second.is_volatile ||
                          order_.HaveMet(earlier.thread, earlier.moment.time, access.thread))) {
    excuse = " (it relies on the warp running in step)";
  }
  const Findings::Key key = {excuse.empty() ? Problem::kRace : Problem::kBenignRace, access.site, earlier.site};
  log_.Report(key, access.thread, [&] {
    return fmt::format("race on {}{}: no barrier parts this {} at offset {} from the {} by {} at {}",
                       log_.plan().objects[access.object].name, excuse, log_.ActionOf(access.site),
                       (cell << granule_bits_) - places_[access.object], log_.ActionOf(earlier.site),
                       log_.NameOf(earlier.thread), first.location);
  });
}

}  // namespace hyb::backends::cpu::check
