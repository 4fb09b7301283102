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
  unit.optimizer.Run(unit.kernel,
                     "sroa<modify-cfg>,gvn,sccp,instcombine<no-verify-fixpoint>,correlated-propagation,dse,"
                     "loop-mssa(licm<allowspeculation>,loop-deletion),adce,simplifycfg,"
                     "instcombine<no-verify-fixpoint>");
  return absl::OkStatus();
}

}  // namespace hyb::hub::passes
