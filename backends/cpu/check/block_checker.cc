#include "backends/cpu/check/block_checker.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/check/live_buffers.h"

namespace hyb::backends::cpu::check {
namespace {

// An untraced pointer this close to an object is taken to have overrun it.
constexpr std::uint64_t kNearBytes = 1 << 16;

thread_local BlockChecker* current = nullptr;

}  // namespace

struct BlockChecker::Imports {
  static void StopIfHopeless() {
    if (current->log_.errors() > kMaxErrors) std::longjmp(current->stop_, 1);  // Generated code cannot be unwound.
  }

  static std::uint32_t Access(std::uint32_t thread, std::uint32_t site, std::uint32_t object, std::uint64_t offset,
                              std::uint64_t bytes, std::uint32_t value) {
    StopIfHopeless();
    check::Access access = {thread, site, object, offset, bytes, value};
    return current->Judge(access) ? 1 : 0;
  }

  static void Place(std::uint32_t thread, std::uint32_t object, std::uint64_t address) {
    current->places_[object].resize(current->log_.threads());
    current->places_[object][thread] = address;
  }

  static void Arrive(std::uint32_t thread, std::uint32_t site) { current->order_.Arrive(thread, site); }
  static void Pass(std::uint32_t thread, std::uint32_t site) { current->order_.Pass(thread, site); }

  static void Warp(std::uint32_t thread, std::uint32_t site, std::uint32_t members, std::uint32_t present,
                   std::uint32_t orders_memory) {
    StopIfHopeless();
    current->order_.Meet(thread, site, members, present, orders_memory != 0);
  }

  static void NamedArrive(std::uint32_t thread, std::uint32_t number, std::uint32_t threads, std::uint32_t waits) {
    current->order_.ArriveNamed(thread, number, threads, waits != 0);
  }
  static void NamedLeave(std::uint32_t thread, std::uint32_t number) { current->order_.LeaveNamed(thread, number); }

  static void HeapEnter(std::uint32_t thread, std::uint64_t freed) {
    current->in_allocator_[thread] = true;
    if (freed != 0) NoteFree(freed);
  }

  static void HeapLeave(std::uint32_t thread, std::uint64_t given, std::uint64_t bytes) {
    current->in_allocator_[thread] = false;
    if (given != 0) NoteAllocation(given, bytes);
  }

