// Checks an argument for a shader's image or sampler, and makes its slot.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/images/image.h"
#include "hyb/v1/command.pb.h"

namespace hyb::server {

struct CheckedImage {
  std::string slot;                                  // Without the address.
  std::map<std::uint32_t, std::uint64_t> constants;  // For the variant.
  std::optional<image::Layout> layout;               // Empty for a sampler, and for a null image.
};

absl::StatusOr<image::Layout> CheckLayout(const v1::ImageLayout& layout);

// `offset` is the parameter's. The error completes "argument 'x' of f is image2D, but ...".
absl::StatusOr<CheckedImage> CheckImage(const v1::Argument& argument, const image::Resource& resource,
                                        std::uint32_t offset);

}  // namespace hyb::server
