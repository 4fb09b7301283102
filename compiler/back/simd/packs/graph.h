// Plans superword-level (SLP) vectorisation: which of one thread's own values share a vector.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instructions.h>

#include <map>
#include <vector>

#include "compiler/back/simd/packs/places.h"

namespace hyb::back::simd::packs {

using Members = llvm::SmallVector<llvm::Value*, 8>;

// What every vector unit shuffles cheaply. No pack is shorter.
inline constexpr unsigned kRunBytes = 16;

struct Pack {
  enum class Kind : std::uint8_t {
    kPhis,       // Of one block. There is an operand for each incoming block of the first.
    kOperation,  // The same one, in one block.
    kStores,     // To neighbouring places.
    kLoads,      // From neighbouring places, in pieces of `piece` members.
    kColumn,     // Loads far apart, of which each is element `column` of a run that the thread reads in full.
    kScalars,    // Anything else. They stay, and are put into a vector one by one, or broadcast.
  };

  Members members;
  Kind kind = Kind::kScalars;
  llvm::SmallVector<unsigned, 3> operands;
  unsigned piece = 0;
  unsigned column = 0;

  llvm::Instruction& first() const { return *llvm::cast<llvm::Instruction>(members.front()); }
  bool computes() const { return kind == Kind::kPhis || kind == Kind::kOperation; }
};

// In bytes, if vectors of the type are laid out like arrays; else 0.
unsigned ElementBytes(const llvm::Type* type);

class Graph {
 public:
  explicit Graph(const Places& places) : places_(places) {}

  const std::vector<Pack>& packs() const { return packs_; }
  bool Computes(const llvm::Value* value) const { return computed_.contains(value); }

  // Adds a pack for each seed, and for their operands in turn. Gives about how many instructions that saves.
  // Seeds that are stores must be free to happen all at the place of the last.
  int Grow(llvm::ArrayRef<Members> seeds);
  // Forgets all but the first `size` packs.
  void Shrink(unsigned size);

 private:
  unsigned Find(const Members& members);
  void Classify(Pack& pack) const;
  void ClassifyLoads(Pack& pack) const;
  std::vector<Members> OperandsOf(const Pack& pack) const;
  int Likeness(const llvm::Value* a, const llvm::Value* b) const;

  const Places& places_;
  std::vector<Pack> packs_;
  std::map<Members, unsigned> indices_;
  llvm::DenseSet<const llvm::Value*> computed_;
};

}  // namespace hyb::back::simd::packs
