#include "compiler/back/simd/back.h"

#include <string>
#include <utility>

#include "base/abi/cpu.h"
#include "compiler/back/simd/math/vector_math.h"
#include "compiler/back/simd/passes/passes.h"
#include "compiler/back/simd/target.h"
#include "compiler/hub/lower/lower.h"
#include "compiler/hub/prepare.h"
#include "compiler/hub/waits/waits.h"

namespace hyb::back::simd {
namespace {

absl::Status AdoptTarget(passes::Unit& unit) {
  unit.target.Adopt(unit.module);
  return absl::OkStatus();
}

absl::Status Scalarize(passes::Unit& unit) { return hub::Scalarize(*unit.function, "cpu"); }

absl::Status ExpandCopies(passes::Unit& unit) {
  hub::ExpandCopies(*unit.function, passes::kCopies);
  return absl::OkStatus();
}

// A wider gang tests its lanes all at once, and could have some in each copy.
absl::Status VersionLoops(passes::Unit& unit) {
  if (unit.lanes == 1) hub::VersionGuardedLoops(*unit.function);
  return absl::OkStatus();
}

// The vectoriser leaves variables in memory, and flags where a jump would do.
absl::Status Tidy(passes::Unit& unit) {
  unit.target.Optimize(*unit.function, "mem2reg,adce");
  // For each freeze, these two passes look at all the branches that lead to it.
  const bool simplifies = unit.function->getInstructionCount() <= passes::kLongFunction;
  unit.target.Optimize(*unit.function, simplifies ? "early-cse,adce,simplifycfg,instsimplify" : "simplifycfg");
  return absl::OkStatus();
}

absl::Status LinkMath(passes::Unit& unit) { return math::LinkVectorMath(unit.module, unit.target.isa()); }

absl::Status Optimize(passes::Unit& unit) {
  for (llvm::Function& function : unit.module) {
    if (function.isDeclaration()) continue;
    unit.target.Optimize(function,
                         "mem2reg,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
                         "loop-mssa(licm<allowspeculation>),early-cse<memssa>,adce,simplifycfg");
  }
  return absl::OkStatus();
}

constexpr hub::PassTraits kSetsState = {.sets_state = true};
constexpr hub::PassTraits kBuildsMuch = {.always_verified = true};

constexpr hub::Pass<passes::Unit> kPasses[] = {
    {"exchanges", passes::UnrollExchanges},  // While the optimiser can still treat the module as a GPU's.
    {"target", AdoptTarget, kSetsState},
    {"scalarize", Scalarize},
    {"pairs", passes::ExpandPairs},
    {"copies", ExpandCopies},  // Before private arrays are placed, which needs to see each access.
    {"mergeable", passes::FindMergeableAtomics, kSetsState},
    {"builtins", passes::BindBuiltins, kSetsState},
    {"row-walks", passes::UnrollRowWalks},  // Before the gang's width is chosen by what the loops load.
    {"gangs", passes::ChooseGangs, kSetsState},
    {"versions", VersionLoops},
    {"private-arrays", passes::PlacePrivateArrays},  // Their layout depends on the gang's width.
    {"control", passes::CanonicalizeControl, kBuildsMuch},
    {"vectorize", passes::Vectorize, kBuildsMuch},
    {"tidy", Tidy},  // So that only what is really needed is saved at barriers.
    {"packs", passes::PackTiles, kBuildsMuch},
    {"barriers", passes::SplitAtBarriers, kBuildsMuch},
    {"blocks", passes::LoopOverBlocks},
    {"atomics", passes::MergeAtomics},
    {"vector-math", LinkMath},
    {"pieces", passes::OutlinePieces, kBuildsMuch},  // Before LLVM's passes, which are slow on long functions.
    {"optimize", Optimize},  // Late, so that it can hoist out of the loops over gangs and blocks.
    {"gathers", passes::DefineGatherIndices},
    {"masks", passes::HideMasks},  // Last: the optimiser must still see the masks.
};

}  // namespace

absl::StatusOr<DeviceCode> Generate(llvm::Module& module, const Signature&, const Shape& block,
                                    const DeviceInfo& device, ImageForm form, const hub::RunOptions& run) {
  HYB_ASSIGN_OR_RETURN(const Target target, Target::For(device));
  const hub::PrepareOptions options = {
      .device = device.id(),
      .block = block,
      .fused_fma16 = false,
      .fused_fma32 = target.fuses_fma(),
      .fused_fma64 = target.fuses_fma(),
      .fusion = {.widths = target.fuses_fma() ? 32U + 64U : 0U},
      .warps_take_turns = true,
      .has_gangs = true,
      .keeps_math = [&](std::string_view name) { return math::HasVectorMath(name, target.isa()); }};
  HYB_ASSIGN_OR_RETURN(hub::Prepared prepared, hub::Prepare(module, options, run));

  passes::Unit unit{.module = module, .target = target, .block = block, .function = prepared.kernel};
  const bool waits = prepared.kernel->hasFnAttribute(hub::kWaitsForBlocks);
  std::string image;
  const auto emit = [&]() -> absl::Status {
    if (waits) llvm::GlobalAlias::create(abi::cpu::kWaitsSymbol, module.getFunction(abi::cpu::kEntrySymbol));
    HYB_ASSIGN_OR_RETURN(image, form == ImageForm::kListing ? target.EmitAssembly(module) : target.EmitObject(module));
    return absl::OkStatus();
  };
  const hub::Pipeline<passes::Unit> pipeline = {"simd", kPasses, passes::Promises()};
  HYB_RETURN_IF_ERROR(hub::Run(pipeline, unit, module, run, emit));
  return DeviceCode{.image = std::move(image),
                    .properties = CpuProperties{.scratch_bytes = unit.scratch_bytes},
                    .static_shared_bytes = static_cast<std::uint32_t>(unit.static_shared_bytes),
                    .reports = prepared.reports,
                    .prints = prepared.prints,
                    .report_texts = std::move(prepared.report_texts)};
}

}  // namespace hyb::back::simd
