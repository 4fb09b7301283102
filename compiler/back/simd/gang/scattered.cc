// Accesses that no window covers. They go a vector's lanes at a time, and skip the vectors without an active lane.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/back/simd/counted_loop.h"
#include "compiler/back/simd/gang/emit.h"
#include "compiler/hub/guarded_load.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::gang {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned kMinLanes = 4;
constexpr unsigned kChunkInstructions = 80;
constexpr unsigned kMaxValuesSearched = 48;

// Whether the lanes' own numbers reach the address unscaled, as they do through the choices at a stencil's border.
bool MayBeConsecutive(const Patterns& patterns, const Value* pointer, std::int64_t bytes) {
  if (!patterns.Of(pointer).varying())
    return patterns.Of(pointer).guesses != 0 && patterns.Of(pointer).offset(1) == bytes;
  llvm::SmallSetVector<const Value*, 16> reached;
  reached.insert(pointer);
  for (unsigned i = 0; i < reached.size() && i < kMaxValuesSearched; ++i) {
    const Pattern& pattern = patterns.Of(reached[i]);
    if (!pattern.varying()) {
      if (pattern.offset(1) == (reached[i]->getType()->isPointerTy() ? bytes : 1)) return true;
      continue;
    }
    const auto& step = *llvm::cast<Instruction>(reached[i]);
    const bool keeps_steps = llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst, llvm::CastInst,
                                       llvm::FreezeInst, llvm::MinMaxIntrinsic>(step) ||
                             (llvm::isa<llvm::IntrinsicInst>(step) &&
                              llvm::cast<llvm::IntrinsicInst>(step).getIntrinsicID() == llvm::Intrinsic::abs) ||
                             llvm::is_contained<unsigned>({Instruction::Add, Instruction::Sub, Instruction::Or,
                                                           Instruction::And, Instruction::URem, Instruction::SRem},
                                                          step.getOpcode());
    if (!keeps_steps) continue;
    for (const Value* operand : DataOperands(step)) {
      if (!operand->getType()->isIntegerTy(1)) reached.insert(operand);
    }
  }
  return false;
}

// A vector of addresses as `base + indices * scale`, with indices of 32 bits where that is enough.
struct Indexed {
  Value* base = nullptr;
  Value* indices = nullptr;
  std::int64_t scale = 1;
  bool is_signed = true;
};

