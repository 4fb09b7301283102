// The passes of Prepare, one in each file of this folder. prepare.cc gives their order, and promises.cc checks them.
#pragma once

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "compiler/hub/optimizer.h"
#include "compiler/hub/prepare.h"

namespace hyb::hub::passes {

// A kernel on its way through the passes.
struct Unit {
  llvm::Module& module;
  llvm::Function& kernel;
  const PrepareOptions& options;
  Optimizer optimizer;
  std::vector<std::string> report_texts;
  bool prints = false;
  bool takes_turns = false;
  bool is_specialized = false;
};

// Afterwards the module holds only what the kernel refers to, the hub's intrinsics have the hub's attributes whatever
// the front end gave them, no attribute hinders inlining, and dynamic shared memory is one global.
absl::Status Normalize(Unit& unit);

// Afterwards a function's address is a number, and a call through one is a switch over direct calls.
absl::Status ResolveIndirectCalls(Unit& unit);

// Afterwards no recursion is left that InlineCalls does not end: each other is a loop with a stack, in the kernel.
absl::Status LowerRecursion(Unit& unit);

// Afterwards the kernel calls no function with a body, unless that function is recursive or variadic.
absl::Status InlineCalls(Unit& unit);

// Afterwards the block's shape is constant if it is known, and every index has a range.
absl::Status SpecializeIndices(Unit& unit);

// Afterwards constant tables are in the global space unless they hold addresses, and each access names its space if
// that can be inferred.
absl::Status ResolveAddressSpaces(Unit& unit);

// Afterwards printf, assert and trap are writes to the report buffer.
absl::Status LowerReports(Unit& unit);

// Afterwards volatile accesses that may be to shared memory stand between warp barriers, as code that trusts a warp to
// run in step needs.
absl::Status OrderVolatileAccesses(Unit& unit);

// Where warps take turns: afterwards a value that they all read just after a barrier is not overwritten before they
// have.
absl::Status ProtectBroadcasts(Unit& unit);

// LLVM's own passes: a few quick ones, and the whole list.
absl::Status Simplify(Unit& unit);
absl::Status Optimize(Unit& unit);

// Afterwards all inexact math is calls to `hyb.math`, and small constant powers are products.
absl::Status CanonicalizeMath(Unit& unit);

// Afterwards the math that the back end does not keep, and fma where the device's is not fused, are calls to functions
// with bodies.
absl::Status LinkMath(Unit& unit);

// Afterwards loops with few, constant rounds are gone, and with them the private arrays that only they indexed.
absl::Status UnrollLoops(Unit& unit);

// Afterwards a counted loop has no check that a test before it can answer, unless that test fails.
absl::Status HoistChecks(Unit& unit);

// Afterwards checks are branches to one block, which records the fault and returns.
absl::Status LowerChecks(Unit& unit);

// Afterwards a constant table that holds addresses is a private copy, so that no back end has to relocate data.
absl::Status LocalizeAddressTables(Unit& unit);

// Fails, by name and line, on the first thing that no back end takes.
absl::Status RefuseUnsupported(Unit& unit);

// Afterwards nothing is left that only the optimiser needed: hints, `unreachable`, other functions, unused globals.
absl::Status StripHints(Unit& unit);

// Afterwards threads of a block may wait for each other, and warp operations in different branches meet.
absl::Status LetThreadsWait(Unit& unit);

// Afterwards every loop has one entry.
absl::Status MakeReducible(Unit& unit);

std::span<const Promise<Unit>> Promises();

// A list of the function's instructions of one kind, so that the caller may change the function as it goes.
template <typename Kind = llvm::Instruction>
std::vector<Kind*> Collect(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  }
  return found;
}

inline void Replace(llvm::Instruction& instruction, llvm::Value* replacement) {
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

// How many instructions each function has that is ready to be inlined.
using Sizes = llvm::DenseMap<const llvm::Function*, std::size_t>;

// Inlines the calls that `caller` makes to those in `finished`.
absl::Status InlineFinished(Unit& unit, llvm::Function& caller, const Sizes& finished);

// Removes the checks that always hold, or that an earlier one has made.
void DropRedundantChecks(llvm::Function& kernel);

// Removes the functions and globals that the kernel does not refer to, directly or not.
void RemoveUnreferenced(Unit& unit);

}  // namespace hyb::hub::passes
