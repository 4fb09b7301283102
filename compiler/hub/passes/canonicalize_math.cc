#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/hub/elementwise.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/math.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {
namespace {

// A builtin that LLVM has no intrinsic for, such as __builtin_logb, leaves a call to the C library.
std::optional<llvm::StringRef> LibraryFunctionOf(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->isDeclaration() || callee->arg_empty()) return std::nullopt;
  const llvm::Type* real = callee->getArg(0)->getType();
  llvm::StringRef name = callee->getName();
  if (!real->isDoubleTy() && !(real->isFloatTy() && name.consume_back("f"))) return std::nullopt;
  if (callee->arg_size() == 2 && (name == "scalbn" || name == "ldexp")) return "ldexp";
  const bool known = callee->arg_size() == 1 ? name == "ilogb" || llvm::is_contained(kUnaryMath, name)
                                             : callee->arg_size() == 2 && llvm::is_contained(kBinaryMath, name);
  return known ? std::optional(name) : std::nullopt;
}

// The hub's name for what `instruction` computes, be it a call of the hub's or what a builtin of clang's leaves.
std::optional<llvm::StringRef> FunctionOf(const llvm::Instruction& instruction) {
  if (instruction.getOpcode() == llvm::Instruction::FRem) return "fmod";
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr) return MathOf(instruction) ? MathOf(instruction) : LibraryFunctionOf(instruction);
  if (call->getIntrinsicID() == llvm::Intrinsic::powi) return "pow";
  llvm::StringRef name = llvm::Intrinsic::getBaseName(call->getIntrinsicID());
  name.consume_front("llvm.");
  const bool is_math = name == "ldexp" || llvm::is_contained(kUnaryMath, name) || llvm::is_contained(kBinaryMath, name);
  return is_math ? std::optional(name) : std::nullopt;
}

// Each of these is within pow's bounds, special values included.
llvm::Value* EmitSmallPower(llvm::IRBuilderBase& builder, llvm::Value* base, const llvm::Value* power) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantFP>(power);
  if (constant == nullptr) return nullptr;
  if (constant->isExactlyValue(1)) return base;
  if (constant->isExactlyValue(2)) return builder.CreateFMul(base, base);
  if (constant->isExactlyValue(3)) return builder.CreateFMul(builder.CreateFMul(base, base), base);
  if (constant->isExactlyValue(-1)) return builder.CreateFDiv(llvm::ConstantFP::get(base->getType(), 1), base);
  return nullptr;
}

llvm::Value* EmitScalar(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> operands) {
  llvm::Type* type = operands.front()->getType();
  llvm::Type* real = type->isDoubleTy() ? type : builder.getFloatTy();
  llvm::SmallVector<llvm::Value*, 2> arguments;
  for (llvm::Value* operand : operands) {
    if (operand->getType()->isFloatingPointTy()) {
      arguments.push_back(builder.CreateFPCast(operand, real));
    } else if (name == "pow") {
      arguments.push_back(builder.CreateSIToFP(operand, real));
    } else {
      arguments.push_back(builder.CreateSExtOrTrunc(operand, builder.getInt32Ty()));
    }
  }
  llvm::Value* result = name == "pow" ? EmitSmallPower(builder, arguments[0], arguments[1]) : nullptr;
  if (result == nullptr) result = EmitMath(builder, name, arguments);
  return result->getType()->isIntegerTy() ? result : builder.CreateFPCast(result, type);
}

}  // namespace

absl::Status CanonicalizeMath(Unit& unit) {
  for (llvm::Instruction* instruction : Collect(unit.kernel)) {
    const std::optional<llvm::StringRef> name = FunctionOf(*instruction);
    if (!name) continue;
    ReplaceElementwise(*instruction, [&](llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> operands) {
      return EmitScalar(builder, *name, operands);
    });
  }
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
