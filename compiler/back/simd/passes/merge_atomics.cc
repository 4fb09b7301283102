// A locked update takes twenty cycles, and far longer if another core has the line. So a core collects its updates in a
// table, merges those to one address, and applies them when the table is full or its blocks are done.
#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/back/simd/counted_loop.h"
#include "compiler/back/simd/gang/access_groups.h"
#include "compiler/back/simd/passes/passes.h"
#include "compiler/hub/intrinsic_table.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::passes {
namespace {

using llvm::AtomicRMWInst;
using llvm::Instruction;
using llvm::Value;

constexpr std::size_t kMaxUpdatesInKernel = 8;
constexpr std::uint64_t kEntries = 4096;
constexpr std::uint64_t kSlots = 2 * kEntries;
constexpr std::uint64_t kEntriesAhead = 12;

// Collecting pauses after a table that has not even halved the updates.
constexpr std::uint64_t kPausePerEntry = 32;

bool IsToBlock(const Instruction& access) {
  const std::optional<llvm::MemoryLocation> place = llvm::MemoryLocation::getOrNone(&access);
  return place &&
         llvm::is_contained({hub::kSharedSpace, hub::kArgumentSpace}, place->Ptr->getType()->getPointerAddressSpace());
}

// Not sums of floats: their bits would depend on the grouping.
bool IsMergeable(const AtomicRMWInst& update) {
  using enum AtomicRMWInst::BinOp;
  return update.use_empty() && !update.isVolatile() && update.getOrdering() == llvm::AtomicOrdering::Monotonic &&
         update.getPointerAddressSpace() == hub::kGlobalSpace && update.getType()->getScalarSizeInBits() <= 64 &&
         llvm::is_contained({Add, Sub, And, Or, Xor, Min, Max, UMin, UMax}, update.getOperation());
}

// What a thread may run after one of `starts`.
std::vector<const Instruction*> After(llvm::ArrayRef<const Instruction*> starts) {
  std::vector<const Instruction*> later;
  llvm::df_iterator_default_set<const llvm::BasicBlock*> blocks;
  for (const Instruction* start : starts) {
    for (const Instruction* next = start->getNextNode(); next != nullptr; next = next->getNextNode())
      later.push_back(next);
    for (const llvm::BasicBlock* successor : llvm::successors(start->getParent())) {
      for (const llvm::BasicBlock* block : llvm::depth_first_ext(successor, blocks)) {
        llvm::append_range(later, llvm::make_pointer_range(*block));
      }
    }
  }
  return later;
}

// Entries are kept in the order of their arrival. A slot, chosen by the address, names the entry that may have it.
// Whatever a slot holds is checked against that entry, so only the count needs a first value.
class Table {
 public:
  Table(Unit& unit, const AtomicRMWInst& kind)
      : builder_(kind.getContext()),
        scratch_(unit.function->getArg(kScratch)),
        operation_(kind.getOperation()),
        scope_(kind.getSyncScopeID()),
        pointer_(kind.getPointerOperand()->getType()),
        type_(kind.getType()),
        kept_pause_(unit.ReserveScratch(sizeof(std::uint64_t), sizeof(std::uint64_t))),
        slots_(unit.ReserveScratch(kSlots * sizeof(std::uint16_t), sizeof(std::uint64_t))),
        addresses_(unit.ReserveScratch(kEntries * sizeof(std::uint64_t), sizeof(std::uint64_t))),
        operands_(unit.ReserveScratch(kEntries * sizeof(std::uint64_t), sizeof(std::uint64_t))) {
    llvm::BasicBlock& entry = unit.function->getEntryBlock();
    builder_.SetInsertPoint(&entry, entry.begin());
    for (Value** variable : {&count_, &merges_, &pause_}) *variable = builder_.CreateAlloca(builder_.getInt64Ty());
    builder_.CreateStore(builder_.getInt64(0), count_);
    builder_.CreateStore(builder_.getInt64(0), merges_);
    // The last call's pause goes on. What another kernel left there is seldom so small, and can only cost time.
    Value* const left = Read(kept_pause_, builder_.getInt64Ty(), builder_.getInt64(0));
    Value* const plausible = builder_.CreateICmpULE(left, builder_.getInt64(kPausePerEntry * kEntries));
    builder_.CreateStore(builder_.CreateSelect(plausible, left, builder_.getInt64(0)), pause_);
  }

