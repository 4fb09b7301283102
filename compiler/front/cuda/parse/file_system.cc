#include "compiler/front/cuda/parse/file_system.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include <algorithm>

#include "base/installation.h"
#include "compiler/front/cuda/parse/embedded.h"
#include "compiler/front/cuda/parse/libraries.h"
#include "compiler/front/text/submitted_files.h"
#include "compiler/hub/diagnostics.h"
#include "shaders/embedded.h"

namespace hyb::front::cuda {
namespace {

constexpr llvm::StringLiteral kSystemRoot = "/usr/include";

std::string ClangRoot() { return BuiltInPath("clang/"); }

// The real file system, as far as it lies below kSystemRoot, or is CCCL.
class SystemHeaders final : public llvm::vfs::FileSystem {
 public:
  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    const std::optional<std::string> admitted = Admit(path);
    if (!admitted) return Absent();
    return real_->status(*admitted);
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const std::optional<std::string> admitted = Admit(path);
    if (!admitted) return Absent();
    return real_->openFileForRead(*admitted);
  }

  llvm::vfs::directory_iterator dir_begin(const llvm::Twine& /*path*/, std::error_code& error) override {
    error = Absent();
    return {};
  }

  std::error_code setCurrentWorkingDirectory(const llvm::Twine& path) override {
    working_directory_ = path.str();
    return {};
  }

  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return working_directory_; }

 private:
  static std::error_code Absent() { return std::make_error_code(std::errc::no_such_file_or_directory); }

  // hybcc's toolkit has CCCL beside other headers, and CUDA 13's has it in a folder of its own.
  static std::optional<std::string> AdmitCccl(llvm::StringRef below) {
    static const std::string kToolkit = ProgramFolder().parent_path() / HYB_TOOLKIT;
    static const std::string kFolder = kToolkit + "/include";
    // clang would search only one of two folders that are the same.
    if (below.empty()) return kToolkit;
    if (below == "/cccl") return kFolder;
    if (!below.consume_front("/cccl/") || !llvm::is_contained({"cub", "cuda", "nv", "thrust"}, below.split('/').first))
      return std::nullopt;
    return fmt::format("{}/{}", kFolder, below.str());
  }

  // The path to open in place of `path`. It has no "..", which could lead out through a symbolic link.
  static std::optional<std::string> Admit(const llvm::Twine& path) {
    llvm::SmallString<128> normal;
    path.toVector(normal);
    llvm::sys::path::remove_dots(normal, /*remove_dot_dot=*/true);
    llvm::StringRef below = normal;
    if (below.consume_front(ToolkitHeaders())) return AdmitCccl(below);
    if (!below.consume_front(kSystemRoot) || !(below.empty() || below.consume_front("/"))) return std::nullopt;
    // What else a host has installed there, a CUDA toolkit above all, must not change what a source means.
    const Library library = LibraryOf(below);
    if (library == Library::kHost || library == Library::kDevice) return std::nullopt;
    return std::string(normal);
  }

  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> real_ = llvm::vfs::getRealFileSystem();
  std::string working_directory_ = "/";
};

// The newest libstdc++ that is installed, or 0.
unsigned CppLibraryVersion() {
  unsigned newest = 0;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator entry(kSystemRoot + "/c++", error), end; !error && entry != end;
       entry.increment(error)) {
    unsigned version = 0;
    const bool numbered = !llvm::sys::path::filename(entry->path()).getAsInteger(10, version);
    if (numbered && llvm::sys::fs::exists(entry->path() + "/cstddef")) newest = std::max(newest, version);
  }
  return newest;
}

}  // namespace

std::string BuiltInPath(std::string_view name) { return fmt::format("{}{}", hub::kHeaderRoot, name); }

std::string ToolkitHeaders() { return BuiltInPath("toolkit"); }

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> MakeFileSystem(std::span<const SourceFile> files,
                                                               std::span<const EmbeddedFile> built_in) {
  const auto submitted = text::InMemory(files);
  const auto all = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::makeIntrusiveRefCnt<SystemHeaders>());
  const std::string directory = *submitted->getCurrentWorkingDirectory();
  all->pushOverlay(submitted);
  std::ignore = all->setCurrentWorkingDirectory(directory);
  return WithBuiltIn(all, built_in);
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> WithBuiltIn(llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> base,
                                                            std::span<const EmbeddedFile> built_in) {
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto all = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(std::move(base));
  all->pushOverlay(memory);
  const auto embed = [&](std::string_view root, std::span<const EmbeddedFile> headers) {
    for (const EmbeddedFile& header : headers) {
      memory->addFile(fmt::format("{}{}", root, header.name), 0, llvm::MemoryBuffer::getMemBuffer(header.content));
    }
  };
  embed(hub::kHeaderRoot, shaders::Headers());
  embed(hub::kHeaderRoot, built_in);
  embed(ClangRoot(), ClangHeaders());
  return all;
}

bool IsSystemHeader(const Source& unit, const std::string& path) {
  const auto holds_it = [&](const std::string& directory) { return path.starts_with(directory + '/'); };
  return llvm::any_of(unit.unit->system_directories, holds_it) && llvm::none_of(unit.include_directories, holds_it);
}

std::vector<std::string> SystemIncludeDirectories(const Source& source) {
  std::vector<std::string> directories = {std::string(hub::kHeaderRoot)};
  if (source.unit) {
    llvm::append_range(directories, source.unit->system_directories);
    return directories;
  }
  const std::string root = kSystemRoot.str();
  const std::string multiarch = llvm::Triple(llvm::sys::getProcessTriple()).getArchName().str() + "-linux-gnu";
  if (const unsigned version = CppLibraryVersion(); version != 0) {
    directories.push_back(fmt::format("{}/c++/{}", root, version));
    directories.push_back(fmt::format("{}/{}/c++/{}", root, multiarch, version));
    directories.push_back(fmt::format("{}/c++/{}/backward", root, version));
  }
  directories.insert(directories.end(), {ClangRoot(), fmt::format("{}/{}", root, multiarch), root});
  return directories;
}

}  // namespace hyb::front::cuda
