#include "client/cpp/transport/staging.h"

#include <algorithm>

#include "base/shape.h"
#include "client/cpp/transport/copy_bytes.h"

namespace hyb::inline client::detail {
namespace {

constexpr std::size_t kSlotBytes = 4 << 20;
constexpr std::size_t kSmallestBytes = 1 << 20;

v1::Command CopyOn(std::uint64_t queue, std::uint64_t from, std::uint64_t from_offset, std::uint64_t to,
                   std::uint64_t to_offset, std::uint64_t bytes) {
  v1::Command command;
  command.set_queue(queue);
  v1::Copy& copy = *command.mutable_copy();
  copy.set_from_buffer(from);
  copy.set_from_offset(from_offset);
  copy.set_to_buffer(to);
  copy.set_to_offset(to_offset);
  copy.set_bytes(bytes);
  return command;
}

template <typename Byte>
std::span<Byte> Piece(std::span<Byte> data, std::size_t index) {
  return data.subspan(index * kSlotBytes, std::min(kSlotBytes, data.size() - index * kSlotBytes));
}

}  // namespace

// Those that are free, and then those that only this queue's own work holds up.
std::vector<Staging::Slot*> Staging::SlotsFor(std::uint64_t queue, std::size_t bytes) {
  if (bytes < kSmallestBytes) return {};
  if (!share_) {
    share_ = source_(kSlots * kSlotBytes);
    for (std::size_t at = 0; at < kSlots; ++at) slots_[at].offset = at * kSlotBytes;
  }
  if (!share_->ok()) return {};
  std::vector<Slot*> free;
  std::vector<Slot*> own;
  for (Slot& slot : slots_) {
    if (!slot.last_copy || stream_.IsDone(*slot.last_copy)) {
      free.push_back(&slot);
    } else if (slot.queue == queue) {
      own.push_back(&slot);
    }
  }
  free.insert(free.end(), own.begin(), own.end());
  return free;
}

std::byte* Staging::BytesOf(const Slot& slot) const {
  return static_cast<std::byte*>((*share_)->memory->data()) + slot.offset;
}

bool Staging::Write(std::uint64_t queue, std::uint64_t buffer, std::uint64_t offset, std::span<const std::byte> data) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const std::vector<Slot*> slots = lock ? SlotsFor(queue, data.size()) : std::vector<Slot*>();
  if (slots.empty()) return false;
  for (std::size_t index = 0; index < DivideRoundingUp(data.size(), kSlotBytes); ++index) {
    Slot& slot = *slots[index % slots.size()];
    if (slot.last_copy) stream_.AwaitQuietly(*slot.last_copy);
    const std::span<const std::byte> piece = Piece(data, index);
    CopyBytes(piece, BytesOf(slot), piece.size());
    slot.queue = queue;
    slot.last_copy =
        stream_.Track(CopyOn(queue, (*share_)->buffer, slot.offset, buffer, offset + index * kSlotBytes, piece.size()));
    stream_.Flush();
  }
  return true;
}

bool Staging::Read(std::uint64_t queue, std::uint64_t buffer, std::uint64_t offset, std::span<std::byte> data) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  const std::vector<Slot*> slots = lock ? SlotsFor(queue, data.size()) : std::vector<Slot*>();
  if (slots.empty()) return false;
  const std::size_t pieces = DivideRoundingUp(data.size(), kSlotBytes);
  for (std::size_t index = 0, asked = 0; index < pieces; ++index) {
    for (; asked < std::min(pieces, index + slots.size()); ++asked) {
      Slot& slot = *slots[asked % slots.size()];
      slot.queue = queue;
      slot.last_copy = stream_.Ask(CopyOn(queue, buffer, offset + asked * kSlotBytes, (*share_)->buffer, slot.offset,
                                          Piece(data, asked).size()));
    }
    const Slot& slot = *slots[index % slots.size()];
    stream_.Flush();
    stream_.Await(*slot.last_copy);
    CopyBytes({BytesOf(slot), Piece(data, index).size()}, Piece(data, index).data(), data.size());
  }
  return true;
}

}  // namespace hyb::inline client::detail