  template <typename Call>
  static const void* As(Call* function) {
    return reinterpret_cast<const void*>(function);
  }
};

const void* BlockChecker::FindImport(std::string_view name) {
  namespace calls = abi::check;
  if (name == calls::kAccess) return Imports::As<calls::AccessCall>(Imports::Access);
  if (name == calls::kPlace) return Imports::As<calls::PlaceCall>(Imports::Place);
  if (name == calls::kArrive) return Imports::As<calls::BarrierCall>(Imports::Arrive);
  if (name == calls::kPass) return Imports::As<calls::BarrierCall>(Imports::Pass);
  if (name == calls::kNamedArrive) return Imports::As<calls::NamedArriveCall>(Imports::NamedArrive);
  if (name == calls::kNamedLeave) return Imports::As<calls::NamedLeaveCall>(Imports::NamedLeave);
  if (name == calls::kHeapEnter) return Imports::As<calls::HeapEnterCall>(Imports::HeapEnter);
  if (name == calls::kHeapLeave) return Imports::As<calls::HeapLeaveCall>(Imports::HeapLeave);
  return name == calls::kWarp ? Imports::As<calls::WarpCall>(Imports::Warp) : nullptr;
}

BlockChecker::BlockChecker(const abi::check::Plan& plan, const Layout& layout, const Shape& shape, Clusters* clusters)
    : layout_(layout),
      log_(plan, shape),
      order_(log_),
      shadow_(log_, order_, layout.sizes),
      clusters_(clusters),
      places_(plan.objects.size()),
      arguments_(layout.arguments) {
  arguments_.resize(layout.arguments.size() + sizeof(abi::check::SharedMemory));
  Tell();
}

void BlockChecker::Tell() {
  const abi::check::SharedMemory shared = {layout_.dynamic_shared_bytes,
                                           reinterpret_cast<std::uintptr_t>(shadow_.written()), trusted_ ? 1U : 0U};
  std::memcpy(&arguments_[layout_.arguments.size()], &shared, sizeof(shared));
}

void BlockChecker::Check(const Shape& block, const std::function<void(const std::byte*)>& run) {
  current = this;
  log_.StartBlock(block);
  in_allocator_.assign(log_.threads(), false);
  if (clusters_ != nullptr) member_ = clusters_->Join(block);
  // Each block's objects lie elsewhere.
  if (log_.plan().has_phases) std::ranges::fill(places_, std::vector<std::uint64_t>());
  if (!trusted_) {
    order_.StartBlock();
    shadow_.StartBlock();
  }
  if (setjmp(stop_) != 0) return;
  run(arguments_.data());
  if (trusted_) return;
  order_.EndBlock();
  trusted_ = log_.plan().blocks_alike && log_.findings().empty();
  Tell();
}

inline bool BlockChecker::FitsItsObject(const Access& access) const {
  const std::uint64_t size = layout_.sizes[access.object];
  return access.bytes <= size && access.offset <= size - access.bytes;
}

inline bool BlockChecker::IsSound(const Access& access, bool inside) {
  if (inside && (access.offset & (log_.plan().sites[access.site].alignment - 1)) == 0) return true;
  ReportUnsound(access, inside);
  return false;
}

inline void BlockChecker::Record(const Access& access, std::uint32_t owner) {
  if (trusted_ || !shadow_.Covers(access.object)) return;
  if (clusters_ == nullptr) return shadow_.Record(access);
  member_.shadow->Record(log_, access, member_.rank, owner);
  if (owner == member_.rank) return shadow_.Record(access);
  mapped_shadows_.try_emplace(owner, log_, order_, layout_.sizes).first->second.Record(access);
}

inline bool BlockChecker::Judge(Access& access) {
  if (access.bytes == 0) return true;
  if (access.object == abi::check::kUntraced) return JudgeUntraced(access);
  if (!IsSound(access, FitsItsObject(access))) return false;
  Record(access, member_.rank);
  return true;
}

bool BlockChecker::JudgeUntraced(Access& access) {
  const std::uint64_t address = access.offset;
  if (!in_allocator_[access.thread]) {
    if (const std::optional<HeapBlock> block = NearestHeapBlock(address)) return JudgeInHeap(access, *block);
  }
  if (clusters_ != nullptr) {
    if (const auto mapped = clusters_->Map(member_, address)) return JudgeMapped(access, *mapped);
  }
  Locate(access);
  const bool fits = FitsItsObject(access);
  if (!IsSound(access, fits || LiveBuffer::AnyHolds(address, access.bytes))) return false;
  if (fits) Record(access, member_.rank);
  return true;
}

bool BlockChecker::JudgeInHeap(const Access& access, const HeapBlock& block) {
  const bool inside = block.Holds(access.offset, access.bytes);
  if (inside && !block.freed) return IsSound(access, true);
  log_.Report({Problem::kOutOfBounds, access.site}, access.thread, [&] {
    Access within = access;
    within.offset -= block.start;
    return fmt::format("{} {}, which {} {} bytes", inside ? "use after free:" : "out-of-bounds",
                       Describe(within, "a block of the heap"), block.freed ? "had" : "has", block.bytes);
  });
  return false;
}

bool BlockChecker::JudgeMapped(Access& access, const Clusters::Mapped& mapped) {
  access.offset = mapped.own;
  Locate(access, /*only_shared=*/true);
  if (mapped.owner < 0 || mapped.owner >= clusters_->blocks_in_each()) {
    log_.Report({Problem::kOutOfBounds, access.site}, access.thread, [&] {
      return fmt::format("out-of-bounds {} in the block of rank {}, but the cluster has {}",
                         Describe(access, log_.plan().objects[access.object].name), mapped.owner,
                         clusters_->blocks_in_each());
    });
    return false;
  }
  if (!IsSound(access, FitsItsObject(access))) return false;
  Record(access, mapped.owner);
  return true;
}

// Gives an untraced access the object that it is in or near, if there is one.
// The kernel's own come first, as they may lie in the buffer of its blocks' memory.
void BlockChecker::Locate(Access& access, bool only_shared) const {
  const std::uint64_t address = access.offset;
  std::uint64_t least = kNearBytes;
  for (std::uint32_t object = places_.size() - 1; object != abi::check::kUntraced && least != 0; --object) {
    if (only_shared && !log_.plan().objects[object].shared()) continue;
    const std::uint64_t start = places_[object].empty() ? layout_.addresses[object] : places_[object][access.thread];
    const std::uint64_t end = start + layout_.sizes[object];
    const std::uint64_t distance = address < start ? start - address + 1 : address < end ? 0 : address - end + 1;
    if (start == 0 || distance >= least) continue;
    least = distance;
    access.object = object;
    access.offset = address - start;
  }
}

// "read of 4 bytes at offset 8 of buffer 'in'". Without an `object`, the offset is an address.
std::string BlockChecker::Describe(const Access& access, std::string_view object) const {
  return fmt::format("{} of {} byte{} at {}", log_.ActionOf(access.site), access.bytes, access.bytes == 1 ? "" : "s",
                     object.empty() ? fmt::format("address {:#x}", access.offset)
                                    : fmt::format("offset {} of {}", static_cast<std::int64_t>(access.offset), object));
}

void BlockChecker::ReportUnsound(const Access& access, bool inside) {
  log_.Report({inside ? Problem::kMisaligned : Problem::kOutOfBounds, access.site}, access.thread, [&] {
    const abi::check::Object& object = log_.plan().objects[access.object];
    const bool untraced = access.object == abi::check::kUntraced;
    const std::string what = Describe(access, untraced ? "" : object.name);
    if (inside)
      return fmt::format("misaligned {}; it needs a multiple of {}", what, log_.plan().sites[access.site].alignment);
    if (untraced) return fmt::format("out-of-bounds {}, which is in no buffer", what);
    const bool null = object.kind == abi::check::Object::Kind::kBuffer && layout_.addresses[access.object] == 0;
    return fmt::format("out-of-bounds {}, which {}", what,
                       null ? "is null" : fmt::format("has {} bytes", layout_.sizes[access.object]));
  });
}

}  // namespace hyb::backends::cpu::check
