// An instantiated graph.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "client/cuda/core/graph.h"
#include "client/cuda/core/session.h"

namespace hyb::runtime {

// Its nodes run one after another. Thread-safe.
class Replay {
 public:
  explicit Replay(const NodeGraph& graph);

  // Refuses work of another kind than the node has.
  void Update(const Node* node, Work work);
  cudaGraphExecUpdateResult Update(const NodeGraph& graph);
  void Launch(cudaStream_t handle);

 private:
  // Steps that the server replays as one.
  struct Stretch {
    std::size_t end = 0;
    Graph graph;
  };

  void RecordStretches(Session& session);

  std::mutex mutex_;
  std::vector<Work> steps_;
  std::vector<std::size_t> orders_;  // How many nodes each follows.
  std::unordered_map<const Node*, std::size_t> positions_;
  std::map<std::size_t, Stretch> stretches_;  // By their first steps.
  std::uint64_t unchanged_launches_ = 0;
};

// The graph's work as it stands now.
work::Sequence SequenceOf(const NodeGraph& graph);

}  // namespace hyb::runtime
