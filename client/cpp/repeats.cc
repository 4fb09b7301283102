#include "client/cpp/repeats.h"

#include <limits>
#include <string>

#include "base/per_thread.h"
#include "client/cpp/commands.h"
#include "client/cpp/module_state.h"

namespace hyb::inline client::detail {
namespace {

// A larger key would cost more to keep than it saves.
constexpr std::size_t kMaxKeyBytes = 64 << 10;

// A command in two parts: the key of its form, and the body of a repeat.
class Parts {
 public:
  // Launches are many and small, so each thread keeps one.
  static Parts& Start() {
    auto& parts = PerThread<Parts>();
    parts.key_.clear();
    parts.body_.assign(sizeof(std::uint64_t), '\0');
    return parts;
  }

  template <typename... Values>
  void Key(const Values&... values) {
    (Append(key_, values), ...);
  }
  template <typename... Values>
  void Value(const Values&... values) {
    (Append(body_, values), ...);
  }

  void AddData(std::span<const std::byte> bytes) {
    Key(bytes.size());
    body_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size()).resize(RoundUp(body_.size(), 8));
  }

  // False for one that only the server can judge.
  bool Add(const Argument& argument, const ContextState& owner, bool with_slices) {
    Key(argument.name(), static_cast<std::uint8_t>(argument.value().index()));
    if (const auto* number = std::get_if<Numeric>(&argument.value())) {
      Key(static_cast<std::uint8_t>(number->value().index()));
      std::visit([&](auto value) { Value(value); }, number->value());
    } else if (const auto* bytes = std::get_if<Argument::Bytes>(&argument.value())) {
      AddData(*bytes);
    } else if (const auto* pointer = std::get_if<Argument::Pointer>(&argument.value())) {
      const ring::Place slice = PlaceOf(pointer->buffer, owner);
      Key(pointer->element, pointer->record_bytes, slice.buffer == 0);
      if (with_slices) Key(slice);
      Value(slice);
    } else if (const auto* image = std::get_if<Image>(&argument.value())) {
      const ring::Place slice = PlaceOf(image->raw(), owner);
      const auto& [format, kind, width, height, depth, layers, levels] = image->layout();
      Key(format, kind, width, height, depth, layers, levels, slice.buffer == 0, image->sampler().has_value());
      if (image->sampler()) AddSampler(*image->sampler());
      Value(slice);
    } else if (const auto* sampler = std::get_if<Sampler>(&argument.value())) {
      AddSampler(*sampler);
    }
    return !std::holds_alternative<Input>(argument.value());
  }

  // No value may change.
  void Freeze() {
    key_ += body_;
    body_.resize(sizeof(std::uint64_t));
  }

  const std::string& key() const { return key_; }

  // Queues the repeat.
  std::optional<Awaited> Repeat(ContextState& owner, const Form& form, std::uint64_t queue, bool asked) {
    const std::uint64_t number = form.number();
    body_.replace(0, sizeof(number), reinterpret_cast<const char*>(&number), sizeof(number));
    return owner.Enqueue(ring::Kind::kRepeat, queue, std::as_bytes(std::span(body_)), asked, [&](v1::Command& command) {
      command.mutable_repeat()->set_prepared(number);
      command.mutable_repeat()->set_values(body_.substr(sizeof(number)));
    });
  }

 private:
  void AddSampler(const Sampler& it) {
    Key(it.filter, it.min_filter.value_or(it.filter), it.mip_filter.value_or(it.filter), it.address,
        it.address_y.value_or(it.address), it.address_z.value_or(it.address), it.border, it.compare, it.reduction,
        it.lod_bias, it.min_lod, it.max_lod, it.unnormalized);
  }

