// Shaders in each of their languages: constants, headers, HLSL, and SPIR-V that no GLSL compiles to.
#include <spirv-tools/libspirv.hpp>

#include "tests/device/shaders/shader_test.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;

class ShaderSource : public ShaderTest {
 protected:
  Module Assembled(const std::string& text, spv_target_env version) {
    std::vector<std::uint32_t> words;
    EXPECT_TRUE(spvtools::SpirvTools(version).Assemble(text, &words));
    return Compile({.text = std::string(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(words[0])),
                    .language = SourceLanguage::kSpirv});
  }
};

TEST_P(ShaderSource, ConstantsSetBlocksArraysAndExpressions) {
  const Kernel kernel = Shader(R"(
    layout(local_size_x_id = 7) in;
    layout(constant_id = 1) const int SHIFT = 1;
    layout(constant_id = 2) const float SCALE = 1;
    layout(constant_id = 3) const bool MIRROR = false;
    layout(constant_id = 4) const int64_t BIG = 0;
    const uint SLOTS = gl_WorkGroupSize.x << SHIFT;
    const int HIGH = int(BIG >> 32) / 2;
    layout(binding = 0) buffer Results { float results[]; };
    shared float slots[SLOTS];
    void main() {
      const uint i = gl_LocalInvocationIndex;
      slots[i << SHIFT] = i * SCALE + slots.length() + HIGH;
      barrier();
      results[i] = slots[(MIRROR ? gl_WorkGroupSize.x - 1 - i : i) << SHIFT];
    })");
  const Buffer<float> results = context().Zeros<float>(3);
  kernel({.grid = {1}}, results);
  EXPECT_THAT(results.Download(), ElementsAre(2, 0, 0));
  kernel({.grid = {1}, .constants = {{"7", 3}, {"SHIFT", 2}, {"SCALE", 0.5}, {"MIRROR", 1}, {"BIG", -(200LL << 32)}}},
         results);
  EXPECT_THAT(results.Download(), ElementsAre(-87, -87.5, -88));
}

TEST_P(ShaderSource, HeadersAndDefinitionsReachTheShader) {
  const Module module =
      Compile({.text = R"(#version 450
                                   #include "parts/bindings.glsl"
                                   void main() { results[0] = twice(START); })",
               .path = "project/main.comp",
               .headers = {{"project/parts/bindings.glsl",
                            "#include <twice.glsl>\nlayout(binding = 0) buffer R { int results[]; };"},
                           {"library/twice.glsl", "int twice(int x) { return 2 * x; }"}},
               .include_directories = {"library"},
               .defines = {"START=21"}});
  const Buffer<int> results = context().Zeros<int>(1);
  module["main"]({}, results);
  EXPECT_THAT(results.Download(), ElementsAre(42));
}

TEST_P(ShaderSource, HlslResourcesNeverShareABinding) {
  const Kernel kernel = Hlsl(R"(
    struct Push { int add; };
    [[vk::push_constant]] Push push;
    struct Settings { float scale; float2x2 turn; };
    cbuffer Frame : register(b0) { Settings settings; };
    float offset;
    StructuredBuffer<float2> points : register(t0);
    RWStructuredBuffer<float2> moved : register(u0);
    RWByteAddressBuffer counts;
    RWStructuredBuffer<int> spare;
    [numthreads(2, 1, 1)]
    void Move(uint3 id : SV_DispatchThreadID) {
      moved[id.x] = mul(settings.turn, points[id.x]) * settings.scale + offset + push.add;
      uint length, stride, before;
      points.GetDimensions(length, stride);
      counts.InterlockedAdd(4, length, before);
    })");
  const Buffer<float> moved = context().Zeros<float>(4);
  const Buffer<unsigned> counts = context().Zeros<unsigned>(2);
  kernel({.grid = {1}}, Named("add", 100), Named("scale", 2), Named("settings.turn[0].x", 0), Named("turn[0][1]", 1),
         Named("turn[1][0]", -1), Named("turn[1][1]", 0), Named("offset", 0.5),
         Named("points", context().Upload(std::vector<float>{1, 2, 3, 4, 5, 6})), Named("moved", moved),
         Named("counts", counts), Named("spare", context().Zeros<int>(1)));
  EXPECT_THAT(moved.Download(), ElementsAre(104.5, 98.5, 108.5, 94.5));
  EXPECT_THAT(counts.Download(), ElementsAre(0, 6));
}

