#include "compiler/back/simd/gang/cache_hints.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <set>

#include "base/abi/cpu.h"
#include "compiler/hub/guarded_load.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::gang {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr std::int64_t kLineBytes = 64;
constexpr std::size_t kMaxLinesInAccess = 8;
constexpr std::size_t kPrefetchesRemembered = 8;
constexpr unsigned kMaxSlopeDepth = 12;

// A processor's own prefetcher keeps up with a loop whose steps are shorter. It does not with blocks, even where they
// read one run of memory: each loads all at once, and then computes.
constexpr std::int64_t kLongStepBytes = 256;
constexpr std::int64_t kStepsAhead = 4;  // Rounds of a loop, or else blocks.

// A loop with longer steps may well span its buffer, and a prefetch beyond that walks the page tables in vain.
constexpr std::int64_t kHugeStepBytes = 32 << 10;

// How much an address grows from one round of a loop to the next or, without a loop, from one block to the next. It
// ignores overflow and clamps, so it is only good for a hint. Null where that is not a uniform number.
class Slope {
 public:
  Slope(Gang& gang, const llvm::Loop* loop, const Value& block_x)
      : gang_(gang), builder_(gang.builder()), loop_(loop), block_x_(block_x) {}

  Value* Of(const Value* value, unsigned depth = 0) {
    if (loop_ == nullptr && value == &block_x_) return builder_.getInt64(1);
    const auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || (loop_ != nullptr && !loop_->contains(instruction))) return builder_.getInt64(0);
    if (depth == kMaxSlopeDepth) return nullptr;
    if (const auto known = slopes_.find(value); known != slopes_.end()) return known->second;
    Value* const slope = Derive(*instruction, depth + 1);
    return slopes_[value] = slope;
  }

 private:
  static bool IsZero(const Value* slope) { return slope != nullptr && match(slope, llvm::PatternMatch::m_Zero()); }

  Value* Wide(const Value* value) {
    if (!gang_.patterns().Of(value).uniform()) return nullptr;
    return builder_.CreateSExtOrTrunc(gang_.Scalar(value), builder_.getInt64Ty());
  }
  Value* Sum(Value* a, Value* b) {
    if (a == nullptr || b == nullptr) return nullptr;
    return IsZero(a) ? b : IsZero(b) ? a : builder_.CreateAdd(a, b);
  }
  Value* Product(Value* slope, Value* factor) {
    if (IsZero(slope)) return slope;
    return slope == nullptr || factor == nullptr ? nullptr : builder_.CreateMul(slope, factor);
  }

  Value* OfIndices(const Instruction& address, llvm::function_ref<Value*(const Value*)> growth) {
    Value* sum = builder_.getInt64(0);
    for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
      if (step.isStruct()) continue;
      const std::uint64_t bytes = step.getSequentialElementStride(address.getDataLayout());
      sum = Sum(sum, Product(growth(step.getOperand()), builder_.getInt64(bytes)));
    }
    return sum;
  }

  Value* OfCounter(const llvm::PHINode& phi) {
    if (loop_ == nullptr || phi.getParent() != loop_->getHeader()) return nullptr;
    const auto* next = llvm::dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop_->getLoopLatch()));
    if (next == nullptr || !llvm::is_contained(next->operands(), &phi)) return nullptr;
    const auto step = [&](const Value* value) { return loop_->isLoopInvariant(value) ? Wide(value) : nullptr; };
    if (llvm::isa<llvm::GetElementPtrInst>(next)) return OfIndices(*next, step);
    return next->getOpcode() == Instruction::Add ? step(next->getOperand(next->getOperand(0) == &phi)) : nullptr;
  }

  Value* Derive(const Instruction& instruction, unsigned depth) {
    const auto operand = [&](unsigned index) { return Of(instruction.getOperand(index), depth); };
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return OfCounter(*phi);
    if (llvm::isa<llvm::CastInst, llvm::FreezeInst>(instruction)) return operand(0);
    if (llvm::isa<llvm::GetElementPtrInst>(instruction)) {
      Value* const base = operand(0);
      return Sum(base, OfIndices(instruction, [&](const Value* index) { return Of(index, depth); }));
    }
    if (llvm::all_of(DataOperands(instruction), [&](const Value* each) { return IsZero(Of(each, depth)); })) {
      return builder_.getInt64(0);
    }
    if (!instruction.isBinaryOp() && !llvm::isa<llvm::MinMaxIntrinsic>(instruction)) return nullptr;
    Value* const a = operand(0);
    Value* const b = operand(1);
    switch (instruction.getOpcode()) {
      case Instruction::Call:
      case Instruction::Or:
      case Instruction::Add: return Sum(a, b);
      case Instruction::Sub: return Sum(a, Product(b, builder_.getInt64(-1)));
      case Instruction::Mul:
        if (!IsZero(a) && !IsZero(b)) return nullptr;
        return Product(IsZero(a) ? b : a, Wide(instruction.getOperand(IsZero(a) ? 0 : 1)));
      case Instruction::Shl: {
        const auto* shift = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
        return shift != nullptr && !shift->uge(32) ? Product(a, builder_.getInt64(1U << shift->getZExtValue()))
                                                   : nullptr;
      }
      default: return nullptr;
    }
  }

  Gang& gang_;
  llvm::IRBuilder<>& builder_;
  const llvm::Loop* loop_;
  const Value& block_x_;
  llvm::DenseMap<const Value*, Value*> slopes_;
};

