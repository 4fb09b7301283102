// Both routes to CUDA devices, as far as they go without one: to code that NVIDIA's assembler accepts.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/ADT/StringRef.h>

#include "base/abi/cuda.h"
#include "compiler/back/ptx/assembler.h"
#include "compiler/back/ptx/module.h"
#include "compiler/back/ptx/nvrtc.h"
#include "compiler/back/ptx/nvrtc_library.h"
#include "compiler/compile.h"
#include "compiler/front/cuda/front.h"

namespace hyb::back::ptx {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Lt;
using ::testing::Not;
using ::testing::Optional;
using ::testing::StartsWith;

DeviceInfo Hopper(int driver_version = 99000) {
  return {.kind = DeviceKind::kCuda,
          .architecture = "sm_90",
          .features = {{std::string(abi::cuda::kComputeCapability), 90},
                       {std::string(abi::cuda::kDriverVersion), driver_version}}};
}

absl::StatusOr<DeviceCode> ThroughNvrtc(const Source& source, std::string_view name) {
  HYB_ASSIGN_OR_RETURN(const Analysis analysis, compiler::Analyze(source, name, DeviceKind::kCuda));
  const Entry& entry = analysis.entries.front();
  HYB_ASSIGN_OR_RETURN(const Source device_source, front::cuda::ToDeviceSource(analysis, entry));
  return GenerateWithNvrtc(device_source, entry, analysis.variables, Hopper());
}

// For a driver so old that the toolkit is passed over, and the code stays PTX.
absl::StatusOr<DeviceCode> ThroughHub(const Source& source) {
  HYB_ASSIGN_OR_RETURN(const Analysis analysis, compiler::Analyze(source, "", DeviceKind::kCuda));
  return compiler::Generate(analysis, analysis.entries.front(), {}, Hopper(1000));
}

void ExpectAssembles(const std::string& ptx) { EXPECT_EQ(Assemble(ptx, Hopper()).status(), absl::OkStatus()); }

TEST(PtxModule, KeepsOnlyWhatAKernelReaches) {
  Module module = Parse(R"(.version 8.1
    .target sm_70 // A comment; with { brackets.
    .global .align 4 .b8 table[8] = {1, 2}; .global .u64 pointer = generic(table);
    .shared .align 16 .v2 .f32 idle[3][5];
    .func (.param .b32 result) helper(.param .b32 x) { { ld.global.u64 %rd1, [pointer]; } ret; }
    .visible .entry other() { ld.shared::cta.u32 %r1, [idle]; }
    .visible .entry kernel() .maxntid 32, 1, 1 { call (a), helper, (b); })");
  EXPECT_EQ(ExtentOf(Find(module, "idle")->tokens).bytes, 120);
  RemoveUnreachable(module, "kernel");
  std::vector<std::string> names;
  for (const Declaration& declaration : module) names.push_back(declaration.name);
  EXPECT_THAT(names, ElementsAre("", "", "table", "pointer", "helper", "kernel"));
  EXPECT_THAT(Print(module), StartsWith(".version 8.1\n.target sm_70\n.global .align 4 .b8 table[8] = {1, 2};\n"));
}

TEST(PtxFromHub, TexturesAndSurfacesAreNeverTheHardwares) {
  const Source source = {.main = {"kernel.cu", R"(
    __global__ void f(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float4 slope) {
      float4 texel = texCubemapGrad<float4>(texture, threadIdx.x, 1, 2, slope, slope);
      texel.x += tex2D<float>(texture, texel.y, texel.z) + tex1Dfetch<uchar2>(texture, threadIdx.x).y;
      surf2Dwrite(texel, surface, 16 * threadIdx.x, 0);
    })"}};
  EXPECT_THAT(Message(ThroughNvrtc(source, "f").status()), HasSubstr("textures and surfaces"));
  const auto code = ThroughHub(source);
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image, AllOf(HasSubstr("ld.global.nc"), Not(HasSubstr("\ttex.")), Not(HasSubstr("\tsust."))));
  ExpectAssembles(code->image);
}

TEST(PtxOfLibraries, LibcudacxxTypesGoByValueOnBothRoutes) {
  const Source source = {.main = {"kernel.cu", R"(
    #include <cuda/std/array>
    #include <cuda/std/complex>
    #include <cuda/std/span>
    #include <cuda/std/tuple>
    using namespace cuda::std;
    __global__ void f(char c, complex<double> z, array<short, 3> a, tuple<char, double, int> t, span<float> out) {
      out[a[threadIdx.x]] = abs(z * z) + get<1>(t) + c;
    })"}};
  EXPECT_EQ(ThroughNvrtc(source, "f").status(), absl::OkStatus());
  const auto code = ThroughHub(source);
  ASSERT_TRUE(code.ok()) << code.status();
  ExpectAssembles(code->image);
}

TEST(PtxOfLibraries, TorchsTypesGoThroughTheHub) {
  const Source source = {.main = {"kernel.cu", R"(
    #include <ATen/ATen.h>
    #include <THC/THCAtomics.cuh>
    __global__ void f(at::PackedTensorAccessor64<c10::Half, 2, at::RestrictPtrTraits> x, c10::Half scale) {
      atomicAdd(&x[blockIdx.x][0], x[blockIdx.x][threadIdx.x] * scale);
    }
    __global__ void plain(float* x) { x[C10_WARP_SIZE] = 1; })"}};
  EXPECT_THAT(Message(ThroughNvrtc(source, "f").status()), HasSubstr("PyTorch"));
  EXPECT_EQ(ThroughNvrtc(source, "plain").status(), absl::OkStatus());
  const auto code = ThroughHub(source);
  ASSERT_TRUE(code.ok()) << code.status();
  ExpectAssembles(code->image);
}

TEST(PtxFromHub, AKernelThatItCannotCompileKeepsItsOwnFunctionsAndHeap) {
  const auto source = [](std::string_view table) -> Source {
    return {.main = {"kernel.cu", fmt::format(R"cu(
      __device__ int twice(int x) {{ return 2 * x; }}
      __device__ int half(int x) {{ return x / 2; }}
      __device__ int (*{}[])(int) = {{twice, half}};
      __global__ void f(int** out, int i) {{ asm volatile("pmevent 1;"); *out = new int(table[i](i)); }})cu",
                                              table)}};
  };
  const auto obstacle = HasSubstr("with other kernels");
  EXPECT_THAT(Message(ThroughNvrtc(source("const table"), "f").status()), Not(obstacle));
  EXPECT_THAT(Message(ThroughNvrtc(source("table"), "f").status()), obstacle);
}

TEST(PtxFromHub, TextureInstructionsAreRefusedOnBothRoutes) {
  const Source source = {.main = {"kernel.cu", R"cu(__global__ void f(cudaSurfaceObject_t surface, int x) {
    asm volatile("sust.b.1d.b32.trap [%0, {%1}], {%1};" :: "l"(surface), "r"(x));
  })cu"}};
  EXPECT_THAT(Message(ThroughNvrtc(source, "f").status()), HasSubstr("textures and surfaces"));
  EXPECT_THAT(Message(ThroughHub(source).status()), AllOf(HasSubstr("kernel.cu:2:"), HasSubstr("sust")));
}

TEST(PtxFromHub, NamedBarriersAreTheDevicesOwnAndTheGridsIsRefused) {
  const auto code = ThroughHub({.main = {"kernel.cu", R"(
    __global__ void f(int threads) {
      if (threadIdx.x < 32) asm volatile("bar.arrive 1, %0;" ::"r"(threads));
      else __barrier_sync_count(1, threads);
      __barrier_sync(2);
    })"}});
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image, AllOf(HasSubstr("barrier.arrive"), HasSubstr("barrier.sync"), Not(HasSubstr("atom"))));
  ExpectAssembles(code->image);
  const auto grid = ThroughHub({.main = {"kernel.cu", R"(#include <cooperative_groups.h>
    __global__ void f() { cooperative_groups::this_grid().sync(); })"}});
  EXPECT_THAT(Message(grid.status()), AllOf(HasSubstr("kernel.cu:2:"), HasSubstr("grid_group::sync")));
}

TEST(PtxFromHub, AKernelReadsItsArgumentsAndItsSliceFromParameters) {
  const auto code = ThroughHub({.main = {"kernel.cu", R"(
    struct Weights { float values[900]; };
    __device__ int count;
    __global__ void __launch_bounds__(128) f(Weights weights, double* out) {
      __shared__ float fixed[128];
      extern __shared__ float rest[];
      fixed[threadIdx.x] = rest[threadIdx.x] = sinf(weights.values[blockIdx.x]) + __shfl_xor_sync(~0u, threadIdx.x, 1);
      __syncthreads();
      __threadfence();
      out[gridDim.y] = pow(out[0], fixed[5] + rest[7]) + atomicAdd(&count, __ballot_sync(__activemask(), out[1] > 0));
      if (out[2] < 0) printf("%f\n", __expf(fixed[0]));
    })"}});
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image,
              AllOf(HasSubstr("hyb_arguments[3616]"), HasSubstr("hyb_launch[56]"), HasSubstr(".maxntid 128"),
                    HasSubstr("membar.gl"), Not(HasSubstr(".const")), Not(HasSubstr("%nctaid"))));
  EXPECT_EQ(code->static_shared_bytes, 512);
  EXPECT_THAT(code->report_texts, ElementsAre("%f\n"));
  ExpectAssembles(code->image);
}

TEST(PtxFromHub, MatricesAreMultipliedByShufflesAndTheClockIsTheHardwares) {
  const auto code = ThroughHub({.main = {"kernel.cu", R"(
    #include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void f(const half* in, float* out) {
      fragment<matrix_a, 16, 16, 16, half, row_major> a;
      fragment<matrix_b, 16, 16, 16, half, row_major> b;
      fragment<accumulator, 16, 16, 16, float> sum;
      load_matrix_sync(a, in, 16), load_matrix_sync(b, in, 16), fill_fragment(sum, clock64());
      mma_sync(sum, a, b, sum);
      store_matrix_sync(out, sum, 16, mem_row_major);
    })"}});
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image, HasSubstr("%clock64"));
  // Both halves of the product share the 16 shuffles of A, and each has 16 of B.
  EXPECT_EQ(llvm::StringRef(code->image).count("shfl."), 48);
  ExpectAssembles(code->image);
}

TEST(PtxFromHub, RecursionVirtualCallsAndTheHeapAssemble) {
  const auto code = ThroughHub({.main = {"kernel.cu", R"(
    struct Node {
      Node* next = nullptr;
      __device__ virtual int length() const { return 1 + __syncthreads_or(next != nullptr && next->length() > 3); }
      __device__ virtual ~Node() { delete next; }
    };
    __global__ void f(Node** list, int* out) {
      *out = (*list)->length();
      delete *list;
      *list = new Node;
    })"}});
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image, AllOf(HasSubstr(".local"), HasSubstr("atom.global.or"), Not(HasSubstr("malloc"))));
  ExpectAssembles(code->image);
}

TEST(PtxFromHub, AShaderIsHeldToItsBlock) {
  const auto code = ThroughHub({.language = Language::kGlsl, .main = {"kernel.comp", R"(#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 32, local_size_y = 16) in;
    layout(binding = 0) coherent buffer Data { uint count; vec4 values[]; };
    shared vec4 first;
    void main() {
      const uint i = gl_GlobalInvocationID.x;
      if (gl_LocalInvocationIndex == 0) first = values[atomicAdd(count, 1)];
      memoryBarrier();
      barrier();
      values[i] = subgroupAdd(exp(values[i]) / sqrt(first)) + atan(first);
    })"}});
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image, HasSubstr(".maxntid 512"));
  ExpectAssembles(code->image);
}

TEST(Nvrtc, VariablesReportsAndCallsAreRewrittenToCodeThatAssembles) {
  const auto code = ThroughNvrtc({.main = {"src/kernel.cu", R"(
    #include "../lib/checks.h"
    __constant__ float taps[4] = {1, 2, 3, 4};
    namespace { __device__ int ret; }
    static __device__ int start = 5;
    __device__ int here() { return blockIdx.y + start; }
    __device__ int there() { return ret++; }
    __global__ void f(int i, float* out) {
      int (*choices[])() = {here, there};
      __shared__ float staged[100];
      staged[i] = taps[i] + choices[i]();
      __syncthreads();
      check(i);
      printf("%.*s %f\n", i, "text", *out = staged[threadIdx.x]);
    })"},
                                  .headers = {{"lib/checks.h",
                                               "#pragma once\n#include <limit.h>\n#include \"checks.h\"\n"
                                               "__device__ void check(int i) { assert(i < LIMIT); }"},
                                              {"config/limit.h", "#define LIMIT BASE"}},
                                  .include_directories = {"config"},
                                  .defines = {{"BASE", "2"}}},
                                 "f");
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image, StartsWith("\177ELF"));
  EXPECT_EQ(code->route, Route::kNative);
  EXPECT_THAT(std::get<CudaProperties>(code->properties).constants, Contains(Key("taps")));
  EXPECT_FALSE(std::get<CudaProperties>(code->properties).cooperative);
  EXPECT_EQ(code->static_shared_bytes, 400);
  EXPECT_THAT(code->report_texts, Contains("%.*s %f\n"));
  EXPECT_THAT(code->report_texts, Contains(StartsWith("lib/checks.h:4: assertion `i < ")));
}

// Relocatable code would keep the slow path of the division as a function of its own, and call it by the full ABI.
TEST(Nvrtc, AKernelIsAssembledAsAWholeProgram) {
  const auto code = ThroughNvrtc({.main = {"kernel.cu", "__global__ void f(float* x) { x[0] /= x[1]; }"}}, "f");
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_THAT(code->image, AllOf(HasSubstr("div_rn"), Not(HasSubstr(".text.__cuda"))));
  EXPECT_THAT(RegistersOf(code->image), Optional(Lt(24)));
}

TEST(Nvrtc, PtxThatItCannotCarryGoesToTheLinker) {
  const std::string ptx = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry f() { ret; } // )hyb\"\n";
  EXPECT_TRUE(absl::IsUnavailable(AssembleWithNvrtc(ptx, Hopper()).status()));
  ExpectAssembles(ptx);
}

TEST(Nvrtc, ClustersAndGridBarriersAssemble) {
  const auto code = ThroughNvrtc({.main = {"kernel.cu", R"(
    #include <cooperative_groups.h>
    __global__ void f(unsigned* out) {
      const auto grid = cooperative_groups::this_grid();
      out[grid.cluster_rank()] = grid.num_clusters();
      grid.sync();
      asm volatile("wgmma.fence.sync.aligned;");
    }
    int main() { f<<<1, 1>>>(nullptr); })"}},
                                 "f");
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_TRUE(std::get<CudaProperties>(code->properties).cooperative);
}

TEST(Nvrtc, ErrorsNameTheirLineOrInstruction) {
  const auto error_in = [](const std::string& body) {
    return ThroughNvrtc({.main = {"broken.cu", "__global__ void f(int* out) {\n" + body + "\n}"}}, "f").status();
  };
  EXPECT_THAT(Message(error_in("*out = missing;")), HasSubstr("broken.cu:2:"));
  EXPECT_THAT(Message(error_in(R"(asm volatile("frobnicate;");)")), HasSubstr("frobnicate"));
}

}  // namespace
}  // namespace hyb::back::ptx
