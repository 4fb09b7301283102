// Sampled images, against the formulas of Vulkan's specification in plain doubles.
#include <array>
#include <cmath>

#include "tests/device/shaders/shader_test.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using Address = Sampler::Address;
using Filter = Sampler::Filter;
using Place = std::array<float, 4>;

int Wrap(Address address, int i, int size) {
  const auto mirror = [](int n) { return n >= 0 ? n : -(1 + n); };
  const auto modulo = [](int n, int by) { return (n % by + by) % by; };
  switch (address) {
    case Address::kRepeat: return modulo(i, size);
    case Address::kMirror: return size - 1 - mirror(modulo(i, 2 * size) - size);
    case Address::kMirrorOnce: return std::min(mirror(i), size - 1);
    case Address::kClamp: return std::clamp(i, 0, size - 1);
    case Address::kBorder: break;
  }
  return i >= 0 && i < size ? i : -1;
}

// One level of one channel.
struct Plain {
  double At(const Sampler& sampler, std::array<int, 3> place) const {
    const std::array addresses = {sampler.address, sampler.address_y.value_or(sampler.address), sampler.address};
    for (int axis = 0; axis < axes; ++axis) {
      place[axis] = Wrap(addresses[axis], place[axis], size[axis]);
      if (place[axis] < 0) return sampler.border[0];
    }
    return texels[(place[2] * size[1] + place[1]) * size[0] + place[0]];
  }

  double Sample(const Sampler& sampler, Filter filter, const Place& at, std::array<int, 3> offset = {}) const {
    double sum = 0;
    for (int corner = 0; corner < 1 << axes; ++corner) {
      std::array<int, 3> place = {0, 0, std::clamp(static_cast<int>(std::rint(at[axes])), 0, size[2] - 1)};
      double weight = 1;
      for (int axis = 0; axis < axes; ++axis) {
        const double u = double{at[axis]} * size[axis] + offset[axis] - (filter == Filter::kLinear ? 0.5 : 0);
        const double fraction = filter == Filter::kLinear ? u - std::floor(u) : 0;
        const int later = corner >> axis & 1;
        place[axis] = static_cast<int>(std::floor(u)) + later;
        weight *= later != 0 ? fraction : 1 - fraction;
      }
      sum += weight * At(sampler, place);
    }
    return sum;
  }

  int axes;
  std::array<int, 3> size;
  std::vector<float> texels;
};

class ImageSampling : public ShaderTest {
 protected:
  // `expression` is a float of `t` and the vec4 `p`.
  Kernel Looker(std::string_view type, std::string_view expression) {
    return Shader(fmt::format(R"(layout(local_size_x = 32) in;
      layout(binding = 0) uniform {} t;
      layout(binding = 1) buffer A {{ vec4 places[]; }};
      layout(binding = 2) buffer B {{ float results[]; }};
      void main() {{ vec4 p = places[gl_GlobalInvocationID.x]; results[gl_GlobalInvocationID.x] = {}; }})",
                              type, expression));
  }

  std::vector<float> Look(const Kernel& looker, const Image& image, const std::vector<Place>& places) {
    const Buffer<float> results = context().Zeros<float>(places.size());
    looker({.threads = {places.size()}}, image, context().Upload(places).raw(), results);
    return results.Download();
  }

  // Multiples of 1/64, so that no weight is rounded.
  std::vector<Place> Places() {
    const std::vector<int> steps = Random<int>(1024, -160, 200);
    std::vector<Place> places(steps.size() / 4);
    for (std::size_t i = 0; i < steps.size(); ++i) places[i / 4][i % 4] = static_cast<float>(steps[i]) / 64;
    return places;
  }

  std::vector<Plain> Fill(const Image& image, int axes) {
    std::vector<Plain> levels;
    for (std::uint32_t number = 0; number < image.layout().levels; ++number) {
      const Image level = image.Level(number);
      const ImageLayout& it = level.layout();
      levels.push_back(
          {axes,
           {static_cast<int>(it.width), static_cast<int>(it.height), static_cast<int>(it.depth * it.layers)},
           Random<float>(it.bytes() / sizeof(float), 0, 1)});
      level.Write(levels.back().texels);
    }
    return levels;
  }

  template <typename Expected>
  void Check(const Kernel& looker, const Image& image, const Expected& expected, float tolerance = 1e-6) {
    const std::vector<Place> places = Places();
    std::vector<float> plain;
    plain.reserve(places.size());
    for (const Place& place : places) plain.push_back(expected(place));
    EXPECT_THAT(Look(looker, image, places), Pointwise(FloatNear(tolerance), plain));
  }

  Image Floats(ImageLayout layout, const std::vector<float>& texels) {
    layout.format = "r32f";
    Image image = context().CreateImage(layout);
    image.Write(texels);
    return image;
  }
};

