// The files that clang may see.
#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <span>
#include <string>
#include <vector>

#include "base/embedded_file.h"
#include "base/source.h"

namespace hyb::front::cuda {

// Where the file system has the file of hyb's own that #include calls `name`.
std::string BuiltInPath(std::string_view name);

// Its folder `cccl` has the CUB, Thrust and libcu++ of hybcc's toolkit.
std::string ToolkitHeaders();

// Holds `files`, hyb's and clang's headers, `built_in` beside those, and of the real file system only CCCL and the C
// and C++ libraries' headers. A path of `files` may be absolute, or start with "..". Of two files with one path, the
// first counts.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> MakeFileSystem(std::span<const SourceFile> files,
                                                               std::span<const EmbeddedFile> built_in = {});

// The same over any file system, and with no files of a client's.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> WithBuiltIn(llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> base,
                                                            std::span<const EmbeddedFile> built_in = {});

// Whether the unit's header at `path` is one of its system directories, and of none of its own.
bool IsSystemHeader(const Source& unit, const std::string& path);

// Where the system's headers for `source` are, in the order of search.
std::vector<std::string> SystemIncludeDirectories(const Source& source);

}  // namespace hyb::front::cuda
