// From a method's stack code to statements.
#pragma once

#include "compiler/front/cil/body.h"
#include "compiler/front/cil/program.h"

namespace hyb::front::cil {

// Refuses code whose stack does not have the types that its instructions need. An intrinsic has no blocks.
absl::StatusOr<Body> Read(const Program& program, const il::Method& method);

}  // namespace hyb::front::cil
