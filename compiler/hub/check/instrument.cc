#include "compiler/hub/check/instrument.h"

#include <llvm/Transforms/Utils/Local.h>

#include <optional>
#include <utility>

#include "compiler/hub/blocks/blocks.h"
#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/check/steps.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"
#include "compiler/hub/recursion.h"

namespace hyb::hub::check {
namespace {

struct Checking {
  passes::Unit unit;
  const Signature& signature;
  std::optional<Probes> probes;
};

template <auto kPass>
absl::Status OfPrepare(Checking& checking) {
  return kPass(checking.unit);
}

absl::Status Hold(Checking& checking) {
  HoldAccesses(checking.unit.module);
  MarkHeapCalls(checking.unit.module);
  WantFrameVariablesMarked(checking.unit.module);
  return absl::OkStatus();
}

absl::Status Release(Checking& checking) {
  ReleaseAccesses(checking.unit.module);
  llvm::removeUnreachableBlocks(checking.unit.kernel);
  return absl::OkStatus();
}

absl::Status StartProbes(Checking& checking) {
  llvm::Function& kernel = checking.unit.kernel;
  // Probes make a loop many times its size, so no request to unroll it holds any longer.
  for (llvm::BasicBlock& block : kernel) block.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
  const bool has_phases = !blocks::CallsTo(blocks::kGridBarrier, kernel).empty() ||
                          !blocks::CallsTo(blocks::kClusterBarrier, kernel).empty();
  const bool maps = !blocks::CallsTo(blocks::kClusterMap, kernel).empty();
  const bool blocks_alike = !has_phases && !maps && !HasNamedBarriers(kernel) && BlocksAreAlike(kernel);
  abi::check::Plan& plan = checking.probes.emplace(kernel).plan();
  plan.blocks_alike = blocks_alike;
  plan.has_phases = has_phases;
  if (const auto memory = blocks::PlanOf(checking.unit.module); memory && maps) {
    plan.maps_shared_memory = true;
    plan.header_at = memory->header_at;
  }
  return absl::OkStatus();
}

template <auto kWatch>
absl::Status Watch(Checking& checking) {
  kWatch(*checking.probes);
  return absl::OkStatus();
}

absl::Status Guard(Checking& checking) {
  GuardAccesses(*checking.probes, checking.signature);
  return absl::OkStatus();
}

constexpr Pass<Checking> kPasses[] = {
    {"normalize", OfPrepare<passes::Normalize>},
    {"indirect-calls", OfPrepare<passes::ResolveIndirectCalls>},
    {"hold", Hold},  // Inlining simplifies, which could delete a wrong access.
    {"recursion", OfPrepare<passes::LowerRecursion>},
    {"inline", OfPrepare<passes::InlineCalls>},
    {"release", Release},
    {"probes", StartProbes, {.sets_state = true}},
    {"barriers", Watch<WatchBarriers>},  // Before the others: the barriers' sites have the lowest numbers.
    {"warps", Watch<WatchWarpOperations>},
    {"named-barriers", Watch<WatchNamedBarriers>},  // After the warps, as it adds a ballot.
    {"accesses", Guard},
    {"heap", Watch<WatchHeap>},  // Last: no block may skip these probes.
};

}  // namespace

absl::StatusOr<abi::check::Plan> Instrument(llvm::Module& module, const Signature& signature, const RunOptions& run) {
  const PrepareOptions options;
  Checking checking{{.module = module, .kernel = *module.getFunction(kKernelName), .options = options}, signature};
  HYB_RETURN_IF_ERROR(Run(Pipeline<Checking>{"check", kPasses}, checking, module, run));
  return checking.probes ? std::move(checking.probes->plan()) : abi::check::Plan();
}

bool IsCheckerCall(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->hasFnAttr(Probes::kAttribute);
}

}  // namespace hyb::hub::check
