// One run of clang over the user's files.
#pragma once

#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Frontend/FrontendAction.h>

#include <memory>
#include <string>

#include "base/source.h"
#include "base/status.h"
#include "compiler/host/files.h"

namespace hyb::host {

// hyb's prelude and then `job` are read before all else. Returns the warnings, or fails with the errors.
absl::StatusOr<std::string> RunPass(std::shared_ptr<clang::CompilerInvocation> invocation, const SourceFile& job,
                                    const llvm::IntrusiveRefCntPtr<Files>& files,
                                    std::unique_ptr<clang::FrontendAction> action);

}  // namespace hyb::host