  void Collect(AtomicRMWInst& update) {
    Value* const address = update.getPointerOperand();
    Instruction* direct = nullptr;
    Instruction* search = nullptr;
    builder_.SetInsertPoint(&update);
    llvm::SplitBlockAndInsertIfThenElse(builder_.CreateIsNotNull(Get(pause_)), &update, &direct, &search);
    update.moveBefore(direct);
    builder_.SetInsertPoint(direct);
    Add(pause_, -1);

    builder_.SetInsertPoint(search);
    Value* const element = builder_.CreateUDiv(builder_.CreatePtrToInt(address, builder_.getInt64Ty()),
                                               builder_.getInt64(type_->getIntegerBitWidth() / 8));
    Value* const slot = Cell(slots_, builder_.getInt16Ty(), builder_.CreateAnd(element, kSlots - 1));
    Value* const entry = builder_.CreateAnd(
        builder_.CreateZExt(builder_.CreateLoad(builder_.getInt16Ty(), slot), builder_.getInt64Ty()), kEntries - 1);
    Value* const same = builder_.CreateICmpEQ(Read(addresses_, pointer_, entry), address);
    Instruction* found = nullptr;
    Instruction* missing = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(builder_.CreateAnd(builder_.CreateICmpULT(entry, Get(count_)), same), search,
                                        &found, &missing);

    builder_.SetInsertPoint(found);
    const AtomicRMWInst::BinOp merge = operation_ == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation_;
    Value* const merged =
        llvm::buildAtomicRMWValue(merge, builder_, Read(operands_, type_, entry), update.getValOperand());
    builder_.CreateStore(merged, Cell(operands_, type_, entry));
    Add(merges_, 1);

    builder_.SetInsertPoint(missing);
    builder_.CreateStore(builder_.CreateTrunc(Get(count_), builder_.getInt16Ty()), slot);
    builder_.CreateStore(address, Cell(addresses_, pointer_, Get(count_)));
    builder_.CreateStore(update.getValOperand(), Cell(operands_, type_, Get(count_)));
    Add(count_, 1);
    ApplyIfAtLeast(kEntries, *missing);
  }

  void Finish(llvm::ReturnInst& end) {
    ApplyIfAtLeast(1, end);
    builder_.SetInsertPoint(&end);
    builder_.CreateStore(Get(pause_), Cell(kept_pause_, builder_.getInt64Ty(), builder_.getInt64(0)));
  }

 private:
  void ApplyIfAtLeast(std::uint64_t entries, Instruction& before) {
    builder_.SetInsertPoint(&before);
    Value* const count = Get(count_);
    Instruction* const end = llvm::SplitBlockAndInsertIfThen(builder_.CreateICmpUGE(count, builder_.getInt64(entries)),
                                                             &before, /*Unreachable=*/false);
    builder_.SetInsertPoint(end->getParent());
    end->removeFromParent();
    EmitCountedLoop(builder_, builder_.getInt64(0), count, [&](Value* entry) {
      // Locked instructions wait for each other's misses, unless the lines were asked for before.
      Value* const ahead = builder_.CreateAdd(entry, builder_.getInt64(kEntriesAhead));
      Value* const line =
          Read(addresses_, pointer_, builder_.CreateSelect(builder_.CreateICmpULT(ahead, count), ahead, entry));
      builder_.CreateIntrinsic(llvm::Intrinsic::prefetch, {pointer_},
                               {line, builder_.getInt32(1), builder_.getInt32(3), builder_.getInt32(1)});
      Value* const address = Read(addresses_, pointer_, entry);
      builder_.CreateAtomicRMW(operation_, address, Read(operands_, type_, entry), {}, llvm::AtomicOrdering::Monotonic,
                               scope_);
    });
    Value* const in_vain = builder_.CreateICmpULT(Get(merges_), count);
    Value* const pause = builder_.CreateMul(count, builder_.getInt64(kPausePerEntry));
    builder_.CreateStore(builder_.CreateSelect(in_vain, pause, builder_.getInt64(0)), pause_);
    builder_.CreateStore(builder_.getInt64(0), count_);
    builder_.CreateStore(builder_.getInt64(0), merges_);
    builder_.Insert(end);
  }

