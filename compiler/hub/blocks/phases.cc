#include "compiler/hub/blocks/phases.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/diagnostics.h"
#include "compiler/hub/intrinsic_table.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub::blocks {
namespace {

using abi::block_memory::Header;
using abi::block_memory::Progress;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned kMostRecomputedDepth = 12;
constexpr std::uint64_t kMostFrameBytes = 512 << 10;  // CUDA's own limit for a thread.
constexpr llvm::Align kArrayAlignment = llvm::Align::Constant<16>();

bool IsArguments(const Value* object) { return object->getName() == kArgumentsName; }

// Moves `value` before `end` if that gives the same in every phase. It then needs no saving, and back ends still see
// where a pointer comes from and which indices are neighbours.
bool Recompute(Value* value, Instruction* end, unsigned depth = 0) {
  auto* const it = llvm::dyn_cast<Instruction>(value);
  if (it == nullptr || it->getParent() == end->getParent()) return true;
  const auto* const load = llvm::dyn_cast<llvm::LoadInst>(it);
  const bool same = load != nullptr ? IsArguments(load->getPointerOperand()->stripInBoundsConstantOffsets())
                                    : HasTrait(*it, kPure) || (!llvm::isa<llvm::CallInst, llvm::FreezeInst>(it) &&
                                                               llvm::isSafeToSpeculativelyExecute(it));
  if (!same || depth == kMostRecomputedDepth ||
      !llvm::all_of(it->operand_values(), [&](Value* operand) { return Recompute(operand, end, depth + 1); })) {
    return false;
  }
  it->dropUBImplyingAttrsAndMetadata();
  it->moveBefore(end);
  return true;
}

llvm::SmallSetVector<const BasicBlock*, 8> BlocksEnteredWith(const Instruction& value) {
  llvm::SmallSetVector<const BasicBlock*, 8> live;
  for (const llvm::Use& use : value.uses()) {
    const auto* const phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
    live.insert(phi != nullptr ? phi->getIncomingBlock(use) : llvm::cast<Instruction>(use.getUser())->getParent());
  }
  for (std::size_t next = 0; next < live.size(); ++next) {
    if (live[next] != value.getParent()) live.insert(llvm::pred_begin(live[next]), llvm::pred_end(live[next]));
  }
  live.remove(value.getParent());
  return live;
}

// A thread's part of the block's memory. Each cell has the values of all the block's threads side by side.
class Frame {
 public:
  Frame(Box& box, const Shape& block) : box_(box), threads_(Volume(block)) {
    llvm::IRBuilder<>& b = box.builder();
    Value* rank = b.getInt32(0);
    for (const unsigned axis : {2, 1, 0}) {
      if (block[axis] == 1) continue;
      rank = b.CreateNUWAdd(b.CreateNUWMul(rank, b.getInt32(block[axis])),
                            Emit(b, Intrinsic::kThreadId, b.getInt32(axis)));
    }
    rank_ = b.CreateZExt(rank, b.getInt64Ty());
    Value* const slot = b.CreateZExt(box.Slot(), b.getInt64Ty());
    Value* const stride = b.CreateZExt(box.Word(offsetof(Header, frame_stride)), b.getInt64Ty());
    start_ = b.CreatePtrAdd(box.Address(offsetof(Header, frames)), b.CreateMul(slot, stride));
    Value* const thread = b.CreateAdd(b.CreateMul(slot, b.getInt64(threads_)), rank_);
    place_ = b.CreateGEP(b.getInt32Ty(), box.Address(offsetof(Header, places)), thread);
  }

  Value* place() const { return place_; }
  std::uint64_t bytes() const { return llvm::alignTo(bytes_, alignment_); }

