#include "compiler/host/capture.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/front/cuda/parse/invocation.h"
#include "compiler/host/pass.h"

namespace hyb::host {
namespace {

namespace cuda = front::cuda;

}  // namespace

Source SettingsOf(const clang::CompilerInvocation& host) {
  const clang::LangOptions& language = host.getLangOpts();
  Source source{.main = {NormalPath(host.getFrontendOpts().Inputs.front().getFile())},
                .standard = clang::LangStandard::getLangStandardForKind(language.LangStd).getName(),
                .unit = Unit()};
  std::vector<std::string>& system = source.unit->system_directories;
  std::multimap<clang::frontend::IncludeDirGroup, std::string> folders;
  for (const clang::HeaderSearchOptions::Entry& entry : host.getHeaderSearchOpts().UserEntries) {
    if (entry.Group == clang::frontend::CSystem || !llvm::sys::fs::is_directory(entry.Path)) continue;
    folders.emplace(
        entry.Group == clang::frontend::After ? entry.Group : std::min(entry.Group, clang::frontend::System),
        entry.Path);
  }
  for (const auto& [group, path] : folders) {
    // The compiler's own folders are given with ".." behind links.
    llvm::SmallString<128> real;
    std::ignore = llvm::sys::fs::real_path(path, real);
    (group < clang::frontend::System ? source.include_directories : system).emplace_back(real);
  }
  for (const auto& [text, is_removal] : host.getPreprocessorOpts().Macros) {
    const auto [name, value] = llvm::StringRef(text).split('=');
    std::erase_if(source.defines, [&](const Define& define) { return define.name == name; });
    const auto is_dialects = [&](llvm::StringRef option) { return option.consume_front("-D") && option == text; };
    if (!is_removal && llvm::none_of(cuda::DialectOptions(), is_dialects))
      source.defines.push_back({name.str(), name.size() == text.size() ? "1" : value.str()});
  }
  if (language.OpenMP != 0) source.defines.push_back({"_OPENMP", "202011"});
  for (const std::string& path : host.getPreprocessorOpts().Includes)
    source.unit->forced_includes.push_back(llvm::sys::fs::exists(path) ? NormalPath(path) : path);
  return source;
}

absl::Status Capture(const llvm::IntrusiveRefCntPtr<Files>& files, Source& source) {
  HYB_ASSIGN_OR_RETURN(const auto invocation, cuda::MakeInvocation(source));
  llvm::append_range(invocation->getPreprocessorOpts().Includes, source.unit->forced_includes);
  auto action = std::make_unique<clang::PreprocessOnlyAction>();
  HYB_RETURN_IF_ERROR(
      RunPass(invocation, cuda::JobHeader(source, DeviceKind::kCpu), files, std::move(action)).status());

  for (const auto& [path, read] : files->read()) {
    if (path == source.main.path) {
      source.main.content = read.content;
    } else if (const std::string* first = files->FirstNameOf(path)) {
      // On the server they would be two files, and `#pragma once` would not hold.
      source.headers.push_back({path, fmt::format("#include \"{}\"\n", *first)});
    } else {
      source.headers.push_back(
          {path, cuda::IsSystemHeader(source, path) ? WithoutComments(read.content) : read.content});
    }
  }
  return absl::OkStatus();
}

}  // namespace hyb::host
