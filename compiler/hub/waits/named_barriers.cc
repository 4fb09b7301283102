// A barrier's word has the number of times that it has been passed in its upper half, and the warps that have arrived
// since in its lower. One lane of each warp counts and waits for it.
#include "compiler/hub/waits/named_barriers.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <optional>
#include <vector>

#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/early_calls.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::hub {
namespace {

using blocks::CallsTo;
using llvm::CallInst;
using llvm::Value;
using Builder = llvm::IRBuilder<>;

constexpr unsigned kHalfBits = 16;
constexpr llvm::AtomicOrdering kRelaxed = llvm::AtomicOrdering::Monotonic;

Value* ThreadsInWholeWarps(Builder& b) {
  Value* threads = b.getInt32(1);
  for (const unsigned axis : {0, 1, 2})
    threads = b.CreateMul(threads, Emit(b, Intrinsic::kBlockSize, b.getInt32(axis)));
  return b.CreateAnd(b.CreateAdd(threads, b.getInt32(kWarpSize - 1)), ~(kWarpSize - 1));
}

Value* Rank(Builder& b, const Shape& block) {
  Value* rank = b.getInt32(0);
  for (const unsigned axis : {2, 1, 0}) {
    if (block[axis] == 1) continue;
    rank = b.CreateAdd(b.CreateMul(rank, b.getInt32(block[axis])), Emit(b, Intrinsic::kThreadId, b.getInt32(axis)));
  }
  return rank;
}

std::optional<std::uint64_t> Known(const Value* value) {
  const auto* const constant = llvm::dyn_cast<llvm::ConstantInt>(value);
  return constant != nullptr ? std::optional(constant->getZExtValue()) : std::nullopt;
}

bool IsForWholeBlock(const CallInst& call, const Shape& block) {
  const std::optional<std::uint64_t> threads = Known(call.getArgOperand(1));
  return threads == 0 || threads == RoundUp(Volume(block), kWarpSize);
}

bool MayMeetWholeBlock(const CallInst& arrival, std::optional<std::uint64_t> number, const Shape& block) {
  const std::optional<std::uint64_t> own = Known(arrival.getArgOperand(0));
  return (!own || !number || own == number) && (!Known(arrival.getArgOperand(1)) || IsForWholeBlock(arrival, block));
}

void CheckCount(CallInst& call, bool waits) {
  Value* threads = call.getArgOperand(1);
  if (waits && Known(threads) == 0) return;
  Builder b(&call);
  Value* const all = ThreadsInWholeWarps(b);
  if (waits) threads = b.CreateSelect(b.CreateIsNull(threads), all, threads);
  call.setArgOperand(1, threads);
  Value* const wrong = b.CreateOr(b.CreateIsNotNull(b.CreateAnd(threads, kWarpSize - 1)),
                                  b.CreateICmpUGE(b.CreateSub(threads, b.getInt32(1)), all));
  b.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(wrong, &call, /*Unreachable=*/true));
  EmitTrap(b, "a named barrier's count is not a multiple of 32, from one warp to the whole block");
}

void MakeBlockBarrier(CallInst& call) {
  Builder b(&call);
  Emit(b, Intrinsic::kBarrier);
  call.eraseFromParent();
}

llvm::GlobalVariable* DeclareWords(llvm::Function& kernel, const Shape& block) {
  Builder b(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (llvm::Instruction& it : llvm::make_early_inc_range(kernel.getEntryBlock())) {
    if (llvm::isa<llvm::AllocaInst>(it) && b.GetInsertPoint()->comesBefore(&it)) it.moveBefore(&*b.GetInsertPoint());
  }
  auto* const type = llvm::ArrayType::get(b.getInt32Ty(), kNamedBarriers);
  auto* const words = new llvm::GlobalVariable(*kernel.getParent(), type, false, llvm::GlobalValue::InternalLinkage,
                                               llvm::UndefValue::get(type), "named_barriers", nullptr,
                                               llvm::GlobalValue::NotThreadLocal, kSharedSpace);
  words->setAlignment(llvm::Align(4));
  Value* const is_first = b.CreateIsNull(Rank(b, block));
  Builder first(llvm::SplitBlockAndInsertIfThen(is_first, Emit(b, Intrinsic::kBarrier), /*Unreachable=*/false));
  for (unsigned number = 0; number < kNamedBarriers; ++number) {
    first.CreateStore(first.getInt32(0), first.CreateConstGEP1_32(first.getInt32Ty(), words, number));
  }
  return words;
}

void Lower(CallInst& call, bool waits, llvm::GlobalVariable& words, const Shape& block) {
  Builder b(&call);
  const llvm::SyncScope::ID scope = b.getContext().getOrInsertSyncScopeID(kBlockScope);
  Value* const all = b.getInt32(~0U);
  Value* const one = b.getInt32(1);
  b.CreateFence(llvm::AtomicOrdering::AcquireRelease, scope);
  Value* const present = Emit(b, Intrinsic::kWarpBallot, {all, b.getTrue()});
  Value* const leader = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, present, b.getFalse());
  Value* const leads = b.CreateICmpEQ(b.CreateAnd(Rank(b, block), kWarpSize - 1), leader);
  llvm::Instruction* const counted = llvm::SplitBlockAndInsertIfThen(leads, &call, /*Unreachable=*/false);

  b.SetInsertPoint(counted);
  Value* const threads =
      IsForWholeBlock(call, block) ? b.getInt32(RoundUp(Volume(block), kWarpSize)) : call.getArgOperand(1);
  Value* const warps =
      b.CreateBinaryIntrinsic(llvm::Intrinsic::umax, b.CreateUDiv(threads, b.getInt32(kWarpSize)), one);
  Value* const word = b.CreateGEP(b.getInt32Ty(), &words, b.CreateAnd(call.getArgOperand(0), kNamedBarriers - 1));
  const auto add = [&](Value* amount) {
    return b.CreateAtomicRMW(llvm::AtomicRMWInst::Add, word, amount, llvm::Align(4), kRelaxed, scope);
  };
  // Warps may arrive for the next time before the last of this time has opened the barrier.
  Value* const before = add(one);
  Value* const ticket = b.CreateAnd(before, (1U << kHalfBits) - 1);
  Value* const is_last = b.CreateIsNull(b.CreateURem(b.CreateAdd(ticket, one), warps));
  add(b.CreateSelect(is_last, b.CreateSub(b.getInt32(1U << kHalfBits), warps), b.getInt32(0)));
  if (waits) {
    Value* const times = b.CreateAdd(b.CreateAdd(b.CreateLShr(before, kHalfBits), b.CreateUDiv(ticket, warps)), one);
    Value* const open = b.CreateShl(times, kHalfBits);
    llvm::BasicBlock* const wait = counted->getParent()->splitBasicBlock(counted, "wait");
    b.SetInsertPoint(counted);
    llvm::LoadInst* const now = b.CreateLoad(b.getInt32Ty(), word);
    now->setAtomic(kRelaxed, scope);
    b.CreateCondBr(b.CreateIsNeg(b.CreateSub(now, open)), wait, call.getParent());
    counted->eraseFromParent();
    b.SetInsertPoint(&call);
    b.CreateFence(llvm::AtomicOrdering::AcquireRelease, scope);
    Emit(b, Intrinsic::kWarpSync, all);
  }
  call.eraseFromParent();
}

}  // namespace

