// HLSL keeps its own meaning where that is not GLSL's, and GLSL for OpenGL runs as it stands.
#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ShaderDialect : public DeviceTest {
 protected:
  // The expressions may use `i`, `u` and `f`, which are zeros that the compiler does not know.
  void ExpectHlsl(const std::vector<std::pair<std::string, int>>& cases, std::string_view declarations = "") {
    std::string statements;
    for (std::size_t at = 0; at < cases.size(); ++at)
      statements += fmt::format("results[{}] = {};\n", at, cases[at].first);
    const Buffer<int> results = context().Zeros<int>(cases.size());
    Hlsl(fmt::format(R"(RWStructuredBuffer<int> results; RWByteAddressBuffer bytes; {}
      [numthreads(1, 1, 1)] void main() {{ int i = results[0]; uint u = i; float f = i; {} }})",
                     declarations, statements))({.grid = {1}}, Named("results", results),
                                                Named("bytes", context().Allocate(16)));
    const std::vector<int> got = results.Download();
    for (std::size_t at = 0; at < cases.size(); ++at) EXPECT_EQ(got[at], cases[at].second) << cases[at].first;
  }
};

TEST_P(ShaderDialect, HlslArithmeticIsCs) {
  ExpectHlsl({{"(i - 7) % 3", -1},
              {"(i + 7) % -3", 1},
              {"fmod(f - 7, 3)", -1},
              {"(f - 7) % 3", -1},
              {"mad(i + 2, 3, 4)", 10},
              {"mad(uint2(u, 2), uint2(3, 3), uint2(4, 4)).y", 10},
              {"ldexp(f + 3, f + 2) + 0.1", 12}});
}

TEST_P(ShaderDialect, OnlyMulIsAMatrixProduct) {
  ExpectHlsl({{"(a(f) * a(f))._22", 16},
              {"mul(a(f), a(f))._22", 22},
              {"mul(float2x2(1, 2, 3, 4), a(f))._21", 15},
              {"mul(mul(a(f), a(f)), float2(1, 0)).y", 15},
              {"scaled(a(f))._21", 9}},
             "float2x2 a(float f) { return float2x2(f + 1, 2, 3, 4); }"
             "float2x2 scaled(float2x2 m) { m *= m; return m; }");
  ExpectHlsl({{"mul(int2(i, 1), int2(0, 1)).x", -1}},
             "int2 mul(int2 a, int2 b) { return int2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }");
}

TEST_P(ShaderDialect, HlslPrefixesLeaveOutTheirOwnLane) {
  ExpectHlsl({{"WavePrefixSum(i + 5)", 0}, {"WavePrefixProduct(f + 5)", 1}, {"WavePrefixCountBits(i == 0)", 0}});
}

TEST_P(ShaderDialect, AByteAddressBufferCountsBytesAndTakesSignedWords) {
  ExpectHlsl({{"size()", 16}, {"count()", 5}, {"add()", 3}, {"swap()", 7}, {"least(i - 2)", -2}}, R"(
    uint size() { uint n; bytes.GetDimensions(n); return n; }
    uint count() { uint n, stride; results.GetDimensions(n, stride); return n; }
    int add() { uint old; bytes.InterlockedAdd(0, 3); bytes.InterlockedAdd(0, 1, old); return old; }
    int swap() { uint old; bytes.InterlockedCompareExchange(4, 0, 7, old); return bytes.Load(4); }
    int least(int x) { bytes.InterlockedMin(8, x); return bytes.Load(8); })");
}

TEST_P(ShaderDialect, CompareStoreStoresOnAMatch) {
  ExpectHlsl({{"store(i)", 8}, {"store(i + 1)", 0}, {"store_word(u + 1)", 0}, {"store_word(u)", 9}}, R"(
    groupshared int cell;
    int store(int x) { cell = 0; InterlockedCompareStore(cell, x, 8); return cell; }
    int store_word(uint x) { bytes.InterlockedCompareStore(4, x, 9); return bytes.Load(4); })");
}