Indexed AsIndexed(Gang& gang, Value* addresses) {
  llvm::IRBuilder<>& builder = gang.builder();
  const llvm::DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  const auto scalar = [](Value* each) { return each->getType()->isVectorTy() ? llvm::getSplatValue(each) : each; };
  llvm::SmallVector<std::pair<Value*, std::int64_t>> terms;
  Value* shared = builder.getInt64(0);
  Value* root = addresses;
  while (scalar(root) == nullptr && llvm::isa<llvm::GEPOperator>(root)) {
    for (auto step = llvm::gep_type_begin(llvm::cast<llvm::User>(root));
         step != llvm::gep_type_end(llvm::cast<llvm::User>(root)); ++step) {
      Value* const same = scalar(step.getOperand());
      if (llvm::StructType* const record = step.getStructTypeOrNull()) {
        const unsigned member = llvm::cast<llvm::ConstantInt>(same)->getZExtValue();
        shared = builder.CreateAdd(shared, builder.getInt64(layout.getStructLayout(record)->getElementOffset(member)));
      } else if (const std::int64_t stride = step.getSequentialElementStride(layout); same != nullptr) {
        shared = builder.CreateAdd(
            shared, builder.CreateMul(builder.CreateSExtOrTrunc(same, builder.getInt64Ty()), builder.getInt64(stride)));
      } else {
        terms.emplace_back(step.getOperand(), stride);
      }
    }
    root = llvm::cast<llvm::GEPOperator>(root)->getPointerOperand();
  }
  llvm::Type* const pointer = addresses->getType()->getScalarType();
  if (scalar(root) == nullptr || terms.empty()) {
    return {.base = llvm::Constant::getNullValue(pointer),
            .indices = builder.CreatePtrToInt(addresses, gang.VectorOf(builder.getInt64Ty()))};
  }

  Indexed result = {.base = builder.CreatePtrAdd(scalar(root), shared), .scale = 0};
  for (const auto& [index, stride] : terms) result.scale = std::gcd(result.scale, stride);
  result.scale = std::max<std::int64_t>(result.scale, 1);
  llvm::Type* const narrow = gang.VectorOf(builder.getInt32Ty());
  const auto* extension = llvm::dyn_cast<llvm::CastInst>(terms.front().first);
  if (terms.size() == 1 && terms.front().second != 0 &&
      llvm::isa_and_present<llvm::ZExtInst, llvm::SExtInst>(extension) &&
      extension->getSrcTy()->getScalarSizeInBits() <= 32) {
    result.is_signed = llvm::isa<llvm::SExtInst>(extension);
    result.indices = builder.CreateIntCast(extension->getOperand(0), narrow, result.is_signed);
    return result;
  }
  result.indices = llvm::Constant::getNullValue(gang.VectorOf(builder.getInt64Ty()));
  // A block's own memory is small, so there the sum fits 32 bits once it counts from the start.
  if (Value* const start = llvm::getUnderlyingObject(scalar(root), /*MaxLookup=*/0);
      llvm::isa<llvm::Argument>(start) &&
      llvm::is_contained({hub::kSharedSpace, kInterleavedSpace}, pointer->getPointerAddressSpace())) {
    Value* const base = builder.CreateAddrSpaceCast(start, pointer);
    Value* const distance = builder.CreatePtrDiff(builder.getInt8Ty(), result.base, base);
    result = {.base = base, .indices = gang.Splat(builder.CreateTrunc(distance, builder.getInt32Ty()))};
  }
  llvm::Type* const type = result.indices->getType();
  for (const auto& [index, stride] : terms) {
    result.indices = builder.CreateAdd(
        builder.CreateMul(builder.CreateSExtOrTrunc(index, type), llvm::ConstantInt::get(type, stride / result.scale)),
        result.indices);
  }
  return result;
}

// A loop over the chunks of the gang that have an active lane. Vectors reach it through the stack.
class Chunks {
 public:
  Chunks(Gang& gang, llvm::Type* type, Value* addresses, bool may_be_consecutive)
      : gang_(gang),
        builder_(gang.builder()),
        active_(gang.mask()),
        type_(type),
        bytes_(ElementBytes(type)),
        width_(std::min<unsigned>(gang.lanes(), gang.target().vector_bytes() / sizeof(float))),
        full_(active_.certain == active_.universe()),
        address_(AsIndexed(gang, addresses)),
        tests_(may_be_consecutive && bytes_ % address_.scale == 0) {}

  Value* Load() {
    if (!tests_ || width_ == gang_.lanes() || active_.possible != active_.universe()) return LoadChunks();
    Value* const indices = builder_.CreateFreeze(address_.indices);
    const auto at_once = [&] {
      llvm::SmallVector<Value*> chunks;
      for (unsigned lane = 0; lane < gang_.lanes(); lane += width_) {
        chunks.push_back(builder_.CreateAlignedLoad(ChunkOf(type_), At(builder_.CreateExtractElement(indices, lane)),
                                                    llvm::Align()));
      }
      return Concatenate(builder_, chunks);
    };
    return gang_.Choose(
        builder_.CreateAnd(IsFull(builder_, active_), AreAllConsecutive(indices)), at_once,
        [&] { return LoadChunks(); }, /*likely=*/false);
  }

  void Store(Value* vector) {
    llvm::AllocaInst* const values = Spill(vector);
    ForEach([&] {
      const bool masks = !full_ && gang_.target().HasMaskRegisters();
      const auto at_once = [&] {
        if (masks) {
          builder_.CreateMaskedStore(ChunkIn(values), Start(), llvm::Align(), Mask());
        } else {
          builder_.CreateAlignedStore(ChunkIn(values), Start(), llvm::Align());
        }
        return nullptr;
      };
      const auto one_by_one = [&] {
        FillInactive({indices_, values});
        for (unsigned lane = 0; lane < width_; ++lane) {
          builder_.CreateAlignedStore(Element(values, lane), At(Element(indices_, lane)), llvm::Align());
        }
        return nullptr;
      };
      gang_.Choose(IsConsecutive(masks), at_once, one_by_one, /*likely=*/false);
    });
    Release();
  }

