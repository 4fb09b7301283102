// Graphs as a program builds them, and the captures that build them from streams.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "client/cuda/core/work.h"

namespace hyb::runtime {

class NodeGraph;

struct Node {
  Work work;
  std::vector<Node*> after;
  const NodeGraph* graph = nullptr;
  std::vector<void*> argument_addresses;  // For the program to read.
};

class NodeGraph {
 public:
  Node* Add(Work work, std::span<Node* const> after);
  void Order(Node* first, Node* second);
  std::shared_ptr<NodeGraph> Clone() const;

  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  // Each after all that it follows, and else as they were added. Refuses a cycle.
  std::vector<const Node*> Sorted() const;

 private:
  std::vector<std::unique_ptr<Node>> nodes_;
};

struct Capture {
  std::shared_ptr<NodeGraph> graph = std::make_shared<NodeGraph>();
  const Stream* origin = nullptr;
  unsigned long long id = 0;
  bool broken = false;
  bool ended = false;
};

// Thread-safe.
class Captures {
 public:
  void Begin(const Stream& stream);
  std::shared_ptr<NodeGraph> End(const Stream& stream);
  std::pair<cudaStreamCaptureStatus, unsigned long long> StatusOf(const Stream& stream);
  // Null if it is not capturing. Good until the stream's next call.
  const Frontier* FrontierOf(const Stream& stream);

  // Each returns false, and does nothing, where no capture is concerned. Work for the legacy stream breaks the captures
  // that it would have to wait for.
  bool Add(const Stream& stream, bool is_legacy, Work& work);
  bool Record(const Stream& stream, ProgramEvent& event);
  bool Wait(const Stream& stream, const ProgramEvent& event);

  // For a stream that is destroyed.
  void Abandon(const Stream& stream);
  // For a call that no capture can hold.
  void Forbid(const Stream& stream, bool is_legacy);

 private:
  // Null if it is not capturing. These need the lock.
  Frontier* Find(const Stream& stream, bool is_legacy);

  std::mutex mutex_;
  std::map<const Stream*, Frontier> frontiers_;
  std::atomic<bool> any_ = false;
  unsigned long long last_id_ = 0;
};

}  // namespace hyb::runtime
