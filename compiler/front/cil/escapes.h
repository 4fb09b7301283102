// Which objects can live in the frame of the method that makes them. Nothing collects the heap, and what is in a frame
// can go into registers.
#pragma once

#include <span>

#include "compiler/front/cil/body.h"

namespace hyb::front::cil {

// `bodies` are the program's, in its order. Sets what body.h says that it sets.
void FindEscapes(std::span<Body> bodies);

}  // namespace hyb::front::cil
