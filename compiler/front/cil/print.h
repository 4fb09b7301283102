// From statements to a CUDA source.
#pragma once

#include <span>
#include <string>

#include "compiler/front/cil/body.h"
#include "compiler/front/cil/program.h"

namespace hyb::front::cil {

std::string Print(const Program& program, std::span<const Body> bodies);

}  // namespace hyb::front::cil