TEST_P(ShaderDialect, HlslConvertsAsHlslDoes) {
  ExpectHlsl(
      {{"length(int2(i + 4, 3))", 5},
       {"scaled(i + 10)", 5},
       {"halved(int2(i + 10, 3)).y", 1},
       {"1u << 33", 2},
       {"(u + 1) << (u + 33)", 2},
       {"(unsigned int)(i - 1) > 0", 1},
       {"sizeof(half) + sizeof(min16int)", 8},
       {"dst(f + 2, 3).y", 6},
       {"abs(u - 1) > 1", 1},
       {"never_set", 0}},
      "int scaled(int x) { x *= 0.5; return x; } int2 halved(int2 x) { x *= 0.5; return x; } static int never_set;");
}

TEST_P(ShaderDialect, HlslsLibraryIsWhole) {
  ExpectHlsl({{"float3x2(float3(f, 1, 2), float3(3, 4, 5))[1][1]", 3},
              {"int2x2(i + 7, int2(1, 2), 3)[1][0]", 2},
              {"AddUint64(uint2(u - 1, 1), uint2(1, 2)).y", 4},
              {"asdouble(uint2(u, 0), uint2(0, 0x40080000)).y", 3}},
             "static double unused;");
  EXPECT_THAT(ErrorOf([&] { ExpectHlsl({{"float3x2(float3(f, 1, 2), 3)[0][0]", 0}}); }),
              IsRefusal(HasSubstr("as many elements as the matrix has")));
}

TEST_P(ShaderDialect, HlslsOperatorsGoByTheirOperandsTypes) {
  ExpectHlsl(
      {{"1u << 33", 2},
       {"int((1ull << 40) >> (i + 38))", 4},
       {"~(i == 0)", -2},
       {"~~(i + 5) + ~u", 4},
       {"halved(int2x2(i + 10, 20, 3, 4))[0][1]", 10},
       {"msad4(0xA100B2C3u + u, uint2(0xD7B0C372, 0x4F57C2A3), uint4(1, 2, 3, 4)).z", 92},
       {"float2x2(float3(f, 1, 2), 3)[1][0]", 2},
       {"int(kSecond)", 1},
       {"sizeof(bool2)", 8},
       {"((Pair)0).b", 0}},
      "int2x2 halved(int2x2 m) { m *= 0.5; return m; } enum Order { kFirst, kSecond }; struct Pair { int a, b; };");
}

TEST_P(ShaderDialect, HlslConvertsEnumsAndWhatItsFunctionsAreGiven) {
  ExpectHlsl(
      {{"size(Tile::kArea)", 24},
       {"size(Tile::Side::kNext) + size(Order(kSecond))", 26},
       {"mul(kGrid, float3(f + 1, 1, 1)).w", 39},
       {"mul(float3(f + 1, 1, 1), kGrid).w", 21},
       {"added()", 5},

       {"stray(i)", 1}},
      R"(namespace Tile { enum Side : uint { kWidth = 4, kHeight = max(6, 2), kArea = kWidth * kHeight, kNext, }; }
                enum Order { kFirst, kSecond }; Buffer unused; groupshared int total;
                static const float4x4 kGrid = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
                uint size(uint n) { return n; }
                uint added() { uint old; total = 5; InterlockedAdd(total, 1, old); return old; }
                [numthreads(1, 1, 1)] bool stray(int n) { return n == 0; })");
}

TEST_P(ShaderDialect, HlslOverloadsByMinimumPrecisionAndKeepsItsLayouts) {
  const std::string overloads = "int kind(float x) { return 1; } int kind(min16float x) { return 2; }";
  ExpectHlsl({{"kind(f) * 10 + kind(min16float(f))", 12}}, overloads);
  for (const char* holder :
       {"StructuredBuffer<min16float> held; static float x = held[0];", "cbuffer C { min16float x; }"})
    EXPECT_THAT(ErrorOf([&] { ExpectHlsl({{"x", 0}}, overloads + holder); }),
                IsRefusal(HasSubstr("already has a body")));
}

TEST_P(ShaderDialect, HlslBuffersHaveCounters) {
  const Buffer<unsigned> queue = context().Zeros<unsigned>(4);
  const Buffer<int> queued = context().Upload(std::vector{1});
  const Buffer<int> left = context().Upload(std::vector{3});
  Hlsl(R"(RWStructuredBuffer<uint> queue : register(u0); RWStructuredBuffer<uint> stack : register(u1);
    [numthreads(3, 1, 1)] void main() { queue[queue.IncrementCounter()] = stack[stack.DecrementCounter()]; })")(
      {.grid = {1}}, Named("queue", queue), Named("queue_count", queued), Named("stack_count", left),
      Named("stack", context().Upload(std::vector<unsigned>{7, 8, 9})));
  EXPECT_THAT(queue.Download(), ::testing::UnorderedElementsAre(0, 7, 8, 9));
  EXPECT_THAT(queued.Download(), ElementsAre(4));
  EXPECT_THAT(left.Download(), ElementsAre(0));
}

