// A program as a client submits it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hyb {

// The values are those of hyb.v1.Language.
enum class Language : std::uint8_t { kCuda = 1, kGlsl, kHlsl, kSpirv, kSlang, kCil };

// By the extension: .cu, .cuh, .comp, .glsl, .hlsl, .slang, .spv or .cil.
std::optional<Language> LanguageOfPath(std::string_view path);

// The name of a source that has none: "kernel.cu".
std::string DefaultPath(Language language);

struct SourceFile {
  std::string path;  // The name in diagnostics and for #include. It never names a file of the server's.
  std::string content;
};

struct Define {
  std::string name;
  std::string value;
};

struct Source;

// What a file of a whole program has besides (hyb.v1.Unit).
struct Unit {
  std::vector<std::string> system_directories;
  std::vector<std::string> forced_includes;
  bool relocatable = false;
  std::vector<Source> linked;
};

// `#include "x"` looks beside the including file and then in `include_directories`; `#include <x>` in the latter
// alone. Both compare lexically normalised paths, which may be absolute or start with "..".
struct Source {
  Language language = Language::kCuda;
  SourceFile main;
  std::vector<SourceFile> headers;
  std::vector<std::string> include_directories;
  std::vector<Define> defines;
  std::string standard;  // CUDA C++: "c++17" (also when empty), "c++20", ...
  bool fast_math = false;
  std::optional<Unit> unit;
};

}  // namespace hyb
