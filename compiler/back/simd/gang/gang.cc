#include "compiler/back/simd/gang/gang.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/MDBuilder.h>

#include <algorithm>

#include "compiler/back/simd/gang/emit.h"

namespace hyb::back::simd::gang {

using llvm::Value;

Gang::Gang(llvm::Function& function, const Patterns& patterns, const Target& target, unsigned lanes)
    : function_(function), patterns_(patterns), target_(target), lanes_(lanes), builder_(function.getContext()) {
  builder_.SetInsertPoint(NewBlock());
}

Value* Gang::Offset(Value* base, Value* offset) {
  return base->getType()->isPtrOrPtrVectorTy() ? builder_.CreatePtrAdd(base, offset) : builder_.CreateAdd(base, offset);
}

Value* Gang::Scalar(const Value* value, unsigned lane) {
  if (llvm::isa<llvm::Constant>(value)) return const_cast<Value*>(value);
  const Pattern& pattern = patterns_.Of(value);
  Value* const base = value->getType()->isIntegerTy() && pattern.known.isConstant()
                          ? builder_.getInt(pattern.known.getConstant())
                          : values_.at(value).bases[lane / pattern.segment];
  if (pattern.offset(lane) == 0) return base;
  return Offset(base,
                llvm::ConstantInt::getSigned(builder_.getIntNTy(pattern.known.getBitWidth()), pattern.offset(lane)));
}

Value* Gang::Holds(const Value* value) {
  return patterns_.Of(value).guesses == 0 ? builder_.getTrue() : values_.at(value).holds;
}

Value* Gang::FromBases(const Value* value) {
  const Pattern& pattern = patterns_.Of(value);
  if (pattern.uniform()) return Splat(Scalar(value));
  llvm::SmallVector<Value*> pieces;
  for (unsigned first = 0; first < lanes_; first += pattern.segment) {
    llvm::SmallVector<llvm::Constant*> offsets;
    for (unsigned lane = first; lane < first + pattern.segment; ++lane) {
      offsets.push_back(
          llvm::ConstantInt::getSigned(builder_.getIntNTy(pattern.known.getBitWidth()), pattern.offset(lane)));
    }
    Value* base = Scalar(value, first);
    // A gather needs a scalar base to see that it can use narrow indices.
    if (!base->getType()->isPointerTy()) base = builder_.CreateVectorSplat(pattern.segment, base);
    pieces.push_back(Offset(base, llvm::ConstantVector::get(offsets)));
  }
  return Concatenate(builder_, pieces);
}

Value* Gang::Vector(const Value* value) {
  const Pattern& pattern = patterns_.Of(value);
  if (!pattern.varying() && pattern.guesses == 0) return FromBases(value);
  if (Value* const kept = values_.at(value).vector) return kept;
  if (Value* const made = widened_.lookup(value)) return made;
  ++widening_depth_;
  Value* const vector = Widen(*this, *llvm::cast<llvm::Instruction>(value));
  widened_[value] = vector;
  if (--widening_depth_ == 0) widened_.clear();
  return vector;
}

Value* Gang::Spread(const LaneSet& set, llvm::Type* element) {
  return Spread(set, llvm::createSequentialMask(0, lanes_, 0), element);
}

Value* Gang::Spread(const LaneSet& set, llvm::ArrayRef<int> lanes, llvm::Type* element) {
  if (set.constant()) {
    return llvm::ConstantVector::get(llvm::map_to_vector(
        lanes, [&](int lane) -> llvm::Constant* { return builder_.getInt1(lane >= 0 && (set.certain >> lane & 1)); }));
  }
  // Without mask registers, a vector unit looks at each element's sign. So shift each lane's bit up there.
  const unsigned width = target_.HasMaskRegisters()                                  ? 1
                         : function_.getDataLayout().getTypeSizeInBits(element) > 32 ? 64
                                                                                     : 32;
  const unsigned words = DivideRoundingUp(set.bits->getType()->getIntegerBitWidth(), width);
  llvm::IntegerType* const word = builder_.getIntNTy(width);
  Value* const source = builder_.CreateBitCast(builder_.CreateZExt(set.bits, builder_.getIntNTy(words * width)),
                                               llvm::FixedVectorType::get(word, words));
  llvm::SmallVector<int> sources;
  llvm::SmallVector<llvm::Constant*> shifts;
  for (const int lane : lanes) {
    sources.push_back(static_cast<int>(lane < 0 ? words : lane / width));
    shifts.push_back(llvm::ConstantInt::get(word, width - 1 - std::max(lane, 0) % width));
  }
  Value* const spread = builder_.CreateShuffleVector(source, llvm::Constant::getNullValue(source->getType()), sources);
  return width == 1 ? spread : builder_.CreateIsNeg(builder_.CreateShl(spread, llvm::ConstantVector::get(shifts)));
}

llvm::BasicBlock* Gang::NewBlock(const llvm::Twine& name) {
  return llvm::BasicBlock::Create(function_.getContext(), name, &function_);
}

llvm::AllocaInst* Gang::NewVariable(llvm::Type* type) {
  llvm::BasicBlock& entry = function_.getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

bool Gang::Affords(unsigned instructions) {
  constexpr unsigned kBudget = 3000;
  if (spent_ + instructions > kBudget) return false;
  spent_ += instructions;
  return true;
}

Value* Gang::Choose(Value* condition, Emitter then, Emitter otherwise, bool likely) {
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(condition)) {
    return constant->isOne() ? then() : otherwise();
  }
  llvm::BasicBlock* const arms[] = {NewBlock("then"), NewBlock("otherwise")};
  builder_.CreateCondBr(condition, arms[0], arms[1],
                        likely ? llvm::MDBuilder(builder_.getContext()).createLikelyBranchWeights() : nullptr);
  llvm::BasicBlock* const after = NewBlock();
  llvm::PHINode* result = nullptr;
  for (llvm::BasicBlock* arm : arms) {
    builder_.SetInsertPoint(arm);
    if (Value* const value = arm == arms[0] ? then() : otherwise()) {
      if (result == nullptr) result = llvm::PHINode::Create(value->getType(), 2, "", after);
      result->addIncoming(value, builder_.GetInsertBlock());
    }
    builder_.CreateBr(after);
  }
  builder_.SetInsertPoint(after);
  return result;
}

llvm::AllocaInst* Gang::NewArray(llvm::Type* element) {
  llvm::AllocaInst* const array = NewVariable(llvm::ArrayType::get(element, lanes_));
  array->setAlignment(llvm::Align(target_.vector_bytes()));
  return array;
}

}  // namespace hyb::back::simd::gang
