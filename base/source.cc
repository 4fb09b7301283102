#include "base/source.h"

#include <algorithm>
#include <array>

namespace hyb {
namespace {

struct Extension {
  std::string_view text;
  Language language;
};

constexpr std::array<Extension, 8> kExtensions = {{
    {".cu", Language::kCuda},
    {".cuh", Language::kCuda},
    {".comp", Language::kGlsl},
    {".glsl", Language::kGlsl},
    {".hlsl", Language::kHlsl},
    {".slang", Language::kSlang},
    {".spv", Language::kSpirv},
    {".cil", Language::kCil},
}};

}  // namespace

std::optional<Language> LanguageOfPath(std::string_view path) {
  for (const Extension& extension : kExtensions) {
    if (path.ends_with(extension.text)) return extension.language;
  }
  return std::nullopt;
}

std::string DefaultPath(Language language) {
  return "kernel" + std::string(std::ranges::find(kExtensions, language, &Extension::language)->text);
}

}  // namespace hyb
