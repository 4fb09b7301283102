// Rewriting a kernel's PTX for what is known of its launches. The assembler then folds, unrolls and schedules.
#pragma once

#include <string>

#include "base/program.h"
#include "base/status.h"
#include "compiler/back/ptx/facts/body.h"
#include "compiler/back/ptx/module.h"

namespace hyb::back::ptx::facts {

// From Blackwell on, the assembler fuses a product of two pairs of floats even if it names its rounding.
bool CanPinRounding(Module& module);

// Afterwards the assembler has no choice of what to fuse. The choices made are a guess at those it would have made, so
// the caller must compare the machine code. Returns whether anything changed.
bool PinRounding(Module& module);

// Afterwards each load of an integer or a pointer among the arguments is of that one alone.
void SplitArgumentLoads(Declaration& kernel, const Parameters& parameters);

// Whether a thread may be waiting for another block, another kernel or the host.
bool MayWaitForOthers(Module& module);

// Afterwards `kernel` reads through the read-only cache what lies in a buffer that it certainly does not write.
void MarkReadOnlyLoads(Module& module, Declaration& kernel, const Signature& signature, const Parameters& parameters,
                       const LaunchFacts& facts);

// Afterwards a loop with no branches, which keeps storing to one place, does so only at its end.
void KeepSumsInRegisters(Declaration& kernel, const Signature& signature, const Parameters& parameters,
                         const LaunchFacts& facts);

// The assembler works out approximate instructions on constants in another way than the device does. Afterwards no
// fact can make their operands constant. FailedPrecondition if they might be so even with no facts.
absl::Status HideConstantsFromApproximations(Module& module);

// Afterwards the known arguments are literals.
void AssumeValues(Declaration& kernel, const Parameters& parameters, const LaunchFacts& facts);

// Likewise the sides of the block and the grid, and each index along a side of 1.
void AssumeShapes(Module& module, const LaunchFacts& facts);

// Afterwards `kernel` runs only in blocks of this shape, unless it keeps bounds that its author gave it.
void RequireBlock(Declaration& kernel, const Signature& signature, const Shape& block);

// Afterwards no integer is divided by a positive constant, which the assembler would do as by any number.
void MultiplyInsteadOfDividing(Module& module);

}  // namespace hyb::back::ptx::facts
