// The CUDA front end's reading of whole files: which kernels it finds, and which errors it holds against them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include <filesystem>
#include <fstream>

#include "compiler/front/cuda/front.h"

namespace hyb::front::cuda {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

Source Cuda(std::string text) { return {.main = {"main.cu", std::move(text)}}; }

// Empty if the kernel becomes a valid hub module; else the error, with its code.
std::string ProblemOf(const Source& source, std::string_view entry) {
  const absl::StatusOr<Analysis> analysis = Analyze(source, entry, DeviceKind::kCpu);
  if (!analysis.ok()) return analysis.status().ToString();
  llvm::LLVMContext context;
  const auto module = ToHub(*analysis, analysis->entries.at(0), context);
  if (!module.ok()) return module.status().ToString();
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  llvm::verifyModule(**module, &stream);
  for (const llvm::Function& function : **module) {
    if (function.isDeclaration() && !function.isIntrinsic() && !function.getName().starts_with("hyb.")) {
      stream << "undefined: " << function.getName();
    }
  }
  return problem;
}

Analysis Analyzed(const Source& source, std::string_view entry = "", DeviceKind kind = DeviceKind::kCpu) {
  absl::StatusOr<Analysis> analysis = Analyze(source, entry, kind);
  EXPECT_TRUE(analysis.ok()) << analysis.status();
  return std::move(analysis).value_or(Analysis());
}

std::vector<std::string> KernelNames(const Analysis& analysis) {
  std::vector<std::string> names;
  names.reserve(analysis.entries.size());
  for (const Entry& entry : analysis.entries) names.push_back(entry.signature.name);
  return names;
}

TEST(CudaFront, AnErrorShowsItsPlaceAndItsLine) {
  Source source = Cuda("#include \"part.h\"\n__global__ void f(int* out) { *out = g(); }");
  source.headers = {{"part.h", "\n__device__ int g() { return missing; }"}};
  EXPECT_THAT(ProblemOf(source, "f"),
              AllOf(HasSubstr("INVALID_ARGUMENT: part.h:2:29: error:"), HasSubstr("return missing;")));
  EXPECT_THAT(ProblemOf(Cuda("__global__ void f(int* out { *out = 1; }"), ""), HasSubstr("main.cu:1:28: error:"));
  EXPECT_THAT(ProblemOf(Cuda("void g() {\n__global__ void f() {}"), "f"), HasSubstr("INVALID_ARGUMENT: main.cu:"));
  EXPECT_THAT(ProblemOf(Cuda("#error give a size\n__global__ void f() {}"), "f"),
              HasSubstr("main.cu:1:2: error: give a size"));
}

TEST(CudaFront, ErrorsElsewhereDoNotBlockAKernel) {
  const Source source = Cuda(R"(#include <cudnn.h>
#include "torch/extension.h"
#include <cublas_v2.h>
static cudnnHandle_t handle;
struct Settings { int n; void Load(cudnnHandle_t from) { n = ask(from); } };
torch::Tensor scale(torch::Tensor x) { return x * 2; }
__device__ float scale(float x) { return x * 2; }
__device__ float scale(float2 x) { return unknown(x); }
__global__ void bad(float* out) { *out = scale(float2{}); }
__global__ void good(float* out, Settings settings) { const int handle = settings.n; *out = scale(1.0f * handle); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("scale", &scale); }
__global__ void last() {})");
  EXPECT_THAT(ProblemOf(source, "good"), IsEmpty());
  EXPECT_THAT(ProblemOf(source, "last"), IsEmpty());
  EXPECT_THAT(ProblemOf(source, "bad"),
              AllOf(HasSubstr("main.cu:8:"), HasSubstr("cudnn.h"), Not(HasSubstr("main.cu:4:"))));
  const Analysis all = Analyzed(source);
  ASSERT_THAT(KernelNames(all), ElementsAre("bad", "good", "last"));
  EXPECT_FALSE(all.entries[0].problem.ok());
  EXPECT_TRUE(all.entries[1].problem.ok());
}

TEST(CudaFront, ABrokenDeclarationIsAnErrorWhereverItsNameIsUsed) {
  const Source source = Cuda(R"(typedef unknown_a Real;
typedef Real Value;
__device__ int pick(unknown_b) { return 1; }
__device__ int pick(double) { return 2; }
struct Padded { unknown_c first; int second; };
using Lost = unknown_d::type;
__global__ void through_aliases(int* out) { *out = sizeof(Value); }
__global__ void through_overloads(int* out) { *out = pick(1); }
__global__ void through_layout(int* out) { *out = sizeof(Padded); }
__global__ void past_a_local(int* out) { { int pick = 0; *out = pick; } *out += pick(1); }
__global__ void without_a_declaration(Lost* out) {})");
  EXPECT_THAT(ProblemOf(source, "through_aliases"), HasSubstr("unknown_a"));
  EXPECT_THAT(ProblemOf(source, "through_overloads"), HasSubstr("unknown_b"));
  EXPECT_THAT(ProblemOf(source, "through_layout"), HasSubstr("unknown_c"));
  EXPECT_THAT(ProblemOf(source, "past_a_local"), HasSubstr("unknown_b"));
  EXPECT_THAT(ProblemOf(source, "without_a_declaration"), HasSubstr("unknown_d"));
}

TEST(CudaFront, AnInstantiationsErrorStaysWithIt) {
  const Source source = Cuda(R"(template <int N> struct Tile { static_assert(N % 4 == 0, "whole quads"); int v[N]; };
template <class T> __device__ T low(T x) { return x & 1; }
template <class T, int N> __global__ void f(T* out) { Tile<N> tile{}; *out = low(*out) + tile.v[0]; }
template __global__ void f<float, 4>(float*);
template __global__ void f<int, 3>(int*);)");
  EXPECT_THAT(ProblemOf(source, "f<int, 4>"), IsEmpty());
  EXPECT_THAT(ProblemOf(source, "f<float, 4>"), HasSubstr("main.cu:2:"));
  EXPECT_THAT(ProblemOf(source, "f<int, 3>"), HasSubstr("whole quads"));
  EXPECT_THAT(ProblemOf(source, "f<long, 3>"), HasSubstr("Tile<3>"));
}

TEST(CudaFront, AMissingHeaderIsAnErrorWhereItCouldMatter) {
  const std::string kernel = "#ifndef TILE\n#define TILE 8\n#endif\n__global__ void f(int* out) { *out = TILE; }";
  EXPECT_THAT(ProblemOf(Cuda("#include \"config.h\"\n" + kernel), "f"),
              HasSubstr("main.cu:1:10: error: 'config.h' file not found"));
  EXPECT_THAT(ProblemOf(Cuda("#include <config.h>\n" + kernel), "f"), HasSubstr("'config.h' file not found"));
  EXPECT_THAT(ProblemOf(Cuda("#include <torch/version.h>\n#if TORCH_VERSION_MAJOR > 1\n#endif\n" + kernel), "f"),
              AllOf(HasSubstr("main.cu:2:5:"), HasSubstr("'torch/version.h'")));
  EXPECT_THAT(KernelNames(Analyzed(
                  Cuda("#include <torch/torch.h>\nTORCH_THING(x)\n__global__ void f() {}\n__global__ void g() {}"))),
              ElementsAre("g", "f"));
  EXPECT_THAT(ProblemOf(Cuda("#include <helper_cuda.h>\n#include \"cusparse.h\"\n" + kernel), "f"), IsEmpty());
}

TEST(CudaFront, WhatOnlyCudaHasIsRefusedByNameAndLine) {
  const Source source = Cuda(R"(#include <cudnn.h>
using State = curandStateMtgp32;
__global__ void sum(int* out) { *out = sizeof(State); }
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
__global__ void timer(long* out) { asm("mov.u64 %0, %globaltimer;" : "=Z"(*out)); })");
  EXPECT_THAT(ProblemOf(source, "sum"), AllOf(HasSubstr("UNIMPLEMENTED: main.cu:3:"), HasSubstr("cuRAND")));
  EXPECT_THAT(ProblemOf(source, "parent"),
              AllOf(HasSubstr("UNIMPLEMENTED: main.cu:5:"), HasSubstr("dynamic parallelism")));
  EXPECT_THAT(ProblemOf(source, "timer"), AllOf(HasSubstr("UNIMPLEMENTED: main.cu:6:"), HasSubstr("inline assembly")));
  EXPECT_THAT(ProblemOf(source, "child"), IsEmpty());
}

TEST(CudaFront, AKernelWithUnreadableParametersGetsItsOwnErrors) {
  const Source source =
      Cuda("using namespace cub;\n__global__ void f(cuda::std::array<int, 3> a, int* out) { *out = 1; }");
  EXPECT_THAT(ProblemOf(source, "f"),
              AllOf(HasSubstr("parameters of kernel f"), HasSubstr("main.cu:2:"), Not(HasSubstr("main.cu:1:"))));
}

TEST(CudaFront, LibcudacxxIsAlsoWhereCuda13HasIt) {
  EXPECT_THAT(ProblemOf(Cuda("#include <cccl/cuda/std/array>\n__global__ void f(cuda::std::array<int, 3> a) {}"), "f"),
              IsEmpty());
}

TEST(CudaFront, WhatNvccIncludesNeedsNoInclude) {
  EXPECT_THAT(
      ProblemOf(Cuda("__global__ void f(float* x) { *x = std::min(std::abs(*x), std::numeric_limits<float>::max()); }"),
                "f"),
      IsEmpty());
}

TEST(CudaFront, LeniencyEndsWhereCodeWouldBeLost) {
  EXPECT_THAT(ProblemOf(Cuda("__global__ void f() { __shared__ int s = 1; }"), "f"), HasSubstr("initialization"));
  EXPECT_THAT(ProblemOf(Cuda("struct S { __device__ ~S(); }; __global__ void f() { goto end; S s; end:; }"), "f"),
              HasSubstr("cannot jump"));
  const Source old = Cuda(R"(texture<float, 2, cudaReadModeElementType> image;
    __global__ void f(float* out) { *out = tex2D(image, 0, 0); }
    __global__ void g() {})");
  EXPECT_THAT(ProblemOf(old, "f"), AllOf(HasSubstr("UNIMPLEMENTED: main.cu:2:"), HasSubstr("needs textures")));
  EXPECT_THAT(ProblemOf(old, "g"), IsEmpty());
}

TEST(CudaFront, IncludesReachOnlyTheSubmittedFilesAndSystemHeaders) {
  const std::filesystem::path secret = std::filesystem::path(::testing::TempDir()) / "hyb_not_submitted.h";
  std::ofstream(secret) << "#error leaked\n";
  for (const std::string prefix : {"", "../../../../../..", "/usr/include/../.."}) {
    const Source source = Cuda(fmt::format("#include \"{}{}\"\n__global__ void f() {{}}", prefix, secret.string()));
    EXPECT_THAT(ProblemOf(source, "f"), AllOf(HasSubstr("file not found"), Not(HasSubstr("leaked"))));
  }
  Source source = Cuda("#if __has_include(<hyb_not_submitted.h>)\n#error leaked\n#endif\n__global__ void f() {}");
  source.include_directories = {secret.parent_path()};
  EXPECT_THAT(ProblemOf(source, "f"), IsEmpty());
  std::filesystem::remove(secret);
}

TEST(CudaFront, PathsMayBeRelativeOrAbsolute) {
  const Source source{.main = {"../src/-main.cuh",
                               "\xEF\xBB\xBF#pragma once\r\n#include \"../../shared/a.h\"\r\n#include <b.h>\r\n"
                               "#define SUM A + \\\r\n B + N\r\nstatic_assert(SUM == 7);\r\n__global__ void f() { "
                               "static_assert(SUM == 7); }\r\n"},
                      .headers = {{"../../shared/a.h", "#define A 1"}, {"/opt/project/b.h", "#define B 2"}},
                      .include_directories = {"/opt/project/"},
                      .defines = {{"N", "4"}, {"width", "not in the prelude"}}};
  EXPECT_THAT(ProblemOf(source, "f"), IsEmpty());
}

TEST(CudaFront, TheStandardIsTheClients) {
  Source source =
      Cuda("template <class T> concept Small = sizeof(T) < 8;\ntemplate <Small T> __global__ void f(T*) {}");
  EXPECT_THAT(ProblemOf(source, "f<int>"), HasSubstr("error"));
  source.standard = "c++20";
  EXPECT_THAT(ProblemOf(source, "f<int>"), IsEmpty());
  EXPECT_THAT(ProblemOf(source, "f<double>"), HasSubstr("INVALID_ARGUMENT"));
  source.standard = "c99";
  EXPECT_THAT(ProblemOf(source, "f<int>"), HasSubstr("unknown C++ standard 'c99'"));
}

TEST(CudaFront, KernelsAreNamedAsTheSourceSpellsThem) {
  const Source source = Cuda(R"(namespace a::b { __global__ void nested() {} }
namespace { __global__ void hidden() {} }
extern "C" { __global__ void plain() {} }
static __global__ void local() {}
__global__ void declared();
__global__ void twice(int*) {}
__global__ void twice(float*) {}
template <class T, int N> __global__ void tiled(T*) {}
template <> __global__ void tiled<char, 1>(char*) {}
template __global__ void tiled<float, 16>(float*);)");
  EXPECT_THAT(KernelNames(Analyzed(source)), UnorderedElementsAre("a::b::nested", "hidden", "plain", "local", "twice",
                                                                  "tiled<char, 1>", "tiled<float, 16>"));
  for (const char* entry :
       {"a::b::nested", "hidden", "::plain", "local", "tiled<unsigned int,2*4>", "(void (*)(float*)) twice"}) {
    EXPECT_THAT(ProblemOf(source, entry), IsEmpty()) << entry;
    EXPECT_THAT(KernelNames(Analyzed(source, entry)), ElementsAre(entry));
  }
  EXPECT_THAT(ProblemOf(source, "twice"), AllOf(HasSubstr("ambiguous"), HasSubstr("(void (*)(int *)) twice")));
  EXPECT_THAT(ProblemOf(source, "tiled"), HasSubstr("tiled<T, N>"));
  EXPECT_THAT(ProblemOf(source, "tiled<3, 3>"), HasSubstr("INVALID_ARGUMENT"));
  EXPECT_THAT(ProblemOf(source, "absent"), AllOf(HasSubstr("NOT_FOUND"), HasSubstr("a::b::nested")));
  EXPECT_THAT(ProblemOf(source, "absent<1>"), HasSubstr("NOT_FOUND"));
}

TEST(CudaFront, ALaunchNamesTheOnlyKernelsArguments) {
  const Source source =
      Cuda("template <int N> __global__ void f(int* out) { *out = N; }\nint main() { f<3><<<1, 1>>>(nullptr); }");
  EXPECT_THAT(KernelNames(Analyzed(source)), ElementsAre("f<3>"));
}

TEST(CudaFront, ASignatureHasCudasLayout) {
  const Analysis analysis = Analyzed(Cuda(R"(#include <cuda_bf16.h>
#include <cuda_fp16.h>
enum class Mode : short { kOn };
struct Base { char tag; };
struct Node : Base { Node* next; float gains[3]; union { int i; half2 h; }; };
__global__ void __launch_bounds__(2 * 64) f(bool on, Mode, const double* __restrict__ in, half h, float4 v, Node node,
                                            __nv_bfloat16* out) {})"));
  ASSERT_EQ(analysis.entries.size(), 1);
  const Signature& signature = analysis.entries[0].signature;
  std::vector<std::string> parameters;
  parameters.reserve(signature.parameters.size());
  for (const Parameter& one : signature.parameters)
    parameters.push_back(fmt::format("{} {} at {}", one.type.name, one.name, one.offset));
  ASSERT_THAT(parameters, ElementsAre("bool on at 0", "Mode arg1 at 2", "const double* in at 8", "half h at 16",
                                      "float4 v at 32", "Node node at 48", "__nv_bfloat16* out at 80"));
  EXPECT_EQ(signature.max_block_threads, 128);
  EXPECT_EQ(signature.parameters[1].type.scalar, Scalar::kInt16);
  EXPECT_TRUE(signature.parameters[2].read_only);
  EXPECT_EQ(signature.parameters[3].type.scalar, Scalar::kFloat16);
  EXPECT_EQ(SoleScalar(signature.parameters[4].type), Scalar::kFloat32);
  EXPECT_EQ(signature.parameters[6].type.element().scalar, Scalar::kBfloat16);
  const std::vector<Member>& members = signature.parameters[5].type.members;
  ASSERT_EQ(members.size(), 4);
  EXPECT_EQ(members[0].name, "tag");
  EXPECT_EQ(members[1].type.element().kind, Type::Kind::kOpaque);
  EXPECT_EQ(members[2].type.count, 3);
  EXPECT_EQ(members[3].offset, 28);
  EXPECT_EQ(SoleScalar(members[3].type.members.at(1).type), Scalar::kFloat16);

  EXPECT_THAT(ProblemOf(Cuda("struct Big { char bytes[32764]; };\n__global__ void f(Big big, char more) {}"), "f"),
              HasSubstr("32765 bytes"));
}

TEST(CudaFront, VariablesAgreeBetweenAnalyses) {
  const Source source = Cuda(R"(namespace n { __constant__ short taps[4] = {1, 2}; }
__device__ const char* text = "ab";
__device__ const int kTable[2] = {5, 6};
__device__ int Next() { static int count = 7; return count++; }
__global__ void first(int* out) { printf("other strings come first"); *out = n::taps[*out]; }
__global__ void second(int* out) { *out = Next() + text[0] + kTable[*out]; })");
  const auto describe = [](const Analysis& analysis) {
    std::map<std::string, std::string> initial;
    for (const Variable& variable : analysis.variables) initial[variable.name] = variable.initial;
    return initial;
  };
  const auto all = describe(Analyzed(source));
  EXPECT_EQ(all, describe(Analyzed(source, "second")));
  EXPECT_EQ(all.size(), 4);  // taps, text, its string, and count.
  EXPECT_THAT(all.at("n::taps"), ::testing::StartsWith(std::string("\1\0\2\0", 4)));
  const Signature first = Analyzed(source, "first").entries.at(0).signature;
  ASSERT_EQ(first.variables.size(), 1);
  EXPECT_EQ(first.variables[0].name, "n::taps");
  EXPECT_EQ(first.variables[0].offset, 8);
}

TEST(CudaFront, CodeIsGeneratedForAllThatAKernelImplies) {
  EXPECT_THAT(ProblemOf(Cuda(R"(struct Guard { int* at; __device__ Guard(int* p = nullptr); __device__ ~Guard(); };
__device__ Guard::Guard(int* p) : at(p) {}
__device__ Guard::~Guard() { if (at) ++*at; }
__device__ int Seed() { return 3; }
__device__ int Other() { return 4; }
struct Derived : Guard { using Guard::Guard; int seed = Seed(); Guard inner[2]; };
struct Range { __device__ int* begin(); __device__ int* end() { return begin(); } };
__device__ int* Range::begin() { return nullptr; }
template <class T> struct Limits { static constexpr T kSteps[2] = {1, 2}; };
template <class T> __device__ T total;
__device__ int Add(int x, int y = Other()) { return x + y; }
__global__ void f(int* out) {
  Derived derived(out);
  Guard several[3] = {out};
  for (int x : Range{}) *out += x;
#pragma unroll
  *out += [&](auto x) { return Add(x); }(Limits<int>::kSteps[*out]) + total<int>;
})"),
                        "f"),
              IsEmpty());
}

TEST(CudaFront, OnlyWarningsAboutKernelsAreLogged) {
  const Analysis analysis =
      Analyzed(Cuda("constexpr int host(int x) { x == 1; return x; }\n__global__ void f(int* out) { *out == 2; }"));
  EXPECT_THAT(analysis.log, AllOf(HasSubstr("main.cu:2:"), Not(HasSubstr("main.cu:1:"))));
}

}  // namespace
}  // namespace hyb::front::cuda
