// Calls from a kernel to the checker, and the plan that their numbers refer to.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string_view>

#include "base/abi/check.h"

namespace hyb::hub::check {

class Probes {
 public:
  static constexpr llvm::StringLiteral kAttribute = "hyb.check";  // Marks the checker's functions.

  explicit Probes(llvm::Function& kernel);

  llvm::Function& kernel() { return kernel_; }
  abi::check::Plan& plan() { return plan_; }
  llvm::Value* thread() { return thread_; }  // Its rank in the block.

  // The number of a new site at the line of `place`.
  llvm::ConstantInt* AddSite(const llvm::Instruction& place, abi::check::Site site = {});

  // Calls the checker's `function` with the thread and then `arguments`.
  llvm::Value* Call(llvm::IRBuilderBase& builder, std::string_view function, llvm::ArrayRef<llvm::Value*> arguments);

  // Puts `builder` where only the first of a warp's `lanes` runs.
  void ChooseFirstOf(llvm::IRBuilderBase& builder, llvm::Value* lanes);

 private:
  llvm::Function& kernel_;
  llvm::Value* thread_ = nullptr;
  abi::check::Plan plan_;
};

}  // namespace hyb::hub::check
