// Where a thread's loads and stores lie, in memory and in its code.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <tuple>

namespace hyb::back::simd::packs {

// Two addresses with one origin differ by the difference of their offsets.
struct Place {
  unsigned origin = 0;
  std::int64_t offset = 0;

  Place operator+(std::int64_t bytes) const { return {origin, offset + bytes}; }
  auto operator<=>(const Place&) const = default;
};

class Places {
 public:
  explicit Places(const llvm::Function& function);

  // Of a load or a store that is neither atomic nor volatile.
  std::optional<Place> Of(const llvm::Value* access) const;

  // A stretch is a piece of a basic block that ends at its first side effect. Its loads may happen in any order.
  unsigned StretchOf(const llvm::Value* instruction) const { return stretches_.lookup(instruction); }

  // Whether the stretch has a load of the type from the place.
  bool IsRead(unsigned stretch, const llvm::Type* type, Place place) const {
    return reads_.contains({stretch, type, place});
  }

 private:
  llvm::DenseMap<const llvm::Value*, Place> places_;
  llvm::DenseMap<const llvm::Value*, unsigned> stretches_;  // From 1.
  std::set<std::tuple<unsigned, const llvm::Type*, Place>> reads_;
};

// Afterwards a block's accesses with one origin differ by a constant that their instructions can hold. LLVM then also
// merges the loads of a word's bytes.
void ShareOrigins(llvm::Function& function);

}  // namespace hyb::back::simd::packs
