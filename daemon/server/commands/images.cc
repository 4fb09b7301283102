#include "daemon/server/commands/images.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace hyb::server {
namespace {

using abi::image::ImageSlot;
using abi::image::Mode;
using abi::image::SamplerSlot;

constexpr float kNoLevelBound = 1000;

absl::StatusOr<Mode> ModeOf(const v1::Sampler& sampler) {
  using Message = v1::Sampler;
  const std::array addresses = {sampler.address_x(), sampler.address_y(), sampler.address_z()};
  const std::array filters = {sampler.mag_filter(), sampler.min_filter(), sampler.mip_filter()};
  if (!std::ranges::all_of(addresses, Message::Address_IsValid) ||
      !std::ranges::all_of(filters, Message::Filter_IsValid) || !Message::Compare_IsValid(sampler.compare()) ||
      !Message::Reduction_IsValid(sampler.reduction())) {
    return InvalidArgument("the sampler has an unknown mode");
  }
  const auto address = [&](int axis) { return static_cast<abi::image::Address>(addresses[axis]); };
  Mode mode = Mode::Of(address(0), address(1), address(2), static_cast<abi::image::Compare>(sampler.compare()),
                       static_cast<abi::image::Reduction>(sampler.reduction()));
  if (sampler.mag_filter() == Message::NEAREST) mode.word |= Mode::kNearestMagnified;
  if (sampler.min_filter() == Message::NEAREST) mode.word |= Mode::kNearestMinified;
  if (sampler.mip_filter() == Message::NEAREST) mode.word |= Mode::kNearestLevel;
  if (!sampler.unnormalized()) return mode;
  if (std::ranges::any_of(addresses, [](auto it) { return it != Message::CLAMP && it != Message::BORDER; }))
    return InvalidArgument("a sampler with unnormalized coordinates cannot repeat or mirror");
  return Mode{mode.word | Mode::kUnnormalized};
}

absl::StatusOr<SamplerSlot> SlotOf(const v1::Sampler& sampler) {
  HYB_ASSIGN_OR_RETURN(const Mode mode, ModeOf(sampler));
  SamplerSlot slot{mode.word, sampler.lod_bias(), sampler.min_lod(),
                   sampler.has_max_lod() ? sampler.max_lod() : kNoLevelBound};
  if (!std::isfinite(slot.bias) || !(slot.least_level <= slot.most_level))
    return InvalidArgument("the sampler needs a finite lod_bias, and a min_lod of at most its max_lod");
  if (sampler.border_size() != 0 && sampler.border_size() != 4)
    return InvalidArgument("the sampler's border has {} channels instead of 4", sampler.border_size());
  std::ranges::copy(sampler.border(), slot.border);
  return slot;
}

absl::Status AddImage(const v1::ImageArgument& given, const image::Resource& resource, std::uint32_t offset,
                      CheckedImage& checked) {
  checked.constants[abi::image::ConstantFor(offset)] = 0;
  if (given.buffer().buffer() == 0) return absl::OkStatus();
  HYB_ASSIGN_OR_RETURN(const image::Layout layout, CheckLayout(given.layout()));
  HYB_RETURN_IF_ERROR(CheckSuits(resource, layout));
  const ImageSlot slot{
      .bytes = layout.bytes(),
      .size = {static_cast<int>(layout.width), static_cast<int>(layout.height), static_cast<int>(layout.planes())},
      .levels = static_cast<int>(layout.levels),
      .format = layout.format.word | (layout.levels > 1 ? image::Format::kMipmapped : 0U)};
  std::memcpy(checked.slot.data(), &slot, offsetof(ImageSlot, format) + sizeof(slot.format));
  checked.constants[abi::image::ConstantFor(offset)] = slot.format;
  checked.layout = layout;
  return absl::OkStatus();
}

std::string_view WhatIs(const v1::Argument& argument) {
  switch (argument.value_case()) {
    case v1::Argument::kNumber: return "a number was given";
    case v1::Argument::kBuffer: return "a plain buffer was given";
    case v1::Argument::kData: return "bytes were given";
    case v1::Argument::kImage: return "an image was given";
    case v1::Argument::kSampler: return "a sampler was given alone";
    default: return "no value was given";
  }
}

}  // namespace

absl::StatusOr<image::Layout> CheckLayout(const v1::ImageLayout& layout) {
  HYB_ASSIGN_OR_RETURN(const image::Format format, image::FindFormat(layout.format()));
  if (!v1::ImageLayout::Kind_IsValid(layout.kind())) return InvalidArgument("an image's kind is unknown");
  const image::Layout checked{format,
                              static_cast<image::Kind>(layout.kind()),
                              std::max(layout.width(), 1U),
                              std::max(layout.height(), 1U),
                              std::max(layout.depth(), 1U),
                              std::max(layout.layers(), 1U),
                              std::max(layout.levels(), 1U)};
  HYB_RETURN_IF_ERROR(image::Check(checked));
  return checked;
}

absl::StatusOr<CheckedImage> CheckImage(const v1::Argument& argument, const image::Resource& resource,
                                        std::uint32_t offset) {
  const bool null = argument.has_buffer() && argument.buffer().buffer() == 0;
  if (resource.has_image() ? !argument.has_image() && !null : !argument.has_sampler())
    return InvalidArgument("{}", WhatIs(argument));
  if (argument.image().has_sampler() && !resource.has_sampler())
    return InvalidArgument("the image came with a sampler, which only a combined image and sampler takes");
  CheckedImage checked{.slot = std::string(resource.slot_bytes(), '\0')};
  if (resource.has_image()) HYB_RETURN_IF_ERROR(AddImage(argument.image(), resource, offset, checked));
  if (!resource.has_sampler()) return checked;
  HYB_ASSIGN_OR_RETURN(const SamplerSlot sampler,
                       SlotOf(resource.has_image() ? argument.image().sampler() : argument.sampler()));
  std::memcpy(&checked.slot[resource.sampler_offset()], &sampler, sizeof(sampler));
  checked.constants[abi::image::ConstantFor(offset + resource.sampler_offset())] = sampler.mode;
  return checked;
}

}  // namespace hyb::server
