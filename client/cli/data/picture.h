// Converts between an image's texels and a PNG's samples, which are fractions unless the format has integers.
#pragma once

#include <string>

#include "base/images/image.h"
#include "client/cli/data/array.h"

namespace hyb::cli {

// `picture` has the format's channels.
std::string FromPicture(const Array& picture, image::Format format);

// Refuses an image that is more than one plane.
void CheckPicture(const image::Layout& layout);

// For an array of texels. Floats are clamped to 0 and 1. Fractions and integers of over 8 bits get 16.
Array ToPicture(const Array& texels);

// `bytes` holds the first level. Each later texel is the mean of those that it covers, or for integers their first.
void AppendLevels(const image::Layout& layout, std::string& bytes);

}  // namespace hyb::cli
