#include "client/cuda/core/status.h"

#include <absl/strings/match.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <set>

#include "hyb/error.h"

namespace hyb::runtime {
namespace {

std::atomic<cudaError_t> sticky = cudaSuccess;

cudaError_t CodeOfEnd(const Error& error) {
  const std::string text = error.what();
  if (error.code() == ErrorCode::kDeadlineExceeded) return cudaErrorLaunchTimeout;
  if (error.code() != ErrorCode::kAborted) return cudaErrorDevicesUnavailable;
  if (absl::StrContains(text, "assertion")) return cudaErrorAssert;
  return absl::StrContains(text, " trap") ? cudaErrorLaunchFailure : cudaErrorIllegalAddress;
}

cudaError_t CodeOfRefusal(const Error& error) {
  switch (error.code()) {
    case ErrorCode::kResourceExhausted: return cudaErrorMemoryAllocation;
    case ErrorCode::kInvalidArgument: return cudaErrorInvalidValue;
    case ErrorCode::kUnimplemented: return cudaErrorNotSupported;
    case ErrorCode::kFailedPrecondition: return cudaErrorInitializationError;
    default: return cudaErrorUnknown;
  }
}

}  // namespace

void Report(const std::string& message) {
  constexpr std::size_t kMostKept = 1000;
  static std::mutex mutex;
  static auto& written = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (written.size() == kMostKept) written.clear();
  if (written.insert(message).second) std::fprintf(stderr, "hyb: %s\n", message.c_str());
}

void ReportAndFail(cudaError_t code, const std::string& message) {
  Report(message);
  throw Failure{code};
}

cudaError_t CodeOfException() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const Error& error) {
    Report(error.what());
    return error.failed() ? sticky = CodeOfEnd(error) : CodeOfRefusal(error);
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    Report(error.what());
    return cudaErrorUnknown;
  }
}

cudaError_t StickyError() { return sticky; }

void ClearStickyError() { sticky = cudaSuccess; }

cudaError_t& LastError() {
  thread_local cudaError_t last = cudaSuccess;
  return last;
}

}  // namespace hyb::runtime
