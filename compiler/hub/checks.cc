#include "compiler/hub/checks.h"

#include <llvm/Support/ModRef.h>

namespace hyb::hub {
namespace {

llvm::Function* CheckFunction(llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Function* check = module.getFunction("hyb.check");
  llvm::FunctionType* type = llvm::FunctionType::get(
      llvm::Type::getVoidTy(context),
      {llvm::Type::getInt1Ty(context), llvm::PointerType::getUnqual(context), llvm::Type::getInt32Ty(context)}, false);
  return check != nullptr && check->isDeclaration() && check->getFunctionType() == type ? check : nullptr;
}

}  // namespace

void DeclareChecks(llvm::Module& module) {
  llvm::Function* check = CheckFunction(module);
  if (check == nullptr) return;
  check->setAttributes({});
  check->setDoesNotThrow();
  // It "reads" all memory, so that the stores before a failing check are made.
  check->setMemoryEffects(llvm::MemoryEffects::readOnly() | llvm::MemoryEffects::inaccessibleMemOnly());
  for (llvm::User* user : check->users()) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) call->setAttributes({});
  }
}

llvm::CallInst* AsCheck(llvm::Instruction& instruction) {
  auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && callee == CheckFunction(*call->getModule()) ? call : nullptr;
}

}  // namespace hyb::hub
