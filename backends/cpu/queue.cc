#include "backends/cpu/queue.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "backends/cpu/check/checker.h"
#include "backends/cpu/kernel.h"
#include "backends/cpu/mapping.h"
#include "base/abi/cpu.h"
#include "base/bulk_copy.h"

namespace hyb::backends::cpu {
namespace {

// Less than this is copied sooner than another thread wakes.
constexpr std::uint64_t kCopyPieceBytes = 1 << 20;
constexpr std::chrono::microseconds kCopyPieceTime(60);
// A copy up to this size is likely one of a client's large transfer, and the client needs a core for its own side.
constexpr std::uint64_t kStagedBytes = 4 << 20;

std::byte* At(const Buffer& buffer, std::uint64_t offset) {
  return reinterpret_cast<std::byte*>(buffer.address() + offset);
}

// A share of a last-level cache, or nothing for a launch that will push its own first results out of it. Its buffers
// alone do not tell, since it may touch only a little of them.
std::int64_t CachedBytes(const Dispatch& dispatch, const CpuKernel& kernel) {
  constexpr std::int64_t kShare = 8 << 20;
  constexpr std::uint64_t kFloodBytes = 64 << 20;
  constexpr std::chrono::milliseconds kFloodTime(2);  // One core cannot go through so much sooner.
  std::uint64_t bytes = 0;
  for (const BoundBuffer& bound : dispatch.buffers) bytes += bound.buffer->size() - bound.offset;
  return bytes >= kFloodBytes && kernel.block_time() * Volume(dispatch.grid) >= kFloodTime ? 0 : kShare;
}

// Runs the slice's blocks from `begin` up to `end`, counted x fastest, a row at a time.
void RunBlocks(const Dispatch& dispatch, const abi::cpu::Launch& launch, std::byte* shared, std::byte* scratch,
               std::uint64_t begin, std::uint64_t end, std::optional<check::CheckedDispatch>& checked) {
  const Shape& first = dispatch.first_block;
  const Shape& blocks = dispatch.blocks;
  abi::cpu::Entry& entry = static_cast<const CpuKernel*>(dispatch.kernel)->entry();
  while (begin < end) {
    const std::uint64_t row = begin / blocks[0];
    const std::uint32_t x = begin % blocks[0];
    const std::uint32_t count = std::min<std::uint64_t>(blocks[0] - x, end - begin);
    const Shape start = {first[0] + x, static_cast<std::uint32_t>(first[1] + row % blocks[1]),
                         static_cast<std::uint32_t>(first[2] + row / blocks[1])};
    if (checked) {
      checked->Run(entry, launch, shared, scratch, start, count);
    } else {
      entry(&launch, dispatch.arguments.data(), shared, scratch, start[0], start[0] + count, start[1], start[2]);
    }
    begin += count;
  }
}

class CpuEvent final : public Event {
 public:
  absl::StatusOr<std::chrono::nanoseconds> Time() override { return time_; }

 private:
  std::chrono::nanoseconds time_ = std::chrono::steady_clock::now().time_since_epoch();
};

// Each command has ended when its call returns.
class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(Pool& pool) : pool_(pool), workspaces_(pool.seats()) {}

  absl::Status Run(const Dispatch& dispatch) override {
    auto& kernel = *static_cast<CpuKernel*>(dispatch.kernel);
    const std::uint64_t shared_bytes = kernel.static_shared_bytes() + dispatch.dynamic_shared_bytes;
    const std::uint64_t scratch_at = RoundUp(shared_bytes, abi::cpu::kMemoryAlignment) + 2 * abi::cpu::kSharedMargin;
    HYB_RETURN_IF_ERROR(GrowWorkspaces(scratch_at + kernel.scratch_bytes()));

    tick_.store(dispatch.tick, std::memory_order_relaxed);
    std::optional<check::CheckedDispatch> checked;
    if (kernel.check_plan()) checked.emplace(*kernel.check_plan(), dispatch);

    const abi::cpu::Launch launch = {
        .report = dispatch.report != nullptr ? dispatch.report->address() + dispatch.report_offset : 0,
        .cached_bytes = CachedBytes(dispatch, kernel),
        .grid = {dispatch.grid[0], dispatch.grid[1], dispatch.grid[2]}};
    const auto start = dispatch.timed ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
    const auto run = [&](std::uint64_t begin, std::uint64_t end, unsigned seat) {
      std::byte* const workspace = workspaces_[seat].data();
      RunBlocks(dispatch, launch, workspace + abi::cpu::kSharedMargin, workspace + scratch_at, begin, end, checked);
    };
    kernel.set_block_time(pool_.Run(Volume(dispatch.blocks), kernel.block_time(), run, kernel.waits_for_blocks()));
    if (dispatch.timed) completion_.device_time += std::chrono::steady_clock::now() - start;
    if (checked) checked->Report(completion_, warned_);
    return absl::OkStatus();
  }

