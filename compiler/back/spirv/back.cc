#include "compiler/back/spirv/back.h"

#include <cstddef>
#include <string>
#include <string_view>

#include "base/abi/block_memory.h"
#include "base/abi/vulkan.h"
#include "compiler/back/spirv/numbers/kept_math.h"
#include "compiler/back/spirv/passes.h"
#include "compiler/back/spirv/print/print.h"
#include "compiler/hub/blocks/blocks.h"
#include "compiler/hub/dump.h"
#include "compiler/hub/guarded_load.h"
#include "compiler/hub/lower/lower.h"
#include "compiler/hub/prepare.h"
#include "compiler/spirv/workarounds.h"

namespace hyb::back::spirv {
namespace {

absl::Status Guards(Lowering& lowering) {
  hub::BranchRoundGuardedLoads(lowering.kernel);
  return absl::OkStatus();
}

// MergeAccesses makes vectors of the words.
absl::Status ExpandCopies(Lowering& lowering) {
  hub::ExpandCopies(lowering.kernel, {.most_unrolled_words = 64});
  return absl::OkStatus();
}

absl::Status Scalarize(Lowering& lowering) { return hub::Scalarize(lowering.kernel, lowering.device.id()); }

// For the halves that have become floats. The printer forbids the driver to contract, since that would also let it
// reassociate.
absl::Status FuseProducts(Lowering& lowering) {
  const auto widths = static_cast<unsigned>(lowering.device.feature(abi::vulkan::kFusedFma));
  hub::FuseProducts(lowering.kernel, {.widths = widths, .repeats_products = true});
  return absl::OkStatus();
}

constexpr hub::Pass<Lowering> kPasses[] = {
    {"spare-rounds", SpareRounds},
    {"idle-syncs", DropIdleSyncs},
    {"unroll", UnrollPartly},
    {"guards", Guards},
    {"invariant", MarkInvariantLoads},  // While a pointer can still be traced to its argument.
    {"switches", LowerSwitches},
    {"copies", ExpandCopies},
    {"scalarize", Scalarize},
    {"launch-data", LowerLaunchData, {.sets_state = true}},
    {"tiles", LowerTiles},
    {"warps", LowerWarps},  // Before the indices, which depend on how warps are laid over the work group.
    {"indices", LowerIndices},
    {"clock", LowerClock},
    {"synchronization", LowerSynchronization},
    {"addresses", ShareAddresses},  // So that neighbouring accesses can be seen to be so.
    {"double-accesses", AccessDoublesAsWords},
    {"merge-accesses", MergeAccesses},
    {"pointers", LowerPointers},
    {"combine", Combine},      // The last pass that may form what SPIR-V lacks. Each that follows leaves less of that.
    {"scalarize", Scalarize},  // For the vectors that combining has formed.
    {"float-classes", ExpandFloatClasses},  // While a half's denormals are still denormal.
    {"halves", LowerHalves},
    {"fuse", FuseProducts},  // Before the expansions below, whose every rounding counts.
    {"division", RefineDivision},
    {"math", LowerKeptMath},
    {"float-intrinsics", ExpandFloatIntrinsics},
    {"narrow-division", NarrowDivision},
    {"integer-operations", ExpandIntegerOperations},
    {"doubles", LowerDoubles},  // After all that computes in doubles.
    {"integer-intrinsics", ExpandIntegerIntrinsics},
    {"widen", WidenIntegers},  // After the expansions, which work at any width.
    {"split", SplitWideIntegers},
    {"constants", HideConstants},
    {"clean-up", CleanUp},
    {"structurize", Structurize},      // After all that adds control flow.
    {"mask-loads", MaskUniformLoads},  // Not before, or no load would count as uniform.
    {"hide-turns", HideTurns},
    {"loop-limit", GuardLoopLimit},
};

absl::StatusOr<std::uint32_t> StaticSharedBytes(const Lowering& lowering) {
  std::uint64_t bytes = 0;
  for (const Array& array : lowering.arrays) {
    // The driver picks their order, so each may be followed by one of the widest type.
    if (array.storage == spv::StorageClassWorkgroup) {
      bytes += RoundUp(array.length * array.element_bytes(), lowering.places_shared ? kTileAlignment : 8);
    }
  }
  if (bytes <= lowering.device.limits.shared_bytes) return bytes;
  return ResourceExhausted(
      "{} needs {} bytes of shared memory, with hyb's own for warps and barriers, but device {} has {}",
      lowering.signature.name, bytes, lowering.device.id(), lowering.device.limits.shared_bytes);
}

// As EmitOpaqueZero. The printer declares the push constants whether or not the kernel reads them.
hyb::spirv::Id OpaqueZero(hyb::spirv::Editor& editor, hyb::spirv::Expansion& code) {
  const hyb::spirv::Id block = llvm::find_if(editor.module().instructions, [](const hyb::spirv::Instruction& it) {
                                 return it.opcode == spv::OpVariable && it[0] == spv::StorageClassPushConstant;
                               })->result;
  const hyb::spirv::Id width =
      code.Add(spv::OpAccessChain, editor.Pointer(spv::StorageClassPushConstant, editor.Uint()),
               {block, editor.Constant(0), editor.Constant(offsetof(abi::vulkan::LaunchHeader, grid) / 4)});
  return code.Add(spv::OpShiftRightLogical, editor.Uint(),
                  {code.Add(spv::OpLoad, editor.Uint(), {width}), editor.Constant(31)});
}

absl::StatusOr<std::string> FitToDriver(const std::string& printed, const DeviceInfo& device) {
  HYB_ASSIGN_OR_RETURN(hyb::spirv::Words words, hyb::spirv::ToWords(printed));
  HYB_ASSIGN_OR_RETURN(hyb::spirv::Binary module, hyb::spirv::Parse(words));
  hyb::spirv::Editor editor(module);
  WorkAroundFaults(editor, device, [&](hyb::spirv::Expansion& code) { return OpaqueZero(editor, code); });
  words = hyb::spirv::Serialize(module);
  std::string image(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0]));
  hub::Dump("kernel.spv", image);
  if (const absl::Status valid = hyb::spirv::Validate(words); !valid.ok()) {
    return Internal("the SPIR-V writer made an invalid module: {}", Message(valid));
  }
  return image;
}

