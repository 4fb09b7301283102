#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/MDBuilder.h>

#include <map>

#include "compiler/hub/intrinsics.h"
#include "compiler/hub/variants/facts.h"
#include "compiler/hub/variants/variants.h"

namespace hyb::hub::variants {
namespace {

using llvm::Instruction;
using KnownBytes = std::map<std::uint64_t, std::uint8_t>;

KnownBytes BytesOf(llvm::ArrayRef<LaunchFacts::Value> values) {
  KnownBytes known;
  for (const auto& [offset, bytes, bits] : values) {
    for (std::uint32_t at = 0; at < bytes; ++at) known[offset + at] = bits >> (8 * at);
  }
  return known;
}

llvm::Constant* KnownArgument(const Instruction& load, const KnownBytes& known) {
  const std::optional<std::uint64_t> offset = ArgumentOffsetOf(load);
  if (!offset || !(load.getType()->isIntOrIntVectorTy() || load.getType()->isPointerTy())) return nullptr;
  llvm::SmallVector<std::uint8_t, 16> bytes(load.getDataLayout().getTypeStoreSize(load.getType()));
  for (auto [at, byte] : llvm::enumerate(bytes)) {
    const auto found = known.find(*offset + at);
    if (found == known.end()) return nullptr;
    byte = found->second;
  }
  if (load.getType()->isPointerTy() && llvm::count(bytes, 0) != std::ssize(bytes)) return nullptr;
  return llvm::ConstantFoldLoadFromConst(llvm::ConstantDataArray::get(load.getContext(), bytes), load.getType(),
                                         load.getDataLayout());
}

// Gives the index if it is known, and else bounds it as far as it can.
llvm::Constant* KnownIndex(Instruction& call, const LaunchFacts& facts) {
  const std::optional<Intrinsic> index = IntrinsicOf(call);
  const bool of_block = index == Intrinsic::kBlockSize || index == Intrinsic::kThreadId;
  const bool of_grid = index == Intrinsic::kGridSize || index == Intrinsic::kBlockId;
  const std::optional<Shape> shape = of_block ? facts.block : of_grid ? facts.grid : std::nullopt;
  if (!shape) return nullptr;
  const std::uint32_t side = (*shape)[llvm::cast<llvm::ConstantInt>(call.getOperand(0))->getZExtValue()];
  if (index == Intrinsic::kBlockSize || index == Intrinsic::kGridSize)
    return llvm::ConstantInt::get(call.getType(), side);
  if (side <= 1) return llvm::ConstantInt::get(call.getType(), 0);
  call.setMetadata(llvm::LLVMContext::MD_range,
                   llvm::MDBuilder(call.getContext()).createRange(llvm::APInt(32, 0), llvm::APInt(32, side)));
  return nullptr;
}

}  // namespace

bool SubstituteValues(llvm::Function& kernel, const LaunchFacts& facts) {
  const KnownBytes bytes = BytesOf(facts.values);
  llvm::DenseMap<Instruction*, llvm::Constant*> known;
  for (Instruction& instruction : llvm::instructions(kernel)) {
    llvm::Constant* const value =
        llvm::isa<llvm::LoadInst>(instruction) ? KnownArgument(instruction, bytes) : KnownIndex(instruction, facts);
    if (value != nullptr) known[&instruction] = value;
  }
  const auto loads = llvm::make_first_range(known);
  LetHashesWrap(kernel, {loads.begin(), loads.end()});
  // In the kernel's order, as that of uses steers the optimiser.
  for (Instruction* instruction : passes::Collect(kernel)) {
    if (llvm::Constant* const value = known.lookup(instruction)) passes::Replace(*instruction, value);
  }
  return !known.empty();
}

}  // namespace hyb::hub::variants
