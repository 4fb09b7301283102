#include "compiler/back/ptx/nvrtc.h"

#include "compiler/back/ptx/bind_variables.h"
#include "compiler/back/ptx/finish.h"
#include "compiler/back/ptx/nvrtc_library.h"
#include "compiler/back/ptx/redirect_reports.h"
#include "compiler/hub/dump.h"

namespace hyb::back::ptx {
namespace {

// The signature comes from clang, and the driver copies as many bytes as NVRTC thinks that each parameter has.
absl::Status CheckParameters(const Declaration& kernel, const Signature& signature) {
  const std::size_t end = kernel.Find(")");
  std::vector<std::uint64_t> sizes;
  for (std::size_t start = kernel.Find(".param"); start < end; start = kernel.Find(".param", start + 1)) {
    sizes.push_back(
        ExtentOf(std::span(kernel.tokens).subspan(start, std::min(kernel.Find(",", start), end) - start)).bytes);
  }
  if (std::ranges::equal(sizes, signature.parameters, {}, {}, [](const Parameter& one) { return one.type.size; })) {
    return absl::OkStatus();
  }
  return Unimplemented("clang and NVRTC disagree on the parameters of {}", signature.name);
}

}  // namespace

absl::StatusOr<DeviceCode> GenerateWithNvrtc(const Source& source, const Entry& entry,
                                             std::span<const Variable> variables, const DeviceInfo& device,
                                             ImageForm form, const std::optional<LaunchFacts>& facts) {
  const Signature& signature = entry.signature;
  hub::Dump("nvrtc.cu", source.main.content);
  HYB_ASSIGN_OR_RETURN(const NvrtcOutput output, RunNvrtc(source, signature.name, device));
  hub::Dump("nvrtc.ptx", output.ptx);
  Module module = Parse(output.ptx);
  RemoveUnreachable(module, output.symbol);
  const Declaration* kernel = Find(module, output.symbol);
  if (kernel == nullptr || !kernel->is_definition()) return InvalidArgument("{} has no body", signature.name);
  HYB_RETURN_IF_ERROR(CheckParameters(*kernel, signature));

  DeviceCode code{.route = Route::kNative, .properties = CudaProperties()};
  HYB_RETURN_IF_ERROR(BindVariables(module, signature, variables, code));
  RedirectReports(module, code);
  return Finish(std::move(module), output.symbol, signature, device, form, std::move(code), facts);
}

}  // namespace hyb::back::ptx
