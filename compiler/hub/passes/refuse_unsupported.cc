#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>

#include <string>

#include "compiler/hub/blocks/blocks.h"
#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/check/instrument.h"
#include "compiler/hub/diagnostics.h"
#include "compiler/hub/early_calls.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/math.h"
#include "compiler/hub/passes/passes.h"
#include "compiler/hub/waits/named_barriers.h"

namespace hyb::hub::passes {
namespace {

// What is wrong, if anything.
using Problem = std::optional<std::string>;

std::string Lacks(std::string_view what, const Unit& unit) {
  return fmt::format("{}, which device {} does not have", what, unit.options.device);
}

Problem ProblemWithIntrinsic(const llvm::CallInst& call, Intrinsic intrinsic, const Unit& unit) {
  if (intrinsic == Intrinsic::kPrint) return "the format of printf must be a string literal";
  if (intrinsic != Intrinsic::kUnsupported) return std::nullopt;
  llvm::StringRef what = "this call needs a feature";
  llvm::getConstantStringInfo(call.getArgOperand(0)->stripPointerCasts(), what);
  return Lacks(what, unit);
}

Problem ProblemWithCall(const llvm::CallInst& call, const Unit& unit) {
  if (call.isInlineAsm()) return Lacks("asm needs inline PTX assembly", unit);
  if (const std::optional<Intrinsic> intrinsic = IntrinsicOf(call)) return ProblemWithIntrinsic(call, *intrinsic, unit);
  if (IsSpaceTest(call)) {
    return Lacks("isspacep, or __isShared or its kin, of this pointer needs a test of its space at run time", unit);
  }
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) return "the callee of this indirect call is unknown";
  if (IsNamedBarrier(callee->getName()) && unit.options.schedules_threads) return std::nullopt;
  if (blocks::ReachesBeyondBlock(*callee)) {
    return blocks::PlanOf(unit.module) ? Problem() : Lacks("grid_group::sync and clusters need NVRTC", unit);
  }
  if (const auto tile = KeptTileOperation(call); tile && unit.options.keeps_tiles[static_cast<int>(*tile)]) {
    return std::nullopt;
  }
  if (callee->isTargetIntrinsic()) {
    return Lacks(fmt::format("{} needs an instruction of NVIDIA's", std::string_view(callee->getName())), unit);
  }
  if (callee->isIntrinsic() || MathOf(call) || check::IsCheckerCall(call)) return std::nullopt;

  const std::string name = llvm::demangle(callee->getName());
  if (!callee->isDeclaration()) {
    return Lacks(fmt::format("'{}' needs {}", name, callee->isVarArg() ? "variadic calls" : "recursion"), unit);
  }
  return fmt::format("function '{}' has no definition for the device", name);
}

Problem ProblemWithConstant(const llvm::Value* value) {
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(value)) {
    const bool is_table = global->isConstant() && global->hasInitializer();
    if (is_table || global->getAddressSpace() == kSharedSpace || global->getName() == kArgumentsName)
      return std::nullopt;
    return fmt::format("variable '{}' has no storage on the device", llvm::demangle(global->getName()));
  }
  if (!llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(value)) return std::nullopt;
  for (const llvm::Value* operand : llvm::cast<llvm::Constant>(value)->operands()) {
    if (Problem problem = ProblemWithConstant(operand)) return problem;
  }
  return std::nullopt;
}

Problem ProblemWith(const llvm::Instruction& instruction, const Unit& unit) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    if (Problem problem = ProblemWithCall(*call, unit)) return problem;
  } else if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    if (!llvm::isa<llvm::ConstantInt>(variable->getArraySize())) {
      return Lacks("an array of variable size, or alloca, needs a stack", unit);
    }
  } else if (llvm::isa<llvm::CallBase, llvm::IndirectBrInst>(instruction)) {
    return "exceptions and computed gotos are not supported in device code";
  }
  for (const llvm::Value* operand : instruction.operands()) {
    if (Problem problem = ProblemWithConstant(operand)) return problem;
  }
  return std::nullopt;
}

}  // namespace

absl::Status RefuseUnsupported(Unit& unit) {
  for (const llvm::Instruction& instruction : llvm::instructions(unit.kernel)) {
    if (const Problem problem = ProblemWith(instruction, unit)) return Refuse(instruction, *problem);
  }
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
