// Gathers what the server needs to compile a unit's device code.
#pragma once

#include <clang/Frontend/CompilerInvocation.h>

#include "base/source.h"
#include "base/status.h"
#include "compiler/host/files.h"

namespace hyb::host {

// The file and settings of `host`, the invocation for the host side, with no content yet.
Source SettingsOf(const clang::CompilerInvocation& host);

// Preprocesses `source` for the device, and gives it every file that this opens. A system's header loses its comments.
absl::Status Capture(const llvm::IntrusiveRefCntPtr<Files>& files, Source& source);

}  // namespace hyb::host
