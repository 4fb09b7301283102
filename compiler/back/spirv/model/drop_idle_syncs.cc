// wmma's loads and stores stand between warp barriers, of which few have anything to order. Each would still keep the
// driver from starting the next loads early.
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>

#include "compiler/back/spirv/ir/editing.h"
#include "compiler/back/spirv/passes.h"
#include "compiler/hub/intrinsic_table.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::spirv {
namespace {

enum class Traffic : std::uint8_t { kNone, kReads, kWrites };

bool IsAlignedSync(const llvm::Instruction& instruction) {
  return hub::IntrinsicOf(instruction) == hub::Intrinsic::kWarpSync && hub::IsAligned(instruction);
}

// A volatile or atomic load counts as a write.
Traffic TrafficOf(const llvm::Instruction& instruction) {
  if (const auto tile = hub::KeptTileOperation(instruction))
    return hub::IsLoad(*tile) ? Traffic::kReads : Traffic::kNone;
  if (hub::IntrinsicOf(instruction)) return Traffic::kNone;
  if (instruction.mayWriteToMemory()) return Traffic::kWrites;
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
  if (load != nullptr && load->getPointerAddressSpace() == hub::kArgumentSpace) return Traffic::kNone;
  return instruction.mayReadFromMemory() ? Traffic::kReads : Traffic::kNone;
}

// On the ways from `sync` to the nearest points where all of its warp meet.
Traffic TrafficBeside(const llvm::Instruction& sync, bool after) {
  Traffic most = Traffic::kNone;
  llvm::SmallSetVector<const llvm::Instruction*, 16> starts;
  const auto step = [&](const llvm::Instruction* from) {
    const llvm::Instruction* next = after ? from->getNextNode() : from->getPrevNode();
    if (next != nullptr) return next;
    if (after) {
      for (const llvm::BasicBlock* block : llvm::successors(from)) starts.insert(&block->front());
    } else {
      for (const llvm::BasicBlock* block : llvm::predecessors(from->getParent())) starts.insert(&block->back());
    }
    return next;
  };
  if (const llvm::Instruction* first = step(&sync)) starts.insert(first);
  for (std::size_t next = 0; next < starts.size();) {
    for (const llvm::Instruction* at = starts[next++]; at != nullptr; at = step(at)) {
      if (hub::IntrinsicOf(*at) == hub::Intrinsic::kBarrier || (at != &sync && IsAlignedSync(*at))) break;
      most = std::max(most, TrafficOf(*at));
      if (most == Traffic::kWrites) return most;
    }
  }
  return most;
}

}  // namespace

absl::Status DropIdleSyncs(Lowering& lowering) {
  if (lowering.takes_turns) return absl::OkStatus();
  for (llvm::Instruction* sync : InstructionsOf(lowering.kernel)) {
    if (!IsAlignedSync(*sync)) continue;
    const auto [least, most] = std::minmax({TrafficBeside(*sync, false), TrafficBeside(*sync, true)});
    if (least == Traffic::kNone || most != Traffic::kWrites) sync->eraseFromParent();
  }
  return absl::OkStatus();
}

}  // namespace hyb::back::spirv
