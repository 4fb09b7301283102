#include "client/cuda/core/graph.h"

#include <algorithm>
#include <queue>
#include <set>
#include <unordered_map>

#include "client/cuda/core/status.h"

namespace hyb::runtime {

Node* NodeGraph::Add(Work work, std::span<Node* const> after) {
  for (const Node* node : after) Require(node != nullptr && node->graph == this);
  return nodes_.emplace_back(new Node{std::move(work), {after.begin(), after.end()}, this}).get();
}

void NodeGraph::Order(Node* first, Node* second) {
  Require(first != nullptr && second != nullptr && first->graph == this && second->graph == this && first != second);
  Require(std::ranges::find(second->after, first) == second->after.end());
  second->after.push_back(first);
}

std::shared_ptr<NodeGraph> NodeGraph::Clone() const {
  auto clone = std::make_shared<NodeGraph>();
  std::unordered_map<const Node*, Node*> copies;
  for (const auto& node : nodes_) copies[node.get()] = clone->Add(node->work, {});
  for (const auto& node : nodes_) {
    for (const Node* earlier : node->after) copies[node.get()]->after.push_back(copies[earlier]);
  }
  return clone;
}

std::vector<const Node*> NodeGraph::Sorted() const {
  std::unordered_map<const Node*, std::vector<std::size_t>> followers;
  std::vector<std::size_t> awaited;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (const auto& node : nodes_) {
    for (const Node* earlier : node->after) followers[earlier].push_back(awaited.size());
    if (node->after.empty()) ready.push(awaited.size());
    awaited.push_back(node->after.size());
  }
  std::vector<const Node*> sorted;
  while (!ready.empty()) {
    sorted.push_back(nodes_[ready.top()].get());
    ready.pop();
    for (const std::size_t follower : followers[sorted.back()]) {
      if (--awaited[follower] == 0) ready.push(follower);
    }
  }
  Require(sorted.size() == nodes_.size());
  return sorted;
}

void Captures::Begin(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  const auto capture = std::make_shared<Capture>(Capture{.origin = &stream, .id = ++last_id_});
  Require(frontiers_.try_emplace(&stream, Frontier{capture}).second, cudaErrorIllegalState);
  any_ = true;
}

std::shared_ptr<NodeGraph> Captures::End(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  const auto own = frontiers_.find(&stream);
  Require(own != frontiers_.end(), cudaErrorIllegalState);
  const std::shared_ptr<Capture> capture = own->second.capture;
  Require(capture->origin == &stream, cudaErrorStreamCaptureUnmatched);
  std::set<const Node*> joined(own->second.nodes.begin(), own->second.nodes.end());
  const auto& nodes = capture->graph->nodes();
  for (std::size_t left = nodes.size(); left > 0; --left) {
    const Node& node = *nodes[left - 1];
    if (joined.contains(&node)) joined.insert(node.after.begin(), node.after.end());
  }
  std::erase_if(frontiers_, [&](const auto& entry) { return entry.second.capture == capture; });
  any_ = !frontiers_.empty();
  capture->ended = true;
  // Events that it has recorded keep the capture, and must not keep the graph.
  std::shared_ptr<NodeGraph> graph = std::move(capture->graph);
  Require(!capture->broken, cudaErrorStreamCaptureInvalidated);
  Require(joined.size() == nodes.size(), cudaErrorStreamCaptureUnjoined);
  return graph;
}

std::pair<cudaStreamCaptureStatus, unsigned long long> Captures::StatusOf(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  const auto found = frontiers_.find(&stream);
  if (found == frontiers_.end()) return {cudaStreamCaptureStatusNone, 0};
  const Capture& capture = *found->second.capture;
  return {capture.broken ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive, capture.id};
}

const Frontier* Captures::FrontierOf(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  const auto found = frontiers_.find(&stream);
  return found == frontiers_.end() ? nullptr : &found->second;
}

Frontier* Captures::Find(const Stream& stream, bool is_legacy) {
  for (const auto& [other, frontier] : frontiers_) {
    if (!is_legacy || other->flags == cudaStreamNonBlocking) continue;
    frontier.capture->broken = true;
    ReportAndFail(cudaErrorStreamCaptureImplicit,
                  "the default stream cannot be used while a blocking stream is captured");
  }
  const auto found = frontiers_.find(&stream);
  if (found == frontiers_.end()) return nullptr;
  Require(!found->second.capture->broken, cudaErrorStreamCaptureInvalidated);
  return &found->second;
}

bool Captures::Add(const Stream& stream, bool is_legacy, Work& work) {
  if (!any_) return false;
  const std::lock_guard lock(mutex_);
  Frontier* frontier = Find(stream, is_legacy);
  if (frontier != nullptr) frontier->nodes = {frontier->capture->graph->Add(std::move(work), frontier->nodes)};
  return frontier != nullptr;
}

bool Captures::Record(const Stream& stream, ProgramEvent& event) {
  if (!any_) return false;
  const std::lock_guard lock(mutex_);
  const Frontier* frontier = Find(stream, /*is_legacy=*/false);
  if (frontier != nullptr) event.Set(*frontier);
  return frontier != nullptr;
}

bool Captures::Wait(const Stream& stream, const ProgramEvent& event) {
  if (!any_) return false;
  const ProgramEvent::State state = event.state();
  const std::lock_guard lock(mutex_);
  Frontier* own = Find(stream, /*is_legacy=*/false);
  const auto* recorded = std::get_if<Frontier>(&state);
  if (recorded == nullptr || recorded->capture->ended) {
    const auto* mark = std::get_if<Mark>(&state);
    if (own != nullptr && mark != nullptr && !mark->done()) {
      own->capture->broken = true;
      throw Failure{cudaErrorStreamCaptureIsolation};
    }
    return own != nullptr;
  }
  if (own == nullptr) own = &(frontiers_[&stream] = {recorded->capture});
  Require(own->capture == recorded->capture, cudaErrorStreamCaptureMerge);
  for (Node* node : recorded->nodes) {
    if (std::ranges::find(own->nodes, node) == own->nodes.end()) own->nodes.push_back(node);
  }
  return true;
}

void Captures::Abandon(const Stream& stream) {
  const std::lock_guard lock(mutex_);
  std::erase_if(frontiers_, [&](const auto& entry) {
    entry.second.capture->ended |= entry.second.capture->origin == &stream;
    return entry.first == &stream || entry.second.capture->ended;
  });
  any_ = !frontiers_.empty();
}

void Captures::Forbid(const Stream& stream, bool is_legacy) {
  if (!any_) return;
  const std::lock_guard lock(mutex_);
  const Frontier* frontier = Find(stream, is_legacy);
  if (frontier == nullptr) return;
  frontier->capture->broken = true;
  ReportAndFail(cudaErrorStreamCaptureUnsupported, "a stream cannot be waited for while it is captured");
}

}  // namespace hyb::runtime
