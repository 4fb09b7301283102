#include "daemon/server/commands/module_table.h"

#include "proto/convert_worker.h"

namespace hyb::server {

CompileRequest AnalyzeRequest(const v1::Source& source, const std::string& entry, DeviceKind kind) {
  CompileRequest request;
  worker::CompileJob::Analyze& analyze = *request.job.mutable_analyze();
  *analyze.mutable_source() = source;
  analyze.set_entry(entry);
  analyze.set_kind(static_cast<v1::DeviceKind>(kind));
  return request;
}

absl::Status ModuleTable::CheckSize(const v1::Source& source) const {
  const bool spirv = source.language() == v1::SPIRV || (source.language() == v1::LANGUAGE_UNSPECIFIED &&
                                                        LanguageOfPath(source.path()) == Language::kSpirv);
  const std::uint64_t limit = spirv ? limits_.spirv_bytes : limits_.source_bytes;
  if (source.ByteSizeLong() <= limit) return absl::OkStatus();
  return ResourceExhausted("the source has {} bytes; the limit is {}", source.ByteSizeLong(), limit);
}

absl::StatusOr<v1::Module> ModuleTable::Add(const v1::Source& source, const std::string& entry,
                                            const CompileFunction& compile) {
  HYB_RETURN_IF_ERROR(CheckSize(source));
  HYB_ASSIGN_OR_RETURN(const CompileCache::Result result, compile(AnalyzeRequest(source, entry, kind_)));
  const std::lock_guard lock(mutex_);
  const std::uint64_t handle = ++last_handle_;
  Module& module = modules_[handle];
  module.source = std::make_shared<const v1::Source>(source);
  if (absl::Status status = Absorb(handle, entry, result); !status.ok()) {
    modules_.erase(handle);
    return status;
  }
  v1::Module response;
  response.set_handle(handle);
  response.set_log(result->analysis().log());
  for (const std::uint64_t kernel : module.kernels) *response.add_kernels() = Describe(kernel);
  for (const auto& [name, variable] : module.variables) *response.add_variables() = proto::Describe(*variable);
  return response;
}

absl::StatusOr<v1::GetKernelResponse> ModuleTable::GetKernel(std::uint64_t module, const std::string& entry,
                                                             const CompileFunction& compile) {
  std::unique_lock lock(mutex_);
  HYB_ASSIGN_OR_RETURN(const Module* found, Find(module));
  if (absl::IsNotFound(Pick(*found, entry).status()) && !(entry.empty() && found->listed)) {
    const std::shared_ptr<const v1::Source> source = found->source;
    lock.unlock();
    HYB_ASSIGN_OR_RETURN(const CompileCache::Result result, compile(AnalyzeRequest(*source, entry, kind_)));
    lock.lock();
    HYB_ASSIGN_OR_RETURN(found, Find(module));
    HYB_RETURN_IF_ERROR(Absorb(module, entry, result));
  }
  HYB_ASSIGN_OR_RETURN(const std::uint64_t kernel, Pick(*found, entry));
  HYB_RETURN_IF_ERROR(kernels_.at(kernel)->problem);
  v1::GetKernelResponse response;
  *response.mutable_kernel() = Describe(kernel);
  for (const auto& [name, variable] : found->variables) *response.add_variables() = proto::Describe(*variable);
  return response;
}

absl::StatusOr<std::uint64_t> ModuleTable::Pick(const Module& module, const std::string& entry) const {
  std::vector<std::uint64_t> matches =
      entry.empty() ? module.listed.value_or(std::vector<std::uint64_t>()) : std::vector<std::uint64_t>();
  // Among overloads, only an analysis for that very name knows what to say.
  const auto named = [&](std::uint64_t kernel) { return kernels_.at(kernel)->signature.name == entry; };
  const bool overloaded = module.listed && std::ranges::count_if(*module.listed, named) > 1;
  if (const auto first = std::ranges::find_if(module.kernels, named); first != module.kernels.end() && !overloaded) {
    matches.push_back(*first);
  }
  if (matches.size() == 1) return matches.front();
  if (!entry.empty()) return NotFound("the source has no kernel '{}'", entry);
  if (matches.empty()) return NotFound("the source has no kernel, or only templates; name one with its arguments");
  std::string names;
  for (const std::uint64_t kernel : matches) names += (names.empty() ? "" : ", ") + kernels_.at(kernel)->signature.name;
  return InvalidArgument("the source has several kernels; name one of {}", names);
}

absl::Status ModuleTable::Absorb(std::uint64_t handle, const std::string& entry, const CompileCache::Result& result) {
  HYB_ASSIGN_OR_RETURN(Analysis analysis, proto::FromProto(result->analysis()));
  if (!entry.empty()) {
    if (analysis.entries.size() != 1) return Internal("the compiler found no single kernel '{}'", entry);
    HYB_RETURN_IF_ERROR(analysis.entries.front().problem);
    analysis.entries.front().signature.name = entry;
  }
  if (modules_.size() + kernels_.size() + analysis.entries.size() > limits_.handles) {
    return ResourceExhausted("a context may have {} modules and kernels, and has {}", limits_.handles,
                             modules_.size() + kernels_.size());
  }
  Module& module = modules_.at(handle);
  if (entry.empty()) module.listed.emplace();
  std::uint32_t index = 0;
  for (Entry& found : analysis.entries) {
    // An overrun is no reason to refuse a checked launch, which stops at it and names its line.
    for (Parameter& parameter : found.signature.parameters) {
      if (module.source->check()) parameter.footprints.clear();
    }
    kernels_[++last_handle_] = std::make_shared<const KernelRecord>(handle, module.source, result, index++,
                                                                    std::move(found.signature), found.problem);
    module.kernels.push_back(last_handle_);
    if (entry.empty()) module.listed->push_back(last_handle_);
  }
  for (const Variable& variable : analysis.variables) {
    module.variables.try_emplace(variable.name, std::make_shared<const Variable>(variable));
  }
  return absl::OkStatus();
}

v1::Kernel ModuleTable::Describe(std::uint64_t kernel) const {
  const KernelRecord& record = *kernels_.at(kernel);
  v1::Kernel message;
  *message.mutable_signature() = proto::ToProto(record.signature);
  if (record.source->has_unit()) message.set_symbol(record.analysis->analysis().entries(record.entry).symbol());
  if (record.problem.ok()) {
    message.set_handle(kernel);
  } else {
    *message.mutable_problem() = proto::ToProto(record.problem);
  }
  return message;
}

absl::StatusOr<ModuleTable::Module*> ModuleTable::Find(std::uint64_t module) {
  const auto found = modules_.find(module);
  if (found == modules_.end()) return NotFound("the context has no module {}", module);
  return &found->second;
}

absl::Status ModuleTable::Remove(std::uint64_t module) {
  const std::lock_guard lock(mutex_);
  HYB_ASSIGN_OR_RETURN(const Module* found, Find(module));
  for (const std::uint64_t kernel : found->kernels) kernels_.erase(kernel);
  modules_.erase(module);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const KernelRecord>> ModuleTable::FindKernel(std::uint64_t kernel) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(kernel);
  if (found == kernels_.end()) return NotFound("the context has no kernel {}", kernel);
  HYB_RETURN_IF_ERROR(found->second->problem);
  return found->second;
}

absl::StatusOr<std::shared_ptr<const Variable>> ModuleTable::FindVariable(std::uint64_t module,
                                                                          const std::string& name) {
  const std::lock_guard lock(mutex_);
  HYB_ASSIGN_OR_RETURN(const Module* found, Find(module));
  const auto variable = found->variables.find(name);
  if (variable == found->variables.end()) return NotFound("the module has no variable '{}'", name);
  return variable->second;
}

}  // namespace hyb::server
