// The host's copy of a buffer that both sides write, where they cannot share one memory.
#pragma once

#include <cstddef>
#include <vector>

#include "hyb/context.h"

namespace hyb::runtime {

// It keeps a third copy, of what both last agreed on, so that each side sends only the bytes that it has changed. Page
// faults could not tell those: read() into a protected page fails. Not thread-safe.
class Mirror {
 public:
  // `buffer` holds zeros, or will be pulled from. With `crowded`, other threads may use parts of it during a pull.
  Mirror(std::byte* host, RawBuffer buffer, bool crowded)
      : host_(host), buffer_(std::move(buffer)), crowded_(crowded) {}

  // How much of the buffer is in use.
  void Extend(std::size_t bytes);

  // Both return when they are done. `queue` has no other work.
  void Push(const Context& context, const Queue& queue);
  void Pull(const Queue& queue);

  bool crowded() const { return crowded_; }

  bool host_may_differ = true;
  bool device_may_differ = false;
  bool named = false;  // By a launch's arguments, since the last wait.

 private:
  struct Run {
    std::size_t start = 0;
    std::size_t end = 0;
  };

  // The host's changes, rounded to `grain`. Stops once it has more than `most`.
  std::vector<Run> Changes(std::size_t grain, std::size_t most) const;

  std::byte* host_;
  RawBuffer buffer_;
  bool crowded_;
  std::vector<std::byte> agreed_;
};

}  // namespace hyb::runtime
