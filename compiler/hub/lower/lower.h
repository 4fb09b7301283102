// Lowering that several back ends need, each at its own place in its pipeline.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <string_view>

#include "base/status.h"

namespace hyb::hub {

// Afterwards no value is a vector, an array or a struct, but for a struct of scalars that a call or a cmpxchg returns,
// and that only extractvalue uses. `device` is for refusals.
absl::Status Scalarize(llvm::Function& function, std::string_view device);

struct CopyOptions {
  std::uint64_t most_unrolled_words = 0;  // A longer copy becomes a loop.
  // Whether one copy moves words of one size, aligned or not, which in a private array is that of its elements.
  // Otherwise each word is as wide as its alignment and the rest of the length allow, up to four bytes.
  bool uniform_words = false;
  // Whether to leave long copies to the C library, but for a memcpy or memset in a private array.
  bool has_libc = false;
};

// Afterwards memcpy, memmove and memset are loads and stores, but for those that are left to the C library.
void ExpandCopies(llvm::Function& function, const CopyOptions& options);

struct FusionOptions {
  unsigned widths = 0;  // The sum of the widths in bits (16, 32, 64) for which the device has a fused instruction.
  // Whether to fuse a product that has other uses or stands in another block, and so to compute it again.
  bool repeats_products = false;
};

// Afterwards llvm.fmuladd, and a product with a sum that may both be contracted, are llvm.fma.
void FuseProducts(llvm::Function& function, const FusionOptions& options);

// Afterwards a small inner loop has a copy without the guards of its loads that its first and last round decide.
void VersionGuardedLoops(llvm::Function& kernel);

// A call to the function `name` of compiler/hub/library/soft_float.cc, whose operands and result are i64.
llvm::Value* EmitSoftFloat(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> operands);

// Afterwards those calls are integer arithmetic.
absl::Status InlineSoftFloat(llvm::Function& kernel);

// What the passes above leave none of.
bool UsesComposite(const llvm::Instruction& instruction);
bool IsExpandable(const llvm::Instruction& instruction, const CopyOptions& options);
bool IsFusible(const llvm::Instruction& instruction, const FusionOptions& options);

}  // namespace hyb::hub
