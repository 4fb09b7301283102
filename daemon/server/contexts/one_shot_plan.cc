#include "daemon/server/contexts/one_shot_plan.h"

#include <map>

#include "base/field.h"
#include "daemon/server/commands/images.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

// Where a name leads: a parameter, or a place in a variable's buffer.
struct Place {
  const Type* type = nullptr;
  std::uint64_t offset = 0;
  const Parameter* parameter = nullptr;
  bool in_uniform_block = false;
  std::uint64_t variable_buffer = 0;
};

// Bytes in a buffer, which an output can name.
struct Range {
  std::uint64_t buffer = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::optional<Scalar> element;
  bool given_as_bytes = false;
};

absl::Status Append(std::string& bytes, Scalar scalar, const Number& number) {
  HYB_ASSIGN_OR_RETURN(const std::uint64_t bits, Encode(scalar, number));
  bytes.append(reinterpret_cast<const char*>(&bits), SizeOf(scalar));
  return absl::OkStatus();
}

absl::StatusOr<std::string> ToBytes(const v1::RunArgument& argument, const Type& type) {
  if (argument.has_data()) return argument.data();
  const std::optional<Scalar> scalar = SoleScalar(type);
  if (!scalar) return InvalidArgument("{} has members of several types, so give it as bytes or by member", type.name);
  std::string bytes;
  switch (argument.value_case()) {
    case v1::RunArgument::kNumber: HYB_RETURN_IF_ERROR(Append(bytes, *scalar, argument.number())); break;
    case v1::RunArgument::kExact: {
      HYB_ASSIGN_OR_RETURN(const Number number, proto::FromProto(argument.exact()));
      HYB_RETURN_IF_ERROR(Append(bytes, *scalar, number));
      break;
    }
    case v1::RunArgument::kNumbers:
      for (const double value : argument.numbers().values()) {
        const std::size_t index = bytes.size() / SizeOf(*scalar);
        if (absl::Status status = Append(bytes, *scalar, value); !status.ok()) {
          return Annotate(status, fmt::format("element {}", index));
        }
      }
      break;
    default: return InvalidArgument("{} needs a number, numbers or bytes", type.name);
  }
  return bytes;
}

class Planner {
 public:
  Planner(std::uint64_t module, const Signature& signature) : module_(module), signature_(signature) {}

  absl::Status DeclareVariables(const v1::GetKernelResponse& kernel) {
    for (const v1::Variable& variable : kernel.variables()) {
      HYB_ASSIGN_OR_RETURN(variables_[variable.name()].type, proto::FromProto(variable.type()));
    }
    return absl::OkStatus();
  }

