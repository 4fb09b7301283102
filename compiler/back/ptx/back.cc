#include "compiler/back/ptx/back.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <functional>

#include "base/abi/cuda.h"
#include "compiler/back/ptx/finish.h"
#include "compiler/back/ptx/launch_state.h"
#include "compiler/back/ptx/libdevice.h"
#include "compiler/back/ptx/lower.h"
#include "compiler/back/ptx/predicate_loads.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/lower/lower.h"
#include "compiler/hub/optimizer.h"
#include "compiler/hub/prepare.h"
#include "compiler/hub/promises.h"

namespace hyb::back::ptx {
namespace {

constexpr const char* kEntryName = "hyb_kernel";
using abi::cuda::kArgumentsName;

// A shader was written for Vulkan, where any block that the device allows must run, however many registers that takes.
std::uint32_t MostThreads(const Signature& signature) {
  if (!signature.block) return signature.max_block_threads;
  const bool fixed = std::ranges::none_of(signature.block_constants, &std::optional<std::uint32_t>::has_value);
  return fixed ? Volume(*signature.block) : kMaxBlockThreads;
}

// Only an array of no length is the launch's shared memory to the assembler.
void DeclareDynamicSharedAsBytes(llvm::Module& module) {
  for (llvm::GlobalVariable* typed : llvm::to_vector(llvm::make_pointer_range(module.globals()))) {
    if (!typed->isDeclaration() || typed->getAddressSpace() != hub::kSharedSpace) continue;
    auto* const bytes = new llvm::GlobalVariable(
        module, llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), 0), false, typed->getLinkage(),
        nullptr, "", typed, llvm::GlobalValue::NotThreadLocal, hub::kSharedSpace);
    bytes->copyAttributesFrom(typed);
    bytes->takeName(typed);
    typed->replaceAllUsesWith(bytes);
    typed->eraseFromParent();
  }
}

void MarkAsKernel(llvm::Function& kernel, const Signature& signature) {
  llvm::Module& module = *kernel.getParent();
  llvm::LLVMContext& context = module.getContext();
  DeclareDynamicSharedAsBytes(module);
  // PTX has no dots in its names, and what is not the kernel's business must be free to go.
  for (llvm::GlobalVariable& global : module.globals()) {
    global.setName(global.getName() == hub::kArgumentsName ? kArgumentsName : "hyb_global");
    if (global.hasInitializer()) global.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  kernel.setName(kEntryName);
  kernel.setLinkage(llvm::GlobalValue::ExternalLinkage);
  const auto annotate = [&](llvm::StringRef key, std::uint32_t value) {
    module.getOrInsertNamedMetadata("nvvm.annotations")
        ->addOperand(llvm::MDNode::get(
            context, {llvm::ValueAsMetadata::get(&kernel), llvm::MDString::get(context, key),
                      llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value))}));
  };
  annotate("kernel", 1);
  if (const std::uint32_t threads = MostThreads(signature)) annotate("maxntidx", threads);
}

absl::StatusOr<std::string> EmitPtx(llvm::Module& module, const DeviceInfo& device) {
  LLVMInitializeNVPTXAsmPrinter();  // The hub has started the rest of the target.
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(hub::kTriple, error);
  if (target == nullptr) return Internal("{}", error);
  // PTX runs on every later chip, and LLVM makes nothing better for those past Hopper. Version 8.1, which came
  // with CUDA 12.1, allows parameters of more than 4 KiB.
  const char* version = device.feature(abi::cuda::kDriverVersion) >= 12010 ? "+ptx81" : "+ptx78";
  const std::int64_t capability = device.feature(abi::cuda::kComputeCapability);
  const char* chip = capability >= 90 ? "sm_90" : capability >= 80 ? "sm_80" : "sm_70";
  const std::unique_ptr<llvm::TargetMachine> machine(target->createTargetMachine(
      hub::kTriple, chip, version, {}, std::nullopt, std::nullopt, llvm::CodeGenOptLevel::Aggressive));
  for (llvm::Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
  }
  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile)) {
    return Internal("LLVM cannot write PTX");
  }
  passes.run(module);
  return text.str().str();
}

