// Kernels, and how they are launched.
#pragma once

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "hyb/argument.h"
#include "hyb/queue.h"

namespace hyb::inline client {
namespace detail {
class ModuleState;
struct KernelState;
}  // namespace detail

// The sides of a grid, block or cluster: {128}, {16, 16}. A launch refuses one that is not positive.
class Extent {
 public:
  using Sides = std::array<std::int64_t, 3>;

  // Leaves the choice to the server.
  constexpr Extent() = default;
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Extent(X x, Y y = 1, Z z = 1)  // NOLINT(google-explicit-constructor)
      : sides_(Sides{static_cast<std::int64_t>(x), static_cast<std::int64_t>(y), static_cast<std::int64_t>(z)}) {}

  constexpr const std::optional<Sides>& sides() const { return sides_; }

 private:
  std::optional<Sides> sides_;
};

struct LaunchOptions {
  Extent grid;     // In blocks.
  Extent threads;  // Instead of `grid`, rounded up to whole blocks. With neither, the longest buffer's elements.
  Extent block;    // By default the shader's own, else 256 threads.
  Extent cluster;  // In blocks, on devices that have clusters.
  std::size_t shared_bytes = 0;              // Dynamic shared memory.
  std::map<std::string, Numeric> constants;  // Specialisation constants, by name or decimal id.
  Queue queue;
  std::chrono::milliseconds time_limit{0};  // 0 is the server's own. Passing it ends the context.
  // Instead of `grid`: its three uint32 as they stand here when the launch's turn comes. With a 0, nothing runs.
  RawBuffer grid_buffer;
};

struct Timing {
  std::chrono::nanoseconds wall{0};    // From submitting the launch to hearing that it is done.
  std::chrono::nanoseconds device{0};  // By the device's own clock.
};

// The values are those of hyb.v1.CodeFormat.
enum class CodeFormat {
  kSpirv = 1,  // These three need a Vulkan device.
  kSpirvAssembly,
  kGlsl,
  kPtx,       // On a device of another kind than CUDA, for sm_80.
  kAssembly,  // Needs the CPU device.
};

// What one block of a launch takes. A figure that the device does not tell is absent.
struct KernelResources {
  std::array<std::uint32_t, 3> block = {};
  std::uint32_t shared_bytes = 0;                // Static and dynamic together.
  std::optional<std::uint32_t> registers;        // For each thread.
  std::optional<std::uint32_t> private_bytes;    // For each thread: its arrays and spilled registers.
  std::optional<std::uint32_t> resident_blocks;  // On one multiprocessor.
  std::optional<double> occupancy;               // The share of its warps that those blocks fill, from 0 to 1.
};

class Kernel {
 public:
  Kernel(std::shared_ptr<const detail::ModuleState> module, const detail::KernelState& state)
      : module_(std::move(module)), state_(&state) {}

  // As the source spells it.
  const std::string& name() const;

  // Queues a launch and returns. If the server refuses it, or it fails, the context's next wait throws.
  void Launch(const LaunchOptions& options, std::span<const Argument> arguments) const;
  template <std::convertible_to<Argument>... Arguments>
  void operator()(const LaunchOptions& options, const Arguments&... arguments) const {
    Launch(options, std::array<Argument, sizeof...(Arguments)>{Argument(arguments)...});
  }

  // The same with a CUDA kernel's parameters as the bytes of one struct, in which nothing is checked but their length.
  void LaunchWithBlock(const LaunchOptions& options, std::span<const std::byte> arguments) const;

  // Launches and waits. The first launch of a block shape also generates its code, which `wall` includes.
  Timing Time(const LaunchOptions& options, std::span<const Argument> arguments) const;
  template <std::convertible_to<Argument>... Arguments>
  Timing Time(const LaunchOptions& options, const Arguments&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> all{Argument(arguments)...};
    return Time(options, std::span<const Argument>(all));
  }

  // Generates and loads the code for the options' block and constants, as their first launch would, and runs nothing.
  KernelResources Prepare(const LaunchOptions& options = {}) const;
  // That code, to be read.
  std::string Emit(CodeFormat format, const LaunchOptions& options = {}) const;

  const detail::ModuleState& module() const { return *module_; }
  const detail::KernelState& state() const { return *state_; }

 private:
  std::shared_ptr<const detail::ModuleState> module_;
  const detail::KernelState* state_;  // Owned by the module.
};

}  // namespace hyb::inline client
