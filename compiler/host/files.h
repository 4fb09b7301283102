// The user's files, as the passes over one unit read them.
#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>
#include <vector>

namespace hyb::host {

// Absolute, and with no "." or "..".
std::string NormalPath(llvm::StringRef path);

// The real file system, which remembers what was read from it. It also joins launches that are written `<< <a, b>> >`,
// as some editors leave them, and it lacks the headers of an installed CUDA toolkit.
class Files final : public llvm::vfs::ProxyFileSystem {
 public:
  struct Read {
    std::string path;  // As it was last asked for.
    std::string content;
  };

  Files() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override;

  // By their normal paths. A change here is what later passes read.
  std::map<std::string, Read>& read() { return read_; }
  // The normal path by which a file was first opened, if that is not `path`.
  const std::string* FirstNameOf(const std::string& path) const;

 private:
  std::map<std::string, Read> read_;
  std::map<llvm::sys::fs::UniqueID, std::string> first_names_;
  std::map<std::string, std::string> other_names_;
};

// `text` with blanks for its comments, and every token on its line.
std::string WithoutComments(const std::string& text);

}  // namespace hyb::host
