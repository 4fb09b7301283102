// The contract between the vectoriser and the CPU back end.
//
// DeviceCode::image is a position-independent ELF object that defines kEntrySymbol.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hyb::abi::cpu {

struct Launch {
  std::uint64_t report;
  std::int64_t cached_bytes;  // Of a buffer that the kernel only writes, the rest may be written past the caches.
  std::uint32_t grid[3];
};

// Runs the blocks (x, y, z) for x from `x_begin` up to `x_end`, which is greater. `shared` and `scratch` belong to the
// calling thread, are aligned to kMemoryAlignment, and may hold anything.
using Entry = void(const Launch* launch, const std::byte* arguments, std::byte* shared, std::byte* scratch,
                   std::uint32_t x_begin, std::uint32_t x_end, std::uint32_t y, std::uint32_t z);
inline constexpr std::string_view kEntrySymbol = "hyb_run_blocks";

// The object defines this too if a block may wait for earlier ones. A long range of such blocks would hold up all that
// come after it, so threads take them one at a time.
inline constexpr std::string_view kWaitsSymbol = "hyb_waits_for_blocks";

inline constexpr std::uint32_t kMemoryAlignment = 4096;
// The code may read and write this far beyond either end of shared memory, so that it needs no masks there.
inline constexpr std::uint32_t kSharedMargin = 64 << 10;

// All that the object may import: what LLVM calls where a processor has no instruction.
inline constexpr std::array<std::string_view, 22> kImports = {
    "memcpy",       "memmove",      "memset",       "fmaf",        "fma",       "fmodf",
    "fmod",         "ldexpf",       "ldexp",        "fminf",       "fmin",      "fmaxf",
    "fmax",         "__divti3",     "__udivti3",    "__modti3",    "__umodti3", "__extendhfsf2",
    "__truncsfhf2", "__truncdfhf2", "__truncsfbf2", "__truncdfbf2"};

// DeviceInfo::architecture is LLVM's name of the processor. DeviceInfo::features are LLVM's too, 1 where present and 0
// where absent, on top of those that the name implies. The processor is an x86-64 unless it has this one:
inline constexpr std::string_view kArm = "neon";

}  // namespace hyb::abi::cpu
