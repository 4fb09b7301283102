#include "compiler/back/simd/packs/graph.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include <bit>

namespace hyb::back::simd::packs {
namespace {

using llvm::Instruction;
using llvm::Value;
using Kind = Pack::Kind;

bool HasVectorForm(const Instruction& instruction) {
  const auto number = [](const Value* each) {
    return each->getType()->isIntegerTy(1) || ElementBytes(each->getType());
  };
  if (!number(&instruction)) return false;
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    return llvm::isTriviallyVectorizable(call->getIntrinsicID()) &&
           llvm::all_of(call->args(), [&](const llvm::Use& use) {
             return use->getType() == call->getType() &&
                    !llvm::isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), use.getOperandNo());
           });
  }
  return llvm::isa<llvm::PHINode, llvm::UnaryOperator, llvm::BinaryOperator, llvm::CastInst, llvm::CmpInst,
                   llvm::SelectInst>(instruction) &&
         !instruction.isIntDivRem() && llvm::all_of(instruction.operand_values(), number);
}

bool AreAlike(const Instruction& first, const Value* value) {
  const auto* other = llvm::dyn_cast<Instruction>(value);
  if (other == nullptr || other->getParent() != first.getParent() ||
      !other->isSameOperationAs(&first, Instruction::CompareIgnoringAlignment)) {
    return false;
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&first);
  return call == nullptr || call->getCalledOperand() == llvm::cast<llvm::CallInst>(other)->getCalledOperand();
}

int Saving(const Pack& pack) {
  const int width = static_cast<int>(pack.members.size());
  switch (pack.kind) {
    case Kind::kPhis: return 0;
    case Kind::kOperation:
    case Kind::kStores: return width - 1;
    case Kind::kLoads: return width - width / static_cast<int>(pack.piece);
    case Kind::kColumn: return width / 2 - 1;
    case Kind::kScalars:
      if (llvm::all_of(pack.members, llvm::IsaPred<llvm::Constant>)) return 0;
      return llvm::all_equal(pack.members) ? 0 : -width;
  }
  return 0;
}

}  // namespace

unsigned ElementBytes(const llvm::Type* type) {
  const unsigned bits = type->isIntegerTy() || type->isFloatingPointTy() ? type->getScalarSizeInBits() : 0;
  return bits >= 8 && bits <= 64 && std::has_single_bit(bits) ? bits / 8 : 0;
}

int Graph::Grow(llvm::ArrayRef<Members> seeds) {
  int saving = 0;
  std::size_t next = packs_.size();
  for (const Members& seed : seeds) Find(seed);
  for (; next < packs_.size(); ++next) {
    saving += Saving(packs_[next]);
    for (const Members& operand : OperandsOf(packs_[next])) {
      const unsigned index = Find(operand);
      packs_[next].operands.push_back(index);
    }
  }
  return saving;
}

void Graph::Shrink(unsigned size) {
  for (; packs_.size() > size; packs_.pop_back()) {
    indices_.erase(packs_.back().members);
    if (!packs_.back().computes()) continue;
    for (const Value* member : packs_.back().members) computed_.erase(member);
  }
}

unsigned Graph::Find(const Members& members) {
  const auto [found, fresh] = indices_.try_emplace(members, packs_.size());
  if (fresh) {
    Pack& pack = packs_.emplace_back(Pack{.members = members});
    Classify(pack);
    if (pack.computes()) computed_.insert(members.begin(), members.end());
  }
  return found->second;
}

void Graph::Classify(Pack& pack) const {
  const auto* first = llvm::dyn_cast<Instruction>(pack.members.front());
  llvm::SmallPtrSet<const Value*, 16> seen;
  const auto fits = [&](const Value* each) {
    return AreAlike(*first, each) && !Computes(each) && seen.insert(each).second;
  };
  if (first == nullptr || !llvm::all_of(pack.members, fits)) return;
  if (llvm::isa<llvm::LoadInst>(first)) return ClassifyLoads(pack);
  if (llvm::isa<llvm::StoreInst>(first)) pack.kind = Kind::kStores;
  if (HasVectorForm(*first)) pack.kind = llvm::isa<llvm::PHINode>(first) ? Kind::kPhis : Kind::kOperation;
}

void Graph::ClassifyLoads(Pack& pack) const {
  const llvm::Type* const type = pack.first().getType();
  const std::int64_t bytes = ElementBytes(type);
  const unsigned stretch = places_.StretchOf(&pack.first());
  llvm::SmallVector<Place, 16> places;
  for (const Value* member : pack.members) {
    const std::optional<Place> place = places_.Of(member);
    if (bytes == 0 || !place || places_.StretchOf(member) != stretch) return;
    places.push_back(*place);
  }

  pack.piece = places.size();
  for (unsigned i = 1; i < places.size(); ++i) {
    if (places[i] != places[i - 1] + bytes) pack.piece = std::min(pack.piece, 1U << std::countr_zero(i));
  }
  if (pack.piece > 1) {
    pack.kind = Kind::kLoads;
    return;
  }

  const std::int64_t run = kRunBytes / bytes;
  if (std::ssize(places) < run) return;
  const auto all_read = [&](std::int64_t step) {
    return llvm::all_of(places, [&](Place each) { return places_.IsRead(stretch, type, each + step * bytes); });
  };
  std::int64_t before = 0;
  while (all_read(-before - 1)) ++before;
  pack.column = before % run;
  if (llvm::all_of(llvm::seq<std::int64_t>(1, run - pack.column), all_read)) pack.kind = Kind::kColumn;
}

int Graph::Likeness(const Value* a, const Value* b) const {
  if (a == b) return 3;
  const auto* instruction = llvm::dyn_cast<Instruction>(a);
  if (instruction == nullptr || !AreAlike(*instruction, b)) return 0;
  const std::optional<Place> here = places_.Of(a);
  const std::optional<Place> there = places_.Of(b);
  return here && there && here->origin == there->origin ? 2 : 1;
}

std::vector<Members> Graph::OperandsOf(const Pack& pack) const {
  if (!pack.computes() && pack.kind != Kind::kStores) return {};
  const Instruction& first = pack.first();
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&first);
  std::vector<Members> operands(pack.kind == Kind::kStores ? 1 : call ? call->arg_size() : first.getNumOperands());
  for (const Value* member : pack.members) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(member);
    for (const auto [index, operand] : llvm::enumerate(operands)) {
      operand.push_back(phi != nullptr
                            ? phi->getIncomingValueForBlock(llvm::cast<llvm::PHINode>(first).getIncomingBlock(index))
                            : llvm::cast<Instruction>(member)->getOperand(index));
    }
    if (!first.isCommutative()) continue;
    const auto fit = [&](const Value* a, const Value* b) {
      return Likeness(first.getOperand(0), a) + Likeness(first.getOperand(1), b);
    };
    Value*& a = operands[0].back();
    Value*& b = operands[1].back();
    if (fit(b, a) > fit(a, b)) std::swap(a, b);
  }
  return operands;
}

}  // namespace hyb::back::simd::packs
