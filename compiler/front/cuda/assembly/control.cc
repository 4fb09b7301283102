// Branches, a thread's end, and the block's barriers.
#include "compiler/front/cuda/assembly/instruction.h"
#include "compiler/front/cuda/assembly/special_registers.h"
#include "compiler/hub/early_calls.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::cuda::assembly {
namespace {

using hub::Intrinsic;

void Branch(Instruction& in) {
  in.Take("uni");
  llvm::BasicBlock* target = in.body().FindLabel(in.Use(0).name);
  if (target == nullptr) return in.body().Fail(fmt::format("the PTX label '{}' from outside this asm", in.Use(0).name));
  in.builder().CreateBr(target);
  in.builder().SetInsertPoint(in.body().NewBlock());
}

void Exit(Instruction& in) { hub::EmitExit(in.builder()); }

void Trap(Instruction& in) { hub::Emit(in.builder(), Intrinsic::kTrap); }

// A sleep may be of no length. But a loop that waits may count on the clobber to read memory anew.
void Sleep(Instruction& in) {
  Builder& b = in.builder();
  in.Read(0, in.TakeType());
  if (!in.body().clobbers_memory()) return;
  b.CreateFence(llvm::AtomicOrdering::AcquireRelease, b.getContext().getOrInsertSyncScopeID(hub::kBlockScope));
}

// As __syncthreads_count does it: the count is how far a counter that is never cleared moves between two barriers.
Value* CountVotes(Body& body, Value* vote) {
  constexpr llvm::StringLiteral kCounter = "__hyb_votes";  // The checker knows it by this name.
  Builder& b = body.builder();
  llvm::Type* word = b.getInt32Ty();
  Value* counter = body.module().getOrInsertGlobal(kCounter, word, [&] {
    return new llvm::GlobalVariable(body.module(), word, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
                                    llvm::UndefValue::get(word), kCounter, nullptr, llvm::GlobalValue::NotThreadLocal,
                                    hub::kSharedSpace);
  });
  const auto read = [&] {
    llvm::LoadInst* load = b.CreateLoad(word, counter);
    load->setAtomic(llvm::AtomicOrdering::Monotonic);
    return load;
  };
  Value* before = read();
  hub::Emit(b, Intrinsic::kBarrier);
  b.CreateAtomicRMW(llvm::AtomicRMWInst::Add, counter, b.CreateZExt(vote, word), llvm::Align(4),
                    llvm::AtomicOrdering::Monotonic);
  hub::Emit(b, Intrinsic::kBarrier);
  return b.CreateSub(read(), before);
}

// A barrier for the whole block is the hub's, whatever its number. The block's size is known only later.
void RequireWholeBlock(Instruction& in, std::size_t count) {
  Builder& b = in.builder();
  Value* all = b.CreateAnd(b.CreateAdd(EmitThreadsInBlock(b), b.getInt32(31)), ~31U);
  in.body().If(b.CreateICmpNE(in.Read(count, kU32), all), [&] { EmitRefusal(b, "a PTX barrier for part of a block"); });
}

void Barrier(Instruction& in) {
  Builder& b = in.builder();
  if (in.Take("warp")) {
    in.Require(in.Take("sync"));
    hub::Emit(b, Intrinsic::kWarpSync, in.Read(0, kU32));
    return;
  }
  in.Take("cta");
  in.Take("aligned");
  if (in.Take("sync")) {
    in.Use(0);
    if (in.size() == 2) RequireWholeBlock(in, 1);
    hub::Emit(b, Intrinsic::kBarrier);
    return;
  }
  const llvm::StringRef operation = in.TakeOneOf({"popc", "and", "or"});
  in.Require(in.Take("red") && !operation.empty() && in.TakeType().bits == (operation == "popc" ? 32 : 1));
  in.Use(1);
  if (in.size() == 4) RequireWholeBlock(in, 2);
  Value* vote = in.Read(in.size() == 4 ? 3 : 2, kPredicate);
  Value* count = CountVotes(in.body(), operation == "and" ? b.CreateNot(vote) : vote);
  in.Write(0, operation == "popc" ? count : operation == "or" ? b.CreateIsNotNull(count) : b.CreateIsNull(count));
}

constexpr Row kRows[] = {{"bra", Branch},      {"exit", Exit},   {"trap", Trap},
                         {"nanosleep", Sleep}, {"bar", Barrier}, {"barrier", Barrier}};

}  // namespace

llvm::ArrayRef<Row> Control() { return kRows; }

}  // namespace hyb::front::cuda::assembly