  template <typename T>
  static void Append(std::string& to, const T& value) {
    to.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  static void Append(std::string& to, const std::string& text) {
    Append(to, static_cast<std::uint32_t>(text.size()));
    to += text;
  }

  std::string key_;
  std::string body_;
};

// False where a check of the client's or the server's might refuse it.
bool AddOptions(const LaunchOptions& options, const ContextState& owner, Parts& parts) {
  const std::optional<Extent::Sides>& extent = options.grid.sides() ? options.grid.sides() : options.threads.sides();
  const Extent::Sides sides = extent.value_or(Extent::Sides{});
  if (extent && (std::ranges::min(sides) < 1 || std::ranges::max(sides) > std::numeric_limits<std::uint32_t>::max()))
    return false;
  parts.Value(std::array<std::uint32_t, 4>{static_cast<std::uint32_t>(sides[0]), static_cast<std::uint32_t>(sides[1]),
                                           static_cast<std::uint32_t>(sides[2])});
  for (const Extent* fixed : {&options.block, &options.cluster}) {
    parts.Key(fixed->sides().has_value());
    if (fixed->sides()) parts.Key(*fixed->sides());
  }
  parts.Key(options.grid.sides().has_value(), options.threads.sides().has_value(), options.shared_bytes,
            options.time_limit.count(), PlaceOf(options.grid_buffer, owner), options.constants.size());
  for (const auto& [name, number] : options.constants) {
    parts.Key(name, number.value().index());
    std::visit([&](auto value) { parts.Key(value); }, number.value());
  }
  return true;
}

std::shared_ptr<const Form> FindForm(ContextState& owner, Forms& forms, const Parts& parts,
                                     absl::FunctionRef<v1::Command()> command) {
  if (parts.key().size() > kMaxKeyBytes) return nullptr;
  return forms.Find(parts.key(), [&] {
    v1::Command plain = command();
    v1::Command prepare;
    prepare.set_queue(plain.queue());
    prepare.mutable_prepare()->set_prepared(owner.NewNumber());
    plain.has_launch() ? prepare.mutable_prepare()->mutable_launch()->Swap(plain.mutable_launch())
                       : prepare.mutable_prepare()->mutable_replay()->Swap(plain.mutable_replay());
    return prepare;
  });
}

}  // namespace

std::optional<Awaited> QueueLaunch(const Kernel& kernel, const LaunchOptions& options,
                                   std::span<const Argument> arguments, std::optional<std::span<const std::byte>> block,
                                   bool asked) {
  ContextState& owner = *kernel.module().handle().owner();
  const auto command = [&] {
    v1::Command launch = LaunchCommand(owner, kernel, options, arguments);
    if (block) launch.mutable_launch()->set_argument_block(block->data(), block->size());
    return launch;
  };
  const std::uint64_t queue = owner.NumberOf(options.queue);
  Parts& parts = Parts::Start();
  parts.Key(kernel.state().number, queue, block.has_value());
  bool repeats = AddOptions(options, owner, parts);
  // The default grid depends on the buffers.
  const bool by_buffers = !options.grid.sides() && !options.threads.sides() && !options.grid_buffer.handle();
  for (const Argument& argument : arguments) repeats = repeats && parts.Add(argument, owner, by_buffers);
  if (block) parts.AddData(*block);
  if (const auto form = repeats ? FindForm(owner, kernel.module().forms(), parts, command) : nullptr)
    return parts.Repeat(owner, *form, queue, asked);
  if (asked) return Awaited(owner.stream(), owner.stream().Ask(command()));
  owner.stream().Submit(command());
  return std::nullopt;
}

void QueueReplay(const Handle& graph, Forms& forms, std::span<const Argument> inputs, const Queue& queue) {
  ContextState& owner = *graph.owner();
  const auto command = [&] {
    v1::Command replay = owner.CommandOn(queue);
    replay.mutable_replay()->set_graph(graph.number());
    for (const Argument& input : inputs) Describe(input, owner, *replay.mutable_replay()->add_inputs());
    return replay;
  };
  Parts& parts = Parts::Start();
  parts.Key(owner.NumberOf(queue));
  const bool repeats = std::ranges::all_of(
      inputs, [&](const Argument& input) { return parts.Add(input, owner, /*with_slices=*/false); });
  parts.Freeze();
  if (const auto form = repeats ? FindForm(owner, forms, parts, command) : nullptr) {
    parts.Repeat(owner, *form, owner.NumberOf(queue), /*asked=*/false);
  } else {
    owner.stream().Submit(command());
  }
}

}  // namespace hyb::inline client::detail
