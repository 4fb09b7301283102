// A loop of turns is full of phis of constants that later branches test, and of rows of tests on one value. NVIDIA's
// driver gives wrong results for a few such kernels in a thousand, and right ones for the same kernels once it can
// neither see through the phis nor relate one branch's condition to another's.
#include "compiler/back/spirv/ir/editing.h"
#include "compiler/back/spirv/ir/launch_values.h"
#include "compiler/back/spirv/passes.h"

namespace hyb::back::spirv {
namespace {

bool Steers(const llvm::Instruction& value) {
  const llvm::Type* const type = value.getType();
  if (llvm::isa<llvm::PHINode>(value)) return type->isIntegerTy(1) || type->getScalarSizeInBits() >= 32;
  return llvm::any_of(value.users(), llvm::IsaPred<llvm::BranchInst>);
}

}  // namespace

absl::Status HideTurns(Lowering& lowering) {
  if (!lowering.takes_turns || !lowering.Has(fault::kMisreadsTurns)) return absl::OkStatus();
  llvm::IRBuilder<> b(StartOf(lowering.kernel));
  llvm::Value* const zero = EmitOpaqueZero(b);
  for (llvm::Instruction* value : InstructionsOf(lowering.kernel)) {
    if (!Steers(*value)) continue;
    const bool flag = value->getType()->isIntegerTy(1);
    const auto uses = llvm::to_vector(llvm::make_pointer_range(value->uses()));
    b.SetInsertPoint(*value->getInsertionPointAfterDef());
    llvm::Value* const bits = flag ? b.CreateSelect(value, b.getInt32(1), b.getInt32(0)) : BitsOf(b, value);
    llvm::Value* const hidden = b.CreateXor(bits, b.CreateZExt(zero, bits->getType()));
    llvm::Value* const same = flag ? b.CreateIsNotNull(hidden) : b.CreateBitCast(hidden, value->getType());
    for (llvm::Use* use : uses) use->set(same);
  }
  return absl::OkStatus();
}

}  // namespace hyb::back::spirv