absl::Status EmitImage(Lowering& lowering) {
  HYB_RETURN_IF_ERROR(hub::VerifyValidity(*lowering.kernel.getParent(), "the SPIR-V writer's passes"));
  HYB_ASSIGN_OR_RETURN(lowering.code.static_shared_bytes, StaticSharedBytes(lowering));
  HYB_ASSIGN_OR_RETURN(const std::string printed, Print(lowering));
  HYB_ASSIGN_OR_RETURN(lowering.code.image, FitToDriver(printed, lowering.device));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DeviceCode> Generate(llvm::Module& module, const Signature& signature, const Shape& block,
                                    const DeviceInfo& device, const hub::RunOptions& run) {
  const std::int64_t fused_fma = device.feature(abi::vulkan::kFusedFma);
  const hub::PrepareOptions options = {
      .device = device.id(),
      .block = block,
      .fused_fma16 = (fused_fma & 16) != 0 && HasExactHalves(device),
      .fused_fma32 = (fused_fma & 32) != 0,
      .fused_fma64 = (fused_fma & 64) != 0 || !device.feature(abi::vulkan::kFloat64),
      .fusion = {.widths = static_cast<unsigned>(fused_fma) & (32U + 64U), .repeats_products = true},
      .approximates = true,
      .warps_take_turns = device.feature(fault::kSubgroupsTakeTurns) != 0,
      .keeps_math = [&](std::string_view name) { return KeepsMath(name, device); },
      .keeps_loose_math = KeepsLooseMath,
      .keeps_tiles = KeptTiles(device),
      .private_bytes = static_cast<std::uint64_t>(device.feature(abi::block_memory::kDriverPrivateBytes))};
  HYB_ASSIGN_OR_RETURN(hub::Prepared prepared, hub::Prepare(module, options, run));
  if (options.private_bytes != 0 && hub::blocks::PrivateBytes(*prepared.kernel) > options.private_bytes) {
    return ResourceExhausted("{} needs more private memory than the {} bytes that the driver of device {} has",
                             signature.name, options.private_bytes, device.id());
  }
  Lowering lowering{
      *prepared.kernel, signature, block, device,
      DeviceCode{
          .reports = prepared.reports, .prints = prepared.prints, .report_texts = std::move(prepared.report_texts)}};
  lowering.takes_turns = prepared.takes_turns;
  const hub::Pipeline<Lowering> pipeline = {"spirv", kPasses, Promises()};
  HYB_RETURN_IF_ERROR(hub::Run(pipeline, lowering, module, run, [&] { return EmitImage(lowering); }));
  lowering.code.properties = VulkanProperties{.subgroup_size = lowering.subgroup_size};
  return std::move(lowering.code);
}

}  // namespace hyb::back::spirv