// Whether the loop's counter is more than kStepsAhead from its bound; null if it has none.
Value* GoesOn(Gang& gang, const llvm::Loop& loop, Slope& slope) {
  const llvm::ICmpInst* const test = loop.getLatchCmpInst();
  if (test == nullptr || !test->getOperand(0)->getType()->isIntegerTy()) return nullptr;
  const unsigned side = loop.isLoopInvariant(test->getOperand(0)) ? 1 : 0;
  const Value* const bound = test->getOperand(1 - side);
  if (!loop.isLoopInvariant(bound) || gang.patterns().Of(bound).varying()) return nullptr;
  for (const llvm::PHINode& counter : loop.getHeader()->phis()) {
    const Value* const tested = test->getOperand(side);
    if (tested != &counter && tested != counter.getIncomingValueForBlock(loop.getLoopLatch())) continue;
    Value* const step = gang.patterns().Of(&counter).varying() ? nullptr : slope.Of(&counter);
    if (step == nullptr) return nullptr;
    llvm::IRBuilder<>& builder = gang.builder();
    const auto size = [&](Value* each) {
      return builder.CreateBinaryIntrinsic(llvm::Intrinsic::abs, each, builder.getFalse());
    };
    Value* const rest =
        builder.CreateSExtOrTrunc(builder.CreateSub(gang.Scalar(bound), gang.Scalar(&counter)), step->getType());
    return builder.CreateICmpUGT(size(rest), builder.CreateMul(size(step), builder.getInt64(kStepsAhead)));
  }
  return nullptr;
}

bool IsToBuffer(const Instruction& access) {
  return llvm::getLoadStorePointerOperand(&access)->getType()->getPointerAddressSpace() == hub::kGlobalSpace;
}

// A lane for each line that a segment touches, taking its base to start one.
llvm::SmallVector<unsigned> LaneForEachLine(const Pattern& address) {
  llvm::SmallVector<unsigned> lanes;
  std::set<std::pair<unsigned, std::int64_t>> lines;
  for (unsigned lane = 0; lane < address.lanes; ++lane) {
    if (lines.emplace(lane / address.segment, address.offset(lane) / kLineBytes).second) lanes.push_back(lane);
  }
  return lanes;
}

}  // namespace

CacheHints::CacheHints(const llvm::Function& thread, const llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution,
                       const Value& launch, const Value& block_x)
    : loops_(loops), evolution_(evolution), launch_(launch), block_x_(block_x) {
  for (const Instruction& instruction : llvm::instructions(thread)) {
    const Value* const pointer = llvm::getLoadStorePointerOperand(&instruction);
    if (pointer != nullptr && pointer->getType()->getPointerAddressSpace() == hub::kSharedSpace) continue;
    signals_other_blocks_ |= instruction.isAtomic() || instruction.isVolatile();
    if (!llvm::isa<llvm::LoadInst>(instruction)) continue;
    llvm::SmallVector<const Value*> buffers;
    llvm::getUnderlyingObjects(pointer, buffers, nullptr, /*MaxLookup=*/0);
    read_buffers_.insert(buffers.begin(), buffers.end());
  }
}

