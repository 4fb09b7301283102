// The buffers whose addresses a client knows, and so may put into any launch's arguments.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <shared_mutex>

namespace hyb::worker {

struct AddressRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// Thread-safe.
class LocatedBuffers {
 public:
  // A program that counts from 1, or has a halo, passes an address before its buffer, and so in the one below.
  static constexpr std::uint64_t kReach = 1 << 20;

  void Add(std::uint64_t address, std::uint64_t bytes);
  void Remove(std::uint64_t address);

  // The buffer that `address` lies in, or just past. Where one ends and the next begins, it is both. Unless a buffer
  // begins there, it is also all within `kReach` above.
  std::optional<AddressRange> Around(std::uint64_t address) const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> ends_;  // By the beginnings.
};

}  // namespace hyb::worker