  void TakeOver(llvm::AllocaInst& array) {
    const llvm::Align alignment = std::max(array.getAlign(), kArrayAlignment);
    const Cell cell = Add(llvm::alignTo(*array.getAllocationSize(array.getDataLayout()), alignment), alignment);
    llvm::IRBuilder<>& b = box_.builder();
    passes::Replace(array, b.CreateAddrSpaceCast(AddressOf(b, cell), array.getType()));
  }

  // Saves `value` where `before` stands, and gives it back where `after` does.
  Value* Carry(Value* value, llvm::IRBuilder<>& before, llvm::IRBuilder<>& after, const void* owner) {
    std::size_t next = 0;
    return Carry(value, before, after, cells_[owner], next);
  }

 private:
  struct Cell {
    std::uint64_t offset;
    std::uint64_t bytes;
  };

  Cell Add(std::uint64_t bytes, llvm::Align alignment) {
    const Cell cell = {llvm::alignTo(bytes_, alignment), bytes};
    bytes_ = cell.offset + bytes;
    alignment_ = std::max(alignment_, alignment);
    return cell;
  }

  Value* AddressOf(llvm::IRBuilder<>& b, const Cell& cell) const {
    return b.CreatePtrAdd(b.CreatePtrAdd(start_, b.getInt64(cell.offset * threads_)),
                          b.CreateNUWMul(rank_, b.getInt64(cell.bytes)));
  }

  Value* Carry(Value* value, llvm::IRBuilder<>& before, llvm::IRBuilder<>& after, std::vector<Cell>& cells,
               std::size_t& next) {
    llvm::Type* const type = value->getType();
    const auto carry = [&](Value* part) { return Carry(part, before, after, cells, next); };
    Value* whole = llvm::PoisonValue::get(type);
    if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
      for (unsigned i = 0; i < vector->getNumElements(); ++i)
        whole = after.CreateInsertElement(whole, carry(before.CreateExtractElement(value, i)), i);
      return whole;
    }
    if (type->isAggregateType()) {
      for (unsigned i = 0; i < (type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements()); ++i)
        whole = after.CreateInsertValue(whole, carry(before.CreateExtractValue(value, i)), i);
      return whole;
    }
    // Not every device has memory of less than a word.
    const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
    const unsigned padded = std::max<unsigned>(llvm::PowerOf2Ceil(bits), 32);
    if (padded != bits) {
      llvm::Type* const integer = before.getIntNTy(bits);
      Value* const word = carry(before.CreateZExt(before.CreateBitCast(value, integer), before.getIntNTy(padded)));
      return after.CreateBitCast(after.CreateTrunc(word, integer), type);
    }
    const llvm::Align alignment(bits / 8);
    if (next == cells.size()) cells.push_back(Add(bits / 8, alignment));
    const Cell cell = cells[next++];
    before.CreateAlignedStore(value, AddressOf(before, cell), alignment);
    return after.CreateAlignedLoad(type, AddressOf(after, cell), alignment);
  }

  Box& box_;
  std::uint64_t threads_;
  Value* rank_ = nullptr;
  Value* start_ = nullptr;
  Value* place_ = nullptr;  // The address of the number of the barrier that the thread waits at.
  std::uint64_t bytes_ = 0;
  llvm::Align alignment_ = kArrayAlignment;
  llvm::DenseMap<const void*, std::vector<Cell>> cells_;
};

absl::Status Record(const Frame& frame, abi::block_memory::Plan& plan) {
  if (frame.bytes() > kMostFrameBytes) {
    return ResourceExhausted("each thread needs {} bytes of private memory; the limit is {}", frame.bytes(),
                             kMostFrameBytes);
  }
  plan.frame_bytes = frame.bytes();
  return absl::OkStatus();
}

struct Lasting {
  llvm::AllocaInst* slot;
  bool into_arguments;  // It is such a pointer, and the arguments lie elsewhere in each phase.
};

struct Stop {
  BasicBlock* before;
  BasicBlock* after;
  bool for_grid;
  std::vector<Lasting> values;
};

