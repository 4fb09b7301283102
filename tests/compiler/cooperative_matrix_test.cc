// Code for Vulkan devices with cooperative matrices, which lavapipe lacks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/abi/vulkan.h"
#include "base/abi/vulkan_matrices.h"
#include "base/abi/vulkan_shader.h"
#include "compiler/compile.h"
#include "compiler/spirv/binary.h"

namespace hyb::back::spirv {
namespace {

namespace vulkan = abi::vulkan;

DeviceInfo DeviceWithMatrices() {
  DeviceInfo device = {.kind = DeviceKind::kVulkan, .limits = {.shared_bytes = 32 << 10}};
  const auto set = [&](std::string_view name, std::int64_t value = 1) { device.features.emplace(name, value); };
  for (const auto name : {vulkan::kMinSubgroupSize, vulkan::kMaxSubgroupSize, vulkan::kUsualSubgroupSize,
                          abi::vulkan_shader::kMaxStorageBuffers, abi::vulkan_shader::kMaxUniformBuffers}) {
    set(name, 32);
  }
  set(vulkan::kPushConstantBytes, 128);
  for (const auto name : {vulkan::kInt8, vulkan::kInt16, vulkan::kFloat16, vulkan::kStorage16, vulkan::kMemoryModel,
                          vulkan::kRobustBuffers, vulkan::kMatricesInQuads}) {
    set(name);
  }
  for (const auto capability :
       {spv::CapabilityShader, spv::CapabilityFloat16, spv::CapabilityVulkanMemoryModel,
        spv::CapabilityStorageBuffer16BitAccess, spv::CapabilityCooperativeMatrixKHR,
        spv::CapabilityWorkgroupMemoryExplicitLayoutKHR, spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
        spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR}) {
    set(abi::vulkan_shader::CapabilityFeature(capability));
  }
  set(abi::vulkan_shader::ExtensionFeature("SPV_KHR_cooperative_matrix"));
  for (const vulkan::MatrixProduct& it : {vulkan::MatrixProduct{16, 8, 16, "f16", "f16", "f32", "f32"},
                                          {16, 16, 16, "bf16", "bf16", "f32", "f32"},
                                          {16, 8, 32, "s8", "s8", "s32", "s32"},
                                          {16, 8, 32, "u8", "u8", "u32", "u32"}}) {
    set(ProductFeature(it));
    set(vulkan::MatrixFeature(0, it.rows, it.depth, it.a));
    set(vulkan::MatrixFeature(1, it.depth, it.columns, it.b));
    set(vulkan::MatrixFeature(2, it.rows, it.columns, it.c));
  }
  return device;
}

struct Compiled {
  Route route;
  hyb::spirv::Binary module;

  std::ptrdiff_t Count(spv::Op opcode) const {
    return std::ranges::count(module.instructions, opcode, &hyb::spirv::Instruction::opcode);
  }
};

Compiled Compile(const Source& source, const DeviceInfo& device = DeviceWithMatrices()) {
  const Analysis analysis = compiler::Analyze(source, "", device.kind).value();
  const DeviceCode code =
      compiler::Generate(analysis, analysis.entries.front(), {.block = Shape{64, 1, 1}}, device).value();
  const hyb::spirv::Words words = hyb::spirv::ToWords(code.image).value();
  EXPECT_EQ(hyb::spirv::Validate(words), absl::OkStatus());
  return {code.route, hyb::spirv::Parse(words).value()};
}

// A comes from shared memory, and B from global memory. No analysis can tell that a warp takes the branch as one.
Source Wmma(std::string_view factor, std::string_view sum) {
  return {.main = {"kernel.cu", fmt::format(R"(
    #include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void f(const {0}* in, {1}* out, const int* wanted, int rounds) {{
      __shared__ alignas(32) {0} staged[64 * 16];
      extern __shared__ char marks[];
      for (int i = 0; i < 16; ++i) staged[i * 64 + threadIdx.x] = in[i * 64 + threadIdx.x];
      marks[threadIdx.x] = rounds;
      __syncthreads();
      fragment<matrix_a, 16, 16, 16, {0}, col_major> a;
      fragment<matrix_b, 16, 16, 16, {0}, col_major> b;
      fragment<accumulator, 16, 16, 16, {1}> c;
      fill_fragment(c, 0);
      #pragma unroll 1
      for (int i = 0; i < rounds; ++i) {{
        if (!wanted[i * 64 + threadIdx.x]) continue;
        load_matrix_sync(a, staged + 32 * i, 64);
        load_matrix_sync(b, in + 32 * i, 64);
        mma_sync(c, a, b, c);
      }}
      c.x[3] += marks[5];
      store_matrix_sync(out, c, 16, mem_row_major);
    }})",
                                            factor, sum)}};
}

TEST(CooperativeMatrices, WmmaNeedsNoShuffleAndNoBarrierInItsLoop) {
  for (const auto& [factor, sum, loads] : {std::tuple("half", "float", 1),
                                           {"half", "half", 1},
                                           {"nv_bfloat16", "float", 1},
                                           {"signed char", "int", 0},
                                           {"unsigned char", "int", 0}}) {
    const Compiled code = Compile(Wmma(factor, sum));
    EXPECT_EQ(code.Count(spv::OpCooperativeMatrixMulAddKHR), 2) << factor;
    EXPECT_EQ(code.Count(spv::OpCooperativeMatrixLoadKHR), loads) << factor;
    EXPECT_EQ(code.Count(spv::OpGroupNonUniformShuffle), 0) << factor;
    EXPECT_EQ(code.Count(spv::OpControlBarrier), 2) << "the block's, and one between the loads and the store";
  }
}

TEST(CooperativeMatrices, WmmaShufflesWhereTheirLayoutIsUnknown) {
  DeviceInfo device = DeviceWithMatrices();
  device.features.erase(std::string(vulkan::kMatricesInQuads));
  const Compiled code = Compile(Wmma("half", "float"), device);
  EXPECT_EQ(code.Count(spv::OpTypeCooperativeMatrixKHR), 0);
  EXPECT_GT(code.Count(spv::OpGroupNonUniformShuffle), 0);
}

Source Shader(int columns) {
  return {.language = Language::kGlsl,
          .main = {"kernel.comp", fmt::format(R"(#version 460
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer In {{ uvec4 factors[]; }};
    layout(binding = 1) buffer Out {{ float sums[]; }};
    void main() {{
      coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
      coopmat<float16_t, gl_ScopeSubgroup, 16, {0}, gl_MatrixUseB> b;
      coopmat<float, gl_ScopeSubgroup, 16, {0}, gl_MatrixUseAccumulator> c;
      coopMatLoad(a, factors, 0, 2, gl_CooperativeMatrixLayoutRowMajor);
      coopMatLoad(b, factors, 32, 2, gl_CooperativeMatrixLayoutColumnMajor);
      coopMatLoad(c, sums, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
      coopMatStore(coopMatMulAdd(a, b, c), sums, 0, 32, gl_CooperativeMatrixLayoutRowMajor);
    }})",
                                              columns)}};
}

TEST(CooperativeMatrices, AShaderIsNativeOnlyInTheDevicesShapes) {
  EXPECT_EQ(Compile(Shader(8)).route, Route::kNative);
  EXPECT_EQ(Compile(Shader(24)).route, Route::kHub);
}

}  // namespace
}  // namespace hyb::back::spirv
