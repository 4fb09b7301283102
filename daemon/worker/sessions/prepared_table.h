// Launches and replays that hybd has checked once, and that a client repeats with new values.
#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "daemon/worker/sessions/holdings.h"

namespace hyb::worker {

// For one thread at a time.
class PreparedTable {
 public:
  explicit PreparedTable(Holdings& holdings) : holdings_(holdings) {}

  void Add(std::uint32_t queue, Operation::Prepare& request);
  void Remove(std::uint64_t handle);
  // A prepared command does not keep a buffer or a kernel alive.
  void RemoveUsersOf(const void* thing);

  // For a command that has just been added.
  Step Verification(std::uint64_t handle) const { return {Replay{prepared_.at(handle).program, /*runs=*/false}}; }

  // Appends the steps of one repeat. Nothing in `values` is trusted.
  absl::Status Repeat(std::uint64_t handle, std::uint32_t queue, std::span<const std::byte> values,
                      std::vector<Step>& steps) const;

 private:
  struct Prepared {
    std::uint32_t queue = 0;
    std::shared_ptr<Program> program;
    std::optional<Recipe> recipe;  // Of a launch, which is its last step.
  };

  absl::Status SetBuffer(const Recipe::Value& value, const ring::Place& slice, Step& step) const;
  absl::Status SetValue(const Recipe::Value& value, std::span<const std::byte> given, Step& step) const;

  Holdings& holdings_;
  std::unordered_map<std::uint64_t, Prepared> prepared_;
  std::set<std::pair<const void*, std::uint64_t>> users_;
};

}  // namespace hyb::worker
