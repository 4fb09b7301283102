#include "backends/cpu/check/cluster_shadow.h"

#include <cstring>

#include "backends/cpu/check/live_buffers.h"

namespace hyb::backends::cpu::check {

using abi::check::Site;

void ClusterShadow::Record(BlockLog& log, const Access& access, std::uint32_t rank, std::uint32_t owner) {
  const abi::check::Plan& plan = log.plan();
  const Site& site = plan.sites[access.site];
  const auto compare = [&](const Touch& earlier, std::uint64_t offset) {
    if (earlier.rank == kNobody || earlier.rank == rank) return;
    const Site& first = plan.sites[earlier.site];
    if ((!first.writes && !site.writes) || (first.atomic && site.atomic)) return;
    const bool same = first.stores_value() && site.stores_value() && earlier.value == access.value;
    log.Report({same ? Problem::kBenignRace : Problem::kRace, access.site, earlier.site}, access.thread, [&] {
      return fmt::format(
          "race on {}{}: no barrier of the cluster parts this {} at offset {} in the block of rank {} from the {} by "
          "{} "
          "of rank {} at {}",
          plan.objects[access.object].name, same ? " (both write the same value)" : "", log.ActionOf(access.site),
          offset, owner, log.ActionOf(earlier.site), log.NameOf(earlier.thread), earlier.rank, first.location);
    });
  };
  const std::lock_guard lock(mutex_);
  for (std::uint64_t offset = access.offset; offset < access.offset + access.bytes; offset += plan.granule) {
    Cell& cell = cells_[owner][places_[access.object] + offset];
    for (const auto& touches : cell) {
      for (const Touch& earlier : touches) compare(earlier, offset);
    }
    auto& touches = cell[(site.writes ? 2 : 0) + (site.atomic ? 1 : 0)];
    Touch& kept = touches[touches[0].rank == kNobody || touches[0].rank == rank ? 0 : 1];
    if (kept.rank == kNobody)
      kept = {static_cast<std::uint16_t>(rank), static_cast<std::uint16_t>(access.thread), access.site, access.value};
  }
}

Clusters::Clusters(const abi::check::Plan& plan, std::span<const std::byte> arguments) : plan_(plan) {
  std::memcpy(&header_, &arguments[plan.header_at], sizeof(header_));
}

Clusters::Member Clusters::Join(const Shape& block) {
  std::uint64_t number = 0;
  std::uint32_t rank = 0;
  for (const int axis : {2, 1, 0}) {
    const std::uint32_t side = header_.cluster[axis];
    const std::uint32_t place = block[axis] - header_.first_block[axis];
    number = number * (header_.blocks[axis] / side) + place / side;
    rank = rank * side + place % side;
  }
  const std::lock_guard lock(mutex_);
  Open& open = open_[number];
  if (!open.shadow) open.shadow = std::make_shared<ClusterShadow>(plan_);
  Member member = {open.shadow, rank, number * blocks_in_each()};
  if (++open.joined == blocks_in_each()) open_.erase(number);
  return member;
}

std::optional<Clusters::Mapped> Clusters::Map(const Member& member, std::uint64_t address) const {
  if (header_.shared_stride == 0) return std::nullopt;
  const std::uint64_t slot = (address - header_.shared) / header_.shared_stride;
  const std::uint64_t slots = std::uint64_t{header_.blocks[0]} * header_.blocks[1] * header_.blocks[2];
  if (slot >= slots) {
    // A wrong rank leads past the last slot, but so may a pointer to a buffer.
    const std::optional<LiveBuffer::Range> buffer = LiveBuffer::Find(address, 1);
    if (slot >= slots + abi::block_memory::kClusterBlocks || (buffer && buffer->start > header_.shared))
      return std::nullopt;
  }
  return Mapped{static_cast<std::int64_t>(slot - member.first_slot),
                address + (member.first_slot + member.rank - slot) * header_.shared_stride};
}

}  // namespace hyb::backends::cpu::check
