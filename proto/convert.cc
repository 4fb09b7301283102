#include "proto/convert.h"

#include <algorithm>
#include <bit>

#include "base/images/image.h"

namespace hyb::proto {
namespace {

constexpr std::uint64_t kMaxTypeBytes = std::uint64_t{1} << 48;

// The length of the UTF-8 sequence that starts `text`, or 0 if it is malformed.
std::size_t SequenceLength(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  if (byte(0) < 0x80) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = byte(0) & (0x7fU >> length);
  for (std::size_t at = 1; at < length; ++at) {
    if ((byte(at) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(at) & 0x3f);
  }
  constexpr std::array<std::uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kSmallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

bool Inside(std::uint64_t offset, std::uint64_t size, std::uint64_t whole) {
  return offset <= whole && size <= whole - offset;
}

bool IsConsistent(const Type& type) {
  if (type.size > kMaxTypeBytes) return false;
  switch (type.kind) {
    case Type::Kind::kScalar: return type.size == SizeOf(type.scalar);
    case Type::Kind::kPointer: return type.size == sizeof(std::uint64_t);
    case Type::Kind::kArray: {
      std::uint64_t last = 0;
      if (type.count == 0) return true;
      return (type.count == 1 || type.stride != 0) && !__builtin_mul_overflow(type.count - 1, type.stride, &last) &&
             Inside(last, type.element().size, type.size);
    }
    default:
      return std::ranges::all_of(
          type.members, [&](const Member& member) { return Inside(member.offset, member.type.size, type.size); });
  }
}

v1::Parameter ToProto(const Parameter& parameter) {
  v1::Parameter message;
  message.set_name(ToUtf8(parameter.name));
  for (const std::string& alias : parameter.aliases) message.add_aliases(ToUtf8(alias));
  *message.mutable_type() = proto::ToProto(parameter.type);
  message.set_offset(parameter.offset);
  message.set_read_only(parameter.read_only);
  message.set_optional(parameter.optional);
  for (const Footprint& footprint : parameter.footprints) {
    v1::Parameter::Footprint& added = *message.add_footprints();
    added.set_offset(footprint.offset);
    added.set_bytes(footprint.bytes);
    added.set_thread_stride(footprint.thread_stride);
    added.set_block_stride(footprint.block_stride);
    added.set_fixed_stride(footprint.fixed_stride);
  }
  if (parameter.binding) {
    v1::Parameter::Binding& binding = *message.mutable_binding();
    binding.set_set(parameter.binding->set);
    binding.set_binding(parameter.binding->binding);
    binding.set_index(parameter.binding->index);
    binding.set_uniform(parameter.binding->uniform);
  }
  return message;
}

absl::StatusOr<Parameter> FromProto(const v1::Parameter& message, std::uint32_t argument_bytes) {
  Parameter parameter{.name = message.name(),
                      .aliases = {message.aliases().begin(), message.aliases().end()},
                      .offset = message.offset(),
                      .read_only = message.read_only(),
                      .optional = message.optional()};
  HYB_ASSIGN_OR_RETURN(parameter.type, proto::FromProto(message.type()));
  for (const v1::Parameter::Footprint& it : message.footprints()) {
    parameter.footprints.push_back({it.offset(), it.bytes(), it.thread_stride(), it.block_stride(), it.fixed_stride()});
  }
  if (message.has_binding()) {
    if (parameter.type.kind != Type::Kind::kPointer) return Internal("binding '{}' is no buffer", parameter.name);
    const v1::Parameter::Binding& binding = message.binding();
    parameter.binding = {binding.set(), binding.binding(), binding.index(), binding.uniform()};
  }
  if (!Inside(parameter.offset, image::SlotBytes(parameter), argument_bytes)) {
    return Internal("parameter '{}' lies outside the argument block", parameter.name);
  }
  return parameter;
}

absl::StatusOr<Language> LanguageOf(const v1::Source& source) {
  if (source.language() != v1::LANGUAGE_UNSPECIFIED) {
    if (!v1::Language_IsValid(source.language())) return InvalidArgument("unknown source language");
    return static_cast<Language>(source.language());
  }
  if (const std::optional<Language> language = LanguageOfPath(source.path())) return *language;
  return InvalidArgument("cannot tell the language of '{}' from its extension; name it", source.path());
}

}  // namespace

std::string ToUtf8(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = SequenceLength(text);
    result += length == 0 ? "\uFFFD" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

v1::Shape ToProto(const Shape& shape) {
  v1::Shape message;
  message.set_x(shape[0]);
  message.set_y(shape[1]);
  message.set_z(shape[2]);
  return message;
}

Shape FromProto(const v1::Shape& shape) {
  return {std::max(shape.x(), 1U), std::max(shape.y(), 1U), std::max(shape.z(), 1U)};
}

v1::Number ToProto(const Number& number) {
  v1::Number message;
  if (const auto* value = std::get_if<std::int64_t>(&number)) message.set_integer(*value);
  if (const auto* value = std::get_if<std::uint64_t>(&number)) message.set_unsigned_(*value);
  if (const auto* value = std::get_if<double>(&number)) message.set_real(*value);
  return message;
}

absl::StatusOr<Number> FromProto(const v1::Number& number) {
  switch (number.value_case()) {
    case v1::Number::kInteger: return Number(number.integer());
    case v1::Number::kUnsigned: return Number(number.unsigned_());
    case v1::Number::kReal: return Number(number.real());
    default: return InvalidArgument("the number has no value");
  }
}

v1::Error ToProto(const absl::Status& status) {
  v1::Error message;
  message.set_code(status.raw_code());
  message.set_message(ToUtf8(Message(status)));
  return message;
}

absl::Status FromProto(const v1::Error& error) {
  const bool known = error.code() >= 0 && error.code() <= static_cast<int>(absl::StatusCode::kUnauthenticated);
  return {known ? static_cast<absl::StatusCode>(error.code()) : absl::StatusCode::kUnknown, error.message()};
}

v1::ScalarType ToProto(std::optional<Scalar> scalar) {
  return scalar ? static_cast<v1::ScalarType>(*scalar) : v1::SCALAR_TYPE_UNSPECIFIED;
}

std::optional<Scalar> FromProto(v1::ScalarType scalar) {
  if (scalar == v1::SCALAR_TYPE_UNSPECIFIED || !v1::ScalarType_IsValid(scalar)) return std::nullopt;
  return static_cast<Scalar>(scalar);
}

v1::Device ToProto(const DeviceInfo& device) {
  v1::Device message;
  message.set_id(device.id());
  message.set_kind(static_cast<v1::DeviceKind>(device.kind));
  message.set_index(device.index);
  message.set_name(ToUtf8(device.name));
  message.set_driver(ToUtf8(device.driver));
  message.set_software(device.software);
  message.set_memory_bytes(device.memory_bytes);
  message.set_compute_units(device.compute_units);
  message.set_subgroup_size(device.subgroup_size);
  message.set_architecture(device.architecture);
  message.mutable_features()->insert(device.features.begin(), device.features.end());
  v1::DeviceLimits& limits = *message.mutable_limits();
  limits.set_block_threads(device.limits.block_threads);
  *limits.mutable_block() = ToProto(device.limits.block);
  *limits.mutable_dispatch() = ToProto(device.limits.dispatch);
  limits.set_shared_bytes(device.limits.shared_bytes);
  limits.set_buffer_bytes(device.limits.buffer_bytes);
  limits.set_cluster_blocks(device.limits.cluster_blocks);
  return message;
}

absl::StatusOr<DeviceInfo> FromProto(const v1::Device& device) {
  if (device.kind() == v1::DEVICE_KIND_UNSPECIFIED || !v1::DeviceKind_IsValid(device.kind())) {
    return InvalidArgument("unknown kind of device");
  }
  const v1::DeviceLimits& limits = device.limits();
  return DeviceInfo{.kind = static_cast<DeviceKind>(device.kind()),
                    .index = device.index(),
                    .name = device.name(),
                    .driver = device.driver(),
                    .software = device.software(),
                    .memory_bytes = device.memory_bytes(),
                    .compute_units = device.compute_units(),
                    .subgroup_size = device.subgroup_size(),
                    .limits = {.block_threads = limits.block_threads(),
                               .block = FromProto(limits.block()),
                               .dispatch = FromProto(limits.dispatch()),
                               .shared_bytes = limits.shared_bytes(),
                               .buffer_bytes = limits.buffer_bytes(),
                               .cluster_blocks = limits.cluster_blocks()},
                    .architecture = device.architecture(),
                    .features = {device.features().begin(), device.features().end()}};
}

v1::Source ToProto(const Source& source) {
  v1::Source message;
  message.set_language(static_cast<v1::Language>(source.language));
  message.set_path(ToUtf8(source.main.path));
  message.set_data(source.main.content);
  for (const SourceFile& file : source.headers) {
    v1::Header& header = *message.add_headers();
    header.set_path(ToUtf8(file.path));
    header.set_content(file.content);
  }
  for (const std::string& directory : source.include_directories) message.add_include_directories(ToUtf8(directory));
  for (const Define& define : source.defines) message.add_defines(ToUtf8(define.name + "=" + define.value));
  message.set_standard(source.standard);
  message.set_fast_math(source.fast_math);
  if (!source.unit) return message;
  v1::Unit& unit = *message.mutable_unit();
  for (const std::string& directory : source.unit->system_directories) unit.add_system_directories(ToUtf8(directory));
  for (const std::string& path : source.unit->forced_includes) unit.add_forced_includes(ToUtf8(path));
  unit.set_relocatable(source.unit->relocatable);
  for (const Source& other : source.unit->linked) *unit.add_linked() = ToProto(other);
  return message;
}

absl::StatusOr<Source> FromProto(const v1::Source& source) {
  HYB_ASSIGN_OR_RETURN(const Language language, LanguageOf(source));
  Source result{.language = language,
                .main = {source.path().empty() ? DefaultPath(language) : source.path(),
                         source.has_text() ? source.text() : source.data()},
                .include_directories = {source.include_directories().begin(), source.include_directories().end()},
                .standard = source.standard(),
                .fast_math = source.fast_math()};
  for (const v1::Header& header : source.headers()) result.headers.push_back({header.path(), header.content()});
  for (const std::string& define : source.defines()) {
    const std::size_t equals = define.find('=');
    if (equals == 0 || define.empty()) return InvalidArgument("the definition '{}' has no name", define);
    result.defines.push_back({define.substr(0, equals), equals == std::string::npos ? "1" : define.substr(equals + 1)});
  }
  if (!source.has_unit()) return result;
  if (language != Language::kCuda) return InvalidArgument("only CUDA C++ can be a unit of a program");
  const v1::Unit& unit = source.unit();
  result.unit = {.system_directories = {unit.system_directories().begin(), unit.system_directories().end()},
                 .forced_includes = {unit.forced_includes().begin(), unit.forced_includes().end()},
                 .relocatable = unit.relocatable()};
  for (const v1::Source& other : unit.linked()) {
    if (!other.has_unit() || !other.unit().linked().empty())
      return InvalidArgument("the linked source '{}' must be a unit that links no others", other.path());
    HYB_ASSIGN_OR_RETURN(result.unit->linked.emplace_back(), FromProto(other));
  }
  return result;
}

v1::Type ToProto(const Type& type) {
  v1::Type message;
  message.set_kind(static_cast<v1::Type::Kind>(type.kind));
  message.set_name(ToUtf8(type.name));
  message.set_size(type.size);
  if (type.kind == Type::Kind::kScalar) message.set_scalar(ToProto(std::optional(type.scalar)));
  message.set_count(type.count);
  message.set_stride(type.stride);
  if (!type.inner.empty()) *message.mutable_element() = ToProto(type.element());
  for (const Member& member : type.members) {
    v1::Type::Member& added = *message.add_members();
    added.set_name(ToUtf8(member.name));
    added.set_offset(member.offset);
    *added.mutable_type() = ToProto(member.type);
  }
  return message;
}

absl::StatusOr<Type> FromProto(const v1::Type& type) {
  Type result{.name = type.name(), .size = type.size()};
  // A kind from a later release is bytes.
  if (v1::Type::Kind_IsValid(type.kind())) result.kind = static_cast<Type::Kind>(type.kind());
  if (result.kind == Type::Kind::kScalar) {
    const std::optional<Scalar> scalar = FromProto(type.scalar());
    if (scalar) result.scalar = *scalar;
    if (!scalar) result.kind = Type::Kind::kOpaque;
  } else if (result.kind == Type::Kind::kArray || result.kind == Type::Kind::kPointer) {
    result.count = type.count();
    result.stride = type.stride();
    HYB_ASSIGN_OR_RETURN(result.inner.emplace_back(), FromProto(type.element()));
  } else if (result.kind != Type::Kind::kOpaque) {
    for (const v1::Type::Member& member : type.members()) {
      HYB_ASSIGN_OR_RETURN(Type member_type, FromProto(member.type()));
      result.members.push_back({member.name(), member.offset(), std::move(member_type)});
    }
  }
  if (!IsConsistent(result)) return Internal("the layout of type '{}' contradicts its size", type.name());
  return result;
}

v1::Signature ToProto(const Signature& signature) {
  v1::Signature message;
  message.set_name(ToUtf8(signature.name));
  for (const Parameter& parameter : signature.parameters) *message.add_parameters() = ToProto(parameter);
  for (const VariableSlot& slot : signature.variables) {
    v1::Signature::VariableSlot& added = *message.add_variables();
    added.set_name(ToUtf8(slot.name));
    added.set_offset(slot.offset);
  }
  message.set_argument_bytes(signature.argument_bytes);
  message.set_push_constant_bytes(signature.push_constant_bytes);
  for (const SpecializationConstant& constant : signature.constants) {
    v1::Signature::Constant& added = *message.add_constants();
    added.set_id(constant.id);
    added.set_name(ToUtf8(constant.name));
    added.set_scalar(ToProto(std::optional(constant.scalar)));
    added.set_default_bits(constant.default_bits);
  }
  if (signature.block) *message.mutable_block() = ToProto(*signature.block);
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    if (const auto id = signature.block_constants[axis]) (*message.mutable_block_constants())[axis] = *id;
  }
  message.set_max_block_threads(signature.max_block_threads);
  message.set_dynamic_shared(signature.dynamic_shared);
  message.set_needs_rows(signature.needs_rows);
  message.set_fits_any_block(signature.fits_any_block);
  return message;
}

absl::StatusOr<Signature> FromProto(const v1::Signature& signature) {
  Signature result{.name = signature.name(),
                   .argument_bytes = signature.argument_bytes(),
                   .push_constant_bytes = signature.push_constant_bytes(),
                   .max_block_threads = signature.max_block_threads(),
                   .dynamic_shared = signature.dynamic_shared(),
                   .needs_rows = signature.needs_rows(),
                   .fits_any_block = signature.fits_any_block()};
  if (result.argument_bytes > kMaxArgumentBytes || result.push_constant_bytes > result.argument_bytes) {
    return ResourceExhausted("{} takes {} bytes of arguments; the limit is {}", result.name, result.argument_bytes,
                             kMaxArgumentBytes);
  }
  for (const v1::Parameter& parameter : signature.parameters()) {
    HYB_ASSIGN_OR_RETURN(result.parameters.emplace_back(), FromProto(parameter, result.argument_bytes));
  }
  for (const v1::Signature::VariableSlot& slot : signature.variables()) {
    if (!Inside(slot.offset(), sizeof(std::uint64_t), result.argument_bytes)) {
      return Internal("variable '{}' lies outside the argument block", slot.name());
    }
    result.variables.push_back({slot.name(), slot.offset()});
  }
  for (const v1::Signature::Constant& constant : signature.constants()) {
    const std::optional<Scalar> scalar = FromProto(constant.scalar());
    if (!scalar) return Internal("constant {} has no type", constant.id());
    result.constants.push_back({constant.id(), constant.name(), *scalar, constant.default_bits()});
  }
  if (signature.has_block()) result.block = FromProto(signature.block());
  for (const auto& [axis, id] : signature.block_constants()) {
    if (axis < 3) result.block_constants[axis] = id;
  }
  return result;
}

}  // namespace hyb::proto
