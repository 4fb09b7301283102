#include "compiler/back/simd/gang/access_groups.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>

#include <cstdlib>

#include "compiler/hub/guarded_load.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::gang {
namespace {

constexpr unsigned kMaxAccessesAhead = 32;
constexpr unsigned kMaxGuardDepth = 10;

// A group is emitted at its leader, and needs its members' guards there. Gives whether `value` is now in reach.
bool Hoist(llvm::Value* value, llvm::Instruction& leader, unsigned depth = 0) {
  auto* const it = llvm::dyn_cast_if_present<llvm::Instruction>(value);
  if (it == nullptr || it->getParent() != leader.getParent() || it->comesBefore(&leader)) return true;
  if (depth == kMaxGuardDepth || it->mayReadFromMemory() || llvm::isa<llvm::CallInst>(it) ||
      !llvm::isSafeToSpeculativelyExecute(it) ||
      !llvm::all_of(it->operand_values(), [&](llvm::Value* operand) { return Hoist(operand, leader, depth + 1); })) {
    return false;
  }
  it->moveBefore(&leader);
  return true;
}

using Groups = llvm::DenseMap<const llvm::Instruction*, AccessGroup>;

std::optional<std::int64_t> Distance(const llvm::Instruction& from, const llvm::Instruction& to,
                                     llvm::ScalarEvolution& evolution) {
  llvm::Value* const a = hub::AddressOf(from).address;
  llvm::Value* const b = hub::AddressOf(to).address;
  if (a->getType() != b->getType()) return std::nullopt;
  const auto* distance =
      llvm::dyn_cast<llvm::SCEVConstant>(evolution.getMinusSCEV(evolution.getSCEV(b), evolution.getSCEV(a)));
  return distance != nullptr ? std::optional(distance->getAPInt().getSExtValue()) : std::nullopt;
}

bool ExcludesScopesOf(const llvm::Instruction& a, const llvm::Instruction& b) {
  const llvm::MDNode* const excluded = a.getMetadata(llvm::LLVMContext::MD_noalias);
  const llvm::MDNode* const scopes = b.getMetadata(llvm::LLVMContext::MD_alias_scope);
  return excluded != nullptr && scopes != nullptr && scopes->getNumOperands() != 0 &&
         llvm::all_of(scopes->operands(),
                      [&](const auto& each) { return llvm::is_contained(excluded->operands(), each); });
}

// Whether a thread's two accesses may change places. Threads that talk without a barrier use volatile ones.
bool Commute(const llvm::Instruction& a, const llvm::Instruction& b, llvm::ScalarEvolution& evolution) {
  if (!IsSimpleAccess(a) || !IsSimpleAccess(b)) return false;
  const auto space = [](const llvm::Instruction& each) {
    return llvm::getLoadStorePointerOperand(&each)->getType()->getPointerAddressSpace();
  };
  const auto bytes = [](const llvm::Instruction& each) -> std::int64_t {
    return each.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(const_cast<llvm::Instruction*>(&each)));
  };
  if (space(a) != space(b) && space(a) != hub::kGenericSpace && space(b) != hub::kGenericSpace) return true;
  if (HaveDisjointScopes(a, b)) return true;
  const std::optional<std::int64_t> distance = Distance(a, b, evolution);
  return distance && (*distance >= bytes(a) || *distance <= -bytes(b));
}

