#include "compiler/back/ptx/facts/provenance.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <functional>

#include "compiler/back/ptx/launch_state.h"

namespace hyb::back::ptx::facts {

Provenance::Provenance(const Body& body, const Signature& signature, const Parameters& parameters,
                       const LaunchFacts& facts)
    : body_(body), parameters_(parameters) {
  for (const LaunchFacts::Pointer& pointer : facts.pointers) {
    if (pointer.buffer != 0) arguments_[pointer.offset] = pointer.buffer;
  }
  for (const auto& [index, slot] : llvm::enumerate(signature.variables)) {
    if (const auto found = arguments_.find(slot.offset); found != arguments_.end())
      variables_[VariableRegister(index)] = found->second;
  }
  for (const auto& [offset, buffer] : arguments_) {
    if (!derived_.contains(buffer)) derived_[buffer] = DerivedFrom(buffer);
  }
  addresses_ = body.Spread([&](const Instruction& one, const Names& names) { return MayBeAddress(one, names, facts); });
  strays_ = body.Spread([&](const Instruction& one, const Names& strays) { return !IsOffset(one, strays); });
}

std::optional<Buffers> Provenance::Of(const Operand& address) const {
  return IsBased(address, strays_) ? std::optional(BuffersIn(address)) : std::nullopt;
}

std::optional<std::uint32_t> Provenance::BufferLoadedBy(const Instruction& load) const {
  const std::optional<std::uint64_t> offset = ArgumentOffsetOf(load, parameters_);
  if (!offset || IntegerBits(load.type()) != 64 || !load.operands[0].is_name()) return std::nullopt;
  const auto found = arguments_.find(*offset);
  return found == arguments_.end() ? std::nullopt : std::optional(found->second);
}

Provenance::Names Provenance::DerivedFrom(std::uint32_t buffer) const {
  Names variables;
  for (const auto& [name, number] : variables_) {
    if (number == buffer) variables.insert(name);
  }
  Names derived = body_.Spread([&](const Instruction& instruction, const Names& names) {
    if (BufferLoadedBy(instruction) == buffer) return true;
    return !instruction.Is({"setp"}) && llvm::any_of(instruction.sources(), [&](const Operand& source) {
      return !source.is_address() && (AnyIn(source, names) || AnyIn(source, variables));
    });
  });
  for (const auto& variable : variables) derived.insert(variable.getKey());
  return derived;
}

Buffers Provenance::BuffersIn(const Operand& operand) const {
  Buffers buffers;
  for (const auto& [buffer, names] : derived_) {
    if (AnyIn(operand, names)) buffers.insert(buffer);
  }
  return buffers;
}

bool Provenance::IsBased(const Operand& operand, const Names& strays) const {
  if (operand.names.size() != 1) return false;
  const std::string& name = operand.names.front();
  return variables_.contains(name) || (!body_.WritersOf(name).empty() && !strays.contains(name));
}

// A known argument is an integer or null, and no address is scaled, or widened from 32 bits.
bool Provenance::MayBeAddress(const Instruction& instruction, const Names& addresses, const LaunchFacts& facts) const {
  if (instruction.Is({"mad"})) return AnyIn(instruction.operands.back(), addresses);
  if (IntegerBits(instruction.type()) != 64 || instruction.Is({"mul", "shl", "shr", "div", "rem", "cvt"})) return false;
  if (const std::optional<std::uint64_t> offset = ArgumentOffsetOf(instruction, parameters_))
    return std::ranges::find(facts.values, *offset, &LaunchFacts::Value::offset) == facts.values.end();
  return instruction.Is({"cvta"}) || llvm::any_of(instruction.sources(), [&](const Operand& source) {
           return !source.is_literal() &&
                  (!source.is_name() || body_.WritersOf(source.text).empty() || addresses.contains(source.text));
         });
}

// An offset that comes from addresses, such as q - p, may lead from one buffer to another. And p - q is no address,
// even where nothing is known of q.
bool Provenance::IsOffset(const Instruction& instruction, const Names& strays) const {
  if (BufferLoadedBy(instruction)) return true;
  if (instruction.Is({"cvta"}) && instruction.Has({"shared", "local"}) && !instruction.Has({"to"})) return true;
  const std::span<const Operand> sources = instruction.sources();
  const auto based = [&](std::size_t index) { return IsBased(sources[index], strays); };
  const auto plain = [&](std::size_t index) {
    return BuffersIn(sources[index]).empty() && !AnyIn(sources[index], addresses_);
  };
  if (instruction.Is({"mad"}) && sources.size() == 3 && instruction.Has({"wide", "lo"}))
    return based(2) && plain(0) && plain(1);
  if (IntegerBits(instruction.type()) != 64 || !instruction.operands[0].is_name()) return false;
  if (instruction.Is({"mov", "cvta"}) && sources.size() == 1) return based(0);
  if (instruction.Is({"selp"}) && sources.size() == 3) return based(0) && based(1);
  if (!instruction.Is({"add", "sub"}) || sources.size() != 2) return false;
  return (based(0) && plain(1)) || (instruction.Is({"add"}) && based(1) && plain(0));
}

bool Overlap(const Buffers& left, const Buffers& right) {
  return llvm::any_of(left, [&](std::uint32_t buffer) { return right.contains(buffer); });
}

const Operand* AddressOf(const Instruction& instruction) {
  const auto found = llvm::find_if(instruction.operands, std::mem_fn(&Operand::is_address));
  return found == instruction.operands.end() ? nullptr : &*found;
}

bool StaysInBlock(const Instruction& access) { return access.Has({"shared", "local", "param"}); }

bool IsPlainGlobalAccess(const Instruction& instruction) {
  return instruction.Is({"ld", "st"}) && instruction.parts.size() == (instruction.Has({"v2", "v4"}) ? 4 : 3) &&
         instruction.parts[1] == "global" && instruction.operands.size() == 2 && AddressOf(instruction) != nullptr;
}

}  // namespace hyb::back::ptx::facts
