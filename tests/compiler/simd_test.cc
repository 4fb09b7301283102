// The code that the vectoriser gives, for processors that the host need not be.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/abi/cpu.h"
#include "compiler/compile.h"

namespace hyb::back::simd {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kSaxpy = R"(
  __global__ void f(int n, float a, const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  })";

DeviceInfo X86(int level) { return {.architecture = "x86-64-v" + std::to_string(level)}; }
DeviceInfo Arm() { return {.architecture = "neoverse-n1", .features = {{std::string(abi::cpu::kArm), 1}}}; }

std::string Assembly(std::string_view text, const DeviceInfo& device, Shape block = {256, 1, 1}) {
  const Source source{.main = {"kernel.cu", std::string(text)}};
  const absl::StatusOr<Analysis> analysis = compiler::Analyze(source, "f", DeviceKind::kCpu);
  const absl::StatusOr<std::string> code = analysis.ok()
                                               ? compiler::Emit(*analysis, analysis->entries.front(), {.block = block},
                                                                device, compiler::CodeFormat::kAssembly)
                                               : analysis.status();
  EXPECT_TRUE(code.ok()) << code.status();
  return code.value_or("");
}

TEST(Simd, FillsTheWidestRegistersThatAProcessorHas) {
  EXPECT_THAT(Assembly(kSaxpy, X86(2)), AllOf(ContainsRegex("mulps[^\n]*%xmm"), Not(HasSubstr("%ymm"))));
  EXPECT_THAT(Assembly(kSaxpy, X86(3)), AllOf(ContainsRegex("vfmadd...ps[^\n]*%ymm"), Not(HasSubstr("%zmm"))));
  EXPECT_THAT(Assembly(kSaxpy, X86(4)), ContainsRegex("vfmadd...ps[^\n]*%zmm"));
}

TEST(Simd, GivesNeonCodeForArm) { EXPECT_THAT(Assembly(kSaxpy, Arm()), ContainsRegex("fmla\tv[0-9]+\\.4s")); }

TEST(Simd, ArmGetsWarpsBarriersAtomicsAndMathWithoutALibrary) {
  EXPECT_THAT(Assembly(R"(
    __global__ void f(const double* in, const int* places, float* total) {
      __shared__ float cells[256];
      cells[threadIdx.x] = sin(in[places[threadIdx.x]]) + asinf(in[threadIdx.x]) + (int)in[0] / places[threadIdx.x];
      __syncthreads();
      atomicAdd(total, __shfl_sync(~0u, expf(cells[255 - threadIdx.x]), places[threadIdx.x]));
    })",
                       Arm()),
              AllOf(ContainsRegex("fmla\tv[0-9]+\\.2d"), Not(HasSubstr("\tbl\t"))));
}

TEST(Simd, NeedsNoGatherForStructsColumnsOrRows) {
  const auto no_gather = AllOf(HasSubstr("%zmm"), Not(HasSubstr("gather")));
  EXPECT_THAT(Assembly(R"(
    __global__ void f(const float4* points, const int* chosen, float* out) {
      const float4 near = points[threadIdx.x], far = points[chosen[threadIdx.x]];
      out[threadIdx.x] = near.x * far.x + near.y * far.y + near.z * far.z + near.w * far.w;
    })",
                       X86(4)),
              no_gather);
  EXPECT_THAT(Assembly(R"(
    __global__ void f(float* data) {
      __shared__ float tile[16][17];
      tile[threadIdx.y][threadIdx.x] = data[threadIdx.y * 16 + threadIdx.x];
      __syncthreads();
      data[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
    })",
                       X86(4), {16, 16, 1}),
              no_gather);
  EXPECT_THAT(Assembly(R"(
    __global__ void f(int pitch, const float* rows, float* out) {
      float sum = 0;
      for (int k = 0; k < 512; ++k) sum += rows[(int)threadIdx.x * pitch + k];
      out[threadIdx.x] = sum;
    })",
                       X86(4)),
              no_gather);
}

TEST(Simd, SpillsVectorsToAlignedPlaces) {
  EXPECT_THAT(Assembly(R"(
    __global__ void f(int n, float* data) {
      float sums[24] = {};
      for (int round = 0; round < n; ++round) {
        #pragma unroll
        for (int k = 0; k < 24; ++k) sums[k] = sums[k] * data[k] + threadIdx.x;
      }
      #pragma unroll
      for (int k = 0; k < 24; ++k) data[k * 256 + threadIdx.x] = sums[k];
    })",
                       X86(3)),
              AllOf(ContainsRegex("vmovaps\t%ymm[^\n]*%rsp"), Not(ContainsRegex("vmovups\t%ymm[^\n]*%rsp"))));
}

constexpr std::string_view kRegisterTile = R"(
  __global__ void f(int depth, const float* a, const float* b, float* out) {
    float sums[8][16] = {};
    for (int k = 0; k < depth; ++k, a += 128, b += 256) {
      for (int y = 0; y < 8; ++y) {
        for (int x = 0; x < 16; ++x) sums[y][x] += a[threadIdx.x / 16 * 8 + y] * b[threadIdx.x % 16 * 16 + x];
      }
    }
    out += threadIdx.x * 128;
    for (int i = 0; i < 128; ++i) out[i] = sums[i / 16][i % 16];
  })";

TEST(Simd, PacksAThreadsTileIntoVectors) {
  const auto count = [](const std::string& code, std::string_view word) {
    int found = 0;
    for (std::size_t at = code.find(word); at != std::string::npos; at = code.find(word, at + 1)) ++found;
    return found;
  };
  EXPECT_EQ(count(Assembly(kRegisterTile, X86(2)), "mulps"), 128 / 4);
  EXPECT_EQ(count(Assembly(kRegisterTile, X86(3)), "vfmadd"), 128 / 8);
  EXPECT_EQ(count(Assembly(kRegisterTile, X86(4)), "vfmadd"), 128 / 16);
  EXPECT_EQ(count(Assembly(kRegisterTile, Arm()), "fmla"), 128 / 4);
}

TEST(Simd, AvoidsWhatAProcessorRunsFromMicrocode) {
  constexpr std::string_view kLookUp = R"(
    __global__ void f(const int* places, const float* table, float* out) {
      out[2 * threadIdx.x] = table[places[threadIdx.x]];
    })";
  const auto masked_store = ContainsRegex("maskmov[a-z]*\t%ymm");
  EXPECT_THAT(Assembly(kLookUp, {.architecture = "skylake"}), AllOf(HasSubstr("vgather"), masked_store));
  EXPECT_THAT(Assembly(kLookUp, {.architecture = "znver3"}), AllOf(HasSubstr("vgather"), Not(masked_store)));
  EXPECT_THAT(Assembly(kLookUp, {.architecture = "znver2"}), AllOf(Not(HasSubstr("vgather")), Not(masked_store)));
}

TEST(Simd, ConvertsToIntegersInVectors) {
  EXPECT_THAT(Assembly("__global__ void f(const float* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }", X86(3)),
              AllOf(HasSubstr("vcvttps2dq"), Not(HasSubstr("vcvttss2si"))));
}

}  // namespace
}  // namespace hyb::back::simd
