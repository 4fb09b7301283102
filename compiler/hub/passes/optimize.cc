#include "compiler/hub/passes/passes.h"

namespace hyb::hub::passes {

// These are LLVM's scalar passes less those that a back end would have to undo: reassociation loses the proof that
// an index does not overflow, the induction-variable passes invent odd integer widths, and hoisting or sinking the
// common code of two branches hides which memory an access is to.
absl::Status Simplify(Unit& unit) {
  unit.optimizer.Run(unit.kernel, "sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg");
  return absl::OkStatus();
}

absl::Status Optimize(Unit& unit) {
  // Removing a partial redundancy leaves a phi where lanes meet again, and to a gang that is no longer a regular index.
  const char* const numbering = unit.options.has_gangs ? "gvn<no-pre>" : "gvn";
  unit.optimizer.Run(unit.kernel,
                     fmt::format("sroa<modify-cfg>,{},sccp,instcombine<no-verify-fixpoint>,correlated-propagation,dse,"
                                 "loop-mssa(licm<allowspeculation>,loop-deletion),adce,simplifycfg,"
                                 "instcombine<no-verify-fixpoint>",
                                 numbering));
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
