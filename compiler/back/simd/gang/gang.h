// The state of emitting a gang's code: what stands for each of a thread's values, and which lanes are active.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

#include <unordered_map>

#include "compiler/back/simd/gang/lane_set.h"
#include "compiler/back/simd/gang/patterns.h"
#include "compiler/back/simd/target.h"

namespace hyb::back::simd::gang {

// The address space of private arrays that are interleaved by lane. Like shared memory, they have a margin.
inline constexpr unsigned kInterleavedSpace = 5;

// What stands for one of a thread's values.
struct Lowered {
  llvm::SmallVector<llvm::Value*, 1> bases;  // Of a regular value.
  llvm::Value* holds = nullptr;              // Of a guessed pattern: whether the bases are right.
  llvm::Value* vector = nullptr;             // Of a varying value, and of a phi with a guessed pattern.
};

// Code is always appended to a block without a terminator, and only runs when a lane is active.
// Vectors may be poison in inactive lanes.
class Gang {
 public:
  using Emitter = llvm::function_ref<llvm::Value*()>;

  Gang(llvm::Function& function, const Patterns& patterns, const Target& target, unsigned lanes);

  llvm::IRBuilder<>& builder() { return builder_; }
  const Patterns& patterns() const { return patterns_; }
  const Target& target() const { return target_; }
  unsigned lanes() const { return lanes_; }
  llvm::VectorType* VectorOf(llvm::Type* type) const { return llvm::FixedVectorType::get(type, lanes_); }

  void Define(const llvm::Value* value, Lowered lowered) { values_[value] = std::move(lowered); }
  llvm::Value* Scalar(const llvm::Value* value, unsigned lane = 0);  // Of a regular value, by its pattern.
  llvm::Value* Holds(const llvm::Value* value);                      // Whether Scalar is right.
  llvm::Value* FromBases(const llvm::Value* value);                  // The vector, if it is.
  llvm::Value* Vector(const llvm::Value* value);
  llvm::Value* ScalarOrVector(const llvm::Value* value) {
    return patterns_.Of(value).uniform() ? Scalar(value) : Vector(value);
  }
  llvm::Value* Splat(llvm::Value* scalar) { return builder_.CreateVectorSplat(lanes_, scalar); }

  const LaneSet& mask() const { return mask_; }
  void set_mask(const LaneSet& mask) { mask_ = mask; }
  LaneSet AllLanes() { return LaneSet::Constant(builder_.getIntNTy(lanes_), ~std::uint64_t{0}); }

  // The set as a vector of i1, to choose between elements of type `element`.
  llvm::Value* Spread(const LaneSet& set, llvm::Type* element);
  // The same with an entry for each of `lanes`, in which a negative number stands for false.
  llvm::Value* Spread(const LaneSet& set, llvm::ArrayRef<int> lanes, llvm::Type* element);

  llvm::BasicBlock* NewBlock(const llvm::Twine& name = "");
  llvm::AllocaInst* NewVariable(llvm::Type* type);
  llvm::AllocaInst* NewArray(llvm::Type* element);  // With one for each lane.

  // Whether the kernel may still grow by so many instructions for the sake of speed alone. If so, they are counted.
  bool Affords(unsigned instructions);

  // Both emitters give a value of one type, or both null. If `likely`, the second is laid out as a rare case.
  llvm::Value* Choose(llvm::Value* condition, Emitter then, Emitter otherwise, bool likely = true);

 private:
  llvm::Value* Offset(llvm::Value* base, llvm::Value* offset);

  llvm::Function& function_;
  const Patterns& patterns_;
  const Target& target_;
  unsigned lanes_;
  llvm::IRBuilder<> builder_;
  LaneSet mask_;
  std::unordered_map<const llvm::Value*, Lowered> values_;
  // Regular values become vectors only where one is needed. These are the ones made for the outermost such need.
  llvm::DenseMap<const llvm::Value*, llvm::Value*> widened_;
  unsigned widening_depth_ = 0;
  unsigned spent_ = 0;
};

}  // namespace hyb::back::simd::gang
