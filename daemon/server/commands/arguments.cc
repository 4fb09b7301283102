#include "daemon/server/commands/arguments.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "base/command_rules.h"
#include "base/field.h"
#include "daemon/server/commands/images.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

constexpr std::size_t kBindingAlignment = 16;  // Shaders load whole vectors.

// Bytes that are filled in part by part.
struct Value {
  explicit Value(std::size_t size) : bytes(size, '\0'), given(size, '\0') {}

  bool AnyGiven(std::uint64_t offset, std::uint64_t size) const {
    return std::string_view(given).substr(offset, size).find('\1') != std::string_view::npos;
  }

  void Set(std::uint64_t offset, std::string_view data) {
    bytes.replace(offset, data.size(), data);
    given.replace(offset, data.size(), data.size(), '\1');
  }

  std::string bytes;
  std::string given;
};

std::string_view LowBytes(const std::uint64_t& bits, std::size_t count = sizeof(std::uint64_t)) {
  return {reinterpret_cast<const char*>(&bits), count};
}

// The path to the first part of `type` that has no value. Padding needs none.
std::optional<std::string> FindMissing(const Type& type, const Value& value, std::uint64_t offset) {
  if (type.size == 0 || (type.kind == Type::Kind::kStruct && type.members.empty())) return std::nullopt;
  if (!value.AnyGiven(offset, type.size)) return "";
  if (type.kind == Type::Kind::kArray) {
    for (std::uint64_t index = 0; index < type.count; ++index) {
      const auto path = FindMissing(type.element(), value, offset + index * type.stride);
      if (path) return fmt::format("[{}]{}", index, *path);
    }
  }
  if (type.kind == Type::Kind::kStruct) {
    for (const Member& member : type.members) {
      const auto path = FindMissing(member.type, value, offset + member.offset);
      if (path) return (member.name.empty() ? "" : "." + member.name) + *path;
    }
  }
  return std::nullopt;
}

void FindPointers(const Type& type, std::uint32_t offset, std::vector<std::uint32_t>& offsets) {
  if (type.kind == Type::Kind::kPointer) offsets.push_back(offset);
  if (type.kind == Type::Kind::kArray && type.element().kind != Type::Kind::kScalar && type.stride != 0) {
    for (std::uint64_t index = 0; index < type.count; ++index)
      FindPointers(type.element(), offset + index * type.stride, offsets);
  }
  if (type.kind != Type::Kind::kStruct) return;
  for (const Member& member : type.members) FindPointers(member.type, offset + member.offset, offsets);
}

bool HasOnly(const Type& type, const std::function<bool(const Type&)>& kind) {
  if (type.kind == Type::Kind::kArray) return HasOnly(type.element(), kind);
  if (type.kind != Type::Kind::kStruct) return kind(type);
  return std::ranges::all_of(type.members, [&](const Member& member) { return HasOnly(member.type, kind); });
}

bool Suits(const Type& pointee, Scalar held) {
  if (const std::optional<Scalar> wanted = SoleScalar(pointee)) {
    return *wanted == held || (*wanted == Scalar::kBfloat16 && held == Scalar::kUint16);
  }
  // Records of mixed numbers are not made of one kind by accident. Bytes are meant as they are.
  const auto is_number = [](const Type& part) { return part.kind == Type::Kind::kScalar; };
  const auto is_alike = [&](const Type& part) {
    return part.size == SizeOf(held) && IsFloat(part.scalar) == IsFloat(held);
  };
  return SizeOf(held) == 1 || !HasOnly(pointee, is_number) || HasOnly(pointee, is_alike);
}

// A record may also be a part of an element, a run of them, or a whole block.
bool SuitsRecords(const Type& pointee, std::uint64_t record_bytes) {
  const Elements elements = ElementsOf(pointee);
  if (record_bytes == 0 || elements.stride == 0 || elements.offset != 0) return true;
  if (elements.type->kind != Type::Kind::kStruct && elements.type->kind != Type::Kind::kArray) return true;
  return elements.stride % record_bytes == 0 || record_bytes % elements.stride == 0;
}

