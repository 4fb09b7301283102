// How images and samplers reach a shader, in each language, and what storage images do.
#include "tests/device/shaders/shader_test.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Sampler kNearest{.filter = Sampler::Filter::kNearest};

class ImageBinding : public ShaderTest {
 protected:
  template <typename T>
  Image Make(const ImageLayout& layout, const std::vector<T>& texels) {
    Image image = context().CreateImage(layout);
    image.Write(texels);
    return image;
  }
};

TEST_P(ImageBinding, OutsideAnImageReadsAreZeroAndWritesAreDropped) {
  const Buffer<std::uint8_t> memory = context().Upload(std::vector<std::uint8_t>(16, 9));
  const Image image(memory.raw().Slice(5, 6), {.format = "r8ui", .width = 3, .height = 2});
  const Image levels =
      Make<std::uint8_t>({.format = "rgba8ui", .width = 2, .levels = 2}, std::vector<std::uint8_t>(12, 7));
  const Buffer<unsigned> seen = context().Zeros<unsigned>(20);
  const Buffer<unsigned> alphas = context().Zeros<unsigned>(5);
  Shader(R"(layout(local_size_x = 5, local_size_y = 4) in;
    layout(binding = 0, r8ui) uniform uimage2D canvas;
    layout(binding = 1) uniform usampler2D levels;
    layout(binding = 2) buffer A { uint seen[]; };
    layout(binding = 3) buffer B { uint alphas[]; };
    void main() {
      ivec2 p = ivec2(gl_LocalInvocationID.xy) - 1;
      uvec4 texel = imageLoad(canvas, p);
      seen[gl_LocalInvocationIndex] = texel.x * 10 + texel.w;
      imageStore(canvas, p, uvec4(gl_LocalInvocationIndex));
      if (p.y == 0) alphas[p.x + 1] = texelFetch(levels, ivec2(0), p.x).w;
    })")({.grid = {1}}, image, levels, seen, alphas);
  EXPECT_THAT(seen.Download(), ElementsAre(1, 1, 1, 1, 1, 1, 91, 91, 91, 1, 1, 91, 91, 91, 1, 1, 1, 1, 1, 1));
  EXPECT_THAT(memory.Download(), ElementsAre(9, 9, 9, 9, 9, 6, 7, 8, 11, 12, 13, 9, 9, 9, 9, 9));
  EXPECT_THAT(alphas.Download(), ElementsAre(0, 7, 7, 0, 0));
}

TEST_P(ImageBinding, SizesOfEveryKind) {
  const Buffer<int> sizes = context().Zeros<int>(16);
  const auto make = [&](const ImageLayout& layout) { return context().CreateImage(layout); };
  Shader(R"(layout(binding = 0) uniform sampler3D volume;
    layout(binding = 1) uniform samplerCubeArray cubes;
    layout(binding = 2, rgba8) uniform image1DArray rows;
    layout(binding = 3) uniform samplerBuffer texels;
    layout(binding = 4) uniform sampler2D absent;
    layout(binding = 5, rgba8) uniform image2DArray faces;
    layout(binding = 6) buffer B { ivec4 sizes[]; };
    void main() {
      sizes[0] = ivec4(textureSize(volume, 2), textureQueryLevels(volume));
      sizes[1] = ivec4(textureSize(cubes, 1), textureSize(texels));
      sizes[2] = ivec4(imageSize(rows), textureSize(absent, 0));
      sizes[3] = ivec4(imageSize(faces), textureLod(absent, vec2(0), 0).w);
    })")({.grid = {1}}, make({"r8", ImageKind::k3D, 20, 3, 9, 1, 4}), make({"r8", ImageKind::kCube, 8, 8, 1, 3, 2}),
         make({"rgba8", ImageKind::k1D, 11, 1, 1, 7}), make({"r8", ImageKind::k1D, 100000}), nullptr,
         make({"rgba8", ImageKind::kCube, 2, 2}), sizes);
  EXPECT_THAT(sizes.Download(), ElementsAre(5, 1, 2, 4, 4, 4, 3, 100000, 11, 7, 0, 0, 2, 2, 6, 0));
}

