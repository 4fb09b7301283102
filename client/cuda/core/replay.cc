#include "client/cuda/core/replay.h"

#include "client/cuda/core/submit.h"
#include "client/cuda/core/transfers.h"

namespace hyb::runtime {
namespace {

// A stretch is one message.
constexpr std::size_t kMostStretchBytes = 512 << 10;
constexpr std::size_t kBytesOfStep = 128;

std::optional<Steps::Step> StepOf(Session& session, const Work& work) {
  if (const auto* copy = std::get_if<work::Copy>(&work)) return AsStep(session, *copy);
  if (const auto* fill = std::get_if<work::Fill>(&work)) return AsStep(session, *fill);
  const auto* launch = std::get_if<work::Launch>(&work);
  if (launch == nullptr) return std::nullopt;
  return Steps::LaunchStep{launch->function->kernel(), OptionsOf(*launch), {}, launch->arguments};
}

}  // namespace

work::Sequence SequenceOf(const NodeGraph& graph) {
  auto steps = std::make_shared<std::vector<Work>>();
  for (const Node* node : graph.Sorted()) steps->push_back(node->work);
  return {std::move(steps)};
}

Replay::Replay(const NodeGraph& graph) {
  for (const Node* node : graph.Sorted()) {
    positions_[node] = steps_.size();
    steps_.push_back(node->work);
    orders_.push_back(node->after.size());
  }
}

void Replay::Update(const Node* node, Work work) {
  const std::lock_guard lock(mutex_);
  const auto position = positions_.find(node);
  Require(position != positions_.end() && steps_[position->second].index() == work.index());
  steps_[position->second] = std::move(work);
  stretches_.clear();
  unchanged_launches_ = 0;
}

cudaGraphExecUpdateResult Replay::Update(const NodeGraph& graph) {
  Replay other(graph);
  const std::lock_guard lock(mutex_);
  if (other.orders_ != orders_) return cudaGraphExecUpdateErrorTopologyChanged;
  if (!std::ranges::equal(steps_, other.steps_, {}, &Work::index, &Work::index))
    return cudaGraphExecUpdateErrorNodeTypeChanged;
  steps_ = std::move(other.steps_);
  stretches_.clear();
  unchanged_launches_ = 0;
  return cudaGraphExecUpdateSuccess;
}

void Replay::RecordStretches(Session& session) {
  for (std::size_t start = 0, end = 0; start < steps_.size(); start = std::max(end, start + 1)) {
    Steps steps;
    std::size_t bytes = 0;
    for (end = start; end < steps_.size() && bytes < kMostStretchBytes; ++end) {
      const auto* nothing = std::get_if<work::Nothing>(&steps_[end]);
      if (nothing != nullptr && !nothing->allocation) continue;
      std::optional<Steps::Step> step = StepOf(session, steps_[end]);
      if (!step) break;
      const auto* launch = std::get_if<work::Launch>(&steps_[end]);
      bytes += kBytesOfStep + (launch != nullptr ? launch->arguments.size() : 0);
      steps.Add(*std::move(step));
    }
    if (steps.steps().size() > 1) stretches_.emplace(start, Stretch{end, session.context.Record(std::move(steps))});
  }
}

void Replay::Launch(cudaStream_t handle) {
  Session& session = Session::Get();
  const std::shared_ptr<Stream> stream = session.streams.Find(handle);
  const std::lock_guard lock(mutex_);
  if (session.captures.StatusOf(*stream).first != cudaStreamCaptureStatusNone)
    return Submit(handle, work::Sequence{std::make_shared<std::vector<Work>>(steps_)});
  session.streams.Join(*stream);
  // Recording costs more than it saves where a program changes its graph for each launch.
  if (++unchanged_launches_ == 2) RecordStretches(session);
  for (std::size_t at = 0; at < steps_.size();) {
    // Each kernel may need mirrors brought up to date.
    const auto stretch = session.memory.needs_care() ? stretches_.end() : stretches_.find(at);
    if (stretch == stretches_.end()) {
      Issue(session, *stream, steps_[at++]);
      continue;
    }
    stream->Issue(/*waits=*/false, [graph = stretch->second.graph](const Queue& queue) { graph.Replay({}, queue); });
    at = stretch->second.end;
  }
}

}  // namespace hyb::runtime
