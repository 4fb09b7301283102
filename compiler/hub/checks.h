// Run-time checks, as a language with bounds and null checks makes them. They stay calls, and so out of the control
// flow, until the loops round them have been optimised.
//
//   void hyb.check(i1 holds, ptr status, i32 fault)
//
// Unless `holds`, the thread returns from the kernel, and `fault` replaces a 0 in the i32 at `status`. That is global
// memory, the same for all of a kernel's checks, and has eight bytes that may be read.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace hyb::hub {

// Gives the calls the attributes that let the optimiser work round them.
void DeclareChecks(llvm::Module& module);

// The metadata of the atomic that records a fault. No thread waits for that, or reads it.
inline constexpr llvm::StringLiteral kRecordsFault = "hyb.records_fault";

// Null unless the instruction is a check.
llvm::CallInst* AsCheck(llvm::Instruction& instruction);

}  // namespace hyb::hub
