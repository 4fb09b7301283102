#include "backends/cpu/kernel.h"

#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ExecutorProcessControl.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/Support/MemoryBuffer.h>

#include <string>

#include "backends/cpu/check/checker.h"
#include "backends/cpu/imports.h"

namespace hyb::backends::cpu {

namespace orc = llvm::orc;

// A session for each kernel: it is cheap, and frees everything when it ends.
struct CpuKernel::Linker {
  explicit Linker(std::unique_ptr<orc::ExecutorProcessControl> process) : session(std::move(process)) {
    session.setErrorReporter([this](llvm::Error error) { problems += llvm::toString(std::move(error)) + "; "; });
  }
  ~Linker() { llvm::consumeError(session.endSession()); }

  llvm::Expected<orc::ExecutorSymbolDef> Link(llvm::StringRef object) {
    orc::SymbolMap imports;
    for (const std::string_view name : abi::cpu::kImports) {
      imports[session.intern(name)] = {orc::ExecutorAddr::fromPtr(FindImport(name)), llvm::JITSymbolFlags::Exported};
    }
    for (const std::string_view name : abi::check::kImports) {
      imports[session.intern(name)] = {orc::ExecutorAddr::fromPtr(check::FindImport(name)),
                                       llvm::JITSymbolFlags::Exported};
    }
    if (llvm::Error error = library.define(orc::absoluteSymbols(std::move(imports)))) return error;
    if (llvm::Error error = layer.add(library, llvm::MemoryBuffer::getMemBufferCopy(object))) return error;
    return session.lookup({&library}, llvm::StringRef(abi::cpu::kEntrySymbol));
  }

  bool Defines(llvm::StringRef symbol) { return !llvm::errorToBool(session.lookup({&library}, symbol).takeError()); }

  std::string problems;
  orc::ExecutionSession session;
  orc::JITDylib& library = session.createBareJITDylib("kernel");
  orc::ObjectLinkingLayer layer{session};
};

CpuKernel::CpuKernel() = default;
CpuKernel::~CpuKernel() = default;

absl::StatusOr<std::unique_ptr<Kernel>> CpuKernel::Link(const DeviceCode& code) {
  auto kernel = std::make_unique<CpuKernel>();
  kernel->static_shared_bytes_ = code.static_shared_bytes;
  HYB_ASSIGN_OR_RETURN(const auto properties, PropertiesOf<CpuProperties>(code));
  kernel->scratch_bytes_ = properties.scratch_bytes;
  if (properties.check_plan) {
    kernel->check_plan_ = abi::check::Decode(*properties.check_plan);
    if (!kernel->check_plan_) return Internal("the kernel's plan for the checker is damaged");
  }

  auto process = orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process) return Internal("cannot start the linker: {}", llvm::toString(process.takeError()));
  kernel->linker_ = std::make_unique<Linker>(std::move(*process));
  auto entry = kernel->linker_->Link(code.image);
  if (!entry) {
    return Internal("cannot link the kernel: {}{}", kernel->linker_->problems, llvm::toString(entry.takeError()));
  }
  kernel->entry_ = entry->getAddress().toPtr<abi::cpu::Entry*>();
  kernel->waits_for_blocks_ = kernel->linker_->Defines(abi::cpu::kWaitsSymbol);
  return kernel;
}

}  // namespace hyb::backends::cpu