void EmitNamedBarrier(llvm::IRBuilderBase& builder, llvm::StringRef kind, Value* number, Value* threads) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  CallInst* const call = builder.CreateCall(
      module.getOrInsertFunction(kind, builder.getVoidTy(), number->getType(), threads->getType()), {number, threads});
  call->setConvergent();
  call->setDoesNotThrow();
}

void ExposeBlockBarriers(llvm::Module& module) {
  llvm::Function* const sync = module.getFunction(kNamedSync);
  if (sync == nullptr || module.getFunction(kNamedArrive) != nullptr) return;
  for (llvm::User* user : llvm::to_vector(sync->users())) {
    auto* const call = llvm::dyn_cast<CallInst>(user);
    if (call == nullptr) continue;
    if (Known(call->getArgOperand(1)) == 0) {
      MakeBlockBarrier(*call);
      continue;
    }
    Builder b(call);
    llvm::Instruction* whole = nullptr;
    llvm::Instruction* part = nullptr;
    Value* const is_whole = b.CreateICmpEQ(call->getArgOperand(1), ThreadsInWholeWarps(b));
    llvm::SplitBlockAndInsertIfThenElse(is_whole, call, &whole, &part);
    b.SetInsertPoint(whole);
    Emit(b, Intrinsic::kBarrier);
    call->moveBefore(part);
  }
}

void CheckBarrierCounts(llvm::Function& kernel) {
  for (CallInst* sync : CallsTo(kNamedSync, kernel)) CheckCount(*sync, /*waits=*/true);
  for (CallInst* arrival : CallsTo(kNamedArrive, kernel)) CheckCount(*arrival, /*waits=*/false);
}

void LowerNamedBarriers(llvm::Function& kernel, const Shape& block) {
  if (kernel.getParent()->getFunction(kNamedSync) == nullptr &&
      kernel.getParent()->getFunction(kNamedArrive) == nullptr)
    return;
  const std::vector<CallInst*> arrivals = CallsTo(kNamedArrive, kernel);
  // The block's own barrier is number 0.
  const auto meets_block_barrier = [&](const CallInst* arrival) {
    return Known(arrival->getArgOperand(0)) == 0 && IsForWholeBlock(*arrival, block);
  };
  if (llvm::any_of(arrivals, meets_block_barrier)) {
    for (CallInst* barrier : CallsTo(NameOf(Intrinsic::kBarrier), kernel)) {
      Builder b(barrier);
      EmitNamedBarrier(b, kNamedSync, b.getInt32(0), b.getInt32(0));
      barrier->eraseFromParent();
    }
  }
  for (CallInst* sync : CallsTo(kNamedSync, kernel)) {
    const auto meets = [&](const CallInst* it) { return MayMeetWholeBlock(*it, Known(sync->getArgOperand(0)), block); };
    if (IsForWholeBlock(*sync, block) && llvm::none_of(arrivals, meets)) MakeBlockBarrier(*sync);
  }
  const std::vector<CallInst*> syncs = CallsTo(kNamedSync, kernel);
  if (syncs.empty() && arrivals.empty()) return;
  llvm::GlobalVariable* const words = DeclareWords(kernel, block);
  for (CallInst* sync : syncs) Lower(*sync, /*waits=*/true, *words, block);
  for (CallInst* arrival : arrivals) Lower(*arrival, /*waits=*/false, *words, block);
}

}  // namespace hyb::hub
