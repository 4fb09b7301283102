// The ring: memory through which a client on the same host gives its executor commands, and hears of their ends.
//
// The client owns the memory and can write anything anywhere in it, so the executor copies before it checks, and keeps
// its own count of what it has read. All that is not a plain success still travels on the stream.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace hyb::ring {

// Changes with anything in this file, and with the functions of libhyb_ring.
inline constexpr std::uint32_t kVersion = 1;

inline constexpr std::uint32_t kBytes = 256 << 10;
inline constexpr std::uint32_t kMaxEntryBytes = 64 << 10;
inline constexpr std::uint32_t kAnswers = 1024;
inline constexpr std::uint32_t kInboxes = 8;              // The first answers have one each.
inline constexpr std::uint32_t kMaxCopyBytes = 16 << 10;  // Of a read or a write.

// A range of a buffer.
struct Place {
  std::uint64_t buffer = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

// With what follows the entry. Each means what its command does on the stream.
enum class Kind : std::uint16_t {
  kRepeat = 1,   // The prepared command's handle, and its values.
  kSynchronize,  // Nothing.
  kRead,         // A Place. The data comes in the answer's inbox.
  kWrite,        // A Place, and the data.
  kCopy,         // Two Places.
  kFill,         // A Place, and the pattern.
  kRecordEvent,  // The event's handle.
  kWaitEvent,    // The same.
};

// Entries follow each other with no gap, and wrap round.
struct Entry {
  std::uint32_t bytes = 0;  // With what follows.
  Kind kind{};
  std::uint16_t answer = 0;  // 1 + the index of the answer that the client waits for, or 0.
  std::uint32_t thread = 0;  // For a refusal to name.
  std::uint32_t unused = 0;
  std::uint64_t after = 0;  // The fence: the stream's commands up to this one come first.
  std::uint64_t queue = 0;
};
static_assert(sizeof(Entry) == 32);

struct Result {
  std::uint64_t refused = 0;  // The reason is on the stream.
  std::uint64_t device_nanoseconds = 0;
  std::uint64_t event_nanoseconds = 0;
};

struct alignas(64) Answer {
  enum State : std::uint32_t { kPending, kSleptOn, kDone };

  std::atomic<std::uint32_t> state;  // A futex.
  Result result;
};

struct Memory {
  // The bytes that have been written and read, modulo 2^32.
  alignas(64) std::atomic<std::uint32_t> head;
  alignas(64) std::atomic<std::uint32_t> tail;
  std::atomic<std::uint32_t> wants_room;  // A futex, which the client sets and the executor clears.

  // A futex. While it is 1, no thread is looking at the ring, and the client must clear it and wake one for a new
  // entry. Not for an entry of the queue `attended` less 1: the thread that runs that will look before it rests.
  alignas(64) std::atomic<std::uint32_t> bell;
  std::atomic<std::uint64_t> attended;

  // Counts what has gone out on the stream unasked: printed text, warnings and refusals. If it has changed, a wait
  // must let the stream catch up.
  alignas(64) std::atomic<std::uint64_t> notices;

  std::array<Answer, kAnswers> answers;
  std::array<std::array<std::byte, kMaxCopyBytes>, kInboxes> inboxes;
  std::array<std::byte, kBytes> entries;

  // These two take any position, and up to kBytes.
  void Put(std::uint32_t position, std::span<const std::byte> bytes) {
    const std::size_t first = std::min<std::size_t>(bytes.size(), kBytes - position % kBytes);
    std::ranges::copy(bytes.first(first), &entries[position % kBytes]);
    std::ranges::copy(bytes.subspan(first), entries.data());
  }
  void Get(std::uint32_t position, std::span<std::byte> bytes) const {
    const std::size_t first = std::min<std::size_t>(bytes.size(), kBytes - position % kBytes);
    std::copy_n(&entries[position % kBytes], first, bytes.data());
    std::copy_n(entries.data(), bytes.size() - first, bytes.data() + first);
  }
};

}  // namespace hyb::ring
