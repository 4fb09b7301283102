// Commands that are recorded once, and replayed by one message.
//
//   const hyb::Graph twice = context.Record(hyb::Steps()
//                                               .Launch(scale, {}, hyb::Input(0), in, between)
//                                               .Launch(scale, {}, hyb::Input(0), between, hyb::Input(1)));
//   twice(2.5, out);
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "hyb/launch.h"

namespace hyb::inline client {

// What a graph is made from. Nothing runs, and the server checks nothing, before a replay.
class Steps {
 public:
  struct LaunchStep {
    Kernel kernel;
    LaunchOptions options;
    std::vector<Argument> arguments;
    std::optional<std::vector<std::byte>> block = {};  // In place of those, as for Kernel::LaunchWithBlock.
  };
  struct CopyStep {
    RawBuffer source;
    RawBuffer target;
  };
  struct FillStep {
    RawBuffer target;
    std::vector<std::byte> pattern;
  };
  using Step = std::variant<LaunchStep, CopyStep, FillStep>;

  Steps& Add(Step step) {
    steps_.push_back(std::move(step));
    return *this;
  }

  // The options must name no queue: that is the replay's.
  template <std::convertible_to<Argument>... Arguments>
  Steps& Launch(const Kernel& kernel, const LaunchOptions& options, const Arguments&... arguments) {
    return Add(LaunchStep{kernel, options, {Argument(arguments)...}});
  }
  template <typename T>
  Steps& Copy(const Buffer<T>& source, const Buffer<T>& target) {
    return Add(CopyStep{source.raw(), target.raw()});
  }
  template <typename T>
  Steps& Fill(const Buffer<T>& target, const std::type_identity_t<T>& value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return Add(FillStep{target.raw(), {bytes.begin(), bytes.end()}});
  }

  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

// Keeps the kernels and buffers of its steps alive.
class Graph {
 public:
  explicit Graph(std::shared_ptr<const detail::Handle> handle) : handle_(std::move(handle)) {}

  // Queues the steps and returns. If one is refused, none runs, and the context's next wait throws.
  void Replay(std::span<const Argument> inputs, const Queue& queue = {}) const;
  template <std::convertible_to<Argument>... Arguments>
  void operator()(const Arguments&... inputs) const {
    Replay(std::array<Argument, sizeof...(Arguments)>{Argument(inputs)...});
  }

 private:
  std::shared_ptr<const detail::Handle> handle_;
};

}  // namespace hyb::inline client