TEST_P(ImageBinding, VolumesCubesAndLayersAreWrittenPlaneByPlane) {
  for (const auto& [type, layout] : {std::pair("iimage3D", ImageLayout{"r16i", ImageKind::k3D, 2, 2, 6}),
                                     std::pair("iimageCube", ImageLayout{"r16i", ImageKind::kCube, 2, 2}),
                                     std::pair("iimage2DArray", ImageLayout{"r16i", ImageKind::k2D, 2, 2, 1, 6})}) {
    const Image image = context().CreateImage(layout);
    Shader(fmt::format(R"(layout(local_size_x = 2, local_size_y = 2, local_size_z = 6) in;
      layout(binding = 0) uniform writeonly {} canvas;
      void main() {{ imageStore(canvas, ivec3(gl_LocalInvocationID), ivec4(-gl_LocalInvocationIndex)); }})",
                       type))({.grid = {1}}, image);
    EXPECT_THAT(image.Layer(4).Download<std::int16_t>(), ElementsAre(-16, -17, -18, -19)) << type;
  }
}

TEST_P(ImageBinding, AtomicsCountAndStayInside) {
  const Image counts = context().CreateImage({.format = "r32ui", .width = 3, .height = 2});
  const Image least = context().CreateImage({.format = "r32i", .kind = ImageKind::k1D, .width = 1});
  Shader(R"(layout(local_size_x = 64) in;
    layout(binding = 0, r32ui) uniform coherent uimage2D counts;
    layout(binding = 1, r32i) uniform iimageBuffer least;
    void main() {
      int i = int(gl_GlobalInvocationID.x);
      imageAtomicAdd(counts, ivec2(i % 4, i / 4 % 4 - 1), 1);
      memoryBarrierImage();
      imageAtomicMin(least, 0, -i);
    })")({.grid = {10}}, counts, least);
  EXPECT_THAT(counts.Download<unsigned>(), Each(40));
  EXPECT_THAT(least.Download<int>(), ElementsAre(-639));
}

TEST_P(ImageBinding, ArraysMayMixFormatsAndSamplersAndLackElements) {
  const Kernel kernel = Shader(R"(#extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 4) in;
    layout(binding = 0) uniform texture2D images[];
    layout(binding = 1) uniform sampler samplers[2];
    layout(binding = 2) buffer B { float results[]; };
    float look(texture2D image, sampler how) { return textureLod(sampler2D(image, how), vec2(0.625, 0.5), 0).x; }
    void main() {
      uint i = gl_LocalInvocationID.x;
      results[i] = look(images[nonuniformEXT(i)], samplers[nonuniformEXT(i % 2)]) + 100 * look(images[0], samplers[1]);
    })");
  const Image floats = Make<float>({.format = "r32f", .width = 2}, {0, 4});
  const Image bytes = Make<std::uint8_t>({.format = "r8", .width = 2}, {0, 255});
  const Buffer<float> results = context().Zeros<float>(4);
  const auto run = [&](const Image& other) {
    kernel({.grid = {1}}, Named("images[0]", floats), Named("images[1]", floats), Named("images[2]", other),
           Named("samplers[0]", Sampler()), Named("samplers[1]", kNearest), Named("results", results));
    return results.Download();
  };
  EXPECT_THAT(run(floats), ElementsAre(403, 404, 403, 400));
  EXPECT_THAT(run(bytes), ElementsAre(403, 404, 400.75, 400));
}

