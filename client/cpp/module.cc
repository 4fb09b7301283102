#include "hyb/module.h"

#include <algorithm>
#include <utility>

#include "base/field.h"
#include "client/cpp/module_state.h"
#include "client/cpp/raise.h"
#include "proto/convert.h"

namespace hyb::inline client {
namespace detail {

ModuleState::ModuleState(std::shared_ptr<ContextState> owner, const v1::Module& module, std::string_view entry)
    : handle_(std::move(owner), Handle::Kind::kModule, module.handle()), log_(module.log()) {
  for (const v1::Kernel& kernel : module.kernels()) Learn(kernel);
  Learn(module.variables());
  if (!entry.empty() && kernels_.size() == 1) by_request_.emplace(entry, &kernels_.front());
}

const KernelState& ModuleState::FindKernel(std::string_view entry) {
  std::unique_lock lock(mutex_);
  if (const auto known = by_request_.find(entry); known != by_request_.end()) return *known->second;
  lock.unlock();
  // Only the server knows which spellings mean the same kernel, and which are ambiguous.
  v1::GetKernelRequest request;
  request.set_module(handle_.number());
  request.set_entry(proto::ToUtf8(entry));
  const v1::GetKernelResponse response = handle_.owner()->Call(&v1::Compute::Stub::GetKernel, std::move(request));
  lock.lock();
  Learn(response.variables());
  return *by_request_.emplace(entry, &Learn(response.kernel())).first->second;
}

const KernelState* ModuleState::FindSymbol(std::string_view symbol) const {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(kernels_, symbol, &KernelState::symbol);
  return found == kernels_.end() ? nullptr : &*found;
}

const KernelState& ModuleState::Learn(const v1::Kernel& kernel) {
  if (kernel.has_problem()) {
    return kernels_.emplace_back(KernelState{.signature = {.name = kernel.signature().name()},
                                             .problem = proto::FromProto(kernel.problem()),
                                             .symbol = kernel.symbol()});
  }
  return kernels_.emplace_back(KernelState{.number = kernel.handle(),
                                           .signature = ValueOrRaise(proto::FromProto(kernel.signature())),
                                           .symbol = kernel.symbol()});
}

void ModuleState::Learn(const google::protobuf::RepeatedPtrField<v1::Variable>& variables) {
  for (const v1::Variable& variable : variables) {
    variables_.emplace(variable.name(), ValueOrRaise(proto::FromProto(variable.type())));
  }
}

std::vector<std::string> ModuleState::KernelNames() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (const KernelState& kernel : kernels_) {
    if (std::ranges::find(names, kernel.signature.name) == names.end()) names.push_back(kernel.signature.name);
  }
  return names;
}

std::optional<VariablePart> ModuleState::FindVariable(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [variable, type] : variables_) {
    const std::optional<std::string_view> path = PathBelow(variable, name);
    if (!path) continue;
    const absl::StatusOr<Field> field = FindField(type, *path);
    if (!field.ok()) Raise(Annotate(field.status(), fmt::format("variable '{}'", name)));
    return VariablePart{variable, type.size, field->offset, *field->type};
  }
  return std::nullopt;
}

std::optional<VariablePart> FindVariable(const Module& module, std::string_view name) {
  return module.state().FindVariable(name);
}

std::vector<std::pair<std::string, Type>> ModuleState::Variables() const {
  const std::lock_guard lock(mutex_);
  return {variables_.begin(), variables_.end()};
}

std::vector<std::pair<std::string, Type>> VariablesOf(const Module& module) { return module.state().Variables(); }

}  // namespace detail

Kernel Module::operator[](std::string_view entry) const {
  const detail::KernelState& kernel = state_->FindKernel(entry);
  if (!kernel.problem.ok()) detail::Raise(kernel.problem);
  return {state_, kernel};
}

std::vector<std::string> Module::kernel_names() const { return state_->KernelNames(); }

RawBuffer Module::RawVariable(std::string_view name, ElementType expected) const {
  const std::optional<detail::VariablePart> part = state_->FindVariable(name);
  if (!part) detail::Raise(NotFound("the module has no variable '{}'", name));
  const std::optional<Scalar> held = SoleScalar(part->type);
  if (const auto asked = static_cast<Scalar>(expected); held && expected != ElementType::kUntyped && *held != asked) {
    detail::Raise(InvalidArgument("variable '{}' holds {}, not {}", name, NameOf(*held), NameOf(asked)));
  }
  const std::shared_ptr<detail::ContextState>& owner = state_->handle().owner();
  const std::uint64_t number = owner->NewNumber();
  v1::Command command;
  v1::BindVariable& bind = *command.mutable_bind_variable();
  bind.set_buffer(number);
  bind.set_module(state_->handle().number());
  bind.set_name(part->variable);
  owner->stream().Submit(std::move(command));
  const auto handle = std::make_shared<const detail::Handle>(owner, detail::Handle::Kind::kBuffer, number, state_);
  return RawBuffer(handle, part->variable_bytes).Slice(part->offset, part->type.size);
}

const std::string& Module::log() const { return state_->log(); }

}  // namespace hyb::inline client
