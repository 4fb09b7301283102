#include "hyb/graph.h"

#include "client/cpp/commands.h"
#include "client/cpp/raise.h"
#include "client/cpp/repeats.h"
#include "proto/convert.h"

namespace hyb::inline client {
namespace {

using detail::ContextState;
using detail::Handle;

struct GraphState : Handle {
  using Handle::Handle;

  // Each is as large as the graph.
  mutable detail::Forms forms{owner()->stream(), /*most=*/16};
};

v1::Command CommandOf(const ContextState& owner, const Steps::LaunchStep& step) {
  if (step.options.queue.handle()) detail::Raise(InvalidArgument("a graph's step cannot have a queue of its own"));
  v1::Command command = LaunchCommand(owner, step.kernel, step.options, step.arguments);
  if (step.block) command.mutable_launch()->set_argument_block(step.block->data(), step.block->size());
  return command;
}

v1::Command CommandOf(const ContextState& owner, const Steps::CopyStep& step) {
  return CopyCommand(owner, step.source, step.target, {});
}

v1::Command CommandOf(const ContextState& owner, const Steps::FillStep& step) {
  return FillCommand(owner, step.target, step.pattern, {});
}

}  // namespace

Graph Context::Record(Steps steps) const {
  const std::uint64_t number = state_->NewNumber();
  v1::Command command;
  v1::CreateGraph& create = *command.mutable_create_graph();
  create.set_graph(number);
  for (const Steps::Step& step : steps.steps()) {
    *create.add_steps() = std::visit([&](const auto& held) { return CommandOf(*state_, held); }, step);
  }
  // It shares its message with other commands, and one that is too large would end the stream.
  if (const std::size_t bytes = command.ByteSizeLong(); bytes > proto::kMaxMessageBytes / 2) {
    detail::Raise(ResourceExhausted("the graph takes {} bytes; the limit is {}", bytes, proto::kMaxMessageBytes / 2));
  }
  state_->stream().Submit(std::move(command));
  return Graph(std::make_shared<const GraphState>(state_, Handle::Kind::kGraph, number,
                                                  std::make_shared<const Steps>(std::move(steps))));
}

void Graph::Replay(std::span<const Argument> inputs, const Queue& queue) const {
  detail::QueueReplay(*handle_, static_cast<const GraphState&>(*handle_).forms, inputs, queue);
}

}  // namespace hyb::inline client