// The cluster's barriers come first.
std::vector<Stop> SplitAtBarriers(llvm::Function& kernel) {
  std::vector<Stop> stops;
  for (const bool for_grid : {false, true}) {
    for (llvm::CallInst* call : CallsTo(for_grid ? kGridBarrier : kClusterBarrier, kernel)) {
      BasicBlock* const before = call->getParent()->splitBasicBlock(call, "stop");
      stops.push_back({before, before->splitBasicBlock(call->getNextNode(), "go_on"), for_grid});
      call->eraseFromParent();
    }
  }
  return stops;
}

// Afterwards each value that outlives a barrier is computed at the entry, or passes through a slot.
absl::StatusOr<std::vector<llvm::AllocaInst*>> DemoteLastingValues(llvm::Function& kernel, std::vector<Stop>& stops) {
  const auto stops_within = [&](const Instruction& value) {
    const auto live = BlocksEnteredWith(value);
    return llvm::to_vector(llvm::make_pointer_range(
        llvm::make_filter_range(stops, [&](const Stop& stop) { return live.contains(stop.after); })));
  };
  BasicBlock& entry = kernel.getEntryBlock();
  const std::vector<Instruction*> all = passes::Collect(kernel);
  for (Instruction* value : all) {
    if (!stops_within(*value).empty()) Recompute(value, entry.getTerminator());
  }
  std::vector<std::tuple<Instruction*, llvm::SmallVector<Stop*>, bool>> lasting;
  for (Instruction* value : all) {
    if (value->getParent() == &entry) continue;
    const llvm::SmallVector<Stop*> passed = stops_within(*value);
    if (passed.empty()) continue;
    llvm::SmallVector<const Value*> objects;
    if (value->getType()->isPointerTy()) llvm::getUnderlyingObjects(value, objects, nullptr, 0);
    const bool into_arguments = llvm::any_of(objects, IsArguments);
    if (into_arguments && !llvm::all_of(objects, IsArguments)) {
      return Refuse(*value, "a pointer that may or may not be to a parameter cannot outlast a barrier between blocks");
    }
    lasting.emplace_back(value, passed, into_arguments);
  }
  std::vector<llvm::AllocaInst*> slots;
  for (const auto& [value, passed, into_arguments] : lasting) {
    slots.push_back(llvm::DemoteRegToStack(*value));
    for (Stop* stop : passed) stop->values.push_back({slots.back(), into_arguments});
  }
  return slots;
}

void CarryValues(const Stop& stop, Frame& frame, llvm::IRBuilder<>& before, llvm::IRBuilder<>& after) {
  for (const auto& [slot, into_arguments] : stop.values) {
    llvm::Type* const type = slot->getAllocatedType();
    Value* value = before.CreateLoad(type, slot);
    if (into_arguments) {
      Value* const arguments = slot->getModule()->getNamedGlobal(kArgumentsName);
      Value* const offset = before.CreatePtrDiff(before.getInt8Ty(), value, before.CreatePointerCast(arguments, type));
      value = after.CreatePointerCast(after.CreatePtrAdd(arguments, frame.Carry(offset, before, after, slot)), type);
    } else {
      value = frame.Carry(value, before, after, slot);
    }
    after.CreateStore(value, slot);
  }
}

}  // namespace

absl::Status MovePrivateArrays(llvm::Function& kernel, const Shape& block, Box& box, abi::block_memory::Plan& plan) {
  Frame frame(box, block);
  for (llvm::AllocaInst* array : passes::Collect<llvm::AllocaInst>(kernel)) frame.TakeOver(*array);
  return Record(frame, plan);
}

