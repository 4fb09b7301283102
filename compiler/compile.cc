#include "compiler/compile.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ErrorHandling.h>

#include <new>

#include "base/abi/block_memory.h"
#include "compiler/back/ptx/back.h"
#include "compiler/back/simd/back.h"
#include "compiler/back/spirv/back.h"
#include "compiler/front/spirv/front.h"
#include "compiler/front/spirv/slang/slang.h"
#include "compiler/front_ends.h"
#include "compiler/hub/blocks/blocks.h"
#include "compiler/hub/check/instrument.h"
#include "compiler/hub/variants/facts.h"

namespace hyb::compiler {
namespace {

absl::StatusOr<DeviceCode> FromHub(llvm::Module& module, const Signature& signature, const Job& job) {
  const DeviceInfo& device = job.device;
  if (device.kind == DeviceKind::kCuda)
    return back::ptx::Generate(module, signature, device, job.form, {}, job.variant.facts);
  if (job.variant.facts) hub::variants::SetFacts(module, *job.variant.facts);
  if (!job.variant.block) return Internal("code for device {} needs a block shape", device.id());
  const Shape& block = *job.variant.block;
  if (device.kind == DeviceKind::kCpu) return back::simd::Generate(module, signature, block, device, job.form);
  return back::spirv::Generate(module, signature, block, device);
}

absl::StatusOr<DeviceCode> Lower(const Job& job, bool moves_shared) {
  llvm::LLVMContext context;
  HYB_ASSIGN_OR_RETURN(const auto module, FrontEndOf(job.analysis.language).to_hub(job, context));
  Signature signature = job.entry.signature;
  if (job.device.kind != DeviceKind::kCuda && job.variant.block) {
    signature.argument_bytes =
        hub::blocks::StartPlan(*module, signature.argument_bytes, *job.variant.block, moves_shared);
  }
  std::optional<abi::check::Plan> check_plan;
  if (job.checked) {
    HYB_ASSIGN_OR_RETURN(check_plan, hub::check::Instrument(*module, signature));
  }
  HYB_ASSIGN_OR_RETURN(DeviceCode code, FromHub(*module, signature, job));
  if (check_plan) std::get<CpuProperties>(code.properties).check_plan = abi::check::Encode(*check_plan);
  if (const std::optional<abi::block_memory::Plan> plan = hub::blocks::PlanOf(*module)) {
    if (plan->shared_alignment != 0) code.static_shared_bytes = plan->shared_bytes;
    if (job.form == ImageForm::kLoadable) abi::block_memory::Prepend(*plan, code.image);
  }
  return code;
}

bool OutgrowsDriver(const DeviceCode& code, const Job& job) {
  const std::uint32_t least_dynamic = job.entry.signature.dynamic_shared ? 1 : 0;
  return abi::block_memory::OutgrowsDriver(job.device, code.static_shared_bytes, least_dynamic);
}

// Only the finished code tells how much shared and private memory a kernel takes.
absl::StatusOr<DeviceCode> ThroughHub(const Job& job) {
  if (!job.entry.signature.dynamic_shared || !job.variant.constants.contains(abi::block_memory::kOutgrownConstant)) {
    absl::StatusOr<DeviceCode> code = Lower(job, /*moves_shared=*/false);
    const bool too_large = job.device.kind == DeviceKind::kVulkan && absl::IsResourceExhausted(code.status());
    if (code.ok() ? !OutgrowsDriver(*code, job) : !too_large) return code;
  }
  return Lower(job, /*moves_shared=*/true);
}

}  // namespace

absl::StatusOr<Analysis> Analyze(const Source& source, std::string_view entry, DeviceKind kind) {
  HYB_ASSIGN_OR_RETURN(Analysis analysis, FrontEndOf(source.language).analyze(source, entry, kind));
  analysis.language = source.language;
  return analysis;
}

absl::StatusOr<DeviceCode> Generate(const Analysis& analysis, const Entry& entry, const Variant& variant,
                                    const DeviceInfo& device, ImageForm form) {
  HYB_RETURN_IF_ERROR(entry.problem);
  const Job job{analysis, entry, variant, device, form};
  const std::optional<NativeRoute>& route = FrontEndOf(analysis.language).native;
  if (!route || route->kind != device.kind) return ThroughHub(job);

  absl::StatusOr<DeviceCode> native = route->generate(job);
  if (native.ok() && native->static_shared_bytes <= device.limits.shared_bytes && OutgrowsDriver(*native, job)) {
    native = absl::UnavailableError("the shader has more shared memory than the driver");
  }
  const bool declined = absl::IsUnavailable(native.status());
  if (native.ok() || (!declined && !route->reads_source_again)) return native;
  // A specialised variant must take the route that the general one took.
  if (variant.facts && route->generate({analysis, entry, {variant.block, variant.constants}, device, form}).ok())
    return declined ? FailedPrecondition("{}", Message(native.status())) : native;  // Unavailable would mean "not yet".
  absl::StatusOr<DeviceCode> portable = ThroughHub(job);
  if (portable.ok()) return portable;
  // Where both refuse, the native route knows the dialect better, unless it did not try.
  return declined ? Annotate(portable.status(), Message(native.status())) : native;
}

absl::StatusOr<DeviceCode> GenerateChecked(const Analysis& analysis, const Entry& entry, const Variant& variant,
                                           const DeviceInfo& device) {
  HYB_RETURN_IF_ERROR(entry.problem);
  if (device.kind != DeviceKind::kCpu)
    return Unimplemented("the checker runs only on the CPU, not on device {}", device.id());
  return ThroughHub({analysis, entry, variant, device, ImageForm::kLoadable, /*checked=*/true});
}

void WarmUp() {
  // LLVM registers its targets and passes, and sorts its tables, on first use.
  const Source source{.main = {DefaultPath(Language::kCuda), "__global__ void f(float* x) { x[threadIdx.x] *= 3; }"}};
  if (const absl::StatusOr<Analysis> analysis = Analyze(source, "", DeviceKind::kCpu); analysis.ok()) {
    Generate(*analysis, analysis->entries.front(), {.block = Shape{8, 1, 1}}, {.architecture = "x86-64-v3"})
        .IgnoreError();
  }
  front::spirv::WarmUp();
}

void WarmUpSlang() { front::spirv::WarmUpSlang(); }

bool SlangHasStarted() { return front::spirv::SlangHasStarted(); }

void CallNewHandlerWhenOutOfMemory() {
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { std::get_new_handler()(); });
}

}  // namespace hyb::compiler
