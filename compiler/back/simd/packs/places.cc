#include "compiler/back/simd/packs/places.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include <map>

#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::packs {
namespace {

using llvm::Value;

constexpr unsigned kMaxDepth = 8;

// How a narrow index became as wide as an address.
enum class Extension : std::uint8_t { kNone, kSigned, kUnsigned };

// Shared memory is smaller than 2 GiB, so there 32 bits of an address tell all, and an index may wrap.
unsigned BitsThatCount(const Value* pointer) {
  return pointer->getType()->getPointerAddressSpace() == hub::kSharedSpace ? 32 : 64;
}

// An address as a constant plus a weighted sum of other values.
class Sum {
 public:
  using Terms = std::map<std::pair<const Value*, Extension>, std::uint64_t>;

  Sum(const Value* pointer, const llvm::DataLayout& layout) : bits_(BitsThatCount(pointer)) {
    while (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(pointer)) {
      for (auto index = llvm::gep_type_begin(step); index != llvm::gep_type_end(step); ++index) {
        if (llvm::StructType* const record = index.getStructTypeOrNull()) {
          const unsigned member = llvm::cast<llvm::ConstantInt>(index.getOperand())->getZExtValue();
          constant_ += layout.getStructLayout(record)->getElementOffset(member);
        } else {
          Add(index.getOperand(), index.getSequentialElementStride(layout), Extension::kSigned, 0);
        }
      }
      pointer = step->getPointerOperand();
    }
    terms_[{pointer, Extension::kNone}] = 1;
  }

  const Terms& terms() const { return terms_; }
  std::int64_t constant() const { return llvm::SignExtend64(constant_, bits_); }

 private:
  static bool Distributes(const Value* operation, Extension extension) {
    const auto* flags = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(operation);
    if (extension == Extension::kNone || flags == nullptr) return true;  // An `or` of disjoint bits has no carry.
    return extension == Extension::kSigned ? flags->hasNoSignedWrap() : flags->hasNoUnsignedWrap();
  }

  void Add(const Value* value, std::uint64_t weight, Extension extension, unsigned depth) {
    using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
    const unsigned width = value->getType()->getScalarSizeInBits();
    if (width >= bits_) extension = Extension::kNone;
    const auto number = [&](const llvm::APInt& each) {
      return (extension == Extension::kUnsigned ? each.zextOrTrunc(64) : each.sextOrTrunc(64)).getZExtValue();
    };
    auto* const it = const_cast<Value*>(value);
    Value* a = nullptr;
    Value* b = nullptr;
    const llvm::APInt* constant = nullptr;
    if (match(it, m_APInt(constant))) {
      constant_ += weight * number(*constant);
      return;
    }
    if (depth++ < kMaxDepth && Distributes(value, extension)) {
      if (match(it, m_AddLike(m_Value(a), m_Value(b)))) {
        Add(a, weight, extension, depth);
        return Add(b, weight, extension, depth);
      }
      if (match(it, m_Mul(m_Value(a), m_APInt(constant)))) return Add(a, weight * number(*constant), extension, depth);
      if (match(it, m_Shl(m_Value(a), m_APInt(constant))) && constant->ult(std::min(width, 64U))) {
        return Add(a, weight << constant->getZExtValue(), extension, depth);
      }
      if (match(it, m_ZExt(m_Value(a)))) return Add(a, weight, Extension::kUnsigned, depth);
      if (match(it, m_SExt(m_Value(a))) && extension != Extension::kUnsigned) {
        return Add(a, weight, Extension::kSigned, depth);
      }
    }
    terms_[{value, extension}] += weight;
  }

  unsigned bits_;
  Terms terms_;
  std::uint64_t constant_ = 0;
};

}  // namespace

Places::Places(const llvm::Function& function) {
  std::map<Sum::Terms, unsigned> origins;
  unsigned stretch = 0;
  for (const llvm::BasicBlock& block : function) {
    ++stretch;
    for (const llvm::Instruction& instruction : block) {
      stretches_[&instruction] = stretch;
      const Value* const pointer = llvm::getLoadStorePointerOperand(&instruction);
      if (pointer != nullptr && !instruction.isAtomic() && !instruction.isVolatile()) {
        const Sum sum(pointer, function.getDataLayout());
        const Place place = {origins.try_emplace(sum.terms(), origins.size()).first->second, sum.constant()};
        places_[&instruction] = place;
        if (llvm::isa<llvm::LoadInst>(instruction)) reads_.emplace(stretch, instruction.getType(), place);
      }
      if (instruction.mayHaveSideEffects()) ++stretch;
    }
  }
}

void ShareOrigins(llvm::Function& function) {
  const Places places(function);
  for (llvm::BasicBlock& block : function) {
    llvm::DenseMap<unsigned, const llvm::Instruction*> firsts;
    for (llvm::Instruction& access : block) {
      const std::optional<Place> place = places.Of(&access);
      if (!place) continue;
      const llvm::Instruction* const first = firsts.try_emplace(place->origin, &access).first->second;
      if (first == &access) continue;
      llvm::IRBuilder<> builder(&access);
      const unsigned operand = access.getNumOperands() - 1;
      Value* const start = first->getOperand(first->getNumOperands() - 1);
      const auto distance = static_cast<std::uint64_t>(place->offset) - places.Of(first)->offset;
      access.setOperand(
          operand, builder.CreatePtrAdd(start, builder.getInt64(llvm::SignExtend64(distance, BitsThatCount(start)))));
    }
  }
}

std::optional<Place> Places::Of(const Value* access) const {
  const auto found = places_.find(access);
  return found != places_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace hyb::back::simd::packs
