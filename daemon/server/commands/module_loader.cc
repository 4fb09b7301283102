#include "daemon/server/commands/module_loader.h"

#include "base/abi/block_memory.h"
#include "base/command_rules.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

// Past this many of a context's kernels at once, its stream waits.
constexpr std::size_t kMaxUnderWay = 32;

}  // namespace

CompileRequest GenerateRequest(const KernelRecord& kernel, const CheckedShape& shape, const DeviceInfo& device) {
  CompileRequest request{.analysis = kernel.analysis};
  worker::CompileJob::Generate& generate = *request.job.mutable_generate();
  generate.set_analysis_digest(kernel.analysis->analysis_digest());
  generate.set_check(kernel.source->check());
  generate.set_entry(kernel.entry);
  if (device.kind != DeviceKind::kCuda) *generate.mutable_block() = proto::ToProto(shape.block);
  generate.mutable_constants()->insert(shape.constants.begin(), shape.constants.end());
  *generate.mutable_device() = proto::ToProto(device);
  return request;
}

absl::StatusOr<std::uint32_t> ModuleLoader::Code::CheckLaunch(const KernelRecord& kernel, const CheckedShape& shape,
                                                              const DeviceInfo& device) const {
  HYB_ASSIGN_OR_RETURN(const std::uint32_t own_bytes, static_shared_bytes.get());
  HYB_RETURN_IF_ERROR(CheckSharedMemory(kernel.signature.name, own_bytes, shape.shared_bytes, device));
  return own_bytes + shape.shared_bytes;
}

absl::StatusOr<ModuleLoader::Code> ModuleLoader::LoadCode(const KernelRecord& kernel, const CheckedShape& shape) {
  namespace block_memory = abi::block_memory;
  HYB_ASSIGN_OR_RETURN(Code usual, LoadVariant(kernel, shape));
  if (!kernel.signature.dynamic_shared || device_.feature(block_memory::kDriverSharedBytes) == 0) return usual;
  if (!usual.is_settled()) sink_.Flush();
  const absl::StatusOr<std::uint32_t>& own_bytes = usual.static_shared_bytes.get();
  // Where its own bytes are too many, the usual code has moved them already.
  if (!own_bytes.ok() || !block_memory::OutgrowsDriver(device_, *own_bytes, shape.shared_bytes) ||
      block_memory::OutgrowsDriver(device_, *own_bytes, 0)) {
    return usual;
  }
  CheckedShape outgrown = shape;
  outgrown.constants[block_memory::kOutgrownConstant] = 1;
  return LoadVariant(kernel, outgrown);
}

absl::StatusOr<ModuleLoader::Code> ModuleLoader::LoadVariant(const KernelRecord& kernel, const CheckedShape& shape) {
  const bool any_block = device_.kind == DeviceKind::kCuda;
  VariantKey key(&kernel, any_block ? kUnitShape : shape.block, shape.constants);
  auto& variants = loaded_[kernel.module].variants;
  if (const auto found = variants.find(key); found != variants.end()) {
    if (!found->second.is_settled() || found->second.static_shared_bytes.get().ok()) return found->second;
    Release(variants.extract(found).mapped().id);  // A quota, for one, may allow it now.
  }
  std::erase_if(under_way_, std::mem_fn(&Code::is_settled));
  if (under_way_.size() == kMaxUnderWay) {
    sink_.Flush();
    under_way_.front().static_shared_bytes.wait();
    under_way_.pop_front();
  }

  Code code{code_ids_.Next()};
  worker::Operation::Expect expected;
  expected.set_kernel(Wire(code.id));
  expected.set_name(proto::ToUtf8(kernel.signature.name));
  HYB_ASSIGN_OR_RETURN(OperationSink::Delivery deliver, sink_.Expect(expected));
  CompileRequest request = GenerateRequest(kernel, shape, device_);
  variant_maker_.Offer(code.id, request, kernel.signature.argument_bytes);
  try {
    code.static_shared_bytes = std::async(
        std::launch::async, [this, id = code.id, request = std::move(request),
                             signature = proto::ToProto(kernel.signature), deliver = std::move(deliver)]() mutable {
          // A future keeps its function, which should not keep the socket.
          return Generate(id, std::move(request), v1::Signature(std::move(signature)), std::exchange(deliver, nullptr));
        });
  } catch (const std::system_error& error) {
    Release(code.id);
    return ResourceExhausted("the server cannot start another thread: {}", error.what());
  }
  under_way_.push_back(code);
  return variants.emplace(std::move(key), code).first->second;
}