// The hub's argument space is what NVPTX calls constant memory, and holds nothing else. A kernel's parameters are
// read in the same ways, so the block becomes one by a change of words.
void MakeArgumentsAParameter(Module& module, std::uint32_t bytes) {
  module.remove_if([](const Declaration& declaration) { return declaration.name == kArgumentsName; });
  Declaration& kernel = *Find(module, kEntryName);
  for (Token& token : kernel.tokens) {
    if (const std::size_t at = token.text.find(".const."); at != std::string::npos)
      token.text.replace(at, 7, ".param.");
  }
  kernel.AppendToList(kernel.Find(kEntryName), fmt::format(".param .align 16 .b8 {}[{}]", kArgumentsName, bytes));
}

void KeepArgumentsConstant(Module& module, std::uint32_t bytes) {
  module.remove_if([](const Declaration& declaration) { return declaration.name == kArgumentsName; });
  module.splice(llvm::find_if(module, std::mem_fn(&Declaration::is_function)),
                Parse(fmt::format(".const .align 16 .b8 {}[{}];", kArgumentsName, bytes)));
}

struct Unit {
  llvm::Function& kernel;
  const Signature& signature;
  Libdevice& libdevice;
};

absl::Status VersionLoops(Unit& unit) {
  hub::VersionGuardedLoops(unit.kernel);
  return absl::OkStatus();
}

absl::Status Lower(Unit& unit) {
  llvm::StripDebugInfo(*unit.kernel.getParent());
  LowerToNvptx(unit.kernel);
  return absl::OkStatus();
}

absl::Status LinkLibdevice(Unit& unit) { return std::move(unit.libdevice).InlineInto(unit.kernel); }

absl::Status Optimize(Unit& unit) {
  hub::Optimizer().Run(unit.kernel,
                       "sroa<modify-cfg>,sccp,simplifycfg,early-cse<memssa>,loop-mssa(licm),loop-unroll<O3>");
  return absl::OkStatus();
}

absl::Status Guards(Unit& unit) {
  PredicateGuardedLoads(unit.kernel);
  return absl::OkStatus();
}

absl::Status MakeEntry(Unit& unit) {
  MarkAsKernel(unit.kernel, unit.signature);
  return absl::OkStatus();
}

constexpr hub::Pass<Unit> kPasses[] = {
    {"versions", VersionLoops},  // Before unrolling, which the copy without guards should get.
    {"nvptx", Lower},           {"libdevice", LinkLibdevice},
    {"optimize", Optimize},  // For libdevice's code, which the hub has not seen.
    {"guards", Guards},      // After the optimiser, which knows nothing of assembly.
    {"entry", MakeEntry},    // Last, as it takes the hub's names away.
};

constexpr hub::Promise<Unit> kPromises[] = {
    {"nvptx", hub::kTheEnd, "the hub's intrinsics are gone", hub::kNo<hub::HubCall>},
    {"libdevice", hub::kTheEnd, "the hub's math is gone", hub::kNo<hub::MathCall>},
};

}  // namespace

absl::StatusOr<DeviceCode> Generate(llvm::Module& module, const Signature& signature, const DeviceInfo& device,
                                    ImageForm form, const hub::RunOptions& run,
                                    const std::optional<LaunchFacts>& facts) {
  Libdevice libdevice(module.getContext());
  const hub::PrepareOptions options = {.device = device.id(),
                                       .fusion = {.widths = 16 + 32 + 64, .repeats_products = true},
                                       .schedules_threads = true,
                                       .keeps_math = [&](std::string_view name) { return libdevice.Has(name); }};
  HYB_ASSIGN_OR_RETURN(hub::Prepared prepared, hub::Prepare(module, options, run));

  Unit unit{*prepared.kernel, signature, libdevice};
  DeviceCode code{.properties = CudaProperties(),
                  .reports = prepared.reports,
                  .prints = prepared.prints,
                  .report_texts = std::move(prepared.report_texts)};
  const auto emit = [&]() -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const std::string text, EmitPtx(module, device));
    Module ptx = Parse(text);
    RemoveUnreachable(ptx, kEntryName);
    if (!LeavesRoomForHeader(signature.argument_bytes, signature)) {
      KeepArgumentsConstant(ptx, signature.argument_bytes);
      std::get<CudaProperties>(code.properties).constant_arguments = true;
    } else if (signature.argument_bytes != 0) {
      MakeArgumentsAParameter(ptx, signature.argument_bytes);
    }
    HYB_ASSIGN_OR_RETURN(code, Finish(std::move(ptx), kEntryName, signature, device, form, std::move(code), facts));
    return absl::OkStatus();
  };
  HYB_RETURN_IF_ERROR(hub::Run(hub::Pipeline<Unit>{"ptx", kPasses, kPromises}, unit, module, run, emit));
  return code;
}

}  // namespace hyb::back::ptx
