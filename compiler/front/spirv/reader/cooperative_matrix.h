// SPV_KHR_cooperative_matrix: matrices that a subgroup holds.
//
// To the other families such a matrix is the vector of one lane's elements, so they do all that goes element by
// element.
#pragma once

#include "compiler/front/spirv/reader/families.h"

namespace hyb::front::spirv {

void DeclareCooperativeMatrix(Reader& reader, const Instruction& it);

// It comes before the other families, as it also builds a matrix of one number.
Result ReadCooperativeMatrix(Reader& reader, const Instruction& it);

}  // namespace hyb::front::spirv
