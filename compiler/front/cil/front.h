// The front end for .NET's IL. It writes CUDA C++, which the CUDA front end then reads.
#pragma once

#include "base/source.h"
#include "base/status.h"

namespace hyb::front::cil {

// `source` is a hyb.v1.cil.Program as JSON. The result has one kernel, its headers, and the C# lines by #line.
absl::StatusOr<Source> ToCuda(const Source& source);

}  // namespace hyb::front::cil
