// Calls that a front end may write, and that Prepare resolves once the kernel is one function. No back end sees them.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace hyb::hub {

// void hyb.exit(): the thread returns from the kernel, at whatever depth of calls it is.
void EmitExit(llvm::IRBuilderBase& builder);

// i1 hyb.carry() and void hyb.set_carry(i1): a flag of the thread's, which lasts from one function to another.
llvm::Value* EmitCarry(llvm::IRBuilderBase& builder);
void EmitSetCarry(llvm::IRBuilderBase& builder, llvm::Value* carry);

// Afterwards `kernel` has none of the three.
void LowerThreadState(llvm::Function& kernel);

// i1 hyb.in_space(ptr, i32 space), where the generic space stands for private memory. A kernel is refused if the
// answer does not follow from where the pointer comes from.
llvm::Value* EmitSpaceTest(llvm::IRBuilderBase& builder, llvm::Value* pointer, unsigned space);
bool IsSpaceTest(const llvm::Value& value);

// Replaces the tests whose answer is known by now. `escapes` tells whether a pointer that comes out of memory or of a
// number may be into the private or the shared space.
void AnswerSpaceTests(llvm::Function& kernel, llvm::function_ref<bool(unsigned space)> escapes);

}  // namespace hyb::hub