class Packer {
 public:
  Packer(const Signature& signature, const ClientBuffers& buffers, bool prepares)
      : signature_(signature), buffers_(buffers), prepares_(prepares), block_(signature.argument_bytes) {}

  absl::Status Add(const std::string& name, std::size_t position, const v1::Argument& argument) {
    HYB_ASSIGN_OR_RETURN(ArgumentField place, Find(name, position));
    const Parameter& parameter = *place.parameter;
    name_ = name.empty() ? parameter.name : name;
    if (parameter.binding && parameter.binding->uniform && !place.in_uniform_block && !argument.has_buffer()) {
      place = {&parameter, {&parameter.type.element(), 0}, true};
    }
    const Type& type = *place.field.type;
    if (place.in_uniform_block && parameter.type.element().size > kMaxUniformBytes) {
      return Wrong(type, "its block is too large to be given by value");
    }
    Value& value = place.in_uniform_block
                       ? uniforms_.try_emplace(&parameter, parameter.type.element().size).first->second
                       : block_;
    const std::uint64_t offset = place.field.offset + (place.in_uniform_block ? 0 : parameter.offset);
    // A struct's bytes may leave its pointers null, for buffers that are given by name after it.
    const bool fills_null =
        argument.has_buffer() && whole_structs_.contains(&parameter) &&
        value.bytes.compare(offset, sizeof(std::uint64_t), LowBytes(0)) == 0 &&
        (place.in_uniform_block || std::ranges::count(result_.buffers, offset, &CheckedArguments::Buffer::slot) == 0);
    if (value.AnyGiven(offset, type.size) && !fills_null) {
      return InvalidArgument("argument '{}' of {} is given twice", name_, signature_.name);
    }
    const std::optional<image::Resource> resource = image::ResourceOf(parameter);
    if (prepares_ && (!resource || resource->has_image())) {
      worker::Recipe::Value& noted = result_.recipe.emplace_back();
      noted.set_subject(proto::ToUtf8(Subject(type)));
      noted.set_offset(offset);
      recipe_blocks_.push_back(place.in_uniform_block ? &parameter : nullptr);
    }
    if (resource) return AddImage(argument, parameter, *resource);
    switch (argument.value_case()) {
      case v1::Argument::kImage: return Wrong(type, "an image was given");
      case v1::Argument::kSampler: return Wrong(type, "a sampler was given");
      case v1::Argument::kNumber: return AddNumber(argument.number(), type, value, offset);
      case v1::Argument::kData: return AddData(argument.data(), place, value, offset);
      case v1::Argument::kBuffer:
        if (type.kind != Type::Kind::kPointer) return Wrong(type, "a buffer was given");
        return AddBuffer(argument.buffer(), place, value, offset);
      default: return Wrong(type, "no value was given");
    }
  }

  absl::StatusOr<CheckedArguments> Finish() && {
    for (const Parameter& parameter : signature_.parameters) {
      const auto uniform = uniforms_.find(&parameter);
      const bool by_value = uniform != uniforms_.end();
      if (by_value && block_.AnyGiven(parameter.offset, parameter.type.size)) {
        return InvalidArgument("argument '{}' of {} is given both as a buffer and by member", parameter.name,
                               signature_.name);
      }
      const auto missing = by_value ? FindMissing(parameter.type.element(), uniform->second, 0)
                                    : FindMissing(parameter.type, block_, parameter.offset);
      if (missing && !parameter.optional) {
        return InvalidArgument("argument '{}{}' of {} is missing{}", parameter.name, *missing, signature_.name,
                               missing->empty() ? fmt::format(" ({})", parameter.type.name) : "");
      }
      if (!by_value) continue;
      SetBindingSize(parameter, uniform->second.bytes.size());
      result_.uniforms.push_back({parameter.offset, std::move(uniform->second.bytes)});
    }
    for (std::size_t at = 0; at < recipe_blocks_.size(); ++at) {
      const Parameter* const block = recipe_blocks_[at];
      const auto uniform = block != nullptr
                               ? std::ranges::find(result_.uniforms, block->offset, &CheckedArguments::Uniform::slot)
                               : result_.uniforms.end();
      result_.recipe[at].set_step(uniform - result_.uniforms.begin());
    }
    result_.block = std::move(block_.bytes);
    return std::move(result_);
  }