// `accesses` are all that touch memory, from the group's leader on, in the direction in which members are looked for.
AccessGroup GroupFrom(llvm::ArrayRef<llvm::Instruction*> accesses, const Patterns& patterns,
                      llvm::ScalarEvolution& evolution, const Groups& groups,
                      llvm::SmallPtrSetImpl<const llvm::Instruction*>& taken) {
  llvm::Instruction* const leader = accesses.front();
  AccessGroup group = {{leader, 0}};
  const llvm::Value* const pointer = hub::AddressOf(*leader).address;
  const Pattern& address = patterns.Of(pointer);
  llvm::Type* const type = llvm::getLoadStoreType(leader);
  const std::int64_t bytes = leader->getDataLayout().getTypeAllocSize(type);
  // Lanes that lie far apart still read neighbouring elements at once.
  std::int64_t stride = address.varying() ? kMaxGroupSpan + 1 : address.offset(1) / bytes;
  if (!leader->mayWriteToMemory()) stride = std::min(stride, kMaxGroupSpan);
  if (stride < 2 || stride > kMaxGroupSpan) return group;

  const auto offset_of = [&](llvm::Instruction* other) -> std::optional<std::int64_t> {
    if (other->getOpcode() != leader->getOpcode() || !IsPlainAccess(*other) || taken.contains(other))
      return std::nullopt;
    const llvm::Value* const its = hub::AddressOf(*other).address;
    if (llvm::getLoadStoreType(other) != type || its->getType() != pointer->getType()) return std::nullopt;
    if (patterns.Of(its).uniform()) return std::nullopt;
    const std::optional<std::int64_t> distance = Distance(*leader, *other, evolution);
    if (!distance || *distance % bytes != 0) return std::nullopt;
    const std::int64_t offset = *distance / bytes;
    const auto fits = [&](const Member& each) {
      return each.offset != offset && offset > each.offset - stride && offset < each.offset + stride;
    };
    return llvm::all_of(group, fits) ? std::optional(offset) : std::nullopt;
  };
  llvm::SmallVector<const llvm::Instruction*> passed;  // What a further member has to get past.
  for (llvm::Instruction* other : accesses.drop_front().take_front(kMaxAccessesAhead)) {
    const auto commutes = [&](const llvm::Instruction* each) { return Commute(*each, *other, evolution); };
    if (const auto offset = offset_of(other);
        offset && llvm::all_of(passed, commutes) && Hoist(hub::AddressOf(*other).guard, *leader)) {
      group.push_back({other, *offset});
      taken.insert(other);
    } else if (leader->mayWriteToMemory() || other->mayWriteToMemory()) {
      if (!IsSimpleAccess(*other)) break;
      passed.push_back(other);
      for (const Member& moved : groups.lookup(other)) passed.push_back(moved.access);
    }
  }
  return group;
}

}  // namespace

bool IsSimpleAccess(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) && !instruction.isAtomic() &&
         !instruction.isVolatile();
}

bool HaveDisjointScopes(const llvm::Instruction& a, const llvm::Instruction& b) {
  return ExcludesScopesOf(a, b) || ExcludesScopesOf(b, a);
}

bool IsPlainAccess(const llvm::Instruction& instruction) {
  const llvm::Value* const pointer = llvm::getLoadStorePointerOperand(&instruction);
  if (pointer == nullptr) return false;
  // One thread of the host runs the whole block, so all of its accesses to shared memory are in order.
  return pointer->getType()->getPointerAddressSpace() == hub::kSharedSpace ||
         (!instruction.isAtomic() && !instruction.isVolatile());
}

llvm::DenseMap<const llvm::Instruction*, AccessGroup> GroupAccesses(llvm::BasicBlock& block, const Patterns& patterns,
                                                                    llvm::ScalarEvolution& evolution) {
  std::vector<llvm::Instruction*> accesses;
  for (llvm::Instruction& instruction : block) {
    if (instruction.mayReadOrWriteMemory()) accesses.push_back(&instruction);
  }
  Groups groups;
  llvm::SmallPtrSet<const llvm::Instruction*, 16> taken;
  for (const unsigned opcode : {llvm::Instruction::Load, llvm::Instruction::Store}) {
    for (const auto [index, access] : llvm::enumerate(accesses)) {
      if (access->getOpcode() != opcode || !IsPlainAccess(*access) || taken.contains(access)) continue;
      AccessGroup group = GroupFrom(llvm::ArrayRef(accesses).drop_front(index), patterns, evolution, groups, taken);
      groups[access] = std::move(group);
    }
    std::ranges::reverse(accesses);
  }
  return groups;
}

}  // namespace hyb::back::simd::gang
