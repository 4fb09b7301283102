#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/check/steps.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::check {
namespace {

// The labels of the two functions in shaders/include/hyb/cuda/heap.h.
constexpr llvm::StringLiteral kAllocate = "__hyb_allocate";
constexpr llvm::StringLiteral kFree = "__hyb_free";

// A probe needs the thread's rank, which there is only in the kernel. So a mark has its other arguments.
std::string MarkOf(std::string_view probe) { return fmt::format("hyb.mark.{}", probe); }

void Mark(llvm::IRBuilderBase& builder, std::string_view probe, llvm::ArrayRef<llvm::Value*> arguments) {
  const llvm::SmallVector<llvm::Type*> types(arguments.size(), builder.getInt64Ty());
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), types, false);
  builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(MarkOf(probe), type), arguments);
}

}  // namespace

void MarkHeapCalls(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const bool allocates = function.getName() == kAllocate;
    if (function.isDeclaration() || (!allocates && function.getName() != kFree)) continue;
    llvm::IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    llvm::Value* none = builder.getInt64(0);
    const auto address = [&](llvm::Value* block) { return builder.CreatePtrToInt(block, builder.getInt64Ty()); };
    Mark(builder, abi::check::kHeapEnter, allocates ? none : address(function.getArg(0)));
    for (llvm::ReturnInst* end : passes::Collect<llvm::ReturnInst>(function)) {
      builder.SetInsertPoint(end);
      Mark(builder, abi::check::kHeapLeave,
           {allocates ? address(end->getReturnValue()) : none, allocates ? function.getArg(0) : none});
    }
  }
}

void WatchHeap(Probes& probes) {
  for (const std::string_view probe : {abi::check::kHeapEnter, abi::check::kHeapLeave}) {
    for (llvm::CallInst* mark : blocks::CallsTo(MarkOf(probe), probes.kernel())) {
      llvm::IRBuilder<> builder(mark);
      probes.Call(builder, probe, llvm::SmallVector<llvm::Value*>(mark->args()));
      mark->eraseFromParent();
    }
  }
}

}  // namespace hyb::hub::check
