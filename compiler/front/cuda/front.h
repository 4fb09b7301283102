// The CUDA C++ front end.
#pragma once

#include <memory>
#include <string_view>

#include "base/device_info.h"
#include "base/program.h"
#include "base/source.h"
#include "base/status.h"
#include "compiler/front/cuda/program/symbols.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace hyb::front::cuda {

// As compiler::Analyze. For a CUDA device, a body that only NVRTC understands is no obstacle.
absl::StatusOr<Analysis> Analyze(const Source& submitted, std::string_view entry, DeviceKind kind);

// Analyses a unit that links no others, and fails if any of its kernels cannot be used. What nvcc takes and clang does
// not is repaired in `source`.
absl::StatusOr<UnitSymbols> CheckUnit(Source& source);

// The hub module of one of the analysis's entries.
absl::StatusOr<std::unique_ptr<llvm::Module>> ToHub(const Analysis& analysis, const Entry& entry,
                                                    llvm::LLVMContext& context);

// The source as NVRTC takes it: host code and the includes that it lacks are blanked, with every line in its place,
// and <hyb/kernel.h> is among the headers. Needs an analysis for a CUDA device.
absl::StatusOr<Source> ToDeviceSource(const Analysis& analysis, const Entry& entry);

}  // namespace hyb::front::cuda