 private:
  absl::StatusOr<ArgumentField> Find(const std::string& name, std::size_t position) const {
    if (!name.empty()) {
      absl::StatusOr<ArgumentField> found = FindArgument(signature_, name);
      if (absl::IsNotFound(found.status())) return absl::InvalidArgumentError(found.status().message());
      return found;
    }
    if (position >= signature_.parameters.size()) {
      return InvalidArgument("argument {} is one too many: {} takes {}", position + 1, signature_.name,
                             signature_.parameters.size());
    }
    const Parameter& parameter = signature_.parameters[position];
    return ArgumentField{&parameter, {&parameter.type, 0}};
  }

  std::string Subject(const Type& type) const {
    return fmt::format("argument '{}' of {} is {}", name_, signature_.name, type.name);
  }

  absl::Status Wrong(const Type& type, std::string_view problem) const {
    return InvalidArgument("{}, but {}", Subject(type), problem);
  }

  void SetBindingSize(const Parameter& parameter, std::uint64_t bytes) {
    block_.Set(parameter.offset + sizeof(std::uint64_t), LowBytes(bytes));
  }

  absl::Status AddNumber(const v1::Number& message, const Type& type, Value& value, std::uint64_t offset) {
    if (type.kind == Type::Kind::kPointer) return Wrong(type, "a number was given instead of a buffer");
    const std::optional<Scalar> scalar = SoleScalar(type);
    if (!scalar || SizeOf(*scalar) != type.size) return Wrong(type, "a single number was given");
    HYB_ASSIGN_OR_RETURN(const Number number, proto::FromProto(message));
    const absl::StatusOr<std::uint64_t> bits = Encode(*scalar, number);
    if (!bits.ok()) return Wrong(type, Message(bits.status()));
    value.Set(offset, LowBytes(*bits, type.size));
    if (prepares_) {
      worker::Recipe::Value::Number& noted = *result_.recipe.back().mutable_number();
      noted.set_scalar(static_cast<v1::ScalarType>(*scalar));
      noted.set_is_real(std::holds_alternative<double>(number));
      noted.set_is_unsigned(std::holds_alternative<std::uint64_t>(number));
    }
    return absl::OkStatus();
  }

  absl::Status AddData(const std::string& data, const ArgumentField& place, Value& value, std::uint64_t offset) {
    const Type& type = *place.field.type;
    if (type.kind == Type::Kind::kPointer) return Wrong(type, "bytes were given instead of a buffer");
    // A client's struct may end in padding that a shader's block does not count.
    const bool padded = place.in_uniform_block && &type == &place.parameter->type.element() &&
                        data.size() > type.size && data.size() <= RoundUp(type.size, 16);
    if (data.size() != type.size && !padded) {
      return Wrong(type, fmt::format("{} bytes were given instead of {}", data.size(), type.size));
    }
    std::vector<std::uint32_t> pointers;
    FindPointers(type, 0, pointers);
    for (const std::uint32_t pointer : pointers) {
      std::uint64_t address = 0;
      data.copy(reinterpret_cast<char*>(&address), sizeof(address), pointer);
      if (address != 0 && !buffers_.is_located(address)) return Wrong(type, kStrayPointerRefusal);
    }
    if (prepares_) {
      worker::Recipe::Value::Data& noted = *result_.recipe.back().mutable_data();
      noted.set_given_bytes(data.size());
      noted.set_kept_bytes(type.size);
      noted.mutable_pointers()->Add(pointers.begin(), pointers.end());
    }
    value.Set(offset, std::string_view(data).substr(0, type.size));
    whole_structs_.insert(place.parameter);
    return absl::OkStatus();
  }

