// Functions that call each other, as one loop with a stack.
#pragma once

#include <llvm/IR/Module.h>

#include <vector>

#include "compiler/hub/optimizer.h"

namespace hyb::hub {

// The module flag that says how many bytes a stack has. Without it, abi::kDefaultStackBytes.
inline constexpr llvm::StringLiteral kStackBytesFlag = "hyb.stack_bytes";

// The attribute of a kernel that has a stack, and the metadata of that stack.
inline constexpr llvm::StringLiteral kRecurses = "hyb.recurses";

// ptr (ptr address, i64 bytes) gives the address of a variable in a frame, whose name is the call's attribute of this
// name. There are such calls only in a module that has asked for them, and whoever asked removes them.
inline constexpr llvm::StringLiteral kFrameVariable = "hyb.frame_variable";
void WantFrameVariablesMarked(llvm::Module& module);

// `component` has functions that call each other, and no other with a body. Afterwards each only calls a new function,
// which is returned, and that calls none.
llvm::Function* TurnIntoLoop(llvm::ArrayRef<llvm::Function*> component, Optimizer& optimizer);

// Once those are inlined: gives the kernel one stack for each of them, however many copies it has.
void PlaceStacks(llvm::Function& kernel);

// The barriers and warp operations in such loops. Threads may come to them in different rounds.
std::vector<llvm::CallInst*> MeetingsInRecursion(llvm::Function& kernel);

}  // namespace hyb::hub