  absl::Status Write(Buffer& to, std::uint64_t offset, std::span<const std::byte> data) override {
    return CopyBytes(data, At(to, offset), to.size());
  }

  absl::Status Read(Buffer& from, std::uint64_t offset, std::span<std::byte> data) override {
    return CopyBytes({At(from, offset), data.size()}, data.data(), data.size());
  }

  absl::Status Copy(Buffer& from, std::uint64_t from_offset, Buffer& to, std::uint64_t to_offset,
                    std::uint64_t bytes) override {
    return CopyBytes({At(from, from_offset), bytes}, At(to, to_offset), to.size());
  }

  absl::Status Fill(Buffer& to, std::uint64_t offset, std::uint64_t bytes,
                    std::span<const std::byte> pattern) override {
    std::array<std::byte, 4096> page;
    for (std::size_t i = 0; i < page.size(); ++i) page[i] = pattern[i & (pattern.size() - 1)];
    SpreadBytes(bytes, [&](std::uint64_t begin, std::uint64_t end) {
      for (; begin < end; begin += page.size()) {
        std::memcpy(At(to, offset + begin), page.data(), std::min<std::uint64_t>(page.size(), end - begin));
      }
    });
    return absl::OkStatus();
  }

  Completion Finish() override { return std::exchange(completion_, {}); }

  absl::Status Signal(Tick tick) override {
    tick_.store(tick, std::memory_order_relaxed);
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<Event>> Record(Tick tick) override {
    HYB_RETURN_IF_ERROR(Signal(tick));
    return std::make_shared<CpuEvent>();
  }

  absl::Status Await(const Event& /*event*/) override { return absl::OkStatus(); }
  absl::StatusOr<Tick> Reached() override { return position().tick; }
  Position position() const override { return {tick_.load(std::memory_order_relaxed)}; }

  absl::StatusOr<std::unique_ptr<Graph>> Bake(absl::FunctionRef<absl::Status()> /*commands*/) override {
    return Unimplemented("the CPU gains nothing from a graph");
  }
  absl::Status Replay(Graph& /*graph*/, Tick /*tick*/) override { return Internal("the graph is another device's"); }

 private:
  void SpreadBytes(std::uint64_t bytes, absl::FunctionRef<void(std::uint64_t begin, std::uint64_t end)> work) {
    pool_.Run(DivideRoundingUp(bytes, kCopyPieceBytes), kCopyPieceTime,
              [&](std::uint64_t begin, std::uint64_t end, unsigned) {
                work(begin * kCopyPieceBytes, std::min(end * kCopyPieceBytes, bytes));
              });
  }

  absl::Status CopyBytes(std::span<const std::byte> from, std::byte* to, std::uint64_t whole_bytes) {
    if (pool_.seats() <= 2 && from.size() <= kStagedBytes) {
      CopyPart(from, to, whole_bytes);
      return absl::OkStatus();
    }
    SpreadBytes(from.size(), [&](std::uint64_t begin, std::uint64_t end) {
      CopyPart(from.subspan(begin, end - begin), to + begin, whole_bytes);
    });
    return absl::OkStatus();
  }

  absl::Status GrowWorkspaces(std::uint64_t bytes) {
    for (Mapping& workspace : workspaces_) {
      if (workspace.size() >= bytes) continue;
      HYB_ASSIGN_OR_RETURN(workspace, Mapping::Create(bytes));
    }
    return absl::OkStatus();
  }

  Pool& pool_;
  std::vector<Mapping> workspaces_;  // By seat: shared memory between its margins, then scratch.
  std::atomic<Tick> tick_ = 0;
  Completion completion_;
  check::Warned warned_;
};

}  // namespace

std::unique_ptr<Queue> MakeQueue(Pool& pool) { return std::make_unique<CpuQueue>(pool); }

}  // namespace hyb::backends::cpu