TEST_P(ImageBinding, HlslAndSlangHaveTheirOwnRegistersAndAnyFormat) {
  const std::string text = R"(
    Texture2D<float> source : register(t0);
    Buffer<uint2> table : register(t1);
    RWTexture2D<COLOUR> target : register(u0);
    RWTexture2D<uint> counter : register(u1);
    RWBuffer<float> list : register(u2);
    SamplerState smooth : register(s0);
    SamplerComparisonState shadow : register(s1);
    [numthreads(2, 1, 1)] void main(uint2 id : SV_DispatchThreadID) {
      uint width, height, levels;
      source.GetDimensions(0, width, height, levels);
      target[id] = float4(source[id], source.SampleLevel(smooth, 0.5, 0), source.SampleCmpLevelZero(shadow, 0.5, 0.5),
                          source.GatherRed(smooth, 0.5).y);
      InterlockedAdd(counter[uint2(0, 0)], table[id.x].y);
      list[id.x] = width + source.Load(int3(id, 0));
    })";
  for (const auto& [path, colour] :
       {std::pair("filter.hlsl", "COLOUR=unorm float4"), std::pair("filter.slang", "COLOUR=float4")}) {
    const Image target = context().CreateImage({.format = "bgra8", .width = 2});
    const Image counter = context().CreateImage({.format = "r32ui"});
    const Image list = context().CreateImage({.format = "r32f", .kind = ImageKind::k1D, .width = 2});
    Compile({.text = text, .path = path, .defines = {colour}})["main"](
        {.grid = {1}}, Named("source", Make<std::uint8_t>({.format = "r8", .width = 2}, {0, 200})),
        Named("table", Make<std::uint16_t>({.format = "rg16ui", .kind = ImageKind::k1D, .width = 2}, {1, 20, 3, 400})),
        Named("target", target), Named("counter", counter), Named("list", list), Named("smooth", Sampler()),
        Named("shadow", Sampler{.compare = Sampler::Compare::kLess}));
    EXPECT_THAT(target.Download<std::uint8_t>(), ElementsAre(128, 100, 0, 200, 128, 100, 200, 200)) << path;
    EXPECT_THAT(counter.Download<unsigned>(), ElementsAre(420));
    EXPECT_THAT(list.Download<float>(), ElementsAre(2, 2 + 200.0F / 255));
  }
}

constexpr std::string_view kAdd = R"(layout(local_size_x = 4, local_size_y = 4) in;
  layout(push_constant) uniform P { float gain; };
  layout(binding = 0) uniform sampler how;
  layout(binding = 1) uniform texture2D source;
  layout(binding = 2, r32f) uniform image2D sum;
  void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    imageStore(sum, p, imageLoad(sum, p) + gain * textureLod(sampler2D(source, how), vec2(0.625), 0));
  })";

TEST_P(ImageBinding, RepeatsAndGraphsFollowTheirImagesAndSamplers) {
  const Kernel add = Shader(kAdd);
  const std::vector sources = {Make<float>({.format = "r32f", .width = 2}, {0, 4}),
                               Make<float>({.format = "r32f", .width = 2}, {0, 8}),
                               Make<std::uint8_t>({.format = "r8", .width = 2}, {0, 255})};
  const Image sum = context().CreateImage({.format = "r32f", .width = 9, .height = 6});
  const Graph graph = context().Record(Steps().Launch(add, {}, 1, Input(0), Input(1), sum));
  for (int round = 0; round < 6; ++round) {
    for (const Image& source : sources) {
      add({}, round, Sampler(), source, sum);
      add({}, round, kNearest, source, sum);
      graph(kNearest, source);
    }
    context().Synchronize();
  }
  // The default grid has reached each texel once.
  EXPECT_THAT(sum.Download<float>(), Each(13 * (15 * 1.75 + 6)));
}

TEST_P(ImageBinding, AnImageThatIsOnlyReadGivesNoGrid) {
  const Kernel kernel =
      Shader(R"(layout(binding = 0) uniform sampler2D table; layout(binding = 1) buffer B { float o[]; };
    void main() { o[gl_GlobalInvocationID.y] = texelFetch(table, ivec2(0), 0).x; })");
  EXPECT_THAT(ErrorOf([&] { kernel({}, context().CreateImage({}), context().Zeros<float>(9)); }),
              IsRefusal(HasSubstr("give the grid")));
}

TEST_P(ImageBinding, ThoseThatAreNotUsedMayBeGivenOrLeftOut) {
  const Kernel kernel = Hlsl(R"(Texture2DMS<float4> samples : register(t0); SamplerState how : register(s0);
    Texture2D map : register(t1); RWStructuredBuffer<int> count : register(u0);
    [numthreads(1, 1, 1)] void main() { count[0] += 1; })");
  const Buffer<int> count = context().Zeros<int>(1);
  kernel({.grid = {1}}, Named("count", count));
  kernel({.grid = {1}}, Named("count", count), Named("how", kNearest), Named("map", context().CreateImage({})));
  EXPECT_THAT(count.Download(), ElementsAre(2));
}

