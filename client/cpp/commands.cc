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

void Describe(const Argument::Pointer& pointer, const ContextState& owner, v1::BufferArgument& message) {
  const auto& [buffer, element, record_bytes] = pointer;
  if (buffer.handle()) message.set_buffer(buffer.handle()->NumberIn(owner));
  message.set_offset(buffer.offset());
  message.set_bytes(buffer.size());
  message.set_record_bytes(record_bytes);
  message.set_element(static_cast<v1::ScalarType>(element));
}

void Describe(const Sampler& sampler, v1::Sampler& message) {
  const auto filter = [&](std::optional<Sampler::Filter> given) {
    return static_cast<v1::Sampler::Filter>(given.value_or(sampler.filter));
  };
  const auto address = [&](std::optional<Sampler::Address> given) {
    return static_cast<v1::Sampler::Address>(given.value_or(sampler.address));
  };
  message.set_mag_filter(filter(sampler.filter));
  message.set_min_filter(filter(sampler.min_filter));
  message.set_mip_filter(filter(sampler.mip_filter));
  message.set_address_x(address(sampler.address));
  message.set_address_y(address(sampler.address_y));
  message.set_address_z(address(sampler.address_z));
  message.mutable_border()->Add(sampler.border.begin(), sampler.border.end());
  message.set_compare(static_cast<v1::Sampler::Compare>(sampler.compare));
  message.set_reduction(static_cast<v1::Sampler::Reduction>(sampler.reduction));
  message.set_lod_bias(sampler.lod_bias);
  message.set_min_lod(sampler.min_lod);
  message.set_max_lod(sampler.max_lod);
  message.set_unnormalized(sampler.unnormalized);
}

void Describe(const Image& image, const ContextState& owner, v1::ImageArgument& message) {
  Describe(Argument::Pointer{image.raw()}, owner, *message.mutable_buffer());
  const ImageLayout& given = image.layout();
  v1::ImageLayout& layout = *message.mutable_layout();
  layout.set_format(given.format);
  layout.set_kind(static_cast<v1::ImageLayout::Kind>(given.kind));
  layout.set_width(given.width);
  layout.set_height(given.height);
  layout.set_depth(given.depth);
  layout.set_layers(given.layers);
  layout.set_levels(given.levels);
  if (image.sampler()) Describe(*image.sampler(), *message.mutable_sampler());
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
  } else if (const auto* image = std::get_if<Image>(&argument.value())) {
    Describe(*image, owner, *message.mutable_image());
  } else if (const auto* sampler = std::get_if<Sampler>(&argument.value())) {
    Describe(*sampler, *message.mutable_sampler());
  } else {
    Describe(std::get<Argument::Pointer>(argument.value()), owner, *message.mutable_buffer());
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
