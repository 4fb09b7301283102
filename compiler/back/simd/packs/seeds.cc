#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/back/simd/packs/packs.h"

namespace hyb::back::simd::packs {
namespace {

using llvm::Value;

constexpr unsigned kMaxValuesSearched = 32;

// In `sum += a * b`, `a` names the accumulator's row and `b` its column. Other updates have two such inputs too.
struct Accumulator {
  llvm::PHINode* phi;
  std::array<Value*, 2> inputs;
  std::size_t number = 0;
};

std::optional<Accumulator> AsAccumulator(llvm::PHINode& phi, const llvm::Loop& loop) {
  llvm::SmallSetVector<Value*, kMaxValuesSearched> reached;
  reached.insert(phi.getIncomingValueForBlock(loop.getLoopLatch()));
  Value* first = nullptr;
  for (unsigned i = 0; i < reached.size() && i < kMaxValuesSearched; ++i) {
    auto* const value = llvm::dyn_cast<llvm::Instruction>(reached[i]);
    if (value == nullptr || value == &phi) continue;
    if (loop.contains(value) && !llvm::isa<llvm::LoadInst, llvm::PHINode>(value)) {
      reached.insert(value->value_op_begin(), value->value_op_end());
    } else if (first == nullptr) {
      first = value;
    } else {
      return Accumulator{&phi, {first, value}};
    }
  }
  return std::nullopt;
}

// An input stays on the side on which it was first seen.
std::vector<Accumulator> FindAccumulators(const Graph& graph, const llvm::Loop& loop) {
  std::vector<Accumulator> accumulators;
  llvm::DenseMap<const Value*, unsigned> sides;
  for (llvm::PHINode& phi : loop.getHeader()->phis()) {
    if (ElementBytes(phi.getType()) == 0 || graph.Computes(&phi)) continue;
    std::optional<Accumulator> it = AsAccumulator(phi, loop);
    if (!it) continue;
    if (sides.lookup(it->inputs[0]) == 2 || sides.lookup(it->inputs[1]) == 1) std::swap(it->inputs[0], it->inputs[1]);
    sides.try_emplace(it->inputs[0], 1);
    sides.try_emplace(it->inputs[1], 2);
    it->number = accumulators.size();
    accumulators.push_back(*it);
  }
  return accumulators;
}

// Into vectors that are as long as can be. A short rest is left out.
void Cut(llvm::ArrayRef<Value*> values, unsigned element_bytes, unsigned vector_bytes, std::vector<Members>& seeds) {
  while (values.size() * element_bytes >= kRunBytes) {
    const std::size_t width = std::min<std::size_t>(std::bit_floor(values.size()), vector_bytes / element_bytes);
    seeds.emplace_back(values.take_front(width));
    values = values.drop_front(width);
  }
}

// The accumulators that share their input on one side, in the order in which their other inputs lie in memory.
std::vector<Members> Lines(std::vector<Accumulator> accumulators, unsigned side, const Places& places,
                           const llvm::Loop& loop, unsigned vector_bytes) {
  std::ranges::sort(accumulators, {}, [&](const Accumulator& each) {
    const Value* input = each.inputs[1 - side];
    const auto* early = llvm::dyn_cast<llvm::PHINode>(input);  // It may have been loaded an iteration ahead.
    if (early != nullptr && early->getParent() == loop.getHeader()) {
      input = early->getIncomingValueForBlock(loop.getLoopLatch());
    }
    return std::pair(places.Of(input), each.number);
  });
  llvm::MapVector<std::pair<Value*, llvm::Type*>, Members> lines;
  for (const Accumulator& each : accumulators) lines[{each.inputs[side], each.phi->getType()}].push_back(each.phi);
  std::vector<Members> seeds;
  for (const auto& [key, line] : lines) Cut(line, ElementBytes(key.second), vector_bytes, seeds);
  return seeds;
}

void GrowIfItSaves(Graph& graph, llvm::ArrayRef<Members> seeds) {
  const unsigned size = graph.packs().size();
  if (graph.Grow(seeds) <= 0) graph.Shrink(size);
}

// The stores have one origin and one type, do not overlap, and have no other access between them.
void SeedNeighbours(Graph& graph, const std::map<std::int64_t, Value*>& stores, unsigned bytes, unsigned vector_bytes) {
  std::vector<Members> seeds;
  Members run;
  for (const auto& [offset, store] : stores) {
    run.push_back(store);
    if (!stores.contains(offset + bytes)) Cut(std::exchange(run, {}), bytes, vector_bytes, seeds);
  }
  for (const Members& seed : seeds) GrowIfItSaves(graph, seed);
}

}  // namespace

void SeedAccumulators(Graph& graph, const Places& places, const llvm::Loop& loop, unsigned vector_bytes) {
  if (loop.getLoopLatch() == nullptr) return;
  const std::vector<Accumulator> accumulators = FindAccumulators(graph, loop);
  const unsigned size = graph.packs().size();
  std::array<std::vector<Members>, 2> seeds;
  std::array<int, 2> savings{};
  for (const unsigned side : {0U, 1U}) {
    seeds[side] = Lines(accumulators, side, places, loop, vector_bytes);
    savings[side] = graph.Grow(seeds[side]);
    graph.Shrink(size);
  }
  GrowIfItSaves(graph, seeds[savings[1] > savings[0] ? 1 : 0]);
}

void SeedStores(Graph& graph, const Places& places, llvm::BasicBlock& block, unsigned vector_bytes) {
  std::map<std::int64_t, Value*> stores;
  llvm::Type* type = nullptr;
  Place first;
  const auto finish = [&] {
    if (!stores.empty()) SeedNeighbours(graph, std::exchange(stores, {}), ElementBytes(type), vector_bytes);
  };
  for (llvm::Instruction& instruction : block) {
    if (!instruction.mayReadOrWriteMemory() && !instruction.mayHaveSideEffects()) continue;
    const std::optional<Place> place = places.Of(&instruction);
    llvm::Type* const stored = llvm::isa<llvm::StoreInst>(instruction) ? llvm::getLoadStoreType(&instruction) : nullptr;
    if (!place || stored == nullptr || ElementBytes(stored) == 0) {
      finish();
      continue;
    }
    if (stored != type || place->origin != first.origin || stores.contains(place->offset) ||
        (place->offset - first.offset) % ElementBytes(stored) != 0) {
      finish();
    }
    if (stores.empty()) std::tie(type, first) = std::pair(stored, *place);
    stores[place->offset] = &instruction;
  }
  finish();
}

}  // namespace hyb::back::simd::packs
