// Atomic operations, fences, and barriers in memory.
#include "compiler/front/cuda/assembly/addresses.h"
#include "compiler/front/cuda/assembly/reals.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::cuda::assembly {
namespace {

using Operation = llvm::AtomicRMWInst::BinOp;
using Ordering = llvm::AtomicOrdering;

// A place in memory, and how it is to be ordered.
struct Cell {
  Value* pointer;
  Ordering ordering;
  llvm::SyncScope::ID scope;
};

llvm::Align AlignmentOf(const llvm::Type* type) { return llvm::Align(type->getPrimitiveSizeInBits() / 8); }

Value* Load(Builder& b, const Cell& cell, llvm::Type* type, Ordering ordering) {
  llvm::LoadInst* load = b.CreateAlignedLoad(type, cell.pointer, AlignmentOf(type));
  load->setAtomic(ordering, cell.scope);
  return load;
}

Value* Modify(Builder& b, const Cell& cell, Operation operation, Value* operand) {
  return b.CreateAtomicRMW(operation, cell.pointer, operand, AlignmentOf(operand->getType()), cell.ordering,
                           cell.scope);
}

Value* CompareAndSwap(Builder& b, const Cell& cell, Value* expected, Value* wanted) {
  const Ordering on_failure = llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(cell.ordering);
  return b.CreateExtractValue(b.CreateAtomicCmpXchg(cell.pointer, expected, wanted, AlignmentOf(wanted->getType()),
                                                    cell.ordering, on_failure, cell.scope),
                              0);
}

// Replaces the cell's bits by what `change` makes of them, and gives the old ones.
Value* Update(Body& body, const Cell& cell, llvm::Type* type, llvm::function_ref<Value*(Value*)> change) {
  Builder& b = body.builder();
  return body.Repeat(Load(b, cell, type, Ordering::Monotonic), [&](Value* expected) {
    Value* seen = CompareAndSwap(b, cell, expected, change(expected));
    return std::pair(seen, b.CreateICmpNE(seen, expected));
  });
}

Value* AddReals(Instruction& in, const Cell& cell, Type type, Value* operand) {
  Builder& b = in.builder();
  if (type.bits > 16) return Modify(b, cell, Operation::FAdd, Decode(b, operand, type));
  in.Take("noftz");
  return Update(in.body(), cell, operand->getType(), [&](Value* old) {
    llvm::SmallVector<Value*> sums;
    for (unsigned element = 0; element < type.count; ++element) {
      const auto term = [&](Value* bits) { return Decode(b, Unpack(b, bits, type.bits, element), type); };
      sums.push_back(Round(b, {b.CreateFAdd(term(old), term(operand))}, type, Rounding::kNearest));
    }
    return Pack(b, sums);
  });
}

// A counter that runs round between 0 and `limit`.
Value* Step(Body& body, const Cell& cell, Value* limit, bool up) {
  Builder& b = body.builder();
  return Update(body, cell, limit->getType(), [&](Value* old) {
    if (up) return b.CreateSelect(b.CreateICmpUGE(old, limit), Number(old, 0), b.CreateAdd(old, Number(old, 1)));
    Value* less = b.CreateSub(old, Number(old, 1));
    return b.CreateSelect(b.CreateICmpUGE(less, limit), limit, less);
  });
}

struct Native {
  llvm::StringLiteral name;
  Operation if_signed;
  Operation otherwise;
};
constexpr Native kNative[] = {{"add", Operation::Add, Operation::Add},    {"and", Operation::And, Operation::And},
                              {"or", Operation::Or, Operation::Or},       {"xor", Operation::Xor, Operation::Xor},
                              {"exch", Operation::Xchg, Operation::Xchg}, {"min", Operation::Min, Operation::UMin},
                              {"max", Operation::Max, Operation::UMax}};

// atom, and red, which has no result.
void Atomic(Instruction& in) {
  Builder& b = in.builder();
  const std::size_t address = in.opcode() == "atom" ? 1 : 0;
  const Type type = in.TakeType();
  if (type.bits < 16) return in.Refuse();
  const Cell cell{ReadAddress(in, address, TakeSpace(in).value_or(hub::kGenericSpace)),
                  TakeOrdering(in).value_or(Ordering::Monotonic), TakeScope(in)};
  DropCacheHints(in);
  Value* operand = in.Read(address + 1, type);
  const auto apply = [&]() -> Value* {
    if (in.Take("cas")) return CompareAndSwap(b, cell, operand, in.Read(address + 2, type));
    if (type.is_real()) return in.Take("add") ? AddReals(in, cell, type, operand) : nullptr;
    for (const Native& row : kNative) {
      if (in.Take(row.name)) return Modify(b, cell, type.is_signed() ? row.if_signed : row.otherwise, operand);
    }
    const llvm::StringRef step = in.TakeOneOf({"inc", "dec"});
    return step.empty() ? nullptr : Step(in.body(), cell, operand, step == "inc");
  };
  Value* old = apply();
  in.Require(old != nullptr);
  if (old != nullptr && address == 1) in.Write(0, old, type);
}

void Fence(Instruction& in) {
  const bool total = in.opcode() == "membar" || in.Take("sc");
  if (!total) in.TakeOneOf({"acq_rel", "acquire", "release"});
  in.builder().CreateFence(total ? Ordering::SequentiallyConsistent : Ordering::AcquireRelease, TakeScope(in));
}

// An mbarrier is two words: the arrivals that are pending, below the phase's parity; and those that a phase expects.
// The state that an arrival gives is the first word as it was.
constexpr std::uint32_t kPhaseBit = 1U << 31;

Cell BarrierAt(Instruction& in, std::size_t index) {
  TakeOrdering(in);
  in.Take("cta");
  in.Require(in.TakeType().bits == 64);
  return {ReadAddress(in, index, TakeSpace(in).value_or(hub::kGenericSpace)), Ordering::AcquireRelease,
          in.builder().getContext().getOrInsertSyncScopeID(hub::kBlockScope)};
}

Cell Expected(Builder& b, const Cell& barrier) {
  return {b.CreatePtrAdd(barrier.pointer, b.getInt64(4)), Ordering::Monotonic, barrier.scope};
}

Value* Arrive(Body& body, const Cell& barrier, Value* count) {
  Builder& b = body.builder();
  return Update(body, barrier, b.getInt32Ty(), [&](Value* old) {
    Value* rest = b.CreateSub(old, count);
    Value* expected = Load(b, Expected(b, barrier), b.getInt32Ty(), Ordering::Monotonic);
    Value* next_phase = b.CreateOr(b.CreateXor(rest, kPhaseBit), expected);
    return b.CreateSelect(b.CreateIsNull(b.CreateAnd(rest, ~kPhaseBit)), next_phase, rest);
  });
}

void MemoryBarrier(Instruction& in) {
  Builder& b = in.builder();
  const llvm::StringRef action = in.TakeOneOf({"init", "inval", "arrive", "arrive_drop", "test_wait", "pending_count"});
  if (action == "pending_count") return in.Write(0, b.CreateAnd(in.Read(1, in.TakeIntegerType()), ~kPhaseBit));
  const Cell barrier = BarrierAt(in, action.starts_with("in") ? 0 : 1);
  if (action == "init") {
    for (const Cell& word : {barrier, Expected(b, barrier)})
      b.CreateAlignedStore(in.Read(1, kU32), word.pointer, llvm::Align(4));
  } else if (action == "test_wait") {
    Value* phase = in.Take("parity") ? b.CreateShl(in.Read(2, kU32), 31) : in.Read(2, kU32);
    in.Write(0, b.CreateIsNeg(b.CreateXor(Load(b, barrier, b.getInt32Ty(), Ordering::Acquire), phase)));
  } else if (action.starts_with("arrive")) {
    in.Take("noComplete");
    Value* count = in.size() > 2 ? in.Read(2, kU32) : b.getInt32(1);
    if (action == "arrive_drop") Modify(b, Expected(b, barrier), Operation::Sub, count);
    in.Write(0, Arrive(in.body(), barrier, count));
  } else {
    in.Require(action == "inval");
  }
}

constexpr Row kRows[] = {
    {"atom", Atomic}, {"red", Atomic}, {"fence", Fence}, {"membar", Fence}, {"mbarrier", MemoryBarrier}};

}  // namespace

// The copies are over already. Without .noinc, the barrier expects one more arrival and gets it.
void ArriveAfterCopies(Instruction& in) {
  in.Require(in.Take("arrive"));
  const Cell barrier = BarrierAt(in, 0);
  if (in.Take("noinc")) Arrive(in.body(), barrier, in.builder().getInt32(1));
}

llvm::ArrayRef<Row> Atomics() { return kRows; }

}  // namespace hyb::front::cuda::assembly
