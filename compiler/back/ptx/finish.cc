#include "compiler/back/ptx/finish.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "compiler/back/ptx/assembler.h"
#include "compiler/back/ptx/launch_state.h"
#include "compiler/back/ptx/specialize.h"
#include "compiler/hub/dump.h"

namespace hyb::back::ptx {
namespace {

// What CUDA allows a kernel to declare; more must be dynamic.
constexpr std::uint64_t kMaxStaticSharedBytes = 48 << 10;
constexpr std::uint64_t kWidestAccessBytes = 16;

// The tokens of each, from ".shared" on.
std::vector<std::span<Token>> SharedVariablesIn(Declaration& declaration) {
  std::vector<std::span<Token>> variables;
  for (std::size_t start = declaration.Find(".shared"); start < declaration.tokens.size();
       start = declaration.Find(".shared", start + 1)) {
    variables.push_back(std::span(declaration.tokens).subspan(start, declaration.Find(";", start) - start));
  }
  return variables;
}

// The assembler drops what is never read, so this may be too many.
std::uint64_t StaticSharedBytes(Module& module) {
  std::uint64_t bytes = 0;
  for (Declaration& declaration : module) {
    for (const std::span<Token> variable : SharedVariablesIn(declaration)) bytes += ExtentOf(variable).bytes;
  }
  return bytes;
}

// nvJitLink, where it stands in for NVRTC, assembles before it places the variables, so it joins neighbouring accesses
// only as far as their declared alignment goes. An alignment that divides the size adds no padding.
void AlignSharedArrays(Module& module) {
  for (Declaration& declaration : module) {
    for (const std::span<Token> variable : SharedVariablesIn(declaration)) {
      const Extent extent = ExtentOf(variable);
      if (variable.size() < 3 || variable[1] != ".align") continue;
      variable[2].text = std::to_string(std::max(extent.alignment, std::gcd(extent.bytes, kWidestAccessBytes)));
    }
  }
}

// Cooperative groups find the grid's barrier through this register.
bool WaitsForGrid(const Declaration& function) { return function.Mentions("%envreg2"); }

}  // namespace

absl::StatusOr<DeviceCode> Finish(Module module, const std::string& entry, const Signature& signature,
                                  const DeviceInfo& device, ImageForm form, DeviceCode code,
                                  const std::optional<LaunchFacts>& facts) {
  const std::uint64_t shared_bytes = StaticSharedBytes(module);
  if (shared_bytes > kMaxStaticSharedBytes) {
    return ResourceExhausted("{} declares {} bytes of shared memory, but on device {} all past {} must be dynamic",
                             signature.name, shared_bytes, device.id(), kMaxStaticSharedBytes);
  }
  code.static_shared_bytes = shared_bytes;
  auto& properties = std::get<CudaProperties>(code.properties);
  properties.entry = entry;
  properties.cooperative = llvm::any_of(module, WaitsForGrid);
  AlignSharedArrays(module);
  properties.constant_header =
      code.route == Route::kNative && !LeavesRoomForHeader(ParameterBytes(signature), signature);
  if (facts) {
    HYB_ASSIGN_OR_RETURN(Image image, Specialize(std::move(module), signature, code, *facts, device));
    hub::Dump("kernel.ptx", image.ptx);
    code.image = std::move(form == ImageForm::kLoadable ? image.cubin : image.ptx);
    return code;
  }
  HYB_RETURN_IF_ERROR(AddLaunchState(module, entry, signature, properties.constant_header));

  code.image = Print(module);
  hub::Dump("kernel.ptx", code.image);
  absl::StatusOr<std::string> cubin = Assemble(code.image, device);
  if (absl::IsUnavailable(cubin.status())) return code;
  if (!cubin.ok()) return Annotate(cubin.status(), signature.name + " cannot be assembled");
  if (form == ImageForm::kLoadable) code.image = *std::move(cubin);
  return code;
}

}  // namespace hyb::back::ptx
