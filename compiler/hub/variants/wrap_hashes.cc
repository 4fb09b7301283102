// Hashes overflow their signed integers, and get away with it while a factor's or a term's sign is unknown. Once it is
// known, LLVM would take `i * seed` or `i * 1103515245 + seed` to be positive. Where that is true, it finds it out
// again from the ranges.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/hub/variants/variants.h"

namespace hyb::hub::variants {
namespace {

using llvm::Instruction;

// A constant factor of more bits is seldom a stride.
constexpr unsigned kStrideBits = 16;

bool IsIntegerArithmetic(const Instruction& instruction) {
  const auto* const sum = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction);
  return instruction.getType()->isIntOrIntVectorTy() &&
         (llvm::isa<llvm::OverflowingBinaryOperator>(instruction) || (sum != nullptr && sum->isDisjoint()) ||
          llvm::isa<llvm::PHINode, llvm::SExtInst, llvm::ZExtInst, llvm::TruncInst, llvm::SelectInst>(instruction));
}

bool HasLargeFactor(Instruction& instruction) {
  namespace pattern = llvm::PatternMatch;
  const auto is_large = [](const llvm::APInt& factor) { return factor.getSignificantBits() > kStrideBits; };
  return pattern::match(&instruction, pattern::m_NSWMul(pattern::m_Value(), pattern::m_CheckedInt(is_large)));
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

// Adds all the arithmetic that a member of `set` uses, directly or not.
void AddOperands(Instructions& set) {
  for (llvm::SmallVector<Instruction*> pending(set.begin(), set.end()); !pending.empty();) {
    for (llvm::Value* operand : pending.pop_back_val()->operands()) {
      auto* const next = llvm::dyn_cast<Instruction>(operand);
      if (next != nullptr && IsIntegerArithmetic(*next) && set.insert(next).second) pending.push_back(next);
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

// What goes into an address or a loop's test, where an overflow would not have gone unnoticed.
Instructions IndicesOf(llvm::Function& kernel) {
  const llvm::LoopInfo loops{llvm::DominatorTree(kernel)};
  Instructions indices;
  for (Instruction& instruction : llvm::instructions(kernel)) {
    if (llvm::isa<llvm::GetElementPtrInst>(instruction)) indices.insert(&instruction);
    const auto* const branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    if (branch == nullptr || !branch->isConditional()) continue;
    const llvm::Loop* const loop = loops.getLoopFor(branch->getParent());
    auto* const test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
    if (test != nullptr && loop != nullptr && loop->isLoopExiting(branch->getParent())) indices.insert(test);
  }
  AddOperands(indices);
  return indices;
}

// The products of a known value and an unknown one, and what is made of them.
Instructions ProductsOf(llvm::Function& kernel, Instructions constant, const Instructions& informed) {
  const auto is_constant = [&](llvm::Value* value) {
    return llvm::isa<llvm::Constant>(value) || constant.contains(llvm::dyn_cast<Instruction>(value));
  };
  Instructions products;
  for (Instruction& instruction : llvm::instructions(kernel)) {
    if (!informed.contains(&instruction) || constant.contains(&instruction)) continue;
    if (llvm::all_of(instruction.operands(), is_constant)) {
      constant.insert(&instruction);
    } else if (instruction.getOpcode() == Instruction::Mul || instruction.getOpcode() == Instruction::Shl) {
      products.insert(&instruction);
    }
  }
  AddUsers(products);
  return products;
}

}  // namespace

void LetHashesWrap(llvm::Function& kernel, const Instructions& known) {
  Instructions suspects = known;
  AddUsers(suspects);
  for (Instruction* one : NotOnlyForAddresses(ProductsOf(kernel, known, suspects))) one->dropPoisonGeneratingFlags();

  // A branch that goes may bring such a product to light too.
  for (Instruction& instruction : llvm::instructions(kernel)) {
    if (HasLargeFactor(instruction)) suspects.insert(&instruction);
  }
  AddUsers(suspects);
  AddOperands(suspects);
  const Instructions indices = IndicesOf(kernel);
  for (Instruction* one : suspects) {
    if (!indices.contains(one)) one->dropPoisonGeneratingFlags();
  }
}

}  // namespace hyb::hub::variants
