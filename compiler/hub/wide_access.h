// A volatile load or store of an aligned i128 is to be one access, so that a flag and its value arrive together.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace hyb::hub {

// Code generators split an i128, but not a vector. If `access` is such a load or store, it becomes one of a vector.
// Gives what stands for its result. New instructions follow it directly.
inline llvm::Value* KeepWideAccessWhole(llvm::Instruction& access) {
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) || !access.isVolatile() || access.isAtomic()) return &access;
  llvm::Type* wide = llvm::getLoadStoreType(&access);
  if (!wide->isIntegerTy(128) || llvm::getLoadStoreAlignment(&access) < 16) return &access;
  llvm::IRBuilder<> builder(&access);
  llvm::Type* pair = llvm::FixedVectorType::get(builder.getInt64Ty(), 2);
  if (llvm::isa<llvm::StoreInst>(access)) {
    access.setOperand(0, builder.CreateBitCast(access.getOperand(0), pair));
    return &access;
  }
  auto* result = new llvm::BitCastInst(llvm::PoisonValue::get(pair), wide);
  result->insertAfter(&access);
  access.replaceAllUsesWith(result);
  access.mutateType(pair);
  result->setOperand(0, &access);
  return result;
}

}  // namespace hyb::hub
