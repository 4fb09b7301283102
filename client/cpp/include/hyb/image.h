// A shader's images, texel buffers and samplers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "hyb/buffer.h"

namespace hyb::inline client {

// By default it filters linearly, and clamps to the edge. The enums' values are those of hyb.v1.Sampler.
struct Sampler {
  enum class Filter { kLinear, kNearest };
  enum class Address { kClamp, kRepeat, kMirror, kBorder, kMirrorOnce };
  enum class Compare { kNone, kNever, kLess, kEqual, kLessEqual, kGreater, kNotEqual, kGreaterEqual, kAlways };
  enum class Reduction { kAverage, kMin, kMax };

  Filter filter = Filter::kLinear;
  std::optional<Filter> min_filter{};  // By default `filter`.
  std::optional<Filter> mip_filter{};  // Likewise.
  Address address = Address::kClamp;
  std::optional<Address> address_y{};  // By default `address`.
  std::optional<Address> address_z{};  // Likewise.
  std::array<float, 4> border = {};
  Compare compare = Compare::kNone;
  Reduction reduction = Reduction::kAverage;
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = 1000;
  bool unnormalized = false;  // Coordinates count texels.
};

// The values are those of hyb.v1.ImageLayout.Kind. A texel buffer is k1D.
enum class ImageKind { k2D, k1D, k3D, kCube };

struct ImageLayout {
  std::string format = "rgba8";  // As GLSL names it.
  ImageKind kind = ImageKind::k2D;
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;
  std::uint32_t layers = 1;  // Of a cube map, whole cubes.
  std::uint32_t levels = 1;

  // Of all levels. Refuses a layout that no image can have.
  std::size_t bytes() const;
};

// A buffer seen as texels, with no gaps: level after level, in each its layers, faces or slices, in each its rows.
class Image {
 public:
  // To a shader, it has no size and reads as zero.
  Image() = default;
  // Over the start of `buffer`.
  Image(const RawBuffer& buffer, ImageLayout layout);

  const ImageLayout& layout() const { return layout_; }
  const RawBuffer& raw() const { return raw_; }
  const std::optional<Sampler>& sampler() const { return sampler_; }

  // These three give the same memory.
  Image Level(std::uint32_t level) const;
  // A layer or a cube's face, of an image with one level.
  Image Layer(std::uint32_t layer) const;
  // For a combined image and sampler, such as GLSL's sampler2D, which otherwise gets the default Sampler.
  Image With(const Sampler& sampler) const;

  // All texels, as they are stored.
  template <std::ranges::contiguous_range Values, Transferable T = std::ranges::range_value_t<Values>>
  void Write(const Values& values, const Queue& queue = {}) const {
    WriteAll(std::as_bytes(std::span<const T>(values)), queue);
  }
  template <Transferable T>
  std::vector<T> Download(const Queue& queue = {}) const {
    return raw_.As<T>().Download(queue);
  }

 private:
  void WriteAll(std::span<const std::byte> data, const Queue& queue) const;

  RawBuffer raw_;
  ImageLayout layout_;
  std::optional<Sampler> sampler_;
};

}  // namespace hyb::inline client
