// The program's CUDA files, as their constructors announce them. All of this is thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/abi/unit.h"
#include "hyb/v1/module.pb.h"

namespace hyb::runtime {

using abi::UnitRecord;

// What a kernel's stub, or a variable's stand-in on the host, is on the device.
struct Symbol {
  const UnitRecord* unit = nullptr;
  std::string name;
};

void AddUnit(const UnitRecord& unit);
void AddSymbol(const void* host, Symbol symbol);
void RemoveUnit(const UnitRecord& unit);
std::optional<Symbol> FindSymbol(const void* host);

// `unit` and all that are linked with it, directly or not, in an order that is the same from run to run.
std::vector<const UnitRecord*> LinkedWith(const UnitRecord& unit);

// One source for a group of those.
v1::Source SourceOf(const std::vector<const UnitRecord*>& group);

}  // namespace hyb::runtime
