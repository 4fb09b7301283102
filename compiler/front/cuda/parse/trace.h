// What the preprocessor did with a client's files.
#pragma once

#include <clang/Basic/SourceLocation.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/Token.h>

#include <string>
#include <vector>

namespace hyb::front::cuda {

struct Trace {
  // An #include of a header that the client did not submit.
  struct Include {
    std::string name;
    clang::CharSourceRange range;  // The whole directive.
    bool found = false;
  };

  std::vector<clang::Token> tokens;  // As the parser got them: after macros, and in order.
  std::vector<Include> includes;
  std::vector<std::string> indirect_includes;           // What those headers of hyb's include in turn.
  std::vector<clang::SourceRange> other_architectures;  // Skipped by a condition on __CUDA_ARCH__.
};

// Whether `location`, or the macro use that it comes from, lies in one of the client's files.
bool IsSubmitted(const clang::SourceManager& sources, clang::SourceLocation location);

// The identifiers and keywords in `range`, as the file spells them.
std::vector<clang::Token> IdentifiersIn(const clang::Preprocessor& preprocessor, clang::SourceRange range);

// nvcc reads its preprocessor's output again, and so takes `#define UNROLL #pragma unroll`. It is only a hint.
void AllowPragmasInMacros(clang::Preprocessor& preprocessor);

// Makes `preprocessor` fill `trace`, and pass over the missing headers of known libraries. Any other might
// have changed what a kernel means.
void Record(clang::Preprocessor& preprocessor, Trace& trace);

}  // namespace hyb::front::cuda
