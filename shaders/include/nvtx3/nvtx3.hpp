// NVTX's ranges for C++. As with no profiler attached, they do nothing.
#pragma once

#include "nvtx3/nvToolsExt.h"

namespace nvtx3 {

struct scoped_range {
  template <typename... Anything>
  explicit scoped_range(const Anything&...) {}
};
template <typename Domain = void>
using scoped_range_in = scoped_range;
using unique_range = scoped_range;
using rgb = scoped_range;
using payload = scoped_range;
using category = scoped_range;
using event_attributes = scoped_range;

template <typename... Anything>
void mark(const Anything&...) {}

}  // namespace nvtx3

#define NVTX3_FUNC_RANGE()
#define NVTX3_FUNC_RANGE_IN(domain)
