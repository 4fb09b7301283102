// The executor's end of a ring. It trusts nothing there.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "base/ring/layout.h"
#include "base/shared_memory.h"
#include "daemon/worker/sessions/prepared_table.h"

namespace hyb::worker {

// For one thread at a time, but for has_entry.
class RingReader {
 public:
  RingReader(SharedMemory memory, Holdings& holdings, const PreparedTable& prepared)
      : mapping_(std::move(memory)), holdings_(holdings), prepared_(prepared) {}

  ring::Memory& memory() const { return *static_cast<ring::Memory*>(mapping_.data()); }
  bool has_entry() const { return memory().head != tail_.load(std::memory_order_relaxed) && !fenced_; }

  // The stream's commands up to this one have been taken.
  void Pass(std::uint64_t command);

  // A round takes no more than the client had written at its start.
  void StartRound() { head_ = memory().head; }
  // Nothing at the round's end, or at a fence. After an error the ring is of no further use.
  absl::StatusOr<std::optional<ring::Entry>> Next();
  // Appends the steps of the last entry. An error is a refusal.
  absl::Status Translate(const ring::Entry& entry, std::uint32_t queue, std::vector<Step>& steps);
  void EndRound();

 private:
  SharedMemory mapping_;
  Holdings& holdings_;
  const PreparedTable& prepared_;
  std::uint32_t head_ = 0;
  std::atomic<std::uint32_t> tail_ = 0;
  std::atomic<bool> fenced_ = false;
  std::uint64_t passed_ = 0;
  std::vector<std::byte> body_;
};

}  // namespace hyb::worker
