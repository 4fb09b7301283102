#include "client/cpp/windows_paths.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <string>
#include <vector>

namespace hyb::inline client::detail {

namespace fs = std::filesystem;

std::optional<fs::path> FindAsOnWindows(fs::path folder, std::string_view name) {
  std::string slashed(name);
  std::ranges::replace(slashed, '\\', '/');
  std::error_code ignored;
  for (const fs::path& part : fs::path(slashed)) {
    if (fs::exists(folder / part, ignored)) {
      folder /= part;
      continue;
    }
    std::vector<fs::path> alike;
    for (const fs::path& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
      if (absl::EqualsIgnoreCase(entry.filename().string(), part.string())) alike.push_back(entry.filename());
    }
    if (alike.size() != 1) return std::nullopt;
    folder /= alike.front();
  }
  return fs::is_regular_file(folder, ignored) ? std::optional(folder) : std::nullopt;
}

}  // namespace hyb::inline client::detail
