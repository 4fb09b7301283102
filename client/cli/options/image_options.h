// What follows NAME= in --image and --sampler. Both throw a UsageError.
#pragma once

#include <hyb/image.h>

#include <string_view>

#include "client/cli/data/texels.h"

namespace hyb::cli {

// "rgba16f", "levels=4", "rgba8_srgb,levels=all".
ImageOptions ParseImageOptions(std::string_view text);

// "nearest,repeat", "border=1:1:1:1,compare=less".
Sampler ParseSampler(std::string_view text);

}  // namespace hyb::cli
