// Large transfers to a server on the same host, through a few slots of shared memory.
//
// While the device copies one slot, the caller fills or empties the next, so a transfer takes about as long as one
// copy.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/shared_memory.h"
#include "client/cpp/transport/command_stream.h"

namespace hyb::inline client::detail {

struct Share {
  std::uint64_t buffer = 0;
  std::shared_ptr<const SharedMemory> memory;
};

class Staging {
 public:
  using Source = std::function<absl::StatusOr<Share>(std::size_t bytes)>;

  // `source` is called at the first large transfer.
  Staging(CommandStream& stream, Source source) : stream_(stream), source_(std::move(source)) {}

  // These return false, having done nothing, where the data must go in chunks: it is small, memory cannot be shared, or
  // another thread or queue has the slots.
  bool Write(std::uint64_t queue, std::uint64_t buffer, std::uint64_t offset, std::span<const std::byte> data);
  bool Read(std::uint64_t queue, std::uint64_t buffer, std::uint64_t offset, std::span<std::byte> data);

 private:
  static constexpr std::size_t kSlots = 4;

  struct Slot {
    std::size_t offset = 0;
    std::uint64_t queue = 0;
    std::shared_ptr<const Answer> last_copy;
  };

  std::vector<Slot*> SlotsFor(std::uint64_t queue, std::size_t bytes);
  std::byte* BytesOf(const Slot& slot) const;

  CommandStream& stream_;
  const Source source_;
  std::mutex mutex_;
  std::optional<absl::StatusOr<Share>> share_;
  std::array<Slot, kSlots> slots_;
};

}  // namespace hyb::inline client::detail
