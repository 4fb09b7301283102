#include "compiler/hub/intrinsic_table.h"

#include <algorithm>
#include <cstddef>
#include <optional>

namespace hyb::hub {
namespace {

constexpr unsigned kOfWarp = kConvergent | kWarpWide;

constexpr IntrinsicRow kTable[] = {
    {Intrinsic::kThreadId, "hyb.thread_id", "ii", kPure | kIndex},
    {Intrinsic::kBlockId, "hyb.block_id", "ii", kPure | kIndex},
    {Intrinsic::kBlockSize, "hyb.block_size", "ii", kPure | kIndex},
    {Intrinsic::kGridSize, "hyb.grid_size", "ii", kPure | kIndex},
    {Intrinsic::kBarrier, "hyb.barrier", "v", kConvergent | kCommunicates | kOrdersMemory},
    {Intrinsic::kWarpShuffle, "hyb.warp.shuffle", "iiii", kOfWarp | kCommunicates},
    {Intrinsic::kWarpBallot, "hyb.warp.ballot", "iib", kOfWarp | kCommunicates},
    {Intrinsic::kWarpSync, "hyb.warp.sync", "vi", kOfWarp | kCommunicates | kOrdersMemory},
    {Intrinsic::kWarpActiveMask, "hyb.warp.active_mask", "i", kOfWarp},
    {Intrinsic::kWholeGang, "hyb.whole_gang", "bb", kConvergent},
    {Intrinsic::kReportBuffer, "hyb.report_buffer", "g", kPure},
    {Intrinsic::kPrint, "hyb.print", "ipp", kEarly},
    {Intrinsic::kAssertFail, "hyb.assert_fail", "vp", kEarly | kEndsThread},
    {Intrinsic::kTrap, "hyb.trap", "v", kEarly | kEndsThread},
    {Intrinsic::kUnsupported, "hyb.unsupported", "vp", kEarly},
};

constexpr bool StandsAtItsNumber(const IntrinsicRow& row) {
  return &row == &kTable[static_cast<std::size_t>(row.intrinsic)];
}
static_assert(std::ranges::all_of(kTable, StandsAtItsNumber));

}  // namespace

std::span<const IntrinsicRow> IntrinsicTable() { return kTable; }

const IntrinsicRow& RowOf(Intrinsic intrinsic) { return kTable[static_cast<std::size_t>(intrinsic)]; }

bool HasTrait(const llvm::Value& value, Trait trait) {
  const std::optional<Intrinsic> intrinsic = IntrinsicOf(value);
  return intrinsic && (RowOf(*intrinsic).traits & trait) != 0;
}

}  // namespace hyb::hub
