#include "compiler/hub/variants/facts.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include <array>

#include "compiler/hub/intrinsics.h"

namespace hyb::hub::variants {
namespace {

constexpr llvm::StringLiteral kFactsName = "hyb.facts";

}  // namespace

void SetFacts(llvm::Module& module, const LaunchFacts& facts) {
  llvm::LLVMContext& context = module.getContext();
  llvm::NamedMDNode* const note = module.getOrInsertNamedMetadata(kFactsName);
  const auto add = [&](llvm::StringRef kind, const std::array<std::uint64_t, 3>& numbers) {
    llvm::SmallVector<llvm::Metadata*, 4> parts = {llvm::MDString::get(context, kind)};
    for (const std::uint64_t number : numbers) {
      parts.push_back(llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), number)));
    }
    note->addOperand(llvm::MDNode::get(context, parts));
  };
  for (const auto& [offset, bytes, bits] : facts.values) add("value", {offset, bytes, bits});
  for (const auto& [offset, alignment, buffer] : facts.pointers) add("pointer", {offset, alignment, buffer});
  if (const auto& block = facts.block) add("block", {(*block)[0], (*block)[1], (*block)[2]});
  if (const auto& grid = facts.grid) add("grid", {(*grid)[0], (*grid)[1], (*grid)[2]});
}

std::optional<LaunchFacts> FactsOf(const llvm::Module& module) {
  const llvm::NamedMDNode* const note = module.getNamedMetadata(kFactsName);
  if (note == nullptr) return std::nullopt;
  LaunchFacts facts;
  for (const llvm::MDNode* fact : note->operands()) {
    const auto number = [&](unsigned index) {
      return llvm::mdconst::extract<llvm::ConstantInt>(fact->getOperand(index))->getZExtValue();
    };
    const Shape words = {static_cast<std::uint32_t>(number(1)), static_cast<std::uint32_t>(number(2)),
                         static_cast<std::uint32_t>(number(3))};
    const llvm::StringRef kind = llvm::cast<llvm::MDString>(fact->getOperand(0))->getString();
    if (kind == "value") facts.values.push_back({words[0], words[1], number(3)});
    if (kind == "pointer") facts.pointers.push_back({words[0], words[1], words[2]});
    if (kind == "block") facts.block = words;
    if (kind == "grid") facts.grid = words;
  }
  return facts;
}

std::optional<std::uint64_t> ArgumentOffsetOf(const llvm::Value& load) {
  const auto* const access = llvm::dyn_cast<llvm::LoadInst>(&load);
  if (access == nullptr) return std::nullopt;
  llvm::APInt offset(64, 0);
  const llvm::Value* const base = access->getPointerOperand()->stripAndAccumulateConstantOffsets(
      access->getDataLayout(), offset, /*AllowNonInbounds=*/true);
  if (!llvm::isa<llvm::GlobalVariable>(base) || base->getName() != kArgumentsName) return std::nullopt;
  return offset.getZExtValue();
}

}  // namespace hyb::hub::variants
