#include "compiler/hub/prepare.h"

#include <utility>

#include "compiler/hub/blocks/blocks.h"
#include "compiler/hub/dump.h"
#include "compiler/hub/early_calls.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"
#include "compiler/hub/variants/variants.h"
#include "compiler/hub/waits/named_barriers.h"

namespace hyb::hub {
namespace {

absl::Status ThreadState(passes::Unit& unit) {
  LowerThreadState(unit.kernel);
  return absl::OkStatus();
}

// A plan for block memory may move the shared memory that a load reads.
absl::Status Tiles(passes::Unit& unit) {
  TileOperations kept = unit.options.keeps_tiles;
  if (blocks::PlanOf(unit.module)) {
    kept.reset(static_cast<int>(TileOperation::kLoadRows)).reset(static_cast<int>(TileOperation::kLoadColumns));
  }
  OfferTiles(unit.module, kept);
  return absl::OkStatus();
}

absl::Status TileLoads(passes::Unit& unit) {
  ChooseTileLoads(unit.kernel);
  return absl::OkStatus();
}

absl::Status BarrierCounts(passes::Unit& unit) {
  if (!unit.options.schedules_threads) CheckBarrierCounts(unit.kernel);
  return absl::OkStatus();
}

absl::Status NamedBarriers(passes::Unit& unit) {
  if (!unit.options.schedules_threads && unit.options.block) LowerNamedBarriers(unit.kernel, *unit.options.block);
  return absl::OkStatus();
}

constexpr Pass<passes::Unit> kPasses[] = {
    {"normalize", passes::Normalize},
    {"tiles", Tiles},
    {"indirect-calls", passes::ResolveIndirectCalls},
    {"recursion", passes::LowerRecursion},
    {"inline", passes::InlineCalls},
    {"tile-loads", TileLoads},
    {"thread-state", ThreadState},
    {"barrier-counts", BarrierCounts},  // While a trap can still become a report.
    {"reports", passes::LowerReports},
    {"indices", passes::SpecializeIndices},
    {"address-spaces", passes::ResolveAddressSpaces},  // Before the optimiser merges shared and global accesses.
    {"volatile", passes::OrderVolatileAccesses},       // Before it reshapes the branches round them.
    {"broadcasts", passes::ProtectBroadcasts},         // Before it moves a read away from its barrier.
    {"simplify", passes::Simplify},                    // While equal math calls are still easy to see.
    {"canonical-math", passes::CanonicalizeMath},
    {"link-math", passes::LinkMath},
    {"inline-math", passes::InlineCalls},  // Before unrolling, which has to know what an iteration costs.
    {"unroll", passes::UnrollLoops},
    {"address-spaces", passes::ResolveAddressSpaces},  // For the pointers that were in private arrays.
    {"optimize", passes::Optimize},
    {"hoist-checks", passes::HoistChecks},  // Once indices are simple, and what they are compared with is invariant.
    {"checks", passes::LowerChecks},
    {"pin-floats", variants::PinFloats},
    {"specialize", variants::Specialize},               // After all that decides a rounding, or adds a report's text.
    {"address-tables", passes::LocalizeAddressTables},  // Only those that folding has left.
    {"address-spaces", passes::ResolveAddressSpaces},
    {"named-barriers", NamedBarriers},      // Once their numbers and counts are known, if they can be.
    {"refuse", passes::RefuseUnsupported},  // Late, so that dead code is no obstacle.
    {"strip", passes::StripHints},
    {"block-memory", blocks::UseBlockMemory},  // Late, so that it saves only what is really needed.
    {"reducible", passes::MakeReducible},      // So that every cycle is a loop.
    {"waits", passes::LetThreadsWait},         // After the optimiser, which would undo it.
    {"reducible", passes::MakeReducible, {.always_verified = true}},  // Last: simplifying could undo it.
};

}  // namespace

absl::StatusOr<Prepared> Prepare(llvm::Module& module, const PrepareOptions& options, const RunOptions& run) {
  Dump("input", module);
  llvm::Function* kernel = module.getFunction(kKernelName);
  if (kernel == nullptr || kernel->isDeclaration()) return Internal("the front end left no kernel");
  HYB_RETURN_IF_ERROR(VerifyValidity(module, "the front end"));

  passes::Unit unit{.module = module, .kernel = *kernel, .options = options};
  HYB_RETURN_IF_ERROR(Run(Pipeline<passes::Unit>{"hub", kPasses, passes::Promises()}, unit, module, run));
  return Prepared{.kernel = kernel,
                  .takes_turns = unit.takes_turns,
                  .reports = module.getFunction(NameOf(Intrinsic::kReportBuffer)) != nullptr,
                  .prints = unit.prints,
                  .report_texts = std::move(unit.report_texts)};
}

}  // namespace hyb::hub