TEST_P(ShaderDialect, HlslReadsRecordsAndArraysOfMatrices) {
  const Buffer<float> out = context().Zeros<float>(2);
  Hlsl(
      R"(struct S { row_major float2x2 rows[1]; float2x2 columns[1]; }; StructuredBuffer<S> all; RWStructuredBuffer<float> o;
    [numthreads(1, 1, 1)] void main() { S s = all[0]; o[0] = s.rows[0][0][1]; o[1] = s.columns[0][0][1]; })")(
      {.grid = {1}}, context().Upload(std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7}), out);
  EXPECT_THAT(out.Download(), ElementsAre(1, 6));
}

TEST_P(ShaderDialect, ASubgroupsBarrierAloneHoldsAllItsLanes) {
  const Buffer<int> out = context().Zeros<int>(1);
  Glsl(R"(#version 450
    #extension GL_KHR_shader_subgroup_basic : require
    layout(local_size_x = 32) in; layout(binding = 0) buffer O { int o[]; }; shared int s[32];
    void main() { const uint t = gl_LocalInvocationIndex; s[t] = int(t); subgroupBarrier(); if (t == 0) o[0] = s[31]; })")(
      {.grid = {1}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(31));
}

TEST_P(ShaderDialect, AWriteThatIsDroppedIsNotReadBack) {
  ExpectHlsl({{"reread(i + 9)", 0}}, "int reread(int at) { results[at] = 5; return results[at]; }");
}

TEST_P(ShaderDialect, AWaveComparesEachComponent) {
  const Buffer<int> out = context().Zeros<int>(2);
  Hlsl(R"(RWStructuredBuffer<int2> o;
    [numthreads(32, 1, 1)] void main(uint t : SV_GroupIndex) { o[0] = WaveActiveAllEqual(int2(t, 5)); })")(
      {.grid = {1}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(0, 1));
}

TEST_P(ShaderDialect, HlslsPushConstantsArePackedTightly) {
  const Buffer<int> out = context().Zeros<int>(1);
  Hlsl(R"(struct S { int list[3]; }; [[vk::push_constant]] S push; RWStructuredBuffer<int> o;
    [numthreads(1, 1, 1)] void main() { o[0] = push.list[2]; })")({}, Named("list", std::array{4, 5, 6}),
                                                                  Named("o", out));
  EXPECT_THAT(out.Download(), ElementsAre(6));
}

TEST_P(ShaderDialect, AnHlslMethodChangesItsObject) {
  ExpectHlsl({{"counted()", 2}}, R"(
    struct Counter {
      int n;
      void add() { n += 1; }
      void twice() { add(); add(); }
    };
    int counted() { Counter c = {0}; c.twice(); return c.n; })");
}

TEST_P(ShaderDialect, AByteAddressBufferIsOneBufferUnderAnyType) {
  ExpectHlsl({{"punned()", 0x3f800000}}, "int punned() { bytes.Store<float>(4, 1); return bytes.Load(4); }");
}

TEST_P(ShaderDialect, AnHlslBufferHoldsBooleansAndItsArraysKeepTheirNames) {
  const Buffer<unsigned> flags = context().Upload(std::vector{7U, 0U, 5U, 5U});
  Hlsl(R"(RWStructuredBuffer<bool2> flags; cbuffer Frame { int steps[2]; };
    [numthreads(1, 1, 1)] void main() { flags[steps[1]] = !flags[steps[0]]; })")(
      {.grid = {1}}, Named("flags", flags), Named("steps[0]", 0), Named("steps[1]", 1));
  EXPECT_THAT(flags.Download(), ElementsAre(7, 0, 0, 1));
}