TEST_P(ImageBinding, WhatDoesNotSuitIsRefused) {
  const Kernel add = Shader(kAdd);
  const Image good = context().CreateImage({.format = "r32f"});
  const auto with = [&](const Argument& how, const Argument& source, const Argument& sum) {
    return ErrorOf([&] { add({}, 1, how, source, sum); });
  };
  const auto as_sum = [&](const ImageLayout& layout) {
    return ErrorOf([&] { add({}, 1, kNearest, good, context().CreateImage(layout)); });
  };
  EXPECT_THAT(as_sum({.format = "rgba8"}),
              IsRefusal("argument 'sum' of main is image2D, but the image is rgba8, where the shader declares r32f"));
  EXPECT_THAT(as_sum({.format = "r32f", .kind = ImageKind::k3D}),
              IsRefusal(HasSubstr("a 3D image of 1x1x1 was given")));
  EXPECT_THAT(as_sum({.format = "r32f", .layers = 2}), IsRefusal(HasSubstr("has 2 layers")));
  EXPECT_THAT(as_sum({.format = "r32f", .width = 2, .levels = 2}), IsRefusal(HasSubstr("give one of them")));
  EXPECT_THAT(as_sum({.format = "r32f", .width = 2, .levels = 3}), IsRefusal(HasSubstr("at most 2 levels")));
  EXPECT_THAT(as_sum({.format = "rgb8"}), IsRefusal(HasSubstr("'rgb8' is not an image format")));
  EXPECT_THAT(as_sum({.width = 0}), IsRefusal(HasSubstr("at least 1")));
  EXPECT_THAT(as_sum({.width = 65536, .height = 65536}), IsRefusal(HasSubstr("texels")));
  EXPECT_THAT(with(kNearest, context().CreateImage({.format = "r8ui"}), good), IsRefusal(HasSubstr("read as uint32")));
  EXPECT_THAT(with(kNearest, good.raw(), good), IsRefusal(HasSubstr("a plain buffer was given")));
  EXPECT_THAT(with(kNearest, good.With(kNearest), good), IsRefusal(HasSubstr("came with a sampler")));
  EXPECT_THAT(with(good, good, good), IsRefusal(HasSubstr("is sampler, but an image was given")));
  EXPECT_THAT(with(Sampler{.min_lod = 2, .max_lod = 1}, good, good), IsRefusal(HasSubstr("min_lod")));
  EXPECT_THAT(with(kNearest, Image(context().Allocate(8).Slice(2, 4), {.format = "r32f"}), good),
              IsRefusal(HasSubstr("not a multiple of 4")));
  EXPECT_THAT(ErrorOf([&] { add({}, good, kNearest, good, good); }), IsRefusal(HasSubstr("is float, but an image")));
  EXPECT_THAT(ErrorOf([&] { add({}, 1, kNearest); }), IsRefusal(HasSubstr("'source' of main is missing")));
  EXPECT_THAT(ErrorOf([&] { Image(good.raw(), {.width = 2}); }), IsRefusal(HasSubstr("takes 8 bytes")));
  EXPECT_THAT(ErrorOf([&] { good.Write(std::vector<char>(3)); }), IsRefusal(HasSubstr("but 3 were given")));
}

TEST_P(ImageBinding, AMultisampledImageIsRefusedByNameAndLine) {
  const auto error = ErrorOf([&] {
    Glsl(
        "#version 450\nlayout(binding = 0, r32f) uniform image2DMS canvas;\n"
        "void main() {\n  imageStore(canvas, ivec2(0), 0, vec4(1));\n}")({.grid = {1}});
  });
  EXPECT_THAT(error, IsRefusal(AllOf(HasSubstr("kernel.comp:4"), HasSubstr("'canvas' is a multisampled image"))));
}

HYB_ON_EVERY_DEVICE(ImageBinding);

}  // namespace
}  // namespace hyb::test
