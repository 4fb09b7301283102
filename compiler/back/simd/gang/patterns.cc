#include "compiler/back/simd/gang/patterns.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include <algorithm>
#include <numeric>

#include "compiler/back/simd/gang/pattern_rules.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::gang {
namespace {

// Beyond these, scalar arithmetic on the bases costs more than vector arithmetic.
constexpr unsigned kMaxBases = 8;
constexpr unsigned kMinSegment = 4;

// Wherever a guess fails, the instructions since are done again on vectors, and so are emitted again.
constexpr unsigned kMaxGuessAge = 16;

constexpr unsigned kMaxSumDepth = 6;

bool CanHalve(unsigned segment, unsigned lanes) {
  return segment / 2 >= kMinSegment && lanes / (segment / 2) <= kMaxBases;
}

// The most exact pattern that describes both.
Pattern Meet(const Pattern& a, const Pattern& b) {
  if (a.varying() || b.varying()) return {.lanes = a.lanes};
  for (unsigned segment = std::min(a.segment, b.segment);; segment /= 2) {
    Pattern both = a.Refined(segment);
    const Pattern other = b.Refined(segment);
    if (both.offsets == other.offsets) {
      both.known = both.known.intersectWith(other.known);
      both.guesses = std::max(a.guesses, b.guesses);
      return both;
    }
    if (!CanHalve(segment, a.lanes)) return {.lanes = a.lanes};
  }
}

}  // namespace

// Starts from the best hopes for each phi, and gives them up until nothing changes.
Patterns::Patterns(ControlTree& control, const llvm::Argument& lane, unsigned lanes)
    : control_(control), layout_(lane.getParent()->getDataLayout()), lanes_(lanes) {
  Pattern& counting = patterns_[&lane];
  counting = {.lanes = lanes, .segment = lanes, .known = llvm::KnownBits::makeConstant(llvm::APInt(32, 0))};
  std::vector<std::uint64_t> numbers(lanes);
  std::iota(numbers.begin(), numbers.end(), 0);
  counting.SetOffsets(numbers);

  for (bool changed = true; changed;) {
    changed = false;
    for (const llvm::BasicBlock* block : control.blocks()) {
      for (const llvm::Instruction& instruction : *block) {
        if (instruction.getType()->isVoidTy()) continue;
        Pattern pattern = Derive(instruction);
        const auto [known, fresh] = patterns_.try_emplace(&instruction);
        changed |= fresh || known->second != pattern;
        known->second = std::move(pattern);
      }
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
      if (branch != nullptr && branch->isConditional() && !Of(branch->getCondition()).uniform()) {
        changed |= control.MarkDivergent(block);
      }
    }
  }
}

const Pattern& Patterns::Of(const llvm::Value* value) const {
  const auto [found, fresh] = patterns_.try_emplace(value);
  if (fresh) found->second = Uniform(*value);
  return found->second;
}

Pattern Patterns::Uniform(const llvm::Value& value) const {
  Pattern pattern = {.lanes = lanes_, .segment = lanes_, .known = NothingKnown(value.getType())};
  if (value.getType()->isIntegerTy()) pattern.known = llvm::computeKnownBits(&value, layout_);
  if (pattern.known.hasConflict()) pattern.known.resetAll();
  return pattern;
}

Pattern Patterns::Derive(const llvm::Instruction& instruction) const {
  Pattern varying = {.lanes = lanes_};
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) return Merge(*phi);
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) return varying;
  const auto uniform = [&](const llvm::Value* value) { return Of(value).uniform(); };
  const std::optional<hub::Intrinsic> intrinsic = hub::IntrinsicOf(instruction);
  if (intrinsic == hub::Intrinsic::kWarpShuffle) {
    return uniform(instruction.getOperand(1)) || uniform(instruction.getOperand(2)) ? Uniform(instruction) : varying;
  }
  if (intrinsic == hub::Intrinsic::kWarpBallot) {
    return uniform(instruction.getOperand(0)) ? Uniform(instruction) : varying;
  }
  if (intrinsic == hub::Intrinsic::kWholeGang || HasUniformOperands(instruction)) return Uniform(instruction);
  if (!IsIndex(instruction.getType()) || instruction.mayReadOrWriteMemory()) return varying;

  unsigned guesses = 0;
  for (const llvm::Value* operand : DataOperands(instruction)) {
    if (Of(operand).varying()) return varying;
    guesses = std::max(guesses, Of(operand).guesses);
  }
  Pattern pattern = OfIndex(instruction);
  if (guesses != 0 || pattern.reason == Pattern::Reason::kGuess) pattern.guesses = guesses + 1;
  return pattern.guesses > kMaxGuessAge ? varying : pattern;
}

