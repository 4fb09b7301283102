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
};

}  // namespace hyb::front::cuda
