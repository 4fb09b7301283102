#include "compiler/front/cuda/lower/habits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "compiler/front/cuda/lower/footprints.h"
#include "compiler/front/cuda/lower/globals_behind.h"
#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/waits/named_barriers.h"

namespace hyb::front::cuda {
namespace {

using hub::Intrinsic;
using llvm::Instruction;
using llvm::Value;

using Values = llvm::SetVector<const Value*>;

// What the client's code computes from one side of an index, and the variables that hold such a value.
Values DerivedFrom(llvm::ArrayRef<const llvm::Function*> functions, Intrinsic index, unsigned axis) {
  Values derived;
  for (const llvm::Function* function : functions) {
    if (function->getSubprogram() == nullptr) continue;  // One of hyb's own.
    for (const Instruction& it : llvm::instructions(*function)) {
      if (IsIndex(it, index, axis)) derived.insert(&it);
    }
  }
  for (std::size_t next = 0; next < derived.size(); ++next) {
    for (const llvm::Use& use : derived[next]->uses()) {
      const llvm::User* user = use.getUser();
      const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (llvm::isa<llvm::StoreInst>(user)) {
        const Value* variable = llvm::getUnderlyingObject(user->getOperand(1));
        if (use.getOperandNo() == 0 && llvm::isa<llvm::AllocaInst>(variable)) derived.insert(variable);
      } else if (callee != nullptr && use.getOperandNo() < callee->arg_size()) {
        derived.insert(callee->getArg(use.getOperandNo()));
      } else if (llvm::isa<llvm::ReturnInst>(user)) {
        const llvm::Function* function = llvm::cast<Instruction>(user)->getFunction();
        derived.insert(function->user_begin(), function->user_end());
      } else if (llvm::isa<llvm::BinaryOperator, llvm::CastInst>(user) ||
                 (llvm::isa<llvm::LoadInst, llvm::GetElementPtrInst>(user) && use.getOperandNo() == 0)) {
        derived.insert(user);
      }
    }
  }
  return derived;
}

// Whether it is the sum in `i += step`.
bool Advances(const Value* value) {
  const auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(value);
  if (sum == nullptr || (sum->getOpcode() != Instruction::Add && sum->getOpcode() != Instruction::Sub)) return false;
  const Value* result = sum->hasOneUse() && llvm::isa<llvm::CastInst>(sum->user_back()) ? sum->user_back() : sum;
  const auto* store = result->hasOneUse() ? llvm::dyn_cast<llvm::StoreInst>(result->user_back()) : nullptr;
  return store != nullptr && llvm::any_of(sum->operand_values(), [&](const Value* term) {
           if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(term)) term = cast->getOperand(0);
           return llvm::getLoadStorePointerOperand(term) == store->getPointerOperand();
         });
}

// Whether the client's code goes by the index in y or z, and neither steps through that side, nor divides its work by
// that side's size, nor folds it into x.
bool NeedsRows(llvm::ArrayRef<const llvm::Function*> functions, Intrinsic index, Intrinsic size) {
  const Values widths = DerivedFrom(functions, size, 0);
  return llvm::any_of(std::array{1U, 2U}, [&](unsigned axis) {
    const Values indices = DerivedFrom(functions, index, axis);
    const auto folds = [&](const Value* value) {
      const auto* product = llvm::dyn_cast<llvm::MulOperator>(value);
      return product != nullptr && widths.contains(product);
    };
    if (indices.empty() || llvm::any_of(indices, folds)) return false;
    const Values sizes = DerivedFrom(functions, size, axis);
    const auto is_subscript = [](const Value* value) {
      return value->getType()->isIntegerTy() && llvm::any_of(value->users(), llvm::IsaPred<llvm::GetElementPtrInst>);
    };
    if (!sizes.empty() && llvm::none_of(indices, is_subscript)) return false;
    return llvm::none_of(sizes, [&](const Value* value) {
      const auto* it = llvm::dyn_cast<Instruction>(value);
      return Advances(value) || (it != nullptr && it->isIntDivRem() && sizes.contains(it->getOperand(1)));
    });
  });
}

// Whether `value` is inline PTX with one of `words` in it. It is lowered only later, for each kernel.
bool AssemblyHas(const Value& value, std::initializer_list<llvm::StringRef> words) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const auto* assembly = call != nullptr ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  return assembly != nullptr && llvm::any_of(words, [&](llvm::StringRef word) {
           return llvm::StringRef(assembly->getAsmString()).contains(word);
         });
}