Pattern Patterns::Merge(const llvm::PHINode& phi) const {
  if (control_.NodeOf(phi.getParent()).join) return {.lanes = lanes_};
  const Pattern* const old = patterns_.contains(&phi) ? &Of(&phi) : nullptr;
  std::optional<Pattern> merged;
  if (old != nullptr) merged = *old;
  for (const llvm::Value* incoming : phi.incoming_values()) {
    if (llvm::isa<llvm::Instruction>(incoming) && !patterns_.contains(incoming)) continue;
    merged = merged ? Meet(*merged, Of(incoming)) : Of(incoming);
  }
  if (merged->varying()) return *merged;
  merged->reason = Pattern::Reason::kArithmetic;
  merged->guesses = std::min(merged->guesses, 1U);  // Such a phi keeps a vector too.
  if (old != nullptr && merged->known != old->known) {
    // A counter would lose its high bits one round at a time.
    llvm::KnownBits& known = merged->known;
    const auto low = llvm::APInt::getLowBitsSet(known.getBitWidth(), (known.Zero | known.One).countr_one());
    known.Zero &= low;
    known.One &= low;
  }
  return *merged;
}

Pattern Patterns::OfIndex(const llvm::Instruction& instruction) const {
  const auto operands_at = [&](unsigned segment) {
    std::vector<Pattern> operands;
    for (const llvm::Value* operand : DataOperands(instruction)) operands.push_back(Of(operand).Refined(segment));
    return operands;
  };
  unsigned longest = lanes_;
  for (const llvm::Value* operand : DataOperands(instruction)) longest = std::min(longest, Of(operand).segment);

  const bool extends = llvm::isa<llvm::ZExtInst, llvm::SExtInst>(instruction);
  for (unsigned segment = longest;; segment /= 2) {
    if (auto exact = ExactPattern(instruction, operands_at(segment))) return *exact;
    // The guess about an extension is nearly always right, and so better than shorter segments.
    if (extends || !CanHalve(segment, lanes_)) break;
  }

  std::optional<Pattern> guess = GuessPattern(instruction, operands_at(longest));
  if (!guess) return {.lanes = lanes_};
  const llvm::Value* const narrow = instruction.getOperand(0);
  if (extends && (llvm::isa<llvm::SExtInst>(instruction) ? ExtendsExactly(narrow, 0) : instruction.hasNonNeg())) {
    guess->reason = Pattern::Reason::kNoOverflow;
    guess->known = Of(narrow).known.anyext(guess->known.getBitWidth());
  }
  return *guess;
}

bool Patterns::ExtendsExactly(const llvm::Value* value, unsigned depth) const {
  const Pattern& pattern = Of(value);
  if (pattern.flat()) return true;
  return HasSmallOffsets(pattern) &&
         (StaysInKnownBits(pattern) || AsExactSum(value, depth) != nullptr || llvm::isKnownNonNegative(value, layout_));
}

const llvm::BinaryOperator* Patterns::AsExactSum(const llvm::Value* value, unsigned depth) const {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  const bool exact = match(value, m_NSWAddLike(m_Value(), m_Value())) || match(value, m_NSWSub(m_Value(), m_Value())) ||
                     match(value, m_NSWMul(m_Value(), m_ConstantInt())) ||
                     match(value, m_NSWShl(m_Value(), m_ConstantInt()));
  if (!exact || depth == kMaxSumDepth || Of(value).flat()) return nullptr;
  const auto* sum = llvm::cast<llvm::BinaryOperator>(value);
  if (const auto* factor = llvm::dyn_cast<llvm::ConstantInt>(sum->getOperand(1))) {
    // A huge factor could wrap the offsets round to small ones.
    const unsigned room = factor->getBitWidth() / 4;
    if (sum->getOpcode() == llvm::Instruction::Shl && factor->uge(room)) return nullptr;
    if (sum->getOpcode() == llvm::Instruction::Mul && factor->getValue().getSignificantBits() > room) return nullptr;
  }
  return ExtendsExactly(sum->getOperand(0), depth + 1) && ExtendsExactly(sum->getOperand(1), depth + 1) ? sum : nullptr;
}

}  // namespace hyb::back::simd::gang
