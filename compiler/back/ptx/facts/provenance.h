// Follows each address in a kernel back to the arguments that it is an offset from.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/program.h"
#include "compiler/back/ptx/facts/body.h"

namespace hyb::back::ptx::facts {

using Buffers = std::set<std::uint32_t>;  // As LaunchFacts numbers them.

class Provenance {
 public:
  Provenance(const Body& body, const Signature& signature, const Parameters& parameters, const LaunchFacts& facts);

  // Those that `address` may point into, if that is certain. Private and shared memory are in none.
  std::optional<Buffers> Of(const Operand& address) const;

 private:
  using Names = llvm::StringSet<>;

  std::optional<std::uint32_t> BufferLoadedBy(const Instruction& load) const;
  Names DerivedFrom(std::uint32_t buffer) const;
  Buffers BuffersIn(const Operand& operand) const;
  bool IsBased(const Operand& operand, const Names& strays) const;
  bool MayBeAddress(const Instruction& instruction, const Names& addresses, const LaunchFacts& facts) const;
  bool IsOffset(const Instruction& instruction, const Names& strays) const;

  const Body& body_;
  const Parameters& parameters_;
  std::map<std::uint64_t, std::uint32_t> arguments_;  // Buffers, by the offsets of the pointers into them.
  std::map<std::string, std::uint32_t> variables_;    // And by the registers of variables.
  std::map<std::uint32_t, Names> derived_;            // What any arithmetic makes of a buffer's addresses.
  Names addresses_;                                   // The registers that may hold any address, or its negative.
  Names strays_;  // The registers that may hold anything but an offset from a known address.
};

bool Overlap(const Buffers& left, const Buffers& right);

// The first operand that is one, or null.
const Operand* AddressOf(const Instruction& instruction);

bool StaysInBlock(const Instruction& access);

// A load or store of global memory that asks for no order and no way of caching.
bool IsPlainGlobalAccess(const Instruction& instruction);

}  // namespace hyb::back::ptx::facts
