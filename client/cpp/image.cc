#include "hyb/image.h"

#include <utility>

#include "base/images/image.h"
#include "client/cpp/raise.h"

namespace hyb::inline client {
namespace {

image::Layout Checked(const ImageLayout& given) {
  const absl::StatusOr<image::Format> format = image::FindFormat(given.format);
  if (!format.ok()) detail::Raise(format.status());
  const image::Layout layout{
      *format,     static_cast<image::Kind>(given.kind), given.width, given.height, given.depth, given.layers,
      given.levels};
  if (const absl::Status sound = image::Check(layout); !sound.ok()) detail::Raise(sound);
  return layout;
}

}  // namespace

std::size_t ImageLayout::bytes() const { return Checked(*this).bytes(); }

Image::Image(const RawBuffer& buffer, ImageLayout layout) : layout_(std::move(layout)) {
  const std::size_t bytes = layout_.bytes();
  if (bytes > buffer.size())
    detail::Raise(InvalidArgument("the image takes {} bytes, but its buffer has {}", bytes, buffer.size()));
  raw_ = buffer.Slice(0, bytes);
}

Image Image::Level(std::uint32_t level) const {
  if (level >= layout_.levels)
    detail::Raise(InvalidArgument("an image of {} levels has no level {}", layout_.levels, level));
  const image::Layout whole = Checked(layout_);
  const image::Layout one = whole.Level(level);
  Image view = *this;
  view.raw_ = raw_.Slice(whole.OffsetOf(level), one.bytes());
  view.layout_ = {layout_.format, layout_.kind, one.width, one.height, one.depth, one.layers};
  return view;
}

Image Image::Layer(std::uint32_t layer) const {
  const std::uint64_t planes = Checked(layout_).planes();
  if (layout_.levels != 1) detail::Raise(InvalidArgument("the image has {} levels; take one first", layout_.levels));
  if (layer >= planes) detail::Raise(InvalidArgument("an image of {} layers has no layer {}", planes, layer));
  Image view = *this;
  view.raw_ = raw_.Slice(raw_.size() / planes * layer, raw_.size() / planes);
  view.layout_ = {layout_.format, layout_.kind == ImageKind::k1D ? ImageKind::k1D : ImageKind::k2D, layout_.width,
                  layout_.height};
  return view;
}

Image Image::With(const Sampler& sampler) const {
  Image view = *this;
  view.sampler_ = sampler;
  return view;
}

void Image::WriteAll(std::span<const std::byte> data, const Queue& queue) const {
  if (data.size() != raw_.size())
    detail::Raise(InvalidArgument("the image takes {} bytes, but {} were given", raw_.size(), data.size()));
  raw_.Write(data, queue);
}

}  // namespace hyb::inline client