 private:
  llvm::VectorType* ChunkOf(llvm::Type* type) const { return llvm::FixedVectorType::get(type, width_); }
  static llvm::Type* ElementType(const llvm::AllocaInst* array) {
    return array->getAllocatedType()->getArrayElementType();
  }

  llvm::AllocaInst* NewArray(llvm::Type* element) {
    builder_.CreateLifetimeStart(arrays_.emplace_back(gang_.NewArray(element)));
    return arrays_.back();
  }
  void Release() {
    for (llvm::AllocaInst* array : arrays_) builder_.CreateLifetimeEnd(array);
  }
  llvm::AllocaInst* Spill(Value* vector) {
    llvm::AllocaInst* const array = NewArray(vector->getType()->getScalarType());
    builder_.CreateAlignedStore(builder_.CreateFreeze(vector), array, array->getAlign());
    return array;
  }
  Value* Cell(llvm::AllocaInst* array, Value* lane) {
    return builder_.CreateInBoundsGEP(ElementType(array), array, lane);
  }
  Value* ChunkIn(llvm::AllocaInst* array) {
    return builder_.CreateAlignedLoad(ChunkOf(ElementType(array)), Cell(array, first_), llvm::Align());
  }
  // Volatile, or LLVM would take the element out of its vector by shuffles, which are scarcer than loads.
  Value* Element(llvm::AllocaInst* array, Value* lane) {
    Value* const cell = builder_.CreateInBoundsGEP(ElementType(array), Cell(array, first_), lane);
    return builder_.CreateLoad(ElementType(array), cell, /*isVolatile=*/true);
  }
  Value* Element(llvm::AllocaInst* array, unsigned lane) { return Element(array, builder_.getInt64(lane)); }

  Value* At(Value* index) {
    Value* const wide = builder_.CreateIntCast(index, index->getType()->getWithNewBitWidth(64), address_.is_signed);
    if (llvm::isa<llvm::ConstantPointerNull>(address_.base)) {
      Value* const bytes = builder_.CreateMul(wide, llvm::ConstantInt::get(wide->getType(), address_.scale));
      return builder_.CreateIntToPtr(bytes, wide->getType()->getWithNewType(address_.base->getType()));
    }
    return builder_.CreateGEP(llvm::ArrayType::get(builder_.getInt8Ty(), address_.scale), address_.base, wide);
  }

  Value* Mask() {
    const LaneSet chunk = {.bits = bits_,
                           .possible = llvm::maskTrailingOnes<std::uint64_t>(width_),
                           .certain = full_ ? llvm::maskTrailingOnes<std::uint64_t>(width_) : 0};
    return gang_.Spread(chunk, llvm::createSequentialMask(0, width_, 0), type_);
  }

