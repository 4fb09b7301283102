// Few drivers guard a cooperative matrix at the end of a buffer, as they do a scalar.
#pragma once

#include "compiler/back/shader/editor.h"

namespace hyb::back::shader {

// Afterwards a matrix that does not lie wholly inside its buffer is loaded or stored element by element. Unavailable
// for a pointer that cannot be traced to the array at a buffer's end.
absl::Status GuardMatrices(Editor& editor);

}  // namespace hyb::back::shader