absl::Status SplitIntoPhases(llvm::Function& kernel, const Shape& block, Box& box, abi::block_memory::Plan& plan) {
  Frame frame(box, block);
  for (llvm::AllocaInst* array : passes::Collect<llvm::AllocaInst>(kernel)) frame.TakeOver(*array);
  std::vector<Stop> stops = SplitAtBarriers(kernel);
  HYB_ASSIGN_OR_RETURN(const std::vector<llvm::AllocaInst*> slots, DemoteLastingValues(kernel, stops));

  llvm::IRBuilder<>& b = box.builder();
  llvm::Type* const word = b.getInt32Ty();
  const auto new_block = [&](const char* name) { return BasicBlock::Create(b.getContext(), name, &kernel); };
  Value* const phase = box.Word(offsetof(Header, phase));
  Value* const next_phase = b.CreateAdd(phase, b.getInt32(1));
  Value* const progress = box.Address(offsetof(Header, progress));
  Value* const wanted = b.CreatePtrAdd(progress, b.getInt64(offsetof(Progress, wanted)));
  const auto wanted_by_cluster = [&](Value* number) {
    Value* const words = b.CreatePtrAdd(progress, b.getInt64(offsetof(Progress, wanted_by_cluster)));
    return b.CreateGEP(word, words, b.CreateAnd(number, 1));
  };
  Value* const cluster_wants_next = wanted_by_cluster(next_phase);

  // Places count from 1. A thread that is not at one has returned, except in the first phase.
  const auto first_for_grid = 1 + llvm::count_if(stops, [](const Stop& stop) { return !stop.for_grid; });
  const bool mixed = stops.front().for_grid != stops.back().for_grid;
  Value* const place = b.CreateLoad(word, frame.place());
  Value* held = b.getFalse();
  if (mixed) {
    // Clusters may pass different numbers of their own barriers on the way to the grid's.
    held = b.CreateAnd(b.CreateICmpUGE(place, b.getInt32(first_for_grid)),
                       b.CreateICmpEQ(b.CreateLoad(word, wanted_by_cluster(phase)), phase));
  }
  Value* const target = b.CreateSelect(held, b.getInt32(0), place);
  Value* const is_first = b.CreateIsNull(phase);
  BasicBlock& entry = kernel.getEntryBlock();
  BasicBlock* const start = entry.getSingleSuccessor();
  BasicBlock* const resume = new_block("resume");
  BasicBlock* const end = new_block("end_of_phase");
  entry.getTerminator()->eraseFromParent();
  llvm::IRBuilder<>(&entry).CreateCondBr(is_first, start, resume);
  llvm::IRBuilder<>(end).CreateRetVoid();
  llvm::SwitchInst* const choice = llvm::IRBuilder<>(resume).CreateSwitch(target, end);

  // A held thread asks for the next phase itself, as those that hold it may all return in this one.
  if (mixed) {
    BasicBlock* const idle = new_block("idle");
    BasicBlock* const hold = new_block("hold");
    choice->setDefaultDest(idle);
    llvm::IRBuilder<>(idle).CreateCondBr(held, hold, end);
    llvm::IRBuilder<> holding(hold);
    holding.CreateStore(next_phase, wanted);
    holding.CreateBr(end);
  }
  for (const auto& [index, stop] : llvm::enumerate(stops)) {
    llvm::ConstantInt* const number = llvm::ConstantInt::get(llvm::cast<llvm::IntegerType>(word), index + 1);
    stop.before->getTerminator()->setSuccessor(0, end);
    choice->addCase(number, stop.after);
    llvm::IRBuilder<> before(stop.before->getTerminator());
    llvm::IRBuilder<> after(&stop.after->front());
    CarryValues(stop, frame, before, after);
    before.CreateStore(number, frame.place());
    before.CreateStore(next_phase, wanted);
    if (mixed && !stop.for_grid) before.CreateStore(next_phase, cluster_wants_next);
    after.CreateStore(after.getInt32(0), frame.place());
  }
  llvm::DominatorTree dominators(kernel);
  llvm::PromoteMemToReg(slots, dominators);
  return Record(frame, plan);
}

}  // namespace hyb::hub::blocks
