#include "client/cpp/commands.h"

#include <limits>
#include <string_view>

#include "client/cpp/module_state.h"
#include "client/cpp/raise.h"
#include "proto/convert.h"

namespace hyb::inline client::detail {
namespace {

constexpr std::uint32_t kMaxField = std::numeric_limits<std::uint32_t>::max();

// On the wire a side of 0 means 1, so only the client can refuse it.
v1::Shape ShapeOf(const Extent& extent, std::string_view what) {
  const auto [x, y, z] = *extent.sides();
  for (const std::int64_t side : {x, y, z}) {
    if (side >= 1 && side <= kMaxField) continue;
    Raise(InvalidArgument("{} {}x{}x{}: each side must be from 1 to {}", what, x, y, z, kMaxField));
  }
  return proto::ToProto(
      Shape{static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y), static_cast<std::uint32_t>(z)});
}

}  // namespace

void Describe(const LaunchOptions& options, v1::LaunchShape& shape) {
  if (options.grid.sides() && options.threads.sides()) Raise(InvalidArgument("give a grid or threads, not both"));
  if (options.shared_bytes > kMaxField) {
    Raise(InvalidArgument("{} bytes of shared memory are more than any device has", options.shared_bytes));
  }
  if (options.grid.sides()) *shape.mutable_grid() = ShapeOf(options.grid, "grid");
  if (options.threads.sides()) *shape.mutable_threads() = ShapeOf(options.threads, "threads");
  if (options.block.sides()) *shape.mutable_block() = ShapeOf(options.block, "block");
  if (options.cluster.sides()) *shape.mutable_cluster() = ShapeOf(options.cluster, "cluster");
  shape.set_shared_bytes(options.shared_bytes);
  for (const auto& [name, number] : options.constants) {
    (*shape.mutable_constants())[proto::ToUtf8(name)] = proto::ToProto(number.value());
  }
}

void Describe(const Argument& argument, const ContextState& owner, v1::Argument& message) {
  if (!argument.name().empty()) message.set_name(proto::ToUtf8(argument.name()));
  if (const auto* number = std::get_if<Numeric>(&argument.value())) {
    *message.mutable_number() = proto::ToProto(number->value());
  } else if (const auto* bytes = std::get_if<Argument::Bytes>(&argument.value())) {
    message.set_data(reinterpret_cast<const char*>(bytes->data()), bytes->size());
  } else if (const auto* input = std::get_if<Input>(&argument.value())) {
    message.set_input(input->position);
  } else {
    const auto& [buffer, element, record_bytes] = std::get<Argument::Pointer>(argument.value());
    v1::BufferArgument& pointer = *message.mutable_buffer();
    if (buffer.handle()) pointer.set_buffer(buffer.handle()->NumberIn(owner));
    pointer.set_offset(buffer.offset());
    pointer.set_bytes(buffer.size());
    pointer.set_record_bytes(record_bytes);
    pointer.set_element(static_cast<v1::ScalarType>(element));
  }
}

v1::Command LaunchCommand(const ContextState& owner, const Kernel& kernel, const LaunchOptions& options,
                          std::span<const Argument> arguments) {
  if (options.time_limit.count() < 0) Raise(InvalidArgument("the time limit is negative"));
  v1::Command command = owner.CommandOn(options.queue);
  v1::Launch& launch = *command.mutable_launch();
  kernel.module().handle().NumberIn(owner);
  launch.set_kernel(kernel.state().number);
  launch.set_time_limit_ms(options.time_limit.count());
  Describe(options, *launch.mutable_shape());
  if (options.grid_buffer.handle()) {
    if (launch.shape().extent_case() != v1::LaunchShape::EXTENT_NOT_SET)
      Raise(InvalidArgument("give a grid or a buffer that holds one, not both"));
    v1::Argument place;
    Describe(options.grid_buffer, owner, place);
    *launch.mutable_shape()->mutable_grid_buffer() = place.buffer();
  }
  for (const Argument& argument : arguments) Describe(argument, owner, *launch.add_arguments());
  return command;
}

v1::Command CopyCommand(const ContextState& owner, const RawBuffer& source, const RawBuffer& target,
                        const Queue& queue) {
  v1::Command command = owner.CommandOn(queue);
  v1::Copy& copy = *command.mutable_copy();
  copy.set_from_buffer(Required(source.handle(), "buffer").NumberIn(owner));
  copy.set_from_offset(source.offset());
  copy.set_to_buffer(Required(target.handle(), "buffer").NumberIn(owner));
  copy.set_to_offset(target.offset());
  copy.set_bytes(source.size());
  CheckFits(target, source.size(), "copy");
  return command;
}

v1::Command FillCommand(const ContextState& owner, const RawBuffer& target, std::span<const std::byte> pattern,
                        const Queue& queue) {
  v1::Command command = owner.CommandOn(queue);
  v1::Fill& fill = *command.mutable_fill();
  fill.set_buffer(Required(target.handle(), "buffer").NumberIn(owner));
  fill.set_offset(target.offset());
  fill.set_bytes(target.size());
  fill.set_pattern(pattern.data(), pattern.size());
  return command;
}

void CheckFits(const RawBuffer& buffer, std::size_t bytes, std::string_view action) {
  if (bytes > buffer.size())
    Raise(InvalidArgument("cannot {} {} bytes: the buffer holds {}", action, bytes, buffer.size()));
}

}  // namespace hyb::inline client::detail
