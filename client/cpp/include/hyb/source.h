// What is compiled.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace hyb::inline client {

// The values are those of hyb.v1.Language.
enum class SourceLanguage {
  kByPath,  // By the extension: .cu, .cuh, .comp, .glsl, .hlsl, .slang, .spv or .cil. Without a path, CUDA.
  kCuda,
  kGlsl,
  kHlsl,
  kSpirv,
  kSlang,
  kCil,
};

// Paths are names, for diagnostics and #include. The server never opens them.
struct SourceCode {
  std::string text;  // For SPIR-V, its bytes.
  SourceLanguage language = SourceLanguage::kByPath;
  std::string path;
  std::map<std::string, std::string> headers;  // Their text by path.
  std::vector<std::string> include_directories;
  std::vector<std::string> defines;  // "NAME" or "NAME=VALUE".
  std::string standard;              // CUDA C++: "c++17" (the default) or "c++20".
  bool fast_math = false;            // Allows the looser math of nvcc's --use_fast_math.
  bool check = false;                // Runs kernels under the checker, on the CPU. Its warnings go to standard error.
};

// `settings` with the path and text of `file`, and with each header that it may include from beside itself or from
// the include directories. Both sides of an #if count, since the server decides which is taken.
SourceCode ReadSource(const std::filesystem::path& file, SourceCode settings = {});

}  // namespace hyb::inline client
