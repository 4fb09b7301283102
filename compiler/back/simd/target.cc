#include "compiler/back/simd/target.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/abi/check.h"
#include "base/abi/cpu.h"
#include "compiler/hub/dump.h"

namespace hyb::back::simd {
namespace {

void RegisterTargets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();  // For HideMasks.
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
}

std::string FeatureList(const DeviceInfo& device, bool arm) {
  std::vector<std::string> features;
  // Absent ones first: taking a feature away also takes those that build on it.
  for (const bool present : {false, true}) {
    for (const auto& [name, value] : device.features) {
      if ((value != 0) == present) features.push_back((present ? "+" : "-") + name);
    }
  }
  // Where LLVM thinks gathers slow it uses a branch for each lane, which is slower still.
  if (!arm) features.emplace_back("+fast-gather");
  return llvm::join(features, ",");
}

absl::Status CheckImports(llvm::StringRef image) {
  auto object = llvm::object::ObjectFile::createObjectFile({image, "kernel"});
  if (!object) return Internal("LLVM wrote a broken object: {}", llvm::toString(object.takeError()));
  for (const llvm::object::SymbolRef& symbol : (*object)->symbols()) {
    if ((llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) == 0) continue;
    const std::string_view name = llvm::cantFail(symbol.getName());
    if (std::ranges::count(abi::cpu::kImports, name) == 0 && std::ranges::count(abi::check::kImports, name) == 0) {
      return Unimplemented("the kernel needs the function {}, which the CPU device does not have", name);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Target> Target::For(const DeviceInfo& device) {
  RegisterTargets();
  const bool arm = device.feature(abi::cpu::kArm) != 0;
  const char* const triple = arm ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu";
  std::string error;
  const llvm::Target* const family = llvm::TargetRegistry::lookupTarget(triple, error);
  if (family == nullptr) return Internal("{}", error);

  Target target;
  target.machine_.reset(family->createTargetMachine(triple, device.architecture, FeatureList(device, arm), {},
                                                    llvm::Reloc::PIC_, llvm::CodeModel::Small));
  if (arm) return target;
  const llvm::MCSubtargetInfo& processor = *target.machine_->getMCSubtargetInfo();
  if (!processor.checkFeatures("+sse4.2")) return Unimplemented("processor {} lacks SSE4.2", device.architecture);
  target.fuses_fma_ = processor.checkFeatures("+fma");
  target.isa_ = Isa::kSse4;
  if (target.fuses_fma_ && processor.checkFeatures("+avx2")) target.isa_ = Isa::kAvx2;
  if (processor.checkFeatures("+avx512bw,+avx512dq,+avx512vl")) target.isa_ = Isa::kAvx512;
  target.swaps_wide_ = processor.checkFeatures("+cx16");
  target.slow_masked_stores_ = processor.checkFeatures("+sse4a");                          // Only AMD's have it.
  target.slow_gathers_ = target.slow_masked_stores_ && !processor.checkFeatures("+vaes");  // It came with Zen 3.
  return target;
}

void Target::Adopt(llvm::Module& module) const {
  module.setTargetTriple(machine_->getTargetTriple().str());
  module.setDataLayout(machine_->createDataLayout());
}

void Target::Optimize(llvm::Function& function, llvm::StringRef pipeline) const {
  llvm::PassBuilder builder(machine_.get());
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  llvm::FunctionPassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(function, functions);
}

std::string Target::Emit(llvm::Module& module, llvm::CodeGenFileType type) const {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  machine_->addPassesToEmitFile(passes, stream, nullptr, type);
  passes.run(module);
  return std::string(bytes);
}

std::string Target::EmitAssembly(llvm::Module& module) const {
  return Emit(module, llvm::CodeGenFileType::AssemblyFile);
}

absl::StatusOr<std::string> Target::EmitObject(llvm::Module& module) const {
  if (hub::DumpsStages()) hub::Dump("kernel.s", EmitAssembly(*llvm::CloneModule(module)));
  std::string image = Emit(module, llvm::CodeGenFileType::ObjectFile);
  HYB_RETURN_IF_ERROR(CheckImports(image));
  return image;
}

}  // namespace hyb::back::simd