TEST_P(ShaderDialect, WhatSlangWouldMisreadIsRefusedByLine) {
  for (const auto& [code, words] : std::vector<std::pair<std::string, std::string>>{
           {"int f() { return ((S)1).b; }", "only a plain 0 can be cast"},
           {"StructuredBuffer<S> all;", "column-major matrix of integers"},
           {"int f() { return sizeof(S); }", "holds a bool"},
           {"bool f(float2x2 m) { return any(m > 3); }", "comparing matrices"}}) {
    const std::string source =
        "struct S { int a, b; bool c; int2x2 m; };\n" + code + " [numthreads(1, 1, 1)] void main() {}";
    EXPECT_THAT(ErrorOf([&] { Hlsl(source); }),
                IsRefusal(::testing::AllOf(HasSubstr("kernel.hlsl:2:"), HasSubstr(words))));
  }
  EXPECT_THAT(ErrorOf([&] { Hlsl("\ntemplate <typename T> T id(T x) { return x; }"); }),
              IsRefusal(HasSubstr("kernel.hlsl:2:1: error: HLSL's templates")));
  EXPECT_THAT(ErrorOf([&] { Hlsl("[WaveSize(64)] [numthreads(64, 1, 1)] void main() {}"); }),
              IsRefusal(HasSubstr("kernel.hlsl:1:2: error: a wave has 32 lanes")));
  EXPECT_THAT(ErrorOf([&] { Hlsl("float2x2 a;\n#pragma pack_matrix(row_major)\nfloat2x2 b;"); }),
              IsRefusal(HasSubstr("kernel.hlsl:2:1: error: #pragma pack_matrix")));
}

TEST_P(ShaderDialect, SlangImportsItsModules) {
  const Buffer<int> out = context().Zeros<int>(2);
  Compile({.text = R"(import lib.twice;
             RWStructuredBuffer<int> results;
             [shader("compute")] [numthreads(2, 1, 1)] void run(uint t : SV_GroupIndex) { results[t] = twice(int(t) + 3); })",
           .path = "main.slang",
           .headers = {{"lib/twice.slang", "public T twice<T : IArithmetic>(T x) { return x + x; }"}}})["run"]({}, out);
  EXPECT_THAT(out.Download(), ElementsAre(6, 8));
}

TEST_P(ShaderDialect, AMacroBombIsRefusedAtItsLimit) {
  std::string macros = "#define A0 s += 1;\n";
  for (int i = 1; i <= 40; ++i) macros += fmt::format("#define A{} A{} A{}\n", i, i - 1, i - 1);
  EXPECT_THAT(ErrorOf([&] { Glsl("#version 450\n" + macros + "void main() { float s = 0; A40 }"); }),
              IsRefusal(HasSubstr("limit of 4000000 tokens")));
}

TEST_P(ShaderDialect, HlslIsKnownUnderGlslsName) {
  const Buffer<int> out = context().Zeros<int>(2);
  Glsl("RWStructuredBuffer<int> o; [numthreads(2, 1, 1)] void main(uint t : SV_GroupIndex) { o[t] = t + 4; }")({}, out);
  EXPECT_THAT(out.Download(), ElementsAre(4, 5));
}

TEST_P(ShaderDialect, OpenGlHasLooseUniformsAndBindingsOfEachKind) {
  const std::string source = R"(#version 430
    layout(local_size_x = 2) in;
    layout(std430, binding = 0) buffer Out { int results[]; };
    layout(std140, binding = 0) uniform Frame { int offset; };
    buffer In { int numbers[]; };
    uniform float scale;
    layout(location = 3) uniform ivec2 shift;
    void main() {
      const uint t = gl_LocalInvocationID.x;
      results[t] = int(numbers[t] * scale) + offset + shift.y;
    })";
  const Buffer<int> results = context().Zeros<int>(2);
  Glsl(source)({}, Named("results", results), Named("numbers", context().Upload(std::vector{2, 4})),
               Named("offset", 100), Named("scale", 1.5), Named("shift.x", 0), Named("shift.y", 10));
  EXPECT_THAT(results.Download(), ElementsAre(113, 116));
  EXPECT_THAT(ErrorOf([&] { Glsl(source + "\nint f() { return missing; }"); }),
              IsRefusal(HasSubstr("kernel.comp:12: error: 'missing'")));
}

HYB_ON_EVERY_DEVICE(ShaderDialect);

}  // namespace
}  // namespace hyb::test