TEST_P(ImageSampling, EveryAddressModeAndFilterWithAnOffset) {
  const Image image = context().CreateImage({.format = "r32f", .width = 7, .height = 5});
  const Plain plain = Fill(image, 2).front();
  const Kernel looker = Looker("sampler2D", "textureLodOffset(t, p.xy, 0, ivec2(-8, 3)).x");
  for (int address = 0; address < 5; ++address) {
    for (const Filter filter : {Filter::kLinear, Filter::kNearest}) {
      SCOPED_TRACE(address);
      const Sampler sampler{.filter = filter,
                            .address = static_cast<Address>(address),
                            .address_y = static_cast<Address>((address + 1) % 5),
                            .border = {3}};
      Check(looker, image.With(sampler), [&](const Place& p) { return plain.Sample(sampler, filter, p, {-8, 3}); });
    }
  }
}

TEST_P(ImageSampling, EveryKindBlendsItsLevels) {
  struct Case {
    const char* type;
    const char* coordinate;
    int axes;
    ImageLayout layout;
  };
  const Sampler sampler{.address = Address::kRepeat, .lod_bias = 0.25, .max_lod = 2.5};
  for (const Case& it : std::vector<Case>{{"sampler1D", "p.x", 1, {"r32f", ImageKind::k1D, 13, 1, 1, 1, 4}},
                                          {"sampler1DArray", "p.xy", 1, {"r32f", ImageKind::k1D, 9, 1, 1, 3, 4}},
                                          {"sampler2DArray", "p.xyz", 2, {"r32f", ImageKind::k2D, 12, 3, 1, 3, 4}},
                                          {"sampler3D", "p.xyz", 3, {"r32f", ImageKind::k3D, 5, 9, 6, 1, 4}}}) {
    SCOPED_TRACE(it.type);
    const Image image = context().CreateImage(it.layout);
    const std::vector<Plain> levels = Fill(image, it.axes);
    Check(Looker(it.type, fmt::format("textureLod(t, {}, p.w).x", it.coordinate)), image.With(sampler),
          [&](const Place& p) {
            const double detail = std::clamp(p[3] + 0.25, 0.0, 2.5);
            const auto first = static_cast<int>(detail);
            return std::lerp(levels[first].Sample(sampler, Filter::kLinear, p),
                             levels[first + 1].Sample(sampler, Filter::kLinear, p), detail - first);
          });
  }
}

TEST_P(ImageSampling, TheLevelOfDetailPicksTheFilterAndTheNearestLevel) {
  const Image image = context().CreateImage({.format = "r32f", .width = 8, .height = 6, .levels = 3});
  const std::vector<Plain> levels = Fill(image, 2);
  const Sampler sampler{.filter = Filter::kNearest, .min_filter = Filter::kLinear};
  Check(Looker("sampler2D", "textureLod(t, p.xy, p.w).x"), image.With(sampler), [&](const Place& p) {
    const int level = std::clamp(static_cast<int>(std::ceil(p[3] + 0.5)) - 1, 0, 2);
    return levels[level].Sample(sampler, p[3] > 0 ? Filter::kLinear : Filter::kNearest, p);
  });
}

TEST_P(ImageSampling, GradientsGiveTheLevel) {
  const Image image = context().CreateImage({.format = "r32f", .width = 16, .height = 8, .levels = 5});
  for (int level = 0; level < 5; ++level) image.Level(level).raw().As<float>().Fill(static_cast<float>(level));
  Check(
      Looker("sampler2D", "textureGrad(t, vec2(0.5), p.xy / 8, p.zw / 8).x"), image,
      [](const Place& p) {
        return std::clamp(std::log2(std::max(std::hypot(2 * p[0], p[1]), std::hypot(2 * p[2], p[3]))), 0.0F, 4.0F);
      },
      1.0F / 256);
}