  absl::Status AddBuffer(const v1::BufferArgument& buffer, const ArgumentField& place, Value& value,
                         std::uint64_t slot) {
    const Parameter& parameter = *place.parameter;
    const Type& type = *place.field.type;
    const bool bound = parameter.binding && !place.in_uniform_block;
    value.Set(slot, LowBytes(0));
    const Type& pointee = type.element();
    const bool uniform = bound && parameter.binding->uniform;
    const bool nullable = !bound || parameter.optional;
    const SliceRule rule{.alignment = bound ? kBindingAlignment : SizeOf(SoleScalar(pointee).value_or(Scalar::kUint8)),
                         .least_bytes = uniform ? pointee.size : 0};
    if (prepares_) {
      if (place.in_uniform_block) return Unimplemented("a launch with a buffer in a uniform block cannot be prepared");
      worker::Recipe::Value::Buffer& noted = *result_.recipe.back().mutable_buffer();
      noted.set_alignment(rule.alignment);
      noted.set_least_bytes(rule.least_bytes);
      noted.set_bound(bound);
      noted.set_nullable(nullable);
    }
    if (buffer.buffer() == 0) return nullable ? absl::OkStatus() : Wrong(type, kNullRefusal);
    const ClientHandle handle{buffer.buffer()};
    const absl::StatusOr<std::uint64_t> size = buffers_.size(handle);
    if (!size.ok()) return Annotate(size.status(), fmt::format("argument '{}' of {}", name_, signature_.name));
    if (const std::optional<Scalar> held = proto::FromProto(buffer.element()); held && !Suits(pointee, *held)) {
      return Wrong(type, fmt::format("the buffer holds {}{}", NameOf(*held),
                                     SoleScalar(pointee) ? "" : "; give records, or bytes"));
    }
    const bool is_fixed_block = bound && ElementsOf(pointee).type == &pointee;
    if (!is_fixed_block && !SuitsRecords(pointee, buffer.record_bytes())) {
      return Wrong(type, fmt::format("its elements take {} bytes, and the buffer's records {}",
                                     ElementsOf(pointee).stride, buffer.record_bytes()));
    }
    const std::uint64_t rest = *size - buffer.offset();
    const std::uint64_t bytes = buffer.has_bytes() ? buffer.bytes() : rest;
    if (const absl::Status fits = CheckSlice(rule, *size, buffer.offset(), bytes); !fits.ok())
      return Wrong(type, Message(fits));
    if (bound) SetBindingSize(parameter, bytes);
    if (!uniform) result_.longest_buffer = std::max(result_.longest_buffer.value_or(0), ElementCount(type, bytes));
    if (place.in_uniform_block) {
      HYB_ASSIGN_OR_RETURN(const std::uint64_t address, buffers_.locate(handle));
      value.Set(slot, LowBytes(address + buffer.offset()));
      return absl::OkStatus();
    }
    result_.buffers.push_back(
        {slot, handle, buffer.offset(), bytes < rest ? bytes : RoundUp(*size, kBufferAlignment) - buffer.offset()});
    return absl::OkStatus();
  }

