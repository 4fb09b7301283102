// Gives a value from the command line the layout of a shader's image.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/images/image.h"
#include "client/cli/data/array.h"
#include "client/cli/data/value.h"

namespace hyb::cli {

struct ImageOptions {
  std::optional<image::Format> format;      // By default the shader's, else one that suits the value.
  std::optional<std::uint32_t> levels = 1;  // Empty for all that there can be.
};

struct Texels {
  image::Layout layout;
  std::string bytes;  // Empty for zeros.
};

// A table must have been read into a list. `limit` is the device's, in bytes.
Texels ToTexels(const Value& value, const image::Resource& resource, const ImageOptions& options, std::uint64_t limit);

// Zeros with the sides of `model`.
Texels TexelsLike(const image::Layout& model, const image::Resource& resource, const ImageOptions& options);

// The dtype and shape of one level as it is stored, with no bytes yet.
Array ArrayFor(const image::Layout& level, bool arrayed);

}  // namespace hyb::cli
