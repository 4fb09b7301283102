#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

#include <algorithm>

#include "compiler/back/simd/gang/shuffles.h"
#include "compiler/back/simd/packs/packs.h"

namespace hyb::back::simd::packs {
namespace {

using llvm::Instruction;
using llvm::Value;
using Kind = Pack::Kind;

Instruction* LastOf(const Pack& pack) {
  return llvm::cast<Instruction>(*std::ranges::max_element(pack.members, [](const Value* a, const Value* b) {
    return llvm::cast<Instruction>(a)->comesBefore(llvm::cast<Instruction>(b));
  }));
}

// The packs of a stretch are emitted together, behind the last of their members. The scalars stay where they are, so
// whatever cannot take its value from a vector still has it.
class Emitter {
 public:
  Emitter(const Graph& graph, const Places& places, llvm::Function& function)
      : packs_(graph.packs()),
        places_(places),
        dominators_(function),
        builder_(function.getContext()),
        vectors_(packs_.size()),
        lasts_(packs_.size()) {}

  void Run() {
    for (const auto [index, pack] : llvm::enumerate(packs_)) {
      if (pack.kind == Kind::kScalars) continue;
      lasts_[index] = LastOf(pack);
      if (pack.kind == Kind::kPhis || pack.kind == Kind::kStores) continue;
      Instruction*& end = ends_[places_.StretchOf(lasts_[index])];
      if (end == nullptr || !lasts_[index]->comesBefore(end)) end = lasts_[index]->getNextNode();
    }
    for (const unsigned index : ChainsInStep()) VectorOf(index);
    for (const auto [index, pack] : llvm::enumerate(packs_)) {
      if (pack.kind == Kind::kStores) EmitStore(pack, *lasts_[index]);
      if (pack.kind == Kind::kPhis) CompletePhi(pack, *llvm::cast<llvm::PHINode>(VectorOf(index)));
    }
    TakeOverUses();
    for (const Pack& pack : packs_) {
      if (pack.kind != Kind::kStores) continue;
      for (Value* const store : pack.members) llvm::cast<Instruction>(store)->eraseFromParent();
    }
  }

 private:
  // Each accumulator's first update, then each one's second, and so on: neighbours then do not wait for each other.
  // All else is emitted where it is first needed, which spares registers.
  std::vector<unsigned> ChainsInStep() const {
    std::vector<unsigned> order;
    std::vector<bool> seen(packs_.size());
    std::vector<llvm::SmallVector<unsigned, 2>> users(packs_.size());
    for (const auto [index, pack] : llvm::enumerate(packs_)) {
      if (pack.kind == Kind::kPhis) order.push_back(index);
      if (pack.kind != Kind::kOperation) continue;
      for (const unsigned operand : pack.operands) users[operand].push_back(index);
    }
    for (std::size_t i = 0; i < order.size(); ++i) {
      for (const unsigned user : users[order[i]]) {
        if (!seen[user]) order.push_back(user);
        seen[user] = true;
      }
    }
    return order;
  }

  static llvm::VectorType* TypeOf(const Pack& pack) {
    return llvm::FixedVectorType::get(pack.members.front()->getType(), pack.members.size());
  }

  // For a user at the builder's place, which lies in `stretch`.
  Value* Operand(unsigned index, unsigned stretch) {
    const Pack& pack = packs_[index];
    if (pack.kind != Kind::kScalars) return VectorOf(index);
    if (llvm::all_equal(pack.members)) {
      Value* scalar = pack.members.front();
      if (places_.Of(scalar) && places_.StretchOf(scalar) == stretch) scalar = builder_.Insert(pack.first().clone());
      return builder_.CreateVectorSplat(pack.members.size(), scalar);
    }
    Value* vector = llvm::PoisonValue::get(TypeOf(pack));
    for (const auto [lane, member] : llvm::enumerate(pack.members)) {
      vector = builder_.CreateInsertElement(vector, member, lane);
    }
    return vector;
  }

  Value* VectorOf(unsigned index) {
    if (vectors_[index] != nullptr) return vectors_[index];
    const Pack& pack = packs_[index];
    const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
    const unsigned stretch = places_.StretchOf(lasts_[index]);
    builder_.SetInsertPoint(pack.kind == Kind::kPhis ? &pack.first() : ends_.at(stretch));
    switch (pack.kind) {
      case Kind::kPhis: return vectors_[index] = builder_.CreatePHI(TypeOf(pack), pack.operands.size());
      case Kind::kLoads: return vectors_[index] = EmitLoads(pack);
      case Kind::kColumn: return vectors_[index] = EmitColumn(pack, stretch);
      default: return vectors_[index] = EmitOperation(pack, stretch);
    }
  }