// Whether some loop comes back to the same address in each round.
bool CacheHints::IsRevisited(const Instruction& access) const {
  const llvm::SCEV* const address = evolution_.getSCEV(hub::AddressOf(access).address);
  for (const llvm::Loop* loop = loops_.getLoopFor(access.getParent()); loop != nullptr; loop = loop->getParentLoop()) {
    const bool moves = llvm::SCEVExprContains(address, [&](const llvm::SCEV* part) {
      if (const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(part)) return counter->getLoop() == loop;
      return llvm::isa<llvm::SCEVUnknown>(part) && !evolution_.isLoopInvariant(part, loop);
    });
    if (!moves) return true;
  }
  return false;
}

bool CacheHints::IsNearLastPrefetches(const Instruction& load) {
  const auto address = [&](const Instruction& each) { return evolution_.getSCEV(hub::AddressOf(each).address); };
  return llvm::any_of(llvm::ArrayRef(prefetched_).take_back(kPrefetchesRemembered), [&](const Instruction* other) {
    const auto* distance = llvm::dyn_cast<llvm::SCEVConstant>(evolution_.getMinusSCEV(address(load), address(*other)));
    return other->getParent() == load.getParent() && distance != nullptr && distance->getAPInt().abs().ult(kLineBytes);
  });
}

void CacheHints::Prefetch(Gang& gang, const Instruction& load) {
  const Value* const pointer = hub::AddressOf(load).address;
  const Pattern& address = gang.patterns().Of(pointer);
  if (!IsToBuffer(load) || address.varying() || IsRevisited(load) || IsNearLastPrefetches(load)) return;
  const llvm::SmallVector<unsigned> lanes = LaneForEachLine(address);
  const llvm::Loop* const loop = loops_.getLoopFor(load.getParent());
  if (lanes.size() > kMaxLinesInAccess) return;
  Slope slopes(gang, loop, block_x_);
  Value* const slope = slopes.Of(pointer);
  if (slope == nullptr) return;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(slope);
  if (constant != nullptr && constant->getValue().abs().ult(loop != nullptr ? kLongStepBytes : 1)) return;

  llvm::IRBuilder<>& builder = gang.builder();
  Value* distance = builder.CreateMul(slope, builder.getInt64(kStepsAhead));
  if (Value* const goes_on = loop != nullptr ? GoesOn(gang, *loop, slopes) : nullptr) {
    Value* const modest = builder.CreateICmpULT(builder.CreateAdd(slope, builder.getInt64(kHugeStepBytes)),
                                                builder.getInt64(2 * kHugeStepBytes));
    distance = builder.CreateSelect(builder.CreateOr(goes_on, modest), distance, builder.getInt64(0));
  }
  for (const unsigned lane : lanes) {
    Value* const line = builder.CreatePtrAdd(gang.Scalar(pointer, lane), distance);
    // For reading, as data, into the second cache: strides of a power of two would crowd a few sets of the first.
    builder.CreateIntrinsic(llvm::Intrinsic::prefetch, {line->getType()},
                            {line, builder.getInt32(0), builder.getInt32(2), builder.getInt32(1)});
  }
  prefetched_.push_back(&load);
}

Value* CacheHints::MayStream(Gang& gang, const Instruction& store) const {
  const Value* const pointer = store.getOperand(1);
  const Value* const buffer = llvm::getUnderlyingObject(pointer, /*MaxLookup=*/0);
  if (!gang.target().Streams() || signals_other_blocks_ || !IsToBuffer(store) || llvm::isa<llvm::PHINode>(buffer) ||
      !gang.patterns().Of(buffer).uniform() || read_buffers_.contains(buffer) || IsRevisited(store)) {
    return nullptr;
  }
  llvm::IRBuilder<>& builder = gang.builder();
  const auto number = [&](const Value* each) {
    return builder.CreatePtrToInt(gang.Scalar(each), builder.getInt64Ty());
  };
  Value* const start = number(buffer);
  Value* const cached = builder.CreateLoad(
      builder.getInt64Ty(),
      builder.CreatePtrAdd(gang.Scalar(&launch_), builder.getInt64(offsetof(abi::cpu::Launch, cached_bytes))));
  return builder.CreateICmpSGE(builder.CreateSub(number(pointer), start), cached);
}

}  // namespace hyb::back::simd::gang