  Value* LastActive() {
    if (full_) return builder_.getInt64(width_ - 1);
    Value* const wide = builder_.CreateZExt(bits_, builder_.getInt64Ty());
    return builder_.CreateXor(builder_.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, wide, builder_.getTrue()), 63);
  }

  // Whether the active lanes' elements lie in the chunk at Start, in order. Unless `masks`, all lanes must be active.
  Value* IsConsecutive(bool masks) {
    if (!tests_) return builder_.getFalse();
    llvm::Type* const type = ElementType(indices_);
    const std::int64_t step = bytes_ / address_.scale;
    Value* const known =
        masks ? builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, builder_.CreateZExt(bits_, builder_.getInt64Ty()),
                                               builder_.getTrue())
              : builder_.getInt64(0);
    start_ = builder_.CreateSub(Element(indices_, known), builder_.CreateMul(builder_.CreateTrunc(known, type),
                                                                             llvm::ConstantInt::get(type, step)));
    llvm::SmallVector<llvm::Constant*> steps;
    for (unsigned lane = 0; lane < width_; ++lane) steps.push_back(llvm::ConstantInt::get(type, lane * step));
    Value* const expected =
        builder_.CreateAdd(builder_.CreateVectorSplat(width_, start_), llvm::ConstantVector::get(steps));
    Value* const right = builder_.CreateBitCast(builder_.CreateICmpEQ(ChunkIn(indices_), expected), bits_->getType());
    Value* const wrong = masks ? builder_.CreateAnd(builder_.CreateNot(right), bits_)
                               : builder_.CreateNot(builder_.CreateAnd(right, bits_));
    Value* const unwrapped = builder_.CreateICmp(address_.is_signed ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT,
                                                 start_, builder_.CreateAdd(start_, steps.back()));
    return builder_.CreateAnd(builder_.CreateIsNull(wrong), unwrapped);
  }
  Value* Start() { return At(start_); }

  // Inactive lanes repeat what the last active one does, so that no lane needs a branch.
  void FillInactive(llvm::ArrayRef<llvm::AllocaInst*> arrays) {
    if (full_) return;
    const auto fill = [&] {
      for (llvm::AllocaInst* array : arrays) {
        Value* const last = builder_.CreateVectorSplat(width_, Element(array, LastActive()));
        builder_.CreateAlignedStore(builder_.CreateSelect(Mask(), ChunkIn(array), last), Cell(array, first_),
                                    llvm::Align());
      }
      return nullptr;
    };
    gang_.Choose(builder_.CreateIsNull(builder_.CreateNot(bits_)), [] { return nullptr; }, fill, /*likely=*/false);
  }

  Value* LoadChunks() {
    llvm::AllocaInst* const results = NewArray(type_);
    ForEach([&] {
      const bool masks = !full_ && gang_.target().Masks(bytes_);
      const auto at_once = [&]() -> Value* {
        if (!masks) return builder_.CreateAlignedLoad(ChunkOf(type_), Start(), llvm::Align());
        return builder_.CreateMaskedLoad(ChunkOf(type_), Start(), llvm::Align(), Mask(),
                                         llvm::Constant::getNullValue(ChunkOf(type_)));
      };
      Value* const chunk = gang_.Choose(IsConsecutive(masks), at_once, [&] { return LoadEach(); }, /*likely=*/false);
      builder_.CreateAlignedStore(chunk, Cell(results, first_), llvm::Align());
    });
    Value* const vector = builder_.CreateAlignedLoad(gang_.VectorOf(type_), results, results->getAlign());
    Release();
    return vector;
  }

  // In each chunk by itself.
  Value* AreAllConsecutive(Value* indices) {
    llvm::SmallVector<int> firsts;
    llvm::SmallVector<llvm::Constant*> steps;
    for (unsigned lane = 0; lane < gang_.lanes(); ++lane) {
      firsts.push_back(static_cast<int>(lane - lane % width_));
      steps.push_back(
          llvm::ConstantInt::get(indices->getType()->getScalarType(), lane % width_ * (bytes_ / address_.scale)));
    }
    // No index wraps among those that lack the sign bit.
    Value* const expected =
        builder_.CreateAdd(builder_.CreateShuffleVector(indices, firsts), llvm::ConstantVector::get(steps));
    Value* const wrong = builder_.CreateOr(builder_.CreateXor(indices, expected),
                                           builder_.CreateLShr(indices, indices->getType()->getScalarSizeInBits() - 1));
    return builder_.CreateIsNull(builder_.CreateOrReduce(wrong));
  }

  Value* LoadEach() {
    if (gang_.target().GathersFast(bytes_)) {
      return builder_.CreateMaskedGather(ChunkOf(type_), At(ChunkIn(indices_)), llvm::Align(), Mask(),
                                         llvm::Constant::getNullValue(ChunkOf(type_)));
    }
    FillInactive(indices_);
    Value* chunk = llvm::PoisonValue::get(ChunkOf(type_));
    for (unsigned lane = 0; lane < width_; ++lane) {
      chunk = builder_.CreateInsertElement(
          chunk, builder_.CreateAlignedLoad(type_, At(Element(indices_, lane)), llvm::Align()), lane);
    }
    return chunk;
  }

  // The set has at least one lane.
  void ForEach(llvm::function_ref<void()> body) {
    indices_ = Spill(address_.indices);
    llvm::Type* const bits = builder_.getIntNTy(width_);
    if (width_ == gang_.lanes()) {
      first_ = builder_.getInt64(0);
      bits_ = active_.bits;
      return body();
    }
    if (full_) {
      bits_ = llvm::Constant::getAllOnesValue(bits);
      return EmitCountedLoop(builder_, builder_.getInt64(0), builder_.getInt64(gang_.lanes() / width_),
                             [&](Value* round) {
                               first_ = builder_.CreateMul(round, builder_.getInt64(width_));
                               body();
                             });
    }
    Value* const all = builder_.CreateZExt(active_.bits, builder_.getInt64Ty());
    llvm::BasicBlock* const before = builder_.GetInsertBlock();
    llvm::BasicBlock* const loop = gang_.NewBlock("chunk");
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    llvm::PHINode* const waiting = builder_.CreatePHI(all->getType(), 2);
    first_ = builder_.CreateAnd(builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, waiting, builder_.getTrue()),
                                64 - width_);
    bits_ = builder_.CreateTrunc(builder_.CreateLShr(all, first_), bits);
    Value* const rest =
        builder_.CreateAnd(all, builder_.CreateShl(builder_.getInt64(~std::uint64_t{0} << width_), first_));
    body();
    waiting->addIncoming(all, before);
    waiting->addIncoming(rest, builder_.GetInsertBlock());
    llvm::BasicBlock* const after = gang_.NewBlock();
    builder_.CreateCondBr(builder_.CreateIsNotNull(rest), loop, after);
    builder_.SetInsertPoint(after);
  }

  Gang& gang_;
  llvm::IRBuilder<>& builder_;
  LaneSet active_;
  llvm::Type* type_;
  unsigned bytes_;
  unsigned width_;
  bool full_;
  Indexed address_;
  bool tests_;
  llvm::SmallVector<llvm::AllocaInst*> arrays_;
  llvm::AllocaInst* indices_ = nullptr;
  Value* first_ = nullptr;  // The chunk's first lane.
  Value* bits_ = nullptr;   // Its active lanes.
  Value* start_ = nullptr;  // The index that its first lane has if they are consecutive.
};