TEST_P(ImageSampling, GathersGoRoundTheFootprint) {
  const Image image = Floats({.width = 3, .height = 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const auto digits = [&](std::string_view gather) {
    return Look(Looker("sampler2D", fmt::format("dot({}, vec4(1000, 100, 10, 1))", gather)), image, {{0.3, 0.3}});
  };
  EXPECT_THAT(digits("textureGather(t, p.xy)"), ElementsAre(4521));
  EXPECT_THAT(digits("textureGather(t, p.xy, 3)"), ElementsAre(1111));
  EXPECT_THAT(digits("textureGatherOffset(t, p.xy, ivec2(p.x * 4, 1))"), ElementsAre(8965));
  EXPECT_THAT(digits("textureGatherOffsets(t, p.xy, ivec2[](ivec2(2, 2), ivec2(0), ivec2(0, 2), ivec2(1)))"),
              ElementsAre(9175));
}

TEST_P(ImageSampling, DepthsAreComparedBeforeTheyAreBlended) {
  const Image image = Floats({.width = 2}, {0.25, 0.75});
  const Kernel looker = Looker("sampler2DShadow", "textureLod(t, p.xyz, 0)");
  const std::vector<Place> places = {{0.375, 0.5, 0.125}, {0.375, 0.5, 0.25}, {0.375, 0.5, 0.5}, {0.375, 0.5, 1}};
  using enum Sampler::Compare;
  EXPECT_THAT(Look(looker, image.With({.compare = kLess}), places), ElementsAre(1, 0.25, 0.25, 0));
  EXPECT_THAT(Look(looker, image.With({.compare = kGreaterEqual}), places), ElementsAre(0, 0.75, 0.75, 1));
  EXPECT_THAT(Look(looker, image.With({.compare = kNotEqual}), places), ElementsAre(1, 0.25, 1, 1));
  EXPECT_THAT(Look(Looker("sampler2DShadow", "dot(textureGather(t, p.xy, p.z), vec4(1000, 100, 10, 1))"),
                   image.With({.compare = kLessEqual}), places),
              ElementsAre(1111, 1111, 110, 0));
  EXPECT_THAT(ErrorOf([&] { Look(looker, image, places); }), IsRefusal(HasSubstr("sampler was given no comparison")));
}

TEST_P(ImageSampling, ReductionsTexelCoordinatesAndProjection) {
  const Image image = Floats({.width = 4}, {5, 1, INFINITY, 7});
  const Kernel looker = Looker("sampler2D", "textureProjLod(t, vec3(p.x * 2, 1, 2), 0).x");
  const std::vector<Place> places = {{0.5}, {1}, {1.5}, {3}};
  using enum Sampler::Reduction;
  EXPECT_THAT(Look(looker, image.With({.unnormalized = true}), places), ElementsAre(5, 3, 1, INFINITY));
  EXPECT_THAT(Look(looker, image.With({.reduction = kMin, .unnormalized = true}), places), ElementsAre(5, 1, 1, 7));
  EXPECT_THAT(Look(looker, image.With({.reduction = kMax, .unnormalized = true}), places),
              ElementsAre(5, 5, 1, INFINITY));
}

TEST_P(ImageSampling, CubesHaveTheirFacesInOrderAndNoSeams) {
  std::vector<float> texels(48);
  for (std::size_t i = 0; i < texels.size(); ++i) texels[i] = static_cast<float>(i);
  const Image cubes = Floats({.kind = ImageKind::kCube, .width = 2, .height = 2, .layers = 2}, texels);
  const Kernel looker = Looker("samplerCubeArray", "textureLod(t, p, 0).x");
  // Towards the second texel of each face.
  EXPECT_THAT(Look(looker, cubes.With({.filter = Filter::kNearest}),
                   {{2, 1, -1}, {-2, 1, 1}, {1, 2, -1}, {1, -2, 1}, {1, 1, 2}, {-1, 1, -2, 1}}),
              ElementsAre(1, 5, 9, 13, 17, 24 + 21));
  // The middle of +x, its edge with +z, and their corner with +y.
  const std::vector<float> blends = {1.5, (0 + 2 + 17 + 19) / 4.0, (0 + 17 + 11) / 3.0};
  EXPECT_THAT(Look(looker, cubes, {{1, 0, 0}, {1, 0, 1}, {1, 1, 1}}), Pointwise(FloatNear(1e-5), blends));
}

TEST_P(ImageSampling, WildCoordinatesStayInsideTheImage) {
  const std::vector<Place> places = {{NAN, NAN, NAN, NAN}, {INFINITY, -INFINITY, 1e30, 1e30}, {}, {-1e30, 3e9, -3e9}};
  const ImageLayout volume = {"r32f", ImageKind::k3D, 3, 3, 3, 1, 2};
  const ImageLayout cube = {"r32f", ImageKind::kCube, 3, 3, 1, 1, 2};
  for (const auto& [type, layout] : {std::pair("sampler3D", volume), std::pair("samplerCube", cube)}) {
    const Image image = Floats(layout, std::vector<float>(ImageLayout(layout).bytes() / sizeof(float), 4));
    const Kernel looker = Looker(type, "textureLod(t, p.xyz, p.w).x");
    for (const Address address : {Address::kClamp, Address::kMirror})
      EXPECT_THAT(Look(looker, image.With({.address = address}), places), ElementsAre(4, 4, 4, 4)) << type;
  }
}

HYB_ON_EVERY_DEVICE(ImageSampling);

}  // namespace
}  // namespace hyb::test
