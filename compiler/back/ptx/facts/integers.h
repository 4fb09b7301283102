// The integers of a function that are the same wherever they are read.
#pragma once

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/StringMap.h>

#include <optional>

#include "compiler/back/ptx/facts/body.h"

namespace hyb::back::ptx::facts {

class KnownIntegers {
 public:
  explicit KnownIntegers(const Body& body);

  // As an operand of so many bits.
  std::optional<llvm::APInt> Of(const Operand& operand, unsigned bits) const;

 private:
  std::optional<llvm::APInt> Evaluate(const Instruction& instruction) const;

  llvm::StringMap<llvm::APInt> values_;
};

}  // namespace hyb::back::ptx::facts