  Value* Get(Value* variable) { return builder_.CreateLoad(builder_.getInt64Ty(), variable); }
  void Add(Value* variable, std::int64_t step) {
    builder_.CreateStore(builder_.CreateAdd(Get(variable), builder_.getInt64(step)), variable);
  }
  Value* Cell(std::uint64_t array, llvm::Type* type, Value* index) {
    return builder_.CreateGEP(type, builder_.CreatePtrAdd(scratch_, builder_.getInt64(array)), index);
  }
  Value* Read(std::uint64_t array, llvm::Type* type, Value* index) {
    return builder_.CreateLoad(type, Cell(array, type, index));
  }

  llvm::IRBuilder<> builder_;
  Value* scratch_;
  AtomicRMWInst::BinOp operation_;
  llvm::SyncScope::ID scope_;
  llvm::Type* pointer_;
  llvm::Type* type_;
  std::uint64_t kept_pause_;  // These four are offsets in scratch memory.
  std::uint64_t slots_;
  std::uint64_t addresses_;
  std::uint64_t operands_;
  Value* count_ = nullptr;
  Value* merges_ = nullptr;
  Value* pause_ = nullptr;  // So many more updates go straight to memory.
};

}  // namespace

absl::Status FindMergeableAtomics(Unit& unit) {
  std::vector<const Instruction*> updates;
  std::vector<const Instruction*> meetings;
  for (const Instruction& instruction : llvm::instructions(*unit.function)) {
    if (!instruction.mayReadOrWriteMemory() || IsToBlock(instruction) || gang::IsSimpleAccess(instruction)) continue;
    const auto* update = llvm::dyn_cast<AtomicRMWInst>(&instruction);
    if (update != nullptr && IsMergeable(*update) && (updates.empty() || update->isSameOperationAs(updates.front()))) {
      updates.push_back(update);
    } else if (hub::HasTrait(instruction, hub::kCommunicates) || hub::HasTrait(instruction, hub::kWarpWide)) {
      meetings.push_back(&instruction);
    } else if (!llvm::isa<llvm::MemIntrinsic>(instruction)) {
      return absl::OkStatus();
    }
  }
  if (updates.empty() || updates.size() > kMaxUpdatesInKernel) return absl::OkStatus();

  // A thread must see its own updates, and those that others made before they met it.
  std::vector<const Instruction*> later = After(updates);
  if (llvm::any_of(later, [&](const Instruction* each) { return llvm::is_contained(meetings, each); })) {
    llvm::append_range(later, After(meetings));
  }
  unit.merges_atomics = llvm::none_of(later, [&](const Instruction* access) {
    if (llvm::isa<llvm::MemIntrinsic>(access)) return true;
    if (!gang::IsSimpleAccess(*access) || IsToBlock(*access) ||
        access->hasMetadata(llvm::LLVMContext::MD_invariant_load))
      return false;
    return llvm::any_of(updates,
                        [&](const Instruction* update) { return !gang::HaveDisjointScopes(*update, *access); });
  });
  return absl::OkStatus();
}

absl::Status MergeAtomics(Unit& unit) {
  const std::vector<AtomicRMWInst*> updates = Collect<AtomicRMWInst>(*unit.function);
  if (!unit.merges_atomics || updates.empty()) return absl::OkStatus();
  Table table(unit, *updates.front());
  for (AtomicRMWInst* update : updates) table.Collect(*update);
  for (llvm::ReturnInst* end : Collect<llvm::ReturnInst>(*unit.function)) table.Finish(*end);
  return absl::OkStatus();
}

}  // namespace hyb::back::simd::passes
