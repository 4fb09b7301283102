// What is known of headers that are neither a project's nor hyb's.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <string_view>

namespace hyb::front::cuda {

// The one header of hyb's that NVRTC reads too.
inline constexpr std::string_view kKernelHeader = "hyb/kernel.h";

enum class Library : std::uint8_t {
  kUnknown,
  kSystem,  // Of the language or an operating system.
  kHost,    // Of the CUDA toolkit or a well-known library, for host code.
  kDevice,  // Of the CUDA toolkit, for device code: NVRTC takes it.
};

// `header` is what #include names: "cub/cub.cuh".
Library LibraryOf(llvm::StringRef header);

bool IsToolkitHeader(llvm::StringRef header);

// Whether it is one of CCCL's: of CUB, Thrust or libcu++.
bool IsCcclHeader(llvm::StringRef header);

// The headers of hyb's that have the device code of one of PyTorch's, for where that is absent. None for any other.
llvm::SmallVector<llvm::StringRef> StandInsFor(llvm::StringRef header);

// Whether it is one of CUB's headers that hold host code too, and so are not for NVRTC.
bool IsCubForHost(llvm::StringRef header);

// The library that `identifier` stands for ("CUB" for "cub"), if it is a part of the toolkit that may be absent.
llvm::StringRef CudaOnlyLibraryNamed(llvm::StringRef identifier);

}  // namespace hyb::front::cuda
