// What a unit of a program offers to others, and needs of them.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace hyb::front::cuda {

struct UnitSymbols {
  struct Export {
    std::string symbol;
    bool may_repeat = false;  // It is inline, or a template's.
  };

  std::set<std::string> kernels;
  std::vector<Export> exports;
  std::vector<std::string> imports;
  // It is relocatable, and takes a function's address or calls through one. No symbol says whose functions those are.
  bool shares_functions = false;
};

}  // namespace hyb::front::cuda
