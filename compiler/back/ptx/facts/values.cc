#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "compiler/back/ptx/facts/passes.h"

namespace hyb::back::ptx::facts {
namespace {

// What a load of this `type` at `offset` leaves in a register of any width.
std::optional<std::uint64_t> Loaded(const LaunchFacts& facts, std::uint64_t offset, const std::string& type) {
  const unsigned bits = IntegerBits(type);
  for (const LaunchFacts::Value& value : facts.values) {
    if (offset < value.offset || offset + bits / 8 > value.offset + std::min(value.bytes, 8U)) continue;
    const std::uint64_t part = value.bits >> 8 * (offset - value.offset) & llvm::maxUIntN(bits);
    return type.starts_with('s') ? llvm::SignExtend64(part, bits) : part;
  }
  return std::nullopt;
}

}  // namespace

void SplitArgumentLoads(Declaration& kernel, const Parameters& parameters) {
  Body body(kernel);
  for (const Instruction& load : body.instructions()) {
    const std::optional<std::uint64_t> offset = ArgumentOffsetOf(load, parameters);
    const unsigned bytes = IntegerBits(load.type()) / 8;
    if (!offset || bytes == 0 || load.parts.size() != 4 || !load.Has({"v2", "v4"})) continue;
    const auto& targets = load.operands[0].names;
    if (load.parts[2] != fmt::format("v{}", targets.size()) || llvm::is_contained(targets, "_")) continue;
    const std::string& symbol = load.operands[1].names.front();
    std::string loads;
    for (const auto& [index, target] : llvm::enumerate(targets)) {
      loads += fmt::format("{} ld.{}.{} {}, [{}+{}];\n", load.guard, load.parts[1], load.type(), target, symbol,
                           *offset - parameters.at(symbol) + index * bytes);
    }
    body.Replace(load, loads);
  }
  std::move(body).Commit();
}

void AssumeValues(Declaration& kernel, const Parameters& parameters, const LaunchFacts& facts) {
  Body body(kernel);
  for (const Instruction& load : body.instructions()) {
    const std::optional<std::uint64_t> offset = ArgumentOffsetOf(load, parameters);
    if (!offset || IntegerBits(load.type()) == 0 || load.parts.size() != 3) continue;
    const std::optional<std::uint64_t> value = Loaded(facts, *offset, load.type());
    const std::string& target = load.operands[0].text;
    if (const unsigned width = body.WidthOf(target); value && width >= 16 && width <= 64)
      body.Replace(load, fmt::format("{} mov.b{} {}, {};", load.guard, width, target, *value & llvm::maxUIntN(width)));
  }
  std::move(body).Commit();
}

void AssumeShapes(Module& module, const LaunchFacts& facts) {
  llvm::StringMap<std::uint32_t> values;
  const auto assume = [&](std::string_view index, const Shape& shape) {
    for (const auto& [side, axis] : llvm::zip(shape, llvm::StringRef("xyz"))) {
      values[fmt::format("%n{}.{}", index, axis)] = side;
      if (side == 1) values[fmt::format("%{}.{}", index, axis)] = 0;
    }
  };
  if (facts.block) assume("tid", *facts.block);
  if (facts.grid) assume("ctaid", *facts.grid);
  for (Declaration& function : module) {
    for (Token& token : function.tokens) {
      if (const auto found = values.find(token.text); found != values.end()) token.text = std::to_string(found->second);
    }
  }
}

void RequireBlock(Declaration& kernel, const Signature& signature, const Shape& block) {
  if (kernel.Mentions(".reqntid")) return;
  if (const std::size_t bounds = kernel.Find(".maxntid"); bounds < kernel.tokens.size()) {
    if (!signature.block) return;
    // A shader's are hyb's own.
    const auto start = kernel.tokens.begin() + bounds;
    kernel.tokens.erase(start, std::find_if(start + 1, kernel.tokens.end(), [](const Token& token) {
                          return token == "{" || token.text.starts_with('.');
                        }));
  }
  kernel.Insert(kernel.Find("{"), fmt::format("\n.reqntid {}, {}, {}", block[0], block[1], block[2]));
}

}  // namespace hyb::back::ptx::facts
