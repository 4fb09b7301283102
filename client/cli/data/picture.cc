#include "client/cli/data/picture.h"

#include <array>
#include <cstring>

#include "base/abi/texels.h"
#include "client/cli/terminal/console.h"
#include "client/cli/terminal/errors.h"

namespace hyb::cli {
namespace {

using abi::image::Channel;
using abi::image::Texel;

Texel TexelAt(std::string_view bytes, image::Format format, std::uint64_t index) {
  Texel stored{};
  std::memcpy(stored.words, &bytes[index * format.texel_bytes()], format.texel_bytes());
  return Decode(format, stored);
}

void Append(std::string& bytes, image::Format format, const Texel& channels) {
  const Texel stored = Encode(format, channels);
  bytes.append(reinterpret_cast<const char*>(stored.words), format.texel_bytes());
}

// How samples of this size hold the channels of `format`. Those of an sRGB image pass as they are.
image::Format SamplesFor(image::Format format, unsigned bytes) {
  return image::Format::Of(format.channels(), bytes, format.is_integer() ? Channel::kUnsigned : Channel::kUnorm);
}

image::Format WithoutCurve(image::Format format) {
  return format.channel() == Channel::kSrgb ? image::Format::Of(4, 1, Channel::kUnorm, format.packing()) : format;
}

std::string Convert(const Array& array, image::Format from, image::Format to) {
  std::string bytes;
  const std::uint64_t count = array.bytes.size() / from.texel_bytes();
  bytes.reserve(count * to.texel_bytes());
  for (std::uint64_t index = 0; index < count; ++index) {
    const Texel channels = TexelAt(array.bytes, from, index);
    Append(bytes, to, channels);
    if (!to.is_integer()) continue;
    if (std::memcmp(TexelAt(bytes, to, index).words, channels.words, sizeof(channels.words)) == 0) continue;
    Refuse("the integers of pixel {} do not fit {}", PlaceOf({array.shape[0], count / array.shape[0]}, index),
           image::NameOf(to).empty() ? "16 bits" : image::NameOf(to));
  }
  return bytes;
}

// Along one axis: the texels that texel `at` of the next level covers, and how much of each.
struct Cover {
  Cover(std::uint64_t at, std::uint64_t larger, std::uint64_t smaller)
      : start(at * larger), end(start + larger), unit(smaller) {}

  std::uint64_t first() const { return start / unit; }
  std::uint64_t last() const { return (end - 1) / unit; }
  double WeightOf(std::uint64_t texel) const {
    return static_cast<double>(std::min(end, (texel + 1) * unit) - std::max(start, texel * unit)) /
           static_cast<double>(end - start);
  }

  std::uint64_t start, end, unit;
};

Texel Mean(std::string_view level, const image::Layout& layout, const Cover& xs, const Cover& ys, const Cover& zs) {
  std::array<double, 4> sums = {};
  for (std::uint64_t z = zs.first(); z <= zs.last(); ++z) {
    for (std::uint64_t y = ys.first(); y <= ys.last(); ++y) {
      for (std::uint64_t x = xs.first(); x <= xs.last(); ++x) {
        const Texel texel = TexelAt(level, layout.format, (z * layout.height + y) * layout.width + x);
        if (layout.format.is_integer()) return texel;
        const double weight = xs.WeightOf(x) * ys.WeightOf(y) * zs.WeightOf(z);
        for (std::size_t c = 0; c < 4; ++c) sums[c] += weight * abi::image::AsFloat(texel.words[c]);
      }
    }
  }
  Texel mean{};
  for (std::size_t c = 0; c < 4; ++c) mean.words[c] = abi::image::BitsOf(static_cast<float>(sums[c]));
  return mean;
}

// As a shader leaves it that writes only a colour, or zero for an alpha that nobody was to see.
bool HidesItsColours(const Array& picture) {
  const std::size_t channels = picture.shape[2];
  if (channels % 2 != 0) return false;
  bool coloured = false;
  for (std::size_t at = 0; at < picture.bytes.size(); ++at) {
    if (picture.bytes[at] == 0) continue;
    if (at / picture.dtype.size % channels == channels - 1) return false;
    coloured = true;
  }
  return coloured;
}

}  // namespace

std::string FromPicture(const Array& picture, image::Format format) {
  const image::Format samples = SamplesFor(format, picture.dtype.size);
  return samples == WithoutCurve(format) ? picture.bytes : Convert(picture, samples, WithoutCurve(format));
}

void CheckPicture(const image::Layout& layout) {
  if (layout.planes() != 1) Refuse("a PNG holds one layer, and the image has {}; save it as .npy", layout.planes());
}

Array ToPicture(const Array& texels) {
  const image::Layout layout = texels.image.value_or(image::Layout{});
  const image::Format format = WithoutCurve(layout.format);
  const bool wide = format.channel() != Channel::kFloat && format.channel_bytes() != 1;
  const image::Format samples = SamplesFor(format, wide ? 2 : 1);
  Array picture{Dtype::Of(wide ? Scalar::kUint16 : Scalar::kUint8),
                {layout.height, layout.width, format.channels()},
                samples == format ? texels.bytes : Convert(texels, format, samples)};
  if (HidesItsColours(picture)) {
    Warn(
        "the PNG is invisible: its alpha is 0 throughout; with --image, give it a format that has none, such as "
        "rgb32f");
  }
  return picture;
}

void AppendLevels(const image::Layout& layout, std::string& bytes) {
  for (std::uint32_t level = 1; level < layout.levels; ++level) {
    const image::Layout from = layout.Level(level - 1);
    const image::Layout to = layout.Level(level);
    const std::string_view larger = std::string_view(bytes).substr(layout.OffsetOf(level - 1));
    std::string smaller;
    for (std::uint64_t z = 0; z < to.planes(); ++z) {
      for (std::uint64_t y = 0; y < to.height; ++y) {
        for (std::uint64_t x = 0; x < to.width; ++x) {
          Append(smaller, layout.format,
                 Mean(larger, from, {x, from.width, to.width}, {y, from.height, to.height},
                      {z, from.planes(), to.planes()}));
        }
      }
    }
    bytes += smaller;
  }
}

}  // namespace hyb::cli
