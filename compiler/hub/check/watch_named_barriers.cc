#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/check/steps.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/waits/named_barriers.h"

namespace hyb::hub::check {
namespace {

using blocks::CallsTo;

void Watch(Probes& probes, llvm::CallInst& call, llvm::Value* number, llvm::Value* threads, bool waits) {
  llvm::IRBuilder<> builder(call.getNextNode());
  if (waits) probes.Call(builder, abi::check::kNamedLeave, number);
  builder.SetInsertPoint(&call);
  probes.ChooseFirstOf(builder, Emit(builder, Intrinsic::kWarpBallot, {builder.getInt32(~0U), builder.getTrue()}));
  probes.Call(builder, abi::check::kNamedArrive, {number, threads, builder.getInt32(waits ? 1 : 0)});
}

}  // namespace

bool HasNamedBarriers(llvm::Function& kernel) {
  return !CallsTo(kNamedSync, kernel).empty() || !CallsTo(kNamedArrive, kernel).empty();
}

bool MayArriveAtBlockBarrier(llvm::Function& kernel) {
  return llvm::any_of(CallsTo(kNamedArrive, kernel), [](const llvm::CallInst* call) {
    const auto* number = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(0));
    return number != nullptr && number->isZero();
  });
}

void WatchNamedBarriers(Probes& probes) {
  llvm::Function& kernel = probes.kernel();
  for (const llvm::StringRef kind : {kNamedSync, kNamedArrive}) {
    for (llvm::CallInst* call : CallsTo(kind, kernel))
      Watch(probes, *call, call->getArgOperand(0), call->getArgOperand(1), kind == kNamedSync);
  }
  if (!MayArriveAtBlockBarrier(kernel)) return;
  llvm::Value* zero = llvm::IRBuilder<>(kernel.getContext()).getInt32(0);
  for (llvm::CallInst* call : CallsTo(NameOf(Intrinsic::kBarrier), kernel))
    Watch(probes, *call, zero, zero, /*waits=*/true);
}

}  // namespace hyb::hub::check
