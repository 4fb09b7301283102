#include "compiler/hub/blocks/blocks.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cstring>

#include "compiler/hub/blocks/box.h"
#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/blocks/move_shared.h"
#include "compiler/hub/blocks/phases.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::hub::blocks {
namespace {

using abi::block_memory::Header;
using abi::block_memory::Plan;
using llvm::Value;

// Named metadata, which outlasts every back end.
constexpr llvm::StringLiteral kPlanName = "hyb.block_memory";

void SetPlan(llvm::Module& module, const Plan& plan) {
  llvm::LLVMContext& context = module.getContext();
  llvm::NamedMDNode* const node = module.getOrInsertNamedMetadata(kPlanName);
  node->clearOperands();
  const llvm::StringRef bytes(reinterpret_cast<const char*>(&plan), sizeof(plan));
  node->addOperand(llvm::MDNode::get(context, llvm::MDString::get(context, bytes)));
}

// Zeros if the source gives none.
Shape DeclaredCluster(const llvm::Function& kernel) {
  Shape cluster = {0, 0, 0};
  llvm::StringRef text = kernel.getFnAttribute(kClusterAttribute).getValueAsString();
  for (std::uint32_t& side : cluster) {
    llvm::to_integer(text.split(',').first, side);
    text = text.split(',').second;
  }
  return cluster;
}

// A cluster's slots lie in a row, in the order of its ranks.
void LowerClusterCalls(llvm::Function& kernel, Box& box) {
  for (llvm::CallInst* call : CallsTo(kClusterSize, kernel)) {
    passes::Replace(*call, box.ClusterSide(llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue()));
  }
  std::vector<llvm::CallInst*> calls = CallsTo(kClusterMap, kernel);
  llvm::append_range(calls, CallsTo(kClusterOwner, kernel));
  if (calls.empty()) return;
  Value* const first = box.SharedMemoryOf(box.FirstSlotOfCluster());
  Value* const stride = box.Word(offsetof(Header, shared_stride));
  for (llvm::CallInst* call : calls) {
    llvm::IRBuilder<> b(call);
    const auto number = [&](Value* pointer) { return b.CreatePtrToInt(pointer, b.getInt32Ty()); };
    Value* const offset = b.CreateSub(number(call->getArgOperand(0)), number(first));
    if (call->arg_size() == 1) {
      passes::Replace(*call, b.CreateUDiv(offset, stride));
      continue;
    }
    Value* const there = b.CreateAdd(b.CreateMul(call->getArgOperand(1), stride), b.CreateURem(offset, stride));
    Value* const address = b.CreatePtrAdd(first, b.CreateZExt(there, b.getInt64Ty()));
    passes::Replace(*call, b.CreateAddrSpaceCast(address, call->getType()));
  }
}

}  // namespace

std::uint32_t StartPlan(llvm::Module& module, std::uint32_t argument_bytes, const Shape& block, bool too_large) {
  const llvm::Function* const kernel = module.getFunction(kKernelName);
  const bool declares = kernel != nullptr && kernel->hasFnAttribute(kClusterAttribute);
  if (!too_large && !declares && llvm::none_of(module, ReachesBeyondBlock)) return argument_bytes;
  const Plan plan = {.header_at = static_cast<std::uint32_t>(RoundUp(argument_bytes, alignof(Header))),
                     .shared_alignment = too_large ? 1U : 0U,
                     .threads = static_cast<std::uint32_t>(Volume(block)),
                     .cluster = declares ? DeclaredCluster(*kernel) : Shape{0, 0, 0}};
  SetPlan(module, plan);
  const std::uint32_t bytes = plan.header_at + sizeof(Header);
  if (llvm::GlobalVariable* const shorter = module.getNamedGlobal(kArgumentsName)) {
    shorter->setName("");
    llvm::GlobalVariable* const longer = DeclareArguments(module, bytes);
    longer->copyAttributesFrom(shorter);
    shorter->replaceAllUsesWith(longer);
    shorter->eraseFromParent();
  }
  return bytes;
}

std::optional<Plan> PlanOf(const llvm::Module& module) {
  const llvm::NamedMDNode* const node = module.getNamedMetadata(kPlanName);
  if (node == nullptr) return std::nullopt;
  const llvm::StringRef bytes = llvm::cast<llvm::MDString>(node->getOperand(0)->getOperand(0))->getString();
  Plan plan;
  std::memcpy(&plan, bytes.data(), std::min(bytes.size(), sizeof(plan)));
  return plan;
}

std::uint64_t PrivateBytes(llvm::Function& kernel) {
  std::uint64_t bytes = 0;
  for (const llvm::AllocaInst* array : passes::Collect<llvm::AllocaInst>(kernel)) {
    bytes += *array->getAllocationSize(kernel.getDataLayout());
  }
  return bytes;
}

absl::Status UseBlockMemory(passes::Unit& unit) {
  std::optional<Plan> plan = PlanOf(unit.module);
  if (!plan || !unit.options.block) return absl::OkStatus();
  llvm::Function& kernel = unit.kernel;
  llvm::EliminateUnreachableBlocks(kernel);
  const auto calls = [&](llvm::StringRef name) { return !CallsTo(name, kernel).empty(); };
  const bool maps = calls(kClusterMap) || calls(kClusterOwner);
  plan->waits_for_grid = calls(kGridBarrier);
  plan->has_phases = plan->waits_for_grid || calls(kClusterBarrier);

  Box box(kernel, *plan, /*by_clusters=*/maps);
  LowerClusterCalls(kernel, box);
  if (plan->shared_alignment != 0 || maps || plan->has_phases) {
    HYB_RETURN_IF_ERROR(MoveSharedMemory(kernel, box, *plan));
  }
  if (plan->has_phases) {
    HYB_RETURN_IF_ERROR(SplitIntoPhases(kernel, *unit.options.block, box, *plan));
  } else if (unit.options.private_bytes != 0 && PrivateBytes(kernel) > unit.options.private_bytes) {
    HYB_RETURN_IF_ERROR(MovePrivateArrays(kernel, *unit.options.block, box, *plan));
  }
  SetPlan(unit.module, *plan);
  unit.optimizer.Run(kernel, "infer-address-spaces,early-cse,dce");
  return absl::OkStatus();
}

}  // namespace hyb::hub::blocks
