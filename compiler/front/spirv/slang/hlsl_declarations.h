// HLSL's declarations that Slang lacks, or reads in another way.
#pragma once

#include <string>

#include "compiler/front/spirv/slang/tokens.h"

namespace hyb::front::spirv {

// DXC ignores [numthreads] on a function that returns a value, and Slang crashes.
void DropStrayThreadCounts(Tokens& tokens);

// Gives each structured buffer `x` whose counter is used a buffer `x_count`. Returns text to follow the tokens.
std::string SupplyCounters(Tokens& tokens);

// A plain enum converts to any number, so it becomes integer constants. Overloads then cannot tell it from an int.
void SpellEnumsAsConstants(Tokens& tokens);

// `Buffer` is `Buffer<float4>`.
void SpellDefaultElements(Tokens& tokens);

}  // namespace hyb::front::spirv