bool HasManyLanes(const Gang& gang, const llvm::Type* type) {
  return ElementBytes(type) != 0 && std::popcount(gang.mask().possible) >= static_cast<int>(kMinLanes);
}

}  // namespace

bool GoesInChunks(Gang& gang, const Instruction& access) {
  const llvm::Type* const type = llvm::getLoadStoreType(const_cast<Instruction*>(&access));
  if (!HasManyLanes(gang, type)) return false;
  const bool gathers = llvm::isa<llvm::LoadInst>(access) && gang.target().GathersFast(ElementBytes(type));
  return (!gathers || MayBeConsecutive(gang.patterns(), hub::AddressOf(access).address, ElementBytes(type))) &&
         gang.Affords(kChunkInstructions);
}

Value* LoadInChunks(Gang& gang, const Instruction& load, Value* addresses) {
  const bool consecutive =
      MayBeConsecutive(gang.patterns(), hub::AddressOf(load).address, ElementBytes(load.getType()));
  return Chunks(gang, load.getType(), addresses, consecutive).Load();
}

void StoreInChunks(Gang& gang, const Instruction& store, Value* addresses) {
  llvm::Type* const type = store.getOperand(0)->getType();
  const bool consecutive = MayBeConsecutive(gang.patterns(), store.getOperand(1), ElementBytes(type));
  Value* const values = gang.Vector(store.getOperand(0));
  Chunks(gang, type, addresses, consecutive).Store(values);
}

}  // namespace hyb::back::simd::gang