absl::StatusOr<std::uint32_t> ModuleLoader::Generate(ExecutorHandle id, CompileRequest request,
                                                     const v1::Signature& signature,
                                                     const OperationSink::Delivery& deliver) {
  const bool checked = request.job.generate().check();
  const absl::StatusOr<CompileCache::Result> compiled = compile_(std::move(request));
  absl::Status status = compiled.status();
  if (status.ok()) {
    status = CheckSharedMemory(signature.name(), (*compiled)->code().static_shared_bytes(), 0, device_);
  } else if (!absl::IsUnimplemented(status) && !absl::IsInvalidArgument(status)) {
    // What the source is to blame for comes with its line.
    if (!Message(status).starts_with(signature.name() + ' ')) status = Annotate(status, "kernel " + signature.name());
  }
  worker::Load load;
  *load.mutable_error() = proto::ToProto(status);
  if (status.ok()) {
    *load.mutable_signature() = signature;
    *load.mutable_code() = (*compiled)->code();
    // The checker must see every access, and a Vulkan driver rounds a shader's floats as it likes.
    load.set_specializable(!checked && !(device_.kind == DeviceKind::kVulkan && load.code().native()));
    variant_maker_.NoteCompileTime(id, (*compiled)->seconds());
  }
  status.Update(deliver(load));
  HYB_RETURN_IF_ERROR(status);
  return load.code().static_shared_bytes();
}

void ModuleLoader::Release(ExecutorHandle code) {
  variant_maker_.Withdraw(code);
  worker::Operation operation;
  operation.mutable_release()->set_kernel(Wire(code));
  sink_.Post(operation);
}

absl::StatusOr<BufferPointer> ModuleLoader::LoadVariable(std::uint64_t module, const std::string& name) {
  if (const auto loaded = loaded_.find(module); loaded != loaded_.end() && loaded->second.variables.contains(name)) {
    return loaded->second.variables.at(name);
  }
  // Initial values may point at each other, so all that this one reaches get their memory first.
  HYB_ASSIGN_OR_RETURN(std::shared_ptr<const Variable> first, modules_.FindVariable(module, name));
  Variables buffers = loaded_[module].variables;
  std::vector<std::shared_ptr<const Variable>> added = {std::move(first)};
  buffers[name];
  for (std::size_t at = 0; at < added.size(); ++at) {
    const std::shared_ptr<const Variable> variable = added[at];
    HYB_ASSIGN_OR_RETURN(buffers[variable->name], memory_.Allocate(variable->type.size));
    // A launch may reach it through a pointer, without naming it. So it must outlast all that are under way.
    HYB_RETURN_IF_ERROR(memory_.Locate(*buffers[variable->name]).status());
    for (const Variable::Relocation& relocation : variable->relocations) {
      if (!buffers.try_emplace(relocation.target).second) continue;
      HYB_ASSIGN_OR_RETURN(added.emplace_back(), modules_.FindVariable(module, relocation.target));
    }
  }
  for (const std::shared_ptr<const Variable>& variable : added) HYB_RETURN_IF_ERROR(Initialize(*variable, buffers));
  return (loaded_[module].variables = std::move(buffers)).at(name);
}

absl::Status ModuleLoader::Initialize(const Variable& variable, const Variables& buffers) {
  if (variable.initial.empty() && variable.relocations.empty()) return absl::OkStatus();
  worker::Operation operation;
  worker::Operation::Store& store = *operation.mutable_store();
  store.set_buffer(Wire(buffers.at(variable.name)->id));
  store.set_data(variable.initial);
  for (const Variable::Relocation& relocation : variable.relocations) {
    worker::Address& address = *store.add_addresses();
    address.set_slot(relocation.offset);
    address.set_buffer(Wire(buffers.at(relocation.target)->id));
    address.set_offset(relocation.addend);
  }
  return sink_.Call(operation).status();
}

void ModuleLoader::Unload(std::uint64_t module) {
  for (const auto& [key, code] : loaded_[module].variants) Release(code.id);
  loaded_.erase(module);
}

}  // namespace hyb::server
