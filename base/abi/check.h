// The contract between a kernel that the checker has instrumented and the CPU back end, which runs it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shape.h"

namespace hyb::abi::check {

// What a pointer can point into.
struct Object {
  enum class Kind : std::uint8_t { kBuffer, kConstant, kShared, kDynamicShared, kPrivate };

  Kind kind = Kind::kBuffer;
  std::uint64_t bytes = 0;  // The launch gives those of a buffer and of dynamic shared memory.
  std::string name;         // As a report has it: "buffer 'out'".
  bool unwatched = false;   // Shared memory of hyb's own headers.

  bool shared() const { return kind == Kind::kShared || kind == Kind::kDynamicShared; }
};

// An instruction that calls the checker.
struct Site {
  std::string location;  // "blur.cu:14:9".
  std::uint32_t alignment = 1;
  bool writes = false;
  bool atomic = false;
  bool is_volatile = false;
  bool updates = false;  // It is atomic, and reads what it replaces.
  bool copies = false;   // It moves a run of bytes, which may hold padding, and not one value.

  bool stores_value() const { return writes && !updates && !copies; }
};

struct Plan {
  // First kUntraced, then one for each eight bytes of the argument block, then the kernel's own.
  std::vector<Object> objects;
  std::vector<Site> sites;  // The barriers come first.
  std::uint32_t barriers = 0;
  std::uint32_t argument_bytes = 0;
  std::uint32_t granule = 1;  // Divides the offset and size of every access to shared memory.
  bool blocks_alike = false;  // All access shared memory and synchronise in the very same way.
  // A block is run once for each stretch between barriers of the grid or the cluster, and others may write its memory.
  bool has_phases = false;
  bool maps_shared_memory = false;  // It may reach that of other blocks, which the block_memory::Header places.
  std::uint32_t header_at = 0;      // In the arguments.
};

std::string Encode(const Plan& plan);
std::optional<Plan> Decode(std::string_view bytes);

// The object of a pointer whose origin is not known. Its offset is its address.
inline constexpr std::uint32_t kUntraced = 0;

inline constexpr std::uint32_t kSlotBytes = sizeof(std::uint64_t);

constexpr std::uint32_t Slots(std::uint32_t argument_bytes) { return DivideRoundingUp(argument_bytes, kSlotBytes); }
constexpr std::uint32_t ObjectOfSlot(std::uint32_t slot) { return 1 + slot; }

// Checked code finds one of these for each slot after its arguments. It is all zeros where the slot has no buffer.
struct Extent {
  std::uint64_t offset;  // Of the slot's pointer in its buffer.
  std::uint64_t bytes;
};

// This follows the extents.
struct SharedMemory {
  std::uint64_t dynamic_bytes;
  std::uint64_t written;  // The address of a map, in which each byte that the block has written is 0xff.
  std::uint64_t trusted;  // Not 0 where blocks are alike and one has passed. Then only other memory is checked.
};

constexpr std::uint32_t SharedMemoryAt(std::uint32_t slots) { return slots * (kSlotBytes + sizeof(Extent)); }

// Where each object of shared memory starts in that map, by the objects' numbers. The dynamic one comes last.
std::vector<std::uint64_t> PlacesInMap(const Plan& plan);

// What checked code imports. `thread` counts the block's threads, x fastest.

// Precedes each access that is not plainly sound, as one to shared memory that might race is not. `value` is a digest
// of what a store writes. The access is left out, and reads zeros, if this gives 0.
using AccessCall = std::uint32_t(std::uint32_t thread, std::uint32_t site, std::uint32_t object, std::uint64_t offset,
                                 std::uint64_t bytes, std::uint32_t value);
inline constexpr std::string_view kAccess = "hyb_check_access";

// Tells where one of the kernel's own objects lies, if there are untraced pointers.
using PlaceCall = void(std::uint32_t thread, std::uint32_t object, std::uint64_t address);
inline constexpr std::string_view kPlace = "hyb_check_place";

// The first precedes a barrier. The second is where the way through that barrier meets a way round it.
using BarrierCall = void(std::uint32_t thread, std::uint32_t site);
inline constexpr std::string_view kArrive = "hyb_check_arrive";
inline constexpr std::string_view kPass = "hyb_check_pass";

// The first of the `present` lanes calls it before a warp operation that names `members`.
using WarpCall = void(std::uint32_t thread, std::uint32_t site, std::uint32_t members, std::uint32_t present,
                      std::uint32_t orders_memory);
inline constexpr std::string_view kWarp = "hyb_check_warp";

// One lane calls the first once its warp has come to a named barrier, for which 0 `threads` are the whole block. Each
// lane calls the second after a wait at one.
using NamedArriveCall = void(std::uint32_t thread, std::uint32_t number, std::uint32_t threads, std::uint32_t waits);
inline constexpr std::string_view kNamedArrive = "hyb_check_named_arrive";
using NamedLeaveCall = void(std::uint32_t thread, std::uint32_t number);
inline constexpr std::string_view kNamedLeave = "hyb_check_named_leave";

// These stand round each call of the heap's allocator, with the block that it is to free and the one that it has given.
// An address of 0 is none.
using HeapEnterCall = void(std::uint32_t thread, std::uint64_t freed);
inline constexpr std::string_view kHeapEnter = "hyb_check_heap_enter";
using HeapLeaveCall = void(std::uint32_t thread, std::uint64_t given, std::uint64_t bytes);
inline constexpr std::string_view kHeapLeave = "hyb_check_heap_leave";

inline constexpr std::string_view kImports[] = {kAccess,      kPlace,      kArrive,    kPass,     kWarp,
                                                kNamedArrive, kNamedLeave, kHeapEnter, kHeapLeave};

}  // namespace hyb::abi::check
