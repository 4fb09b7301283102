#include "client/cuda/core/modules.h"

#include <algorithm>

#include "client/cpp/module_state.h"
#include "client/cuda/core/status.h"

namespace hyb::runtime {

namespace {

// For each of CUDA's, since frames here are not nvcc's.
constexpr std::size_t kStackBytesPerByte = 2;

}  // namespace

void Modules::SetHeapBytes(std::size_t bytes) {
  const std::lock_guard lock(compile_mutex_);
  if (heap_.memory != 0 && bytes != heap_bytes_)
    ReportAndFail(cudaErrorInvalidValue, "the heap's size cannot change once a kernel that uses it has been launched");
  if (bytes > std::min<std::uint64_t>(abi::kMaxHeapBytes, context_.device().memory_bytes))
    ReportAndFail(cudaErrorMemoryAllocation, fmt::format("the device cannot have a heap of {} bytes", bytes));
  heap_bytes_ = bytes;
}

void Modules::SetStackBytes(std::size_t bytes) {
  Require(bytes <= kStackBytesPerByte * abi::kMaxStackBytes);  // CUDA's own limit.
  stack_bytes_ = bytes;
}

void Modules::GiveHeap(const Module& module) {
  const std::lock_guard lock(compile_mutex_);
  if (heap_.memory == 0) {
    heap_ = abi::Heap::Holding(heap_bytes_);
    heap_.memory = reinterpret_cast<std::uintptr_t>(memory_.Allocate(Allocation::Kind::kDevice, heap_.bytes()));
  }
  // Not behind the program's work, and before all that follows.
  const Queue queue = context_.CreateQueue();
  module.RawVariable(abi::kHeapVariable).Write(std::as_bytes(std::span(&heap_, 1)), queue);
  queue.Synchronize();
}

Modules::Loaded Modules::Load(const UnitRecord& unit) {
  const std::lock_guard lock(compile_mutex_);
  if (!loaded_.contains(&unit)) {
    const std::vector<const UnitRecord*> group = LinkedWith(unit);
    v1::CompileRequest request;
    *request.mutable_source() = SourceOf(group);
    request.mutable_source()->set_check(checked_);
    if (const std::uint64_t bytes = kStackBytesPerByte * stack_bytes_; bytes > abi::kDefaultStackBytes) {
      request.mutable_source()->add_defines(
          fmt::format("{}={}", abi::kStackMacro, std::min(bytes, abi::kMaxStackBytes)));
    }
    const std::string path = request.source().path();
    const std::shared_ptr<detail::ContextState> owner = context_.queue().handle()->owner();
    std::shared_ptr<detail::ModuleState> module;
    try {
      module = std::make_shared<detail::ModuleState>(owner,
                                                     owner->Call(&v1::Compute::Stub::Compile, std::move(request)), "");
    } catch (const Error& error) {
      if (error.failed()) throw;
      Report(fmt::format("the kernels of {} are refused: {}", path, error.what()));
    }
    // A kernel may hand the host the address of any variable.
    for (const auto& [name, type] : module ? module->Variables() : decltype(module->Variables())()) {
      if (type.size != 0) memory_.Adopt(Module(module).RawVariable(name));
    }
    // A library that is loaded later may import from units that are in use. Those keep their variables.
    for (std::size_t index = 0; index < group.size(); ++index)
      loaded_.try_emplace(group[index], Loaded{module, index == 0 ? "" : fmt::format("@{}", index)});
  }
  Require(loaded_.at(&unit).module != nullptr, cudaErrorNoKernelImageForDevice);
  return loaded_.at(&unit);
}

std::shared_ptr<Function> Modules::FindFunction(const void* host) {
  std::unique_lock lock(mutex_);
  if (const auto known = functions_.find(host); known != functions_.end()) return known->second.value;
  lock.unlock();
  const std::optional<Symbol> symbol = FindSymbol(host);
  if (!symbol) ReportAndFail(cudaErrorInvalidDeviceFunction, "a launch is refused: its function is no kernel");
  const auto [module, suffix] = Load(*symbol->unit);
  const detail::KernelState* kernel = module->FindSymbol(symbol->name + suffix);
  if (kernel == nullptr) kernel = module->FindSymbol(symbol->name);
  if (kernel == nullptr)
    ReportAndFail(cudaErrorInvalidDeviceFunction, "the server has not found the kernel " + symbol->name);
  if (!kernel->problem.ok())
    RefuseKernel(cudaErrorNoKernelImageForDevice, kernel->signature.name, Message(kernel->problem));
  if (std::ranges::count(kernel->signature.variables, abi::kHeapVariable, &VariableSlot::name) != 0)
    GiveHeap(Module(module));
  auto function = std::make_shared<Function>(Kernel(module, *kernel), context_.device());
  lock.lock();
  return functions_.try_emplace(host, symbol->unit, std::move(function)).first->second.value;
}

void* Modules::FindVariable(const void* host) {
  std::unique_lock lock(mutex_);
  if (const auto known = variables_.find(host); known != variables_.end()) return known->second.value;
  lock.unlock();
  const std::optional<Symbol> symbol = FindSymbol(host);
  if (!symbol)
    ReportAndFail(cudaErrorInvalidSymbol, "a call is refused: its symbol is no __device__ or __constant__ variable");
  const auto [module, suffix] = Load(*symbol->unit);
  const std::string name = symbol->name + (module->FindVariable(symbol->name + suffix) ? suffix : "");
  if (!module->FindVariable(name))
    ReportAndFail(cudaErrorInvalidSymbol, fmt::format("the server has not found the variable {}", name));
  void* const address = memory_.Adopt(Module(module).RawVariable(name));
  lock.lock();
  variables_.try_emplace(address, symbol->unit, address);
  return variables_.try_emplace(host, symbol->unit, address).first->second.value;
}

void* Modules::FindManagedVariable(const void* host) {
  void* const address = FindVariable(host);
  memory_.MakeManaged(address);
  return address;
}

std::shared_ptr<Function> Modules::FindLibraryFunction(std::string_view file, std::string_view entry) {
  const std::string key = fmt::format("{} {}", file, entry);
  std::unique_lock lock(mutex_);
  if (const auto known = library_functions_.find(key); known != library_functions_.end()) return known->second;
  lock.unlock();
  SourceCode source{.path = std::string(file)};
  for (const auto& [name, content] : KernelFiles()) {
    if (name == file) source.text = content;
    if (name.ends_with(".cuh")) source.headers[std::string(name)] = content;
  }
  auto function = std::make_shared<Function>(context_.Compile(source, entry)[entry], context_.device());
  lock.lock();
  return library_functions_.try_emplace(key, std::move(function)).first->second;
}

void Modules::Forget(const UnitRecord& unit) {
  const std::scoped_lock lock(compile_mutex_, mutex_);
  const auto is_its = [&](const auto& entry) { return entry.second.unit == &unit; };
  std::erase_if(functions_, is_its);
  std::erase_if(variables_, is_its);
  loaded_.erase(&unit);
}

}  // namespace hyb::runtime
