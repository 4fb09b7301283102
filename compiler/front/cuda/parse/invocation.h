// The options that make clang read CUDA C++ as nvcc does.
#pragma once

#include <clang/Frontend/CompilerInvocation.h>

#include <memory>
#include <span>
#include <string>

#include "base/device_info.h"
#include "base/source.h"
#include "base/status.h"

namespace hyb::front::cuda {

// The header that stands before every source.
inline constexpr std::string_view kPrelude = "hyb/cuda/prelude.h";
// The one that follows it and the job's macros in a unit of a program, and wherever CCCL is read.
inline constexpr std::string_view kUnitPrelude = "hyb/cuda/program.h";
// A unit's __CUDA_ARCH__, on every device: CUB puts it in its kernels' names, which the host code holds.
inline constexpr int kUnitArchitecture = 800;

// The options of clang's front end that a unit's host code and device code share.
std::span<const char* const> DialectOptions();

// For the device side of `source.main`, on the file system of file_system.h. It includes no header by itself.
absl::StatusOr<std::shared_ptr<clang::CompilerInvocation>> MakeInvocation(const Source& source);

// Whether the precompiled prelude suits `source`.
bool HasDefaultStandard(const Source& source);

// What differs from one job to the next, as a header to follow the prelude. There a client's macros cannot disturb it.
SourceFile JobHeader(const Source& source, DeviceKind kind, bool with_cccl = false);

}  // namespace hyb::front::cuda
