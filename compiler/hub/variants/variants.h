// Variants that know their launch (docs/internals/variants.md).
//
// A specialised variant goes through the same passes as the general one, until every rounding has been decided. Only
// then does it hear the facts, and so both give the same bits.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "base/program.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::variants {

// A pass of Prepare. Afterwards each product is fused or not for good, the only fast-math flag is `afn`, and
// for a processor it is settled which of two zeros is the greater.
absl::Status PinFloats(passes::Unit& unit);

// A pass of Prepare. Afterwards the kernel has been optimised for the module's facts, if it has any. Either way, a
// device's own compiler cannot work out the operand of an approximate operation, unless the source gave a constant.
absl::Status Specialize(passes::Unit& unit);

// The rest are the steps of that.

// Replaces the loads of known arguments, and the block's and the grid's size, with constants, and bounds the indices.
// Gives whether it found any.
bool SubstituteValues(llvm::Function& kernel, const LaunchFacts& facts);

using Instructions = llvm::SmallPtrSet<llvm::Instruction*, 32>;

// Before those in `known` become constants: afterwards the arithmetic round them may overflow, unless it is an index's.
void LetHashesWrap(llvm::Function& kernel, const Instructions& known);

// Tells LLVM of the pointers' alignments, and which accesses are to different buffers.
void DescribePointers(llvm::Function& kernel, llvm::ArrayRef<LaunchFacts::Pointer> pointers);

// A veil is an identity that LLVM cannot see through. It stands before each operand that would be treated differently
// as a constant: a divisor, as dividing by zero is undefined, and those of approximate operations.
void VeilDivisors(llvm::Function& kernel);
void VeilApproximations(llvm::Function& kernel);
// Lifts the veils of constants that can be divided by. Gives whether there were any.
bool UnveilSafeDivisors(llvm::Function& kernel);
// Lifts all. What must stay hidden is combined with a zero that is known only at run time.
void LiftVeils(llvm::Function& kernel);
// Likewise for an access at a null pointer, which a driver would drop together with its fault.
void HideNullAddresses(llvm::Function& kernel);

}  // namespace hyb::hub::variants
