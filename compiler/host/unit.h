// Compiles one CUDA file of a whole program to an object, for hybcc.
#pragma once

#include <string>
#include <vector>

namespace hyb::host {

// `words` are any of --relocatable and --fast-math, then clang's options for the host side. Reports to standard error,
// and returns an exit status.
int CompileUnit(const std::vector<std::string>& words);

}  // namespace hyb::host
