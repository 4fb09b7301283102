#include "compiler/front_ends.h"

#include <llvm/IR/Module.h>

#include "compiler/back/ptx/nvrtc.h"
#include "compiler/back/shader/back.h"
#include "compiler/front/cil/front.h"
#include "compiler/front/cuda/front.h"
#include "compiler/front/spirv/front.h"
#include "compiler/hub/dump.h"

namespace hyb::compiler {
namespace {

absl::StatusOr<std::unique_ptr<llvm::Module>> CudaToHub(const Job& job, llvm::LLVMContext& context) {
  return front::cuda::ToHub(job.analysis, job.entry, context);
}

absl::StatusOr<DeviceCode> CudaThroughNvrtc(const Job& job) {
  HYB_ASSIGN_OR_RETURN(const Source source, front::cuda::ToDeviceSource(job.analysis, job.entry));
  return back::ptx::GenerateWithNvrtc(source, job.entry, job.analysis.variables, job.device, job.form,
                                      job.variant.facts);
}

// As for a device without NVRTC, since it goes through the hub on all.
absl::StatusOr<Analysis> AnalyzeCil(const Source& source, std::string_view entry, DeviceKind) {
  HYB_ASSIGN_OR_RETURN(const Source cuda, front::cil::ToCuda(source));
  hub::Dump("cil.cu", cuda.main.content);
  return front::cuda::Analyze(cuda, entry, DeviceKind::kCpu);
}

absl::StatusOr<Analysis> AnalyzeShader(const Source& source, std::string_view entry, DeviceKind) {
  return front::spirv::Analyze(source, entry);
}

absl::StatusOr<std::unique_ptr<llvm::Module>> ShaderToHub(const Job& job, llvm::LLVMContext& context) {
  HYB_ASSIGN_OR_RETURN(const auto shader, front::spirv::Specialize(job.analysis, job.entry, job.variant));
  return front::spirv::ToHub(shader, job.entry.signature, /*guards_buffers=*/!job.checked, context, job.variant);
}

absl::StatusOr<DeviceCode> ShaderAsSpirv(const Job& job) {
  HYB_ASSIGN_OR_RETURN(const auto shader, front::spirv::Specialize(job.analysis, job.entry, job.variant));
  return back::shader::Generate(shader, job.entry.signature, job.device);
}

constexpr FrontEnd kCuda = {
    .analyze = front::cuda::Analyze,
    .to_hub = CudaToHub,
    .native = NativeRoute{.kind = DeviceKind::kCuda, .generate = CudaThroughNvrtc, .reads_source_again = true}};

constexpr FrontEnd kCil = {.analyze = AnalyzeCil, .to_hub = CudaToHub};

constexpr FrontEnd kShader = {
    .analyze = AnalyzeShader,
    .to_hub = ShaderToHub,
    .native = NativeRoute{.kind = DeviceKind::kVulkan, .generate = ShaderAsSpirv, .reads_source_again = false}};

}  // namespace

const FrontEnd& FrontEndOf(Language language) {
  switch (language) {
    case Language::kCuda: return kCuda;
    case Language::kCil: return kCil;
    case Language::kGlsl:
    case Language::kHlsl:
    case Language::kSlang:
    case Language::kSpirv: break;
  }
  return kShader;
}

}  // namespace hyb::compiler
