// Finds the loads, or stores, of a block that together cover the members of an array of structs, such as float4.
#pragma once

#include <llvm/Analysis/ScalarEvolution.h>

#include <vector>

#include "compiler/back/simd/gang/emit.h"

namespace hyb::back::simd::gang {

// In elements: no group is spread wider.
inline constexpr std::int64_t kMaxGroupSpan = 8;

using AccessGroup = llvm::SmallVector<Member, 4>;

// Whether an instruction is a load or a store that is neither atomic nor volatile.
bool IsSimpleAccess(const llvm::Instruction& instruction);
// The same, or one that has no need to be.
bool IsPlainAccess(const llvm::Instruction& instruction);

// Whether their alias scopes say that two accesses are to different memory.
bool HaveDisjointScopes(const llvm::Instruction& a, const llvm::Instruction& b);

// Gives each plain access a group, often of itself alone, under its first load or its last store. All of a group
// can happen at that place. The other members of a group are absent.
llvm::DenseMap<const llvm::Instruction*, AccessGroup> GroupAccesses(llvm::BasicBlock& block, const Patterns& patterns,
                                                                    llvm::ScalarEvolution& evolution);

}  // namespace hyb::back::simd::gang
