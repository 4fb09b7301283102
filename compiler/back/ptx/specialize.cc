#include "compiler/back/ptx/specialize.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "base/abi/cuda.h"
#include "compiler/back/ptx/assembler.h"
#include "compiler/back/ptx/facts/passes.h"
#include "compiler/back/ptx/launch_state.h"
#include "compiler/hub/dump.h"

namespace hyb::back::ptx {
namespace {

facts::Parameters ParametersOf(const Declaration& kernel, const Signature& signature, Route route) {
  if (route == Route::kHub) return {{abi::cuda::kArgumentsName, 0}};
  facts::Parameters parameters;
  for (const auto& [index, parameter] : llvm::enumerate(signature.parameters))
    parameters[fmt::format("{}_param_{}", kernel.name, index)] = parameter.offset;
  return parameters;
}

// Each variant has its own functions, and its own copy of a variable that was left in the code. A launch could leave
// the one's address, or a value in the other, for a later launch that another variant runs.
bool MayKeepStateInCode(Module& module) {
  llvm::StringSet<> functions;
  for (const Declaration& declaration : module) {
    if (declaration.is_function()) functions.insert(declaration.name);
  }
  return llvm::any_of(module, [&](Declaration& declaration) {
    if (!declaration.is_definition())
      return llvm::any_of(declaration.Initializer(), [&](const Token& one) { return functions.contains(one.text); });
    if (declaration.Find(".global", declaration.Find("{")) < declaration.tokens.size()) return true;
    return llvm::any_of(facts::Body(declaration).instructions(), [&](const facts::Instruction& one) {
      return one.Is({"mov"}) && !one.sources().empty() && facts::AnyIn(one.sources().front(), functions);
    });
  });
}

absl::StatusOr<Image> ImageOf(const Module& module, const DeviceInfo& device) {
  std::string ptx = Print(module);
  absl::StatusOr<std::string> cubin = Assemble(ptx, device);
  if (!cubin.ok()) return FailedPrecondition("{}", Message(cubin.status()));
  return Image{std::move(ptx), *std::move(cubin)};
}

// Registers are given out in eights, and up to 32 they never limit how many blocks are resident.
bool TakesMoreRoom(const Image& special, const Image& general) {
  const std::optional<std::uint32_t> wanted = RegistersOf(special.cubin);
  const std::optional<std::uint32_t> had = RegistersOf(general.cubin);
  return !wanted || !had || *wanted > std::max<std::uint64_t>(RoundUp(*had, 8), 32);
}

}  // namespace

absl::StatusOr<Image> Specialize(Module module, const Signature& signature, const DeviceCode& code,
                                 const LaunchFacts& facts, const DeviceInfo& device) {
  const auto& properties = std::get<CudaProperties>(code.properties);
  if (MayKeepStateInCode(module)) return FailedPrecondition("its launches may share what belongs to its code");
  if (!facts::CanPinRounding(module)) return FailedPrecondition("products of pairs are fused however they are written");
  const auto without_facts = [&](Module copy) -> absl::StatusOr<Image> {
    HYB_RETURN_IF_ERROR(AddLaunchState(copy, properties.entry, signature, properties.constant_header));
    return ImageOf(copy, device);
  };
  HYB_ASSIGN_OR_RETURN(const Image general, without_facts(module));
  // The same machine code shows that the pinned text says what the general variant does.
  if (facts::PinRounding(module)) {
    HYB_ASSIGN_OR_RETURN(const Image pinned, without_facts(module));
    hub::Dump("pinned.ptx", pinned.ptx);
    if (pinned.cubin != general.cubin) return FailedPrecondition("it is not certain which products are fused");
  }

  Declaration& kernel = *Find(module, properties.entry);
  const facts::Parameters parameters = ParametersOf(kernel, signature, code.route);
  const bool waits = properties.cooperative || facts::MayWaitForOthers(module);
  facts::SplitArgumentLoads(kernel, parameters);
  facts::MarkReadOnlyLoads(module, kernel, signature, parameters, facts);  // Early: they are never constants.
  facts::KeepSumsInRegisters(kernel, signature, parameters, facts);
  HYB_RETURN_IF_ERROR(facts::HideConstantsFromApproximations(module));  // While literals are the source's own.
  facts::AssumeValues(kernel, parameters, facts);
  facts::AssumeShapes(module, facts);
  facts::MultiplyInsteadOfDividing(module);
  HYB_RETURN_IF_ERROR(AddLaunchState(module, properties.entry, signature, properties.constant_header, facts.whole));
  facts::AssumeShapes(module, facts);  // Again, for the code that leaves the mark.
  if (facts.block) facts::RequireBlock(kernel, signature, *facts.block);

  HYB_ASSIGN_OR_RETURN(Image special, ImageOf(module, device));
  if (special.cubin == general.cubin) return FailedPrecondition("the facts change nothing");
  // Any block that ran must still fit, and blocks that wait for each other must still be resident together.
  if ((waits || !facts.block) && TakesMoreRoom(special, general))
    return FailedPrecondition("it would take more registers");
  return special;
}

}  // namespace hyb::back::ptx
