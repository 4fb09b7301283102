// HLSL is mostly written on Windows, where an #include may have backslashes and any case.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace hyb::inline client::detail {

// The one file that Windows would open for `name` in `folder`, if there is exactly one.
std::optional<std::filesystem::path> FindAsOnWindows(std::filesystem::path folder, std::string_view name);

}  // namespace hyb::inline client::detail
