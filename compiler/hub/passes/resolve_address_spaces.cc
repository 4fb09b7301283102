#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

#include "compiler/hub/early_calls.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {
namespace {

// Clang and libclc keep tables in the space that the hub reserves for arguments. Tells whether any was there.
bool MoveTables(llvm::Module& module) {
  bool moved_from_argument_space = false;
  for (llvm::GlobalVariable& table : llvm::make_early_inc_range(module.globals())) {
    if (!table.isConstant() || !table.hasInitializer() || table.getAddressSpace() == kSharedSpace) continue;
    // A table that holds addresses may have to become private.
    const unsigned space = table.getInitializer()->needsRelocation() ? kGenericSpace : kGlobalSpace;
    if (table.getAddressSpace() == space) continue;
    moved_from_argument_space |= table.getAddressSpace() == kArgumentSpace;
    auto* moved = new llvm::GlobalVariable(module, table.getValueType(), /*isConstant=*/true, table.getLinkage(),
                                           table.getInitializer(), "", &table, table.getThreadLocalMode(), space);
    moved->copyAttributesFrom(&table);
    moved->takeName(&table);
    table.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(moved, table.getType()));
    table.eraseFromParent();
  }
  return moved_from_argument_space;
}

// Whether an address in shared memory, or in private memory (the generic space), is ever stored or made a number.
bool AddressEscapes(Unit& unit, unsigned space) {
  llvm::SetVector<const llvm::Value*> addresses;
  for (const llvm::GlobalVariable& global : unit.module.globals()) {
    if (global.getAddressSpace() == space) addresses.insert(&global);
  }
  if (space == kGenericSpace) addresses.set_union(Collect<llvm::AllocaInst>(unit.kernel));
  for (std::size_t next = 0; next < addresses.size(); ++next) {
    for (const llvm::Use& use : addresses[next]->uses()) {
      const llvm::User* user = use.getUser();
      if (llvm::isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator, llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(
              user)) {
        addresses.insert(user);
      } else if (llvm::isa<llvm::StoreInst>(user)) {
        if (use.getOperandNo() != llvm::StoreInst::getPointerOperandIndex()) return true;
      } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(user)) {
        if (use.getOperandNo() != 0) return true;
      } else if (!llvm::isa<llvm::LoadInst, llvm::ICmpInst, llvm::MemIntrinsic, llvm::LifetimeIntrinsic>(user) &&
                 !IsSpaceTest(*user) && !KeptTileOperation(*user)) {
        return true;
      }
    }
  }
  return false;
}

bool IsArgument(const llvm::Value& value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  return load != nullptr && llvm::getUnderlyingObject(load->getPointerOperand(), 0)->getName() == kArgumentsName;
}

// Makes a load or an inttoptr yield a global pointer, which its users see through a cast.
void MakeGlobal(llvm::Instruction& pointer) {
  llvm::Instruction* global = pointer.clone();
  global->mutateType(llvm::PointerType::get(pointer.getContext(), kGlobalSpace));
  llvm::IRBuilder<> builder(&pointer);
  builder.Insert(global)->takeName(&pointer);
  Replace(pointer, builder.CreateAddrSpaceCast(global, pointer.getType()));
}

// The host knows only global addresses. So an argument is one, and so is any pointer that comes out of memory or of a
// number, unless the kernel itself puts another kind there.
void MarkGlobalPointers(Unit& unit) {
  const bool all_global = !AddressEscapes(unit, kSharedSpace) && !AddressEscapes(unit, kGenericSpace);
  llvm::Type* generic = llvm::PointerType::get(unit.module.getContext(), kGenericSpace);
  for (llvm::Instruction* instruction : Collect(unit.kernel)) {
    if (instruction->getType() != generic) continue;
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction)) {
      // A private slot must keep one type if it is to become a register, and a table's entry if it is to fold.
      const llvm::Value* object = llvm::getUnderlyingObject(load->getPointerOperand(), 0);
      const auto* table = llvm::dyn_cast<llvm::GlobalVariable>(object);
      const bool may_fold = llvm::isa<llvm::AllocaInst>(object) || (table != nullptr && table->isConstant());
      if (IsArgument(*load) || (all_global && !may_fold)) MakeGlobal(*instruction);
    } else if (llvm::isa<llvm::IntToPtrInst>(instruction) && (all_global || IsArgument(*instruction->getOperand(0)))) {
      MakeGlobal(*instruction);
    }
  }
}

// A number is the same address in the global space as in the generic one. Inference leaves casts between the two on
// null and other constants, which hides them from the optimiser and the back ends.
llvm::Constant* WithoutCastsOfNumbers(llvm::Constant* constant) {
  auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(constant);
  if (expression == nullptr) return constant;
  const auto operands = llvm::map_to_vector(expression->operand_values(), [](llvm::Value* operand) {
    return WithoutCastsOfNumbers(llvm::cast<llvm::Constant>(operand));
  });
  const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(expression);
  if (cast != nullptr && (cast->getSrcAddressSpace() == kGlobalSpace || cast->getDestAddressSpace() == kGlobalSpace)) {
    if (operands.front()->isNullValue()) return llvm::Constant::getNullValue(cast->getType());
    const auto* number = llvm::dyn_cast<llvm::ConstantExpr>(operands.front());
    if (number != nullptr && number->getOpcode() == llvm::Instruction::IntToPtr) {
      return llvm::ConstantExpr::getIntToPtr(number->getOperand(0), cast->getType());
    }
  }
  return expression->getWithOperands(operands);
}

void FoldCastsOfNumbers(llvm::Function& kernel) {
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    for (llvm::Use& operand : instruction.operands()) {
      if (auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(operand)) operand.set(WithoutCastsOfNumbers(constant));
    }
  }
}

// An address in shared memory has 32 bits on a GPU, so an unsigned index that has wrapped below zero steps back.
void WrapSharedIndices(llvm::Function& kernel) {
  for (llvm::GetElementPtrInst* address : Collect<llvm::GetElementPtrInst>(kernel)) {
    if (address->getAddressSpace() != kSharedSpace) continue;
    for (llvm::Use& index : address->indices()) {
      const auto* wide = llvm::dyn_cast<llvm::ZExtInst>(index);
      if (wide == nullptr || wide->hasNonNeg() || !wide->getSrcTy()->isIntegerTy(32)) continue;
      index.set(llvm::IRBuilder<>(address).CreateSExt(wide->getOperand(0), wide->getType()));
    }
  }
}

}  // namespace

absl::Status ResolveAddressSpaces(Unit& unit) {
  if (MoveTables(unit.module)) llvm::InferAddressSpacesPass(kArgumentSpace).run(unit.kernel, unit.optimizer.Analyses());
  MarkGlobalPointers(unit);
  unit.optimizer.Run(unit.kernel, "infer-address-spaces,dce");
  AnswerSpaceTests(unit.kernel, [&](unsigned space) { return AddressEscapes(unit, space); });
  FoldCastsOfNumbers(unit.kernel);
  WrapSharedIndices(unit.kernel);
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