  absl::Status AddImage(const v1::Argument& argument, const Parameter& parameter, const image::Resource& resource) {
    absl::StatusOr<CheckedImage> checked = CheckImage(argument, resource, parameter.offset);
    if (!checked.ok()) return Wrong(parameter.type, Message(checked.status()));
    block_.Set(parameter.offset, checked->slot);
    result_.constants.merge(checked->constants);
    if (!resource.has_image()) return absl::OkStatus();
    const std::optional<image::Layout>& layout = checked->layout;
    const SliceRule rule = layout ? SliceRule{layout->format.alignment(), layout->bytes()} : SliceRule{};
    if (prepares_) {
      worker::Recipe::Value::Buffer& noted = *result_.recipe.back().mutable_buffer();
      noted.set_alignment(rule.alignment);
      noted.set_least_bytes(rule.least_bytes);
      noted.set_nullable(!layout);
    }
    if (!layout) return absl::OkStatus();
    const v1::BufferArgument& buffer = argument.image().buffer();
    const ClientHandle handle{buffer.buffer()};
    const absl::StatusOr<std::uint64_t> size = buffers_.size(handle);
    if (!size.ok()) return Annotate(size.status(), fmt::format("argument '{}' of {}", name_, signature_.name));
    const std::uint64_t bytes = buffer.has_bytes() ? buffer.bytes() : *size - buffer.offset();
    if (const absl::Status fits = CheckSlice(rule, *size, buffer.offset(), bytes); !fits.ok())
      return Wrong(parameter.type, Message(fits));
    result_.buffers.push_back({parameter.offset, handle, buffer.offset(), bytes});

    const Shape sides = {layout->width, layout->height, static_cast<std::uint32_t>(layout->planes())};
    result_.longest_buffer = std::max<std::uint64_t>(result_.longest_buffer.value_or(0), Volume(sides));
    const bool drawn = layout->kind != image::Kind::k1D && !parameter.read_only && !parameter.optional;
    if (drawn && (!result_.largest_image || Volume(sides) > Volume(*result_.largest_image)))
      result_.largest_image = sides;
    return absl::OkStatus();
  }

  const Signature& signature_;
  const ClientBuffers& buffers_;
  const bool prepares_;
  Value block_;
  std::vector<const Parameter*> recipe_blocks_;  // For each of the recipe's values, its uniform block or null.
  std::map<const Parameter*, Value> uniforms_;
  std::set<const Parameter*> whole_structs_;  // Parameters that were given as bytes.
  std::string_view name_;                     // Of the argument at hand.
  CheckedArguments result_;
};

}  // namespace

absl::StatusOr<CheckedArguments> CheckArguments(const Arguments& arguments, const Arguments& inputs,
                                                const Signature& signature, const ClientBuffers& buffers,
                                                bool prepares) {
  Packer packer(signature, buffers, prepares);
  std::size_t position = 0;
  for (const v1::Argument& argument : arguments) {
    if (argument.has_input() && std::cmp_greater_equal(argument.input(), inputs.size())) {
      return InvalidArgument("argument {} of {} is a graph's input, but this is no graph", position + 1,
                             signature.name);
    }
    const v1::Argument& value = argument.has_input() ? inputs[static_cast<int>(argument.input())] : argument;
    HYB_RETURN_IF_ERROR(packer.Add(argument.name(), position++, value));
  }
  return std::move(packer).Finish();
}

absl::StatusOr<CheckedArguments> CheckArgumentBlock(const v1::Launch& launch, const Signature& signature) {
  if (signature.block)
    return InvalidArgument("shader {} takes no block of arguments: give them one by one", signature.name);
  if (!launch.arguments().empty()) return InvalidArgument("give {} arguments or their block, not both", signature.name);
  if (launch.shape().extent_case() == v1::LaunchShape::EXTENT_NOT_SET) {
    return InvalidArgument("with a block of arguments, {} has no default grid: give the grid or the threads",
                           signature.name);
  }
  const std::uint64_t bytes = ParameterBytes(signature);
  // A client's struct may end in padding.
  const std::string& given = launch.argument_block();
  if (given.size() < bytes || given.size() > RoundUp(bytes, 16)) {
    return InvalidArgument("the arguments of {} take {} bytes, but their block has {}", signature.name, bytes,
                           given.size());
  }
  CheckedArguments checked{.block = given.substr(0, bytes)};
  checked.block.resize(signature.argument_bytes);
  worker::Recipe::Value::Data& noted = *checked.recipe.emplace_back().mutable_data();
  noted.set_given_bytes(given.size());
  noted.set_kept_bytes(bytes);
  return checked;
}

}  // namespace hyb::server