// `pick` chooses between pointers and steps one; `swap` turns two phis into each other, round after round.
constexpr const char* kTwoEntries = R"(
  OpCapability Shader
  OpCapability VariablePointers
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %pick "pick" %a %b %index
  OpEntryPoint GLCompute %swap "swap" %a
  OpExecutionModeId %pick LocalSizeId %2 %1 %1
  OpExecutionMode %swap LocalSize 1 1 1
  OpDecorate %index BuiltIn LocalInvocationIndex
  OpDecorate %array ArrayStride 4
  OpDecorate %to_uint ArrayStride 4
  OpDecorate %block Block
  OpMemberDecorate %block 0 Offset 0
  OpDecorate %a DescriptorSet 0
  OpDecorate %a Binding 0
  OpDecorate %b DescriptorSet 1
  OpDecorate %b Binding 2
  %void = OpTypeVoid
  %procedure = OpTypeFunction %void
  %bool = OpTypeBool
  %uint = OpTypeInt 32 0
  %array = OpTypeRuntimeArray %uint
  %block = OpTypeStruct %array
  %to_block = OpTypePointer StorageBuffer %block
  %to_uint = OpTypePointer StorageBuffer %uint
  %to_input = OpTypePointer Input %uint
  %0 = OpConstant %uint 0
  %1 = OpConstant %uint 1
  %2 = OpConstant %uint 2
  %a = OpVariable %to_block StorageBuffer
  %b = OpVariable %to_block StorageBuffer
  %index = OpVariable %to_input Input

  %pick = OpFunction %void None %procedure
  %start = OpLabel
  %thread = OpLoad %uint %index
  %first = OpIEqual %bool %thread %0
  %in_a = OpAccessChain %to_uint %a %0 %0
  %in_b = OpAccessChain %to_uint %b %0 %0
  %chosen = OpSelect %to_uint %first %in_a %in_b
  %stepped = OpPtrAccessChain %to_uint %chosen %2
  OpCopyMemory %stepped %chosen
  OpReturn
  OpFunctionEnd

  %swap = OpFunction %void None %procedure
  %before = OpLabel
  %at0 = OpAccessChain %to_uint %a %0 %0
  %at1 = OpAccessChain %to_uint %a %0 %1
  %rounds = OpLoad %uint %at0
  OpBranch %loop
  %loop = OpLabel
  %x = OpPhi %uint %1 %before %y %loop
  %y = OpPhi %uint %2 %before %x %loop
  %round = OpPhi %uint %1 %before %next %loop
  %next = OpIAdd %uint %round %1
  %again = OpULessThan %bool %round %rounds
  OpLoopMerge %after %loop None
  OpBranchConditional %again %loop %after
  %after = OpLabel
  OpStore %at0 %x
  OpStore %at1 %y
  OpReturn
  OpFunctionEnd)";

TEST_P(ShaderSource, AStrippedBinaryHasSeveralEntriesAndVariablePointers) {
  const Module module = Assembled(kTwoEntries, SPV_ENV_UNIVERSAL_1_6);
  const Buffer<unsigned> a = context().Upload(std::vector<unsigned>{4, 0, 0});
  const Buffer<unsigned> b = context().Upload(std::vector<unsigned>{9, 0, 0});
  module["swap"]({.grid = {1}}, Named("binding0", a));
  EXPECT_THAT(a.Download(), ElementsAre(2, 1, 0));
  if (!RanIfSupported([&] { module["pick"]({.grid = {1}}, Named("set1_binding2", b), Named("binding0", a)); })) return;
  EXPECT_THAT(a.Download(), ElementsAre(2, 1, 2));
  EXPECT_THAT(b.Download(), ElementsAre(9, 0, 9));
}

TEST_P(ShaderSource, DebugPrintfReachesTheClient) {
  if (device().kind == "vulkan") GTEST_SKIP() << "Vulkan drivers ignore debugPrintfEXT";
  const Kernel kernel = Shader(R"(
    #extension GL_EXT_debug_printf : require
    layout(push_constant) uniform P { int n; };
    void main() { debugPrintfEXT("%d%% %.1v2f %lx\n", n, vec2(n, 0.5), uint64_t(1) << 40); })");
  kernel({.grid = {1}}, -3);
  EXPECT_EQ(printed(), "-3% -3.0, 0.5 10000000000\n");
}

HYB_ON_EVERY_DEVICE(ShaderSource);

}  // namespace
}  // namespace hyb::test
