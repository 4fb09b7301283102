#include "compiler/hub/check/steps.h"
#include "compiler/hub/intrinsic_table.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::check {
namespace {

// Calls in different branches join only if they are of one kind. These ballots join whatever the calls are, so the
// votes tell the kinds apart.
llvm::Value* LanesAtTheSameKind(llvm::IRBuilder<>& builder, const llvm::CallInst& call) {
  llvm::Value* lanes = builder.getInt32(~0U);
  for (const Intrinsic other : {Intrinsic::kWarpShuffle, Intrinsic::kWarpBallot}) {
    const bool vote = IntrinsicOf(call) != other;
    llvm::Value* votes = Emit(builder, Intrinsic::kWarpBallot, {call.getArgOperand(0), builder.getInt1(vote)});
    lanes = builder.CreateAnd(vote ? votes : builder.CreateNot(votes), lanes);
  }
  return lanes;
}

}  // namespace

void WatchWarpOperations(Probes& probes) {
  const std::vector<llvm::CallInst*> calls = passes::Collect<llvm::CallInst>(probes.kernel());
  for (llvm::CallInst* call : llvm::reverse(calls)) {
    if (!HasTrait(*call, kWarpWide) || !HasTrait(*call, kCommunicates)) continue;
    llvm::IRBuilder<> builder(call);
    llvm::Value* members = call->getArgOperand(0);
    llvm::Value* present = LanesAtTheSameKind(builder, *call);
    probes.ChooseFirstOf(builder, present);
    probes.Call(builder, abi::check::kWarp,
                {probes.AddSite(*call), members, present, builder.getInt32(HasTrait(*call, kOrdersMemory) ? 1 : 0)});
  }
}

}  // namespace hyb::hub::check
