// The contract between the PTX generators and the CUDA back end.
//
// DeviceCode::image is a cubin, or PTX for the driver to finish. On the native route the kernel takes its own
// parameters, and through the hub the whole argument block as one, unless that is empty. Then comes a hidden one: a
// LaunchHeader, followed by the address of each of Signature::variables. Where CudaProperties says that one of those
// two does not fit, it is a variable in constant memory instead.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/shape.h"

namespace hyb::abi::cuda {

struct LaunchHeader {
  Shape first_block;  // Added to the block's id.
  Shape grid;
  std::uint64_t report;
  // The first thread of the first block starts by storing `mark` there. That tells the host which launch is running,
  // also after a fault, and costs less than any command of the driver's.
  std::uint64_t mark_address;
  std::uint32_t mark;
};
static_assert(sizeof(LaunchHeader) == 48);

inline constexpr const char* kHeaderName = "hyb_launch";
inline constexpr const char* kArgumentsName = "hyb_arguments";

// DeviceInfo::features.
inline constexpr std::string_view kComputeCapability = "compute_capability";          // 90 for 9.0.
inline constexpr std::string_view kDriverVersion = "driver_version";                  // 13000 for CUDA 13.0.
inline constexpr std::string_view kMultiprocessorThreads = "multiprocessor_threads";  // The most that are resident.

}  // namespace hyb::abi::cuda
