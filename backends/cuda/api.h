// The part of NVIDIA's driver API that hyb calls, found at run time. Declared here, so that no toolkit is needed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/shape.h"
#include "base/status.h"

namespace hyb::backends::cuda {

using Result = int;
using Address = std::uint64_t;
using RawContext = struct OpaqueContext*;
using RawStream = struct OpaqueStream*;
using RawEvent = struct OpaqueEvent*;
using RawModule = struct OpaqueModule*;
using RawFunction = struct OpaqueFunction*;
using RawGraph = struct OpaqueGraph*;
using RawGraphCode = struct OpaqueGraphCode*;

inline constexpr Result kSuccess = 0;
inline constexpr Result kNotReady = 600;
inline constexpr int kCaptureRelaxed = 2;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventDisableTiming = 2;
inline constexpr unsigned kHostRegisterDeviceMap = 2;

enum class DeviceAttribute : int {
  kMultiprocessors = 16,
  kMultiprocessorThreads = 39,
  kMajor = 75,
  kMinor = 76,
  kSharedBytesOptIn = 97,
  kClusterLaunch = 120,
};

enum class FunctionAttribute : int {
  kMaxBlockThreads = 0,
  kStaticSharedBytes = 1,
  kPrivateBytes = 3,
  kRegisters = 4,
  kMaxDynamicSharedBytes = 8,
  kClusterWidth = 11,
  kClusterHeight = 12,
  kClusterDepth = 13,
  kNonPortableClusters = 14,
};

enum class JitOption : int { kErrorLog = 5, kErrorLogBytes = 6 };

struct LaunchAttribute {
  enum class Id : int { kCooperative = 2, kCluster = 4 };
  Id id;
  alignas(8) std::array<std::uint32_t, 16> value;
};

struct LaunchConfig {
  Shape blocks;
  Shape block;
  std::uint32_t shared_bytes;
  RawStream stream;
  const LaunchAttribute* attributes;
  std::uint32_t attribute_count;
};

// Each function's name, the suffix of its symbol, and its parameters.
#define HYB_CUDA_FUNCTIONS(X)                                                                         \
  X(cuInit, "", unsigned)                                                                             \
  X(cuDriverGetVersion, "", int*)                                                                     \
  X(cuGetErrorString, "", Result, const char**)                                                       \
  X(cuDeviceGetCount, "", int*)                                                                       \
  X(cuDeviceGet, "", int*, int)                                                                       \
  X(cuDeviceGetName, "", char*, int, int)                                                             \
  X(cuDeviceGetAttribute, "", int*, DeviceAttribute, int)                                             \
  X(cuDeviceTotalMem, "_v2", std::size_t*, int)                                                       \
  X(cuCtxCreate, "_v2", RawContext*, unsigned, int)                                                   \
  X(cuCtxDestroy, "_v2", RawContext)                                                                  \
  X(cuCtxSetCurrent, "", RawContext)                                                                  \
  X(cuMemAlloc, "_v2", Address*, std::size_t)                                                         \
  X(cuMemFree, "_v2", Address)                                                                        \
  X(cuMemHostAlloc, "", void**, std::size_t, unsigned)                                                \
  X(cuMemFreeHost, "", void*)                                                                         \
  X(cuMemHostRegister, "_v2", void*, std::size_t, unsigned)                                           \
  X(cuMemHostUnregister, "", void*)                                                                   \
  X(cuMemHostGetDevicePointer, "_v2", Address*, void*, unsigned)                                      \
  X(cuMemcpyAsync, "", Address, Address, std::size_t, RawStream)                                      \
  X(cuMemcpyHtoDAsync, "_v2", Address, const void*, std::size_t, RawStream)                           \
  X(cuMemcpyDtoHAsync, "_v2", void*, Address, std::size_t, RawStream)                                 \
  X(cuMemcpyDtoDAsync, "_v2", Address, Address, std::size_t, RawStream)                               \
  X(cuMemsetD8Async, "", Address, std::uint8_t, std::size_t, RawStream)                               \
  X(cuMemsetD16Async, "", Address, std::uint16_t, std::size_t, RawStream)                             \
  X(cuMemsetD32Async, "", Address, std::uint32_t, std::size_t, RawStream)                             \
  X(cuMemsetD2D32Async, "", Address, std::size_t, std::uint32_t, std::size_t, std::size_t, RawStream) \
  X(cuStreamCreate, "", RawStream*, unsigned)                                                         \
  X(cuStreamDestroy, "_v2", RawStream)                                                                \
  X(cuStreamSynchronize, "", RawStream)                                                               \
  X(cuStreamWaitEvent, "", RawStream, RawEvent, unsigned)                                             \
  X(cuStreamQuery, "", RawStream)                                                                     \
  X(cuStreamWriteValue32, "_v2", RawStream, Address, std::uint32_t, unsigned)                         \
  X(cuStreamBeginCapture, "_v2", RawStream, int)                                                      \
  X(cuStreamEndCapture, "", RawStream, RawGraph*)                                                     \
  X(cuGraphInstantiateWithFlags, "", RawGraphCode*, RawGraph, unsigned long long)                     \
  X(cuGraphLaunch, "", RawGraphCode, RawStream)                                                       \
  X(cuGraphDestroy, "", RawGraph)                                                                     \
  X(cuGraphExecDestroy, "", RawGraphCode)                                                             \
  X(cuEventQuery, "", RawEvent)                                                                       \
  X(cuEventCreate, "", RawEvent*, unsigned)                                                           \
  X(cuEventDestroy, "_v2", RawEvent)                                                                  \
  X(cuEventRecord, "", RawEvent, RawStream)                                                           \
  X(cuEventSynchronize, "", RawEvent)                                                                 \
  X(cuEventElapsedTime, "", float*, RawEvent, RawEvent)                                               \
  X(cuModuleLoadDataEx, "", RawModule*, const void*, unsigned, const JitOption*, void**)              \
  X(cuModuleUnload, "", RawModule)                                                                    \
  X(cuModuleGetFunction, "", RawFunction*, RawModule, const char*)                                    \
  X(cuModuleGetGlobal, "_v2", Address*, std::size_t*, RawModule, const char*)                         \
  X(cuFuncGetAttribute, "", int*, FunctionAttribute, RawFunction)                                     \
  X(cuFuncSetAttribute, "", RawFunction, FunctionAttribute, int)                                      \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", int*, RawFunction, int, std::size_t)             \
  X(cuLaunchKernelEx, "", const LaunchConfig*, RawFunction, const void* const*, void**)

struct Api {
  // Loads and starts the driver.
  static absl::StatusOr<Api> Load();

  // `action` completes "cannot ...". Aborted where a kernel has faulted.
  absl::Status Check(Result result, std::string_view action) const;

#define HYB_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
  HYB_CUDA_FUNCTIONS(HYB_DECLARE)
#undef HYB_DECLARE
};

}  // namespace hyb::backends::cuda
