// Reads from a kernel's launches what a variant of it may rely on.
#pragma once

#include <absl/container/inlined_vector.h>

#include <bitset>
#include <cstdint>
#include <vector>

#include "backends/backend.h"
#include "daemon/worker/variants/located_buffers.h"

namespace hyb::worker {

inline constexpr std::size_t kMaxFacts = 128;

// A word for each of a kernel's facts. Two launches share a fact if they have the same word there.
using FactWords = absl::InlinedVector<std::uint64_t, 32>;
using FactSet = std::bitset<kMaxFacts>;

class FactReader {
 public:
  FactReader(const Signature& signature, DeviceKind kind);

  std::size_t count() const;
  FactWords Read(const backends::Dispatch& dispatch, bool whole, const LocatedBuffers& located) const;
  // The facts `kept`, for a compiler.
  LaunchFacts Describe(const FactWords& words, const FactSet& kept) const;

 private:
  struct Integer {
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
  };

  void AddParts(const Type& type, std::uint64_t offset);
  void AddInteger(std::uint64_t offset, std::uint64_t bytes);
  void AddPointer(std::uint64_t offset);

  const DeviceKind kind_;
  std::vector<Integer> integers_;
  std::vector<std::uint32_t> pointers_;  // Their offsets.
};

}  // namespace hyb::worker
