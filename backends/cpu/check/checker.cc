#include "backends/cpu/check/checker.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <optional>
#include <vector>

#include "backends/cpu/check/block_checker.h"
#include "backends/cpu/check/heap_blocks.h"
#include "backends/cpu/check/live_buffers.h"

namespace hyb::backends::cpu::check {

using abi::check::Extent;
using abi::check::kSlotBytes;

constexpr std::size_t kMaxErrorsShown = 20;

struct CheckedDispatch::State {
  std::unique_ptr<BlockChecker> Borrow() {
    const std::lock_guard lock(mutex);
    if (idle.empty()) return nullptr;
    std::unique_ptr<BlockChecker> checker = std::move(idle.back());
    idle.pop_back();
    return checker;
  }

  const abi::check::Plan& plan;
  const Shape shape;
  Layout layout;
  std::optional<Clusters> clusters;
  std::atomic<std::uint64_t> errors = 0;

  std::mutex mutex;
  std::vector<std::unique_ptr<BlockChecker>> idle;
  Findings findings;
};

const void* FindImport(std::string_view name) { return BlockChecker::FindImport(name); }

CheckedDispatch::CheckedDispatch(const abi::check::Plan& plan, const Dispatch& dispatch)
    : state_(new State{plan, dispatch.block}) {
  Layout& layout = state_->layout;
  layout.dynamic_shared_bytes = dispatch.dynamic_shared_bytes + dispatch.moved_shared_bytes;
  for (const abi::check::Object& object : plan.objects) {
    const bool dynamic = object.kind == abi::check::Object::Kind::kDynamicShared;
    layout.sizes.push_back(dynamic ? layout.dynamic_shared_bytes : object.bytes);
  }
  layout.addresses.resize(plan.objects.size());

  const std::size_t slots = abi::check::Slots(plan.argument_bytes);
  std::vector<std::byte>& arguments = layout.arguments;
  arguments.assign(dispatch.arguments.begin(), dispatch.arguments.end());
  arguments.resize(abi::check::SharedMemoryAt(slots));
  if (plan.maps_shared_memory) state_->clusters.emplace(plan, arguments);
  const auto trace = [&](std::uint32_t slot, const LiveBuffer::Range& buffer, std::uint64_t offset) {
    const Extent extent = {offset, buffer.bytes};
    std::memcpy(&arguments[slots * kSlotBytes + slot * sizeof(Extent)], &extent, sizeof(extent));
    layout.sizes[abi::check::ObjectOfSlot(slot)] = buffer.bytes;
    layout.addresses[abi::check::ObjectOfSlot(slot)] = buffer.start;
  };
  // An address may have come as bytes. A number that only looks like one is never followed.
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    std::uint64_t address = 0;
    std::memcpy(&address, &arguments[slot * kSlotBytes], sizeof(address));
    std::optional<LiveBuffer::Range> found = LiveBuffer::Find(address, 0);
    if (const std::optional<HeapBlock> block = NearestHeapBlock(address); block && block->Holds(address, 0))
      found = {block->start, block->freed ? 0 : block->bytes};
    if (found) trace(slot, *found, address - found->start);
  }
  for (const BoundBuffer& bound : dispatch.buffers) {
    if (bound.slot % kSlotBytes != 0) continue;  // In a packed struct, and so untraced.
    trace(bound.slot / kSlotBytes, {bound.buffer->address(), bound.buffer->size()}, bound.offset);
  }
}

CheckedDispatch::~CheckedDispatch() = default;

void CheckedDispatch::Run(abi::cpu::Entry& entry, const abi::cpu::Launch& launch, std::byte* shared, std::byte* scratch,
                          const Shape& first, std::uint32_t blocks) {
  State& state = *state_;
  std::unique_ptr<BlockChecker> checker = state.Borrow();
  Shape block = first;
  const std::function<void(const std::byte*)> run = [&](const std::byte* arguments) {
    entry(&launch, arguments, shared, scratch, block[0], block[0] + 1, block[1], block[2]);
  };
  for (; block[0] < first[0] + blocks && state.errors <= kMaxErrors; ++block[0]) {
    if (!checker || checker->worn()) {
      checker = std::make_unique<BlockChecker>(state.plan, state.layout, state.shape,
                                               state.clusters ? &*state.clusters : nullptr);
    }
    checker->Check(block, run);
    if (checker->log().findings().empty()) continue;
    state.errors += checker->log().errors();
    const std::lock_guard lock(state.mutex);
    state.findings.Absorb(std::move(checker->log().findings()));
  }
  const std::lock_guard lock(state.mutex);
  if (checker) state.idle.push_back(std::move(checker));
}

void CheckedDispatch::Report(Completion& completion, Warned& warned) const {
  for (const std::string& line : state_->findings.Warnings()) {
    if (warned.emplace(Gist(line)).second) completion.warnings += line + '\n';
  }
  const std::vector<std::string> errors = state_->findings.Errors();
  if (errors.empty()) return;
  std::string text = fmt::format("the checker found {} error{}:", errors.size(), errors.size() == 1 ? "" : "s");
  for (const std::string& line : std::span(errors).first(std::min(errors.size(), kMaxErrorsShown))) text += '\n' + line;
  if (errors.size() > kMaxErrorsShown) text += fmt::format("\nand {} more", errors.size() - kMaxErrorsShown);
  completion.failure.Update(Aborted("{}", text));
}

}  // namespace hyb::backends::cpu::check
