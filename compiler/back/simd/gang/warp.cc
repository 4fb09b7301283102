#include <llvm/IR/IntrinsicsX86.h>

#include "compiler/back/simd/gang/emit.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::gang {
namespace {

using llvm::Value;

std::optional<llvm::SmallVector<int>> ConstantLanes(const Value* sources) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(sources);
  if (constant == nullptr) return std::nullopt;
  llvm::SmallVector<int> lanes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto* source = llvm::dyn_cast_if_present<llvm::ConstantInt>(constant->getAggregateElement(lane));
    if (source == nullptr) return std::nullopt;
    lanes.push_back(static_cast<int>(source->getZExtValue()));
  }
  return lanes;
}

Value* Permute(Gang& gang, Value* values, Value* sources) {
  llvm::IRBuilder<>& builder = gang.builder();
  if (const auto lanes = ConstantLanes(sources)) return builder.CreateShuffleVector(values, *lanes);
  if (gang.target().isa() == Target::Isa::kAvx512) {
    const auto half = [&](Value* vector, unsigned which) {
      return builder.CreateShuffleVector(vector, llvm::createSequentialMask(which * kWarpSize / 2, kWarpSize / 2, 0));
    };
    const auto permute = [&](unsigned which) {
      return builder.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512, {},
                                     {half(values, 0), half(sources, which), half(values, 1)});
    };
    return Concatenate(builder, {permute(0), permute(1)});
  }
  llvm::AllocaInst* const array = gang.NewArray(builder.getInt32Ty());
  builder.CreateLifetimeStart(array);
  builder.CreateAlignedStore(values, array, array->getAlign());
  Value* const result = Gather(gang, builder.getInt32Ty(), builder.CreateGEP(builder.getInt32Ty(), array, sources));
  builder.CreateLifetimeEnd(array);
  return result;
}

Lowered Shuffle(Gang& gang, const Value* value, const Value* source) {
  if (gang.patterns().Of(value).uniform()) return {.bases = {gang.Scalar(value)}};
  llvm::IRBuilder<>& builder = gang.builder();
  // An inactive lane gives any value, but not poison.
  Value* const values = builder.CreateFreeze(gang.Vector(value));
  Value* lane = gang.ScalarOrVector(source);
  if (!llvm::isa<llvm::Constant>(lane)) lane = builder.CreateFreeze(lane);
  lane = builder.CreateAnd(lane, kWarpSize - 1);
  if (!lane->getType()->isVectorTy()) return {.bases = {builder.CreateExtractElement(values, lane)}};
  return {.vector = Permute(gang, values, lane)};
}

Lowered Ballot(Gang& gang, const Value* members, const Value* predicate) {
  llvm::IRBuilder<>& builder = gang.builder();
  Value* const votes = Intersection(builder, gang.mask(), LanesWhere(gang, predicate)).bits;
  if (gang.patterns().Of(members).uniform()) return {.bases = {builder.CreateAnd(votes, gang.Scalar(members))}};
  return {.vector = builder.CreateAnd(gang.Splat(votes), gang.Vector(members))};
}

Lowered WholeGang(Gang& gang, const Value* predicate) {
  llvm::IRBuilder<>& builder = gang.builder();
  const LaneSet against = Intersection(builder, gang.mask(), Complement(builder, LanesWhere(gang, predicate)));
  return {.bases = {builder.CreateNot(Any(builder, against))}};
}

}  // namespace

Lowered EmitWarpOperation(Gang& gang, const llvm::CallInst& call) {
  const std::optional<hub::Intrinsic> intrinsic = hub::IntrinsicOf(call);
  if (intrinsic == hub::Intrinsic::kWarpShuffle) return Shuffle(gang, call.getArgOperand(1), call.getArgOperand(2));
  if (intrinsic == hub::Intrinsic::kWarpBallot) return Ballot(gang, call.getArgOperand(0), call.getArgOperand(1));
  if (intrinsic == hub::Intrinsic::kWholeGang) return WholeGang(gang, call.getArgOperand(0));
  return {.bases = {gang.mask().bits}};
}

}  // namespace hyb::back::simd::gang