// Follows copies of the pointer through variables and calls.
bool IsWrittenThrough(const llvm::Argument& pointer) {
  llvm::SetVector<const Value*> copies;
  copies.insert(&pointer);
  for (std::size_t next = 0; next < copies.size(); ++next) {
    const bool is_variable = llvm::isa<llvm::AllocaInst>(copies[next]);
    for (const llvm::Use& use : copies[next]->uses()) {
      const llvm::User* user = use.getUser();
      const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (is_variable) {
        if (llvm::isa<llvm::LoadInst>(user)) copies.insert(user);
      } else if (llvm::isa<llvm::StoreInst>(user)) {
        if (use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex()) return true;
        if (llvm::isa<llvm::AllocaInst>(user->getOperand(1))) copies.insert(user->getOperand(1));
      } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst, llvm::MemIntrinsic>(user)) {
        if (use.getOperandNo() == 0) return true;
      } else if (AssemblyHas(*user, {"st.", "atom.", "red."})) {
        return true;
      } else if (callee != nullptr && use.getOperandNo() < callee->arg_size()) {
        copies.insert(callee->getArg(use.getOperandNo()));
      } else if (llvm::isa<llvm::ReturnInst>(user)) {
        const llvm::Function* function = llvm::cast<Instruction>(user)->getFunction();
        copies.insert(function->user_begin(), function->user_end());
      } else if (llvm::isa<llvm::GetElementPtrInst, llvm::CastInst, llvm::PHINode, llvm::SelectInst>(user)) {
        copies.insert(user);
      }
    }
  }
  return false;
}

}  // namespace

bool UsesDynamicShared(llvm::Function& kernel) {
  return llvm::any_of(GlobalsBehind(kernel), [](const llvm::GlobalVariable* global) {
    return global->getAddressSpace() == hub::kSharedSpace && global->isDeclaration();
  });
}

void NoteHabits(llvm::Function& kernel, Signature& signature) {
  if (kernel.isDeclaration() || kernel.arg_size() != signature.parameters.size()) return;
  signature.fits_any_block = true;
  for (const llvm::GlobalVariable* global : GlobalsBehind(kernel)) {
    if (global->getAddressSpace() == hub::kSharedSpace) signature.fits_any_block = false;
  }
  const std::vector<const llvm::Function*> functions = GlobalsBehind<llvm::Function>(kernel);
  for (const llvm::Function* function : functions) {
    const llvm::StringRef name = function->getName();
    if (name.starts_with("hyb.warp.") || name == hub::NameOf(Intrinsic::kBarrier)) signature.fits_any_block = false;
    if (name == hub::kNamedSync || hub::blocks::ReachesBeyondBlock(*function)) signature.fits_any_block = false;
    for (const llvm::BasicBlock& block : *function) {
      for (const Instruction& it : block) {
        if (AssemblyHas(it, {"shfl", "vote", "match", "redux", "activemask", "bar", "%lane", "%warp"})) {
          signature.fits_any_block = false;
        }
      }
    }
  }
  signature.needs_rows = NeedsRows(functions, Intrinsic::kBlockId, Intrinsic::kGridSize) ||
                         NeedsRows(functions, Intrinsic::kThreadId, Intrinsic::kBlockSize);
  for (const auto& [argument, parameter] : llvm::zip(kernel.args(), signature.parameters)) {
    if (parameter.read_only && parameter.type.kind == Type::Kind::kPointer)
      parameter.read_only = !IsWrittenThrough(argument);
  }
  NoteFootprints(kernel, signature);
}

}  // namespace hyb::front::cuda
