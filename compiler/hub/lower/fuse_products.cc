#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <optional>

#include "compiler/hub/lower/lower.h"

namespace hyb::hub {
namespace {

bool HasFusedWidth(const llvm::Type& type, const FusionOptions& options) {
  const llvm::Type& part = *type.getScalarType();
  return (part.isHalfTy() || part.isFloatTy() || part.isDoubleTy()) &&
         (options.widths & type.getScalarSizeInBits()) != 0;
}

bool IsMultiplyAdd(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::fmuladd;
}

// Which operand of `sum` is the product to fuse, if it is a sum and has one.
std::optional<unsigned> SideOfProduct(const llvm::Instruction& sum, const FusionOptions& options) {
  const bool adds = sum.getOpcode() == llvm::Instruction::FAdd || sum.getOpcode() == llvm::Instruction::FSub;
  if (!adds || !sum.hasAllowContract()) return std::nullopt;
  std::optional<unsigned> best;
  for (const unsigned side : {0U, 1U}) {
    const auto* product = llvm::dyn_cast<llvm::Instruction>(sum.getOperand(side));
    if (product == nullptr || product->getOpcode() != llvm::Instruction::FMul || !product->hasAllowContract()) continue;
    if (!options.repeats_products && (!product->hasOneUse() || product->getParent() != sum.getParent())) continue;
    if (product->hasOneUse()) return side;  // Of two products, the one that can then disappear.
    if (!best) best = side;
  }
  return best;
}

void ReplaceWithFma(llvm::Instruction& instruction, llvm::ArrayRef<llvm::Value*> terms) {
  llvm::IRBuilder<> builder(&instruction);
  instruction.replaceAllUsesWith(builder.CreateIntrinsic(llvm::Intrinsic::fma, {instruction.getType()}, terms));
  instruction.eraseFromParent();
}

void Fuse(llvm::Instruction& sum, unsigned side, llvm::SmallVectorImpl<llvm::Instruction*>& dead) {
  auto* const product = llvm::cast<llvm::Instruction>(sum.getOperand(side));
  llvm::Value* terms[] = {product->getOperand(0), product->getOperand(1), sum.getOperand(1 - side)};
  if (sum.getOpcode() == llvm::Instruction::FSub) {
    llvm::Value*& subtracted = terms[side == 0 ? 2 : 1];  // Of two factors, the second may be a constant.
    subtracted = llvm::IRBuilder<>(&sum).CreateFNeg(subtracted);
  }
  ReplaceWithFma(sum, terms);
  if (product->use_empty()) dead.push_back(product);
}

}  // namespace

bool IsFusible(const llvm::Instruction& instruction, const FusionOptions& options) {
  return HasFusedWidth(*instruction.getType(), options) &&
         (IsMultiplyAdd(instruction) || SideOfProduct(instruction, options).has_value());
}

void FuseProducts(llvm::Function& function, const FusionOptions& options) {
  llvm::SmallVector<llvm::Instruction*> dead;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      if (!HasFusedWidth(*instruction.getType(), options)) continue;
      if (IsMultiplyAdd(instruction)) {
        ReplaceWithFma(instruction, {instruction.getOperand(0), instruction.getOperand(1), instruction.getOperand(2)});
      } else if (const std::optional<unsigned> side = SideOfProduct(instruction, options)) {
        Fuse(instruction, *side, dead);
      }
    }
  }
  for (llvm::Instruction* product : dead) product->eraseFromParent();
}

}  // namespace hyb::hub
