#include "daemon/server/commands/launch_translator.h"

#include "base/command_rules.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

void SetShape(v1::Shape& message, const Shape& shape) {
  message.set_x(shape[0]);
  message.set_y(shape[1]);
  message.set_z(shape[2]);
}

void AddAddress(worker::Operation::Launch& launch, std::uint64_t slot, ExecutorHandle buffer,
                std::uint64_t offset = 0) {
  worker::Address& address = *launch.add_addresses();
  address.set_slot(slot);
  address.set_buffer(Wire(buffer));
  address.set_offset(static_cast<std::int64_t>(offset));
}

}  // namespace

ClientBuffers LaunchTranslator::ForChecking() {
  return {.size = [this](ClientHandle handle) -> absl::StatusOr<std::uint64_t> {
            HYB_ASSIGN_OR_RETURN(const BufferPointer buffer, buffers_.Find(handle));
            return buffer->bytes;
          },
          .locate = [this](ClientHandle handle) -> absl::StatusOr<std::uint64_t> {
            HYB_ASSIGN_OR_RETURN(const BufferPointer buffer, buffers_.Find(handle));
            return memory_.Locate(*buffer);
          },
          .is_located = [this](std::uint64_t address) { return memory_.IsLocated(address); }};
}

absl::Status LaunchTranslator::Translate(const v1::Launch& request, const Arguments& inputs, Plan& plan,
                                         worker::Recipe* recipe) {
  HYB_ASSIGN_OR_RETURN(const std::shared_ptr<const KernelRecord> kernel, modules_.FindKernel(request.kernel()));
  const Signature& signature = kernel->signature;
  HYB_ASSIGN_OR_RETURN(CheckedArguments arguments,
                       request.has_argument_block()
                           ? CheckArgumentBlock(request, signature)
                           : CheckArguments(request.arguments(), inputs, signature, ForChecking(), recipe != nullptr));
  HYB_ASSIGN_OR_RETURN(const CheckedShape shape, CheckShape(request.shape(), signature, device_, &arguments));
  HYB_ASSIGN_OR_RETURN(const ModuleLoader::Code code, loader_.LoadCode(*kernel, shape));
  // With an empty grid there is no launch for the executor to refuse.
  if (Volume(shape.grid) == 0) code.static_shared_bytes.wait();
  if (code.is_settled()) {
    HYB_RETURN_IF_ERROR(code.CheckLaunch(*kernel, shape, device_).status());
  } else {
    plan.NoteMissingCode();
  }
  if (Volume(shape.grid) == 0) return recipe == nullptr ? absl::OkStatus() : InvalidArgument("the grid is empty");
  if (recipe != nullptr) {
    recipe->set_extent(request.shape().has_grid()      ? worker::Recipe::GRID
                       : request.shape().has_threads() ? worker::Recipe::THREADS
                                                       : worker::Recipe::FIXED);
    recipe->mutable_values()->Add(arguments.recipe.begin(), arguments.recipe.end());
    arguments.buffers.clear();
  }

  std::vector<ExecutorHandle> uniforms;
  for (CheckedArguments::Uniform& uniform : arguments.uniforms) {
    HYB_ASSIGN_OR_RETURN(const ExecutorHandle buffer, WriteUniform(uniforms.size(), std::move(uniform.bytes), plan));
    uniforms.push_back(buffer);
  }
  worker::Operation::Launch& launch = *plan.Add().mutable_launch();
  for (const CheckedArguments::Buffer& buffer : arguments.buffers) {
    AddAddress(launch, buffer.slot, (*buffers_.Find(buffer.handle))->id, buffer.offset);
  }
  for (const VariableSlot& slot : signature.variables) {
    HYB_ASSIGN_OR_RETURN(const BufferPointer variable, loader_.LoadVariable(kernel->module, slot.name));
    AddAddress(launch, slot.offset, variable->id);
  }
  for (std::size_t at = 0; at < uniforms.size(); ++at) AddAddress(launch, arguments.uniforms[at].slot, uniforms[at]);
  launch.set_kernel(Wire(code.id));
  SetShape(*launch.mutable_grid(), shape.grid);
  SetShape(*launch.mutable_block(), shape.block);
  if (shape.cluster) SetShape(*launch.mutable_cluster(), *shape.cluster);
  if (request.shape().has_grid_buffer()) HYB_RETURN_IF_ERROR(SetGridBuffer(request.shape().grid_buffer(), launch));
  launch.set_shared_bytes(shape.shared_bytes);
  plan.Count(arguments.block.size());
  launch.set_arguments(std::move(arguments.block));
  const auto limit = static_cast<std::uint64_t>(limits_.launch_time.count());
  launch.set_time_limit_ms(request.time_limit_ms() == 0 ? limit : std::min(request.time_limit_ms(), limit));
  return absl::OkStatus();
}

absl::Status LaunchTranslator::SetGridBuffer(const v1::BufferArgument& place, worker::Operation::Launch& launch) const {
  HYB_ASSIGN_OR_RETURN(const BufferPointer buffer, buffers_.Find(ClientHandle{place.buffer()}));
  const std::optional<Scalar> held = proto::FromProto(place.element());
  if (held && *held != Scalar::kUint32 && *held != Scalar::kInt32) {
    return InvalidArgument("a grid is three uint32, but its buffer holds {}", NameOf(*held));
  }
  const absl::Status fits =
      CheckSlice({.alignment = sizeof(Shape::value_type), .least_bytes = sizeof(Shape)}, buffer->bytes, place.offset(),
                 place.has_bytes() ? place.bytes() : buffer->bytes - place.offset());
  if (!fits.ok()) return InvalidArgument("a grid is three uint32, but {}", Message(fits));
  launch.mutable_grid_buffer()->set_buffer(Wire(buffer->id));
  launch.mutable_grid_buffer()->set_offset(static_cast<std::int64_t>(place.offset()));
  return absl::OkStatus();
}

absl::StatusOr<ExecutorHandle> LaunchTranslator::WriteUniform(std::size_t position, std::string bytes, Plan& plan) {
  BufferPointer& buffer = uniform_buffers_[{plan.queue(), position}];
  if (!buffer) {
    HYB_ASSIGN_OR_RETURN(buffer, memory_.Allocate(kMaxUniformBytes));
  }
  plan.Count(bytes.size());
  v1::Write& write = *plan.Add().mutable_write();
  write.set_buffer(Wire(buffer->id));
  write.set_data(std::move(bytes));
  return buffer->id;
}

}  // namespace hyb::server
