// As in `for (...) out[i] += a[k] * b[k]`, where the general code must store each time, in case `out` is `a`.
#include <llvm/ADT/STLExtras.h>

#include "compiler/back/ptx/facts/passes.h"
#include "compiler/back/ptx/facts/provenance.h"

namespace hyb::back::ptx::facts {
namespace {

// One block that ends with a branch to its own start, to which nothing else branches.
using Loop = std::span<const Instruction>;

bool IsLoop(const Body& body, Loop block) {
  const Instruction& latch = block.back();
  return latch.Is({"bra"}) && !latch.guard.empty() && latch.operands.size() == 1 &&
         latch.operands[0].text == block.front().label && llvm::count(body.function().tokens, block.front().label) == 2;
}

bool MeetsOtherThreads(const Instruction& instruction) {
  return instruction.Is({"bar", "barrier", "membar", "fence", "griddepcontrol", "nanosleep", "trap"}) ||
         instruction.Has({"sync", "async", "volatile", "relaxed", "acquire", "release"});
}

class Promoter {
 public:
  Promoter(Body& body, const Provenance& provenance) : body_(body), provenance_(provenance) {}

  void Run(Loop loop) {
    if (llvm::any_of(loop, MeetsOtherThreads)) return;
    std::string before;
    std::string after;
    llvm::StringSet<> seen;
    for (const Instruction& store : loop) {
      if (!store.Is({"st"}) || !IsPlainGlobalAccess(store) || !seen.insert(AddressOf(store)->text).second) continue;
      const std::vector<const Instruction*> accesses = AccessesLike(store, loop);
      if (accesses.empty()) continue;
      const std::string& address = AddressOf(store)->text;
      const std::string cell = fmt::format("%hyb_cell_{}_", store.begin);
      const unsigned bits = BitsOf(store);
      cells_ += fmt::format("\n.reg .b{} {};", bits, cell);
      if (accesses.front()->Is({"ld"})) before += fmt::format("ld.global.b{} {}, {};\n", bits, cell, address);
      after += fmt::format("\nst.global.b{} {}, {};", bits, address, cell);
      for (const Instruction* access : accesses) {
        const bool loads = access->Is({"ld"});
        body_.Replace(*access, fmt::format("mov.b{} {}, {};", bits, loads ? access->operands[0].text : cell,
                                           loads ? cell : access->operands[1].text));
      }
    }
    if (!before.empty()) body_.InsertBeforeLabel(loop.front(), before);
    if (!after.empty()) body_.Replace(loop.back(), loop.back().Text() + after);
  }

  const std::string& cells() const { return cells_; }

 private:
  // Of an access that moves one whole register, or 0.
  unsigned BitsOf(const Instruction& access) const {
    const unsigned bits = body_.WidthOf(access.operands[access.Is({"ld"}) ? 0 : 1].text);
    return access.parts.size() == 3 && access.type().substr(1) == std::to_string(bits) ? bits : 0;
  }

  // All that the loop does to the place that `store` writes, or nothing if that is uncertain or the place moves.
  std::vector<const Instruction*> AccessesLike(const Instruction& store, Loop loop) const {
    const Operand& address = *AddressOf(store);
    const std::optional<Buffers> buffers = provenance_.Of(address);
    if (!buffers || buffers->empty() || BitsOf(store) == 0 || body_.WidthOf(address.names.front()) == 0 ||
        llvm::any_of(body_.WritersOf(address.names.front()),
                     [&](const Instruction* writer) { return writer->block == store.block; })) {
      return {};
    }
    std::vector<const Instruction*> accesses;
    for (const Instruction& other : loop) {
      const Operand* place = AddressOf(other);
      if (place == nullptr || (other.Is({"ld", "st"}) && StaysInBlock(other))) continue;
      const bool plain = IsPlainGlobalAccess(other);
      if (plain && place->text == address.text && other.guard.empty() && BitsOf(other) == BitsOf(store)) {
        accesses.push_back(&other);
        continue;
      }
      const std::optional<Buffers> others = provenance_.Of(*place);
      if (!(plain || other.Has({"nc"})) || !others || Overlap(*others, *buffers)) return {};
    }
    return accesses;
  }

  Body& body_;
  const Provenance& provenance_;
  std::string cells_;  // Their declarations.
};

}  // namespace

void KeepSumsInRegisters(Declaration& kernel, const Signature& signature, const Parameters& parameters,
                         const LaunchFacts& facts) {
  Body body(kernel);
  const Provenance provenance(body, signature, parameters, facts);
  Promoter promoter(body, provenance);
  for (Loop rest = body.instructions(); !rest.empty();) {
    const auto end = llvm::find_if(rest, [&](const Instruction& one) { return one.block != rest.front().block; });
    const Loop block(rest.begin(), end);
    if (IsLoop(body, block)) promoter.Run(block);
    rest = rest.subspan(block.size());
  }
  std::move(body).Commit();
  kernel.Insert(kernel.Find("{") + 1, promoter.cells());
}

}  // namespace hyb::back::ptx::facts