  Value* EmitOperation(const Pack& pack, unsigned stretch) {
    llvm::SmallVector<Value*, 3> operands;
    for (const unsigned operand : pack.operands) operands.push_back(Operand(operand, stretch));
    Instruction* result = nullptr;
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&pack.first())) {
      result = builder_.CreateIntrinsic(TypeOf(pack), call->getIntrinsicID(), operands);
    } else {
      result = builder_.Insert(pack.first().clone());
      result->mutateType(TypeOf(pack));
      for (const auto [index, operand] : llvm::enumerate(operands)) result->setOperand(index, operand);
    }
    for (const Value* member : pack.members) result->andIRFlags(member);
    return result;
  }

  // `count` elements, of which the member's is number `before`.
  Value* LoadAround(Value* member, std::int64_t before, unsigned count) {
    Value* const start =
        builder_.CreateGEP(member->getType(), llvm::getLoadStorePointerOperand(member), builder_.getInt64(-before));
    return builder_.CreateAlignedLoad(llvm::FixedVectorType::get(member->getType(), count), start, llvm::Align());
  }

  Value* EmitLoads(const Pack& pack) {
    Members pieces;
    for (unsigned i = 0; i < pack.members.size(); i += pack.piece) {
      pieces.push_back(LoadAround(pack.members[i], 0, pack.piece));
    }
    return gang::Concatenate(builder_, pieces);
  }

  // A transposition within each run's width of the registers, by perfect shuffles. All columns of the runs share it.
  Value* EmitColumn(const Pack& pack, unsigned stretch) {
    const std::int64_t bytes = ElementBytes(pack.first().getType());
    const unsigned run = kRunBytes / bytes;
    const unsigned width = pack.members.size();
    std::vector<std::optional<Place>> starts;
    for (const Value* member : pack.members) starts.emplace_back(*places_.Of(member) + -bytes * pack.column);
    Members& rows = columns_[{stretch, pack.first().getType(), starts}];
    if (!rows.empty()) return rows[pack.column];

    for (unsigned row = 0; row < run; ++row) {
      Members pieces;
      for (unsigned i = row; i < width; i += run) pieces.push_back(LoadAround(pack.members[i], pack.column, run));
      rows.push_back(gang::Concatenate(builder_, pieces));
    }
    for (unsigned round = 1; round < run; round *= 2) {
      const Members old = rows;
      for (unsigned row = 0; row < run; ++row) {
        llvm::SmallVector<int, 16> mask;
        for (unsigned i = 0; i < width; ++i) {
          mask.push_back(static_cast<int>(i % 2 * width + i / run * run + (row % 2 * run + i % run) / 2));
        }
        rows[row] = builder_.CreateShuffleVector(old[row / 2], old[(row + run) / 2], mask);
      }
    }
    return rows[pack.column];
  }

  void EmitStore(const Pack& pack, Instruction& last) {
    builder_.SetInsertPoint(&last);
    builder_.CreateAlignedStore(Operand(pack.operands.front(), 0), pack.first().getOperand(1), llvm::Align());
  }

  void CompletePhi(const Pack& pack, llvm::PHINode& phi) {
    for (const auto [from, operand] : llvm::zip(llvm::cast<llvm::PHINode>(pack.first()).blocks(), pack.operands)) {
      builder_.SetInsertPoint(from->getTerminator());
      const int earlier = phi.getBasicBlockIndex(from);
      phi.addIncoming(earlier >= 0 ? phi.getIncomingValue(earlier) : Operand(operand, 0), from);
    }
  }

  // An element is extracted where it is used, so that only whole vectors go round loops and across barriers.
  void TakeOverUses() {
    std::vector<std::tuple<llvm::Use*, Value*, unsigned>> uses;
    for (const auto [pack, vector] : llvm::zip(packs_, vectors_)) {
      if (!pack.computes() || vector == nullptr) continue;
      for (const auto [lane, member] : llvm::enumerate(pack.members)) {
        for (llvm::Use& use : member->uses()) {
          if (dominators_.dominates(vector, use)) uses.emplace_back(&use, vector, lane);
        }
      }
    }
    for (const auto& [use, vector, lane] : uses) {
      if (auto* const phi = llvm::dyn_cast<llvm::PHINode>(use->getUser())) {
        builder_.SetInsertPoint(phi->getIncomingBlock(*use)->getTerminator());
        phi->setIncomingValueForBlock(builder_.GetInsertBlock(), builder_.CreateExtractElement(vector, lane));
      } else {
        builder_.SetInsertPoint(llvm::cast<Instruction>(use->getUser()));
        use->set(builder_.CreateExtractElement(vector, lane));
      }
    }
  }

  const std::vector<Pack>& packs_;
  const Places& places_;
  const llvm::DominatorTree dominators_;
  llvm::IRBuilder<> builder_;
  std::vector<Value*> vectors_;
  std::vector<Instruction*> lasts_;
  llvm::DenseMap<unsigned, Instruction*> ends_;  // By stretch: what its vectors are put before.
  std::map<std::tuple<unsigned, llvm::Type*, std::vector<std::optional<Place>>>, Members> columns_;
};

}  // namespace

void Emit(const Graph& graph, const Places& places, llvm::Function& function) {
  Emitter(graph, places, function).Run();
}

}  // namespace hyb::back::simd::packs
