// How a fuzzer says that it has found something.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace hyb::fuzz {

inline void Check(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "it does not hold that %s\n", what);
  std::abort();
}

}  // namespace hyb::fuzz
