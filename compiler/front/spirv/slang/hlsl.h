// HLSL 2021 in Slang's language, which differs from it in a few places.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "compiler/front/spirv/slang/slang.h"
#include "compiler/front/text/preprocess.h"

namespace hyb::front::spirv {

class Hlsl {
 public:
  // Refuses, by its line, what Slang would give another meaning and nothing here can repair. With
  // `narrow_minimums`, `min16float` and its kin have 16 bits.
  static absl::StatusOr<Hlsl> Translate(text::Preprocessed preprocessed, bool narrow_minimums);

  std::string Text() const;
  bool row_major() const { return row_major_; }

  // Any method of HLSL's may change its object, while Slang's must say so. Marks those that `messages` show to need it,
  // and returns whether there were any.
  bool MarkMutatingMethods(std::span<const SlangMessage> messages);

  // Adds what would slow down the shaders that compile without it. False if it
  // has.
  bool BeLenient();

 private:
  explicit Hlsl(text::Preprocessed preprocessed) : code_(std::move(preprocessed)) {}

  absl::Status ReadPragmas();

  text::Preprocessed code_;
  std::string epilogue_;
  bool lenient_ = false;
  bool row_major_ = false;
};

}  // namespace hyb::front::spirv