  absl::Status AddArgument(const v1::RunArgument& argument, v1::Launch& launch) {
    HYB_ASSIGN_OR_RETURN(const Place place, Find(argument.name()));
    const std::string context = fmt::format("argument '{}' of {}", argument.name(), signature_.name);
    if (place.parameter == nullptr) return Annotate(SetVariable(argument, place), context);
    v1::Argument& passed = *launch.add_arguments();
    passed.set_name(argument.name());
    if (argument.has_image()) return Annotate(AddImage(argument, place, *passed.mutable_image()), context);
    if (argument.has_sampler()) {
      if (argument.value_case() != v1::RunArgument::VALUE_NOT_SET)
        return InvalidArgument("{} has a sampler and a value, but no image's layout", context);
      *passed.mutable_sampler() = argument.sampler();
    } else if (argument.has_number()) {
      passed.mutable_number()->set_real(argument.number());
    } else if (argument.has_exact()) {
      *passed.mutable_number() = argument.exact();
    } else if (place.type->kind == Type::Kind::kPointer) {
      return Annotate(AddBuffer(argument, place, *passed.mutable_buffer()), context);
    } else {
      absl::StatusOr<std::string> bytes = ToBytes(argument, *place.type);
      if (!bytes.ok()) return Annotate(bytes.status(), context);
      passed.set_data(*std::move(bytes));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Range> FindOutput(const std::string& name) {
    HYB_ASSIGN_OR_RETURN(const Place place, Find(name));
    if (place.parameter == nullptr) {
      return Range{place.variable_buffer, place.offset, place.type->size, SoleScalar(*place.type)};
    }
    const auto found = buffers_.find({place.parameter, place.offset});
    if (found == buffers_.end() || place.in_uniform_block) {
      return InvalidArgument("output '{}' is neither a buffer that was given nor a variable", name);
    }
    return found->second;
  }

  v1::CommandBatch& inputs() { return inputs_; }

 private:
  struct KnownVariable {
    Type type;
    std::uint64_t buffer = 0;
  };

  absl::StatusOr<Place> Find(const std::string& name) {
    const absl::StatusOr<ArgumentField> argument = FindArgument(signature_, name);
    if (argument.ok()) {
      return Place{argument->field.type, argument->field.offset, argument->parameter, argument->in_uniform_block};
    }
    for (auto& [root, variable] : variables_) {
      const std::optional<std::string_view> path = PathBelow(root, name);
      if (!path) continue;
      HYB_ASSIGN_OR_RETURN(const Field field, FindField(variable.type, *path));
      if (variable.buffer == 0) {
        v1::BindVariable& bind = *inputs_.add_commands()->mutable_bind_variable();
        bind.set_buffer(variable.buffer = ++last_buffer_);
        bind.set_module(module_);
        bind.set_name(root);
      }
      return Place{.type = field.type, .offset = field.offset, .variable_buffer = variable.buffer};
    }
    return absl::InvalidArgumentError(argument.status().message());
  }

  void Write(std::uint64_t buffer, std::uint64_t offset, std::string bytes) {
    v1::Write& write = *inputs_.add_commands()->mutable_write();
    write.set_buffer(buffer);
    write.set_offset(offset);
    write.set_data(std::move(bytes));
  }

  absl::Status SetVariable(const v1::RunArgument& argument, const Place& place) {
    HYB_ASSIGN_OR_RETURN(std::string bytes, ToBytes(argument, *place.type));
    if (bytes.size() > place.type->size) {
      return InvalidArgument("{} bytes do not fit {}, which has {}", bytes.size(), place.type->name, place.type->size);
    }
    Write(place.variable_buffer, place.offset, std::move(bytes));
    return absl::OkStatus();
  }

  absl::Status AddImage(const v1::RunArgument& argument, const Place& place, v1::ImageArgument& passed) {
    HYB_ASSIGN_OR_RETURN(const image::Layout layout, CheckLayout(argument.image()));
    if (argument.value_case() != v1::RunArgument::VALUE_NOT_SET && argument.data().size() != layout.bytes())
      return InvalidArgument("the image takes {} bytes as `data`, or no value for zeros", layout.bytes());
    *passed.mutable_layout() = argument.image();
    if (argument.has_sampler()) *passed.mutable_sampler() = argument.sampler();
    Allocate({.buffer = ++last_buffer_, .bytes = layout.bytes(), .given_as_bytes = true}, argument.data(), place,
             *passed.mutable_buffer());
    return absl::OkStatus();
  }

  absl::Status AddBuffer(const v1::RunArgument& argument, const Place& place, v1::BufferArgument& passed) {
    const Type& pointee = place.type->element();
    Range range{.buffer = ++last_buffer_, .element = SoleScalar(pointee), .given_as_bytes = argument.has_data()};
    std::string bytes;
    if (argument.has_zeros()) {
      const std::uint64_t unit = range.element ? SizeOf(*range.element) : std::max<std::uint64_t>(pointee.size, 1);
      if (__builtin_mul_overflow(argument.zeros(), unit, &range.bytes)) return ResourceExhausted("too many zeros");
    } else {
      HYB_ASSIGN_OR_RETURN(bytes, ToBytes(argument, pointee));
      range.bytes = bytes.size();
    }
    Allocate(range, std::move(bytes), place, passed);
    return absl::OkStatus();
  }

  void Allocate(const Range& range, std::string bytes, const Place& place, v1::BufferArgument& passed) {
    v1::Allocate& allocate = *inputs_.add_commands()->mutable_allocate();
    allocate.set_buffer(range.buffer);
    allocate.set_bytes(range.bytes);
    if (!bytes.empty()) Write(range.buffer, 0, std::move(bytes));
    passed.set_buffer(range.buffer);
    buffers_[{place.parameter, place.offset}] = range;
  }

  const std::uint64_t module_;
  const Signature& signature_;
  std::map<std::string, KnownVariable> variables_;
  std::map<std::pair<const Parameter*, std::uint64_t>, Range> buffers_;
  std::uint64_t last_buffer_ = 0;
  v1::CommandBatch inputs_;
};

}  // namespace

absl::StatusOr<OneShotPlan> PlanOneShot(const v1::RunRequest& request, std::uint64_t module,
                                        const v1::GetKernelResponse& kernel) {
  HYB_ASSIGN_OR_RETURN(const Signature signature, proto::FromProto(kernel.kernel().signature()));
  Planner planner(module, signature);
  HYB_RETURN_IF_ERROR(planner.DeclareVariables(kernel));
  OneShotPlan plan;
  v1::Command& command = *plan.work.add_commands();
  command.set_notify(true);
  v1::Launch& launch = *command.mutable_launch();
  launch.set_kernel(kernel.kernel().handle());
  *launch.mutable_shape() = request.shape();
  launch.set_time_limit_ms(request.time_limit_ms());
  for (const v1::RunArgument& argument : request.arguments())
    HYB_RETURN_IF_ERROR(planner.AddArgument(argument, launch));

  std::uint64_t room = proto::kMaxMessageBytes - proto::kChunkBytes;
  for (const std::string& name : request.outputs()) {
    HYB_ASSIGN_OR_RETURN(const Range range, planner.FindOutput(name));
    const bool as_numbers = range.element && !range.given_as_bytes;
    const std::uint64_t growth = as_numbers ? sizeof(double) / SizeOf(*range.element) : 1;
    if (range.bytes > room / growth) {
      return ResourceExhausted("output '{}' does not fit a response of {} bytes; use a context", name,
                               proto::kMaxMessageBytes);
    }
    room -= range.bytes * growth;
    plan.outputs.push_back({name, static_cast<std::uint64_t>(plan.work.commands_size()), range.element, as_numbers});
    v1::Read& read = *plan.work.add_commands()->mutable_read();
    read.set_buffer(range.buffer);
    read.set_offset(range.offset);
    read.set_bytes(range.bytes);
  }
  plan.inputs = std::move(planner.inputs());
  plan.inputs.set_first_command(1);
  plan.inputs.add_commands()->mutable_synchronize();
  plan.work.set_first_command(plan.inputs.commands_size() + 1);
  plan.work.add_commands()->mutable_synchronize();
  for (OneShotPlan::Output& output : plan.outputs) output.command += plan.work.first_command();
  return plan;
}

}  // namespace hyb::server
