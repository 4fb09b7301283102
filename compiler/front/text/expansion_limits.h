// A few lines of macros or includes can stand for more text than any machine holds.
#pragma once

#include <clang/Lex/Preprocessor.h>

namespace hyb::front::text {

// Makes `preprocessor` report an error, and expand no further, once macros or includes have passed their limit.
// `scale` multiplies the limit on macros.
void LimitExpansion(clang::Preprocessor& preprocessor, unsigned scale = 1);

}  // namespace hyb::front::text
