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
using Instructions = llvm::SmallPtrSet<Instruction*, 32>;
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

bool IsIntegerArithmetic(const Instruction& instruction) {
  return instruction.getType()->isIntOrIntVectorTy() &&
         (llvm::isa<llvm::OverflowingBinaryOperator>(instruction) || llvm::isa<llvm::PHINode>(instruction) ||
          llvm::isa<llvm::SExtInst, llvm::ZExtInst, llvm::TruncInst, llvm::SelectInst>(instruction));
}

// Adds all the arithmetic that uses a member of `set`, directly or not.
void AddUsers(Instructions& set) {
  for (llvm::SmallVector<Instruction*> pending(set.begin(), set.end()); !pending.empty();) {
    for (llvm::User* user : pending.pop_back_val()->users()) {
      auto* const next = llvm::cast<Instruction>(user);
      if (IsIntegerArithmetic(*next) && set.insert(next).second) pending.push_back(next);
    }
  }
}

// Of `set`, those whose results go anywhere but into addresses.
Instructions NotOnlyForAddresses(const Instructions& set) {
  Instructions found;
  llvm::SmallVector<Instruction*> pending;
  const auto add = [&](Instruction* one) {
    if (one != nullptr && set.contains(one) && found.insert(one).second) pending.push_back(one);
  };
  for (Instruction* one : set) {
    const auto leaves = [&](llvm::User* user) {
      return !set.contains(llvm::cast<Instruction>(user)) && !llvm::isa<llvm::GetElementPtrInst>(user);
    };
    if (llvm::any_of(one->users(), leaves)) add(one);
  }
  while (!pending.empty()) {
    for (llvm::Value* operand : pending.pop_back_val()->operands()) add(llvm::dyn_cast<Instruction>(operand));
  }
  return found;
}

// Hashes overflow their signed integers, and get away with it while the factor's sign is unknown. Once it is known,
// LLVM would take `i * seed` to be positive. Where that is true, it finds it out again from the ranges.
void LetProductsWrap(llvm::Function& kernel, const llvm::DenseMap<Instruction*, llvm::Constant*>& known) {
  Instructions informed;
  for (const auto& [instruction, value] : known) informed.insert(instruction);
  Instructions constant = informed;
  AddUsers(informed);
  const auto is_constant = [&](llvm::Value* value) {
    return llvm::isa<llvm::Constant>(value) || constant.contains(llvm::dyn_cast<Instruction>(value));
  };
  Instructions products;
  for (Instruction& instruction : llvm::instructions(kernel)) {
    if (!informed.contains(&instruction) || known.contains(&instruction)) continue;
    if (llvm::all_of(instruction.operands(), is_constant)) {
      constant.insert(&instruction);
    } else if (instruction.getOpcode() == Instruction::Mul || instruction.getOpcode() == Instruction::Shl) {
      products.insert(&instruction);
    }
  }
  AddUsers(products);
  for (Instruction* instruction : NotOnlyForAddresses(products)) instruction->dropPoisonGeneratingFlags();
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
  LetProductsWrap(kernel, known);
  // In the kernel's order, as that of uses steers the optimiser.
  for (Instruction* instruction : passes::Collect(kernel)) {
    if (llvm::Constant* const value = known.lookup(instruction)) passes::Replace(*instruction, value);
  }
  return !known.empty();
}

}  // namespace hyb::hub::variants
