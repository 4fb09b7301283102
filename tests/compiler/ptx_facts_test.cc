// Variants for CUDA devices that know their launch, as far as their PTX and its assembler can show.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <limits>
#include <random>

#include "base/abi/cuda.h"
#include "compiler/back/ptx/assembler.h"
#include "compiler/back/ptx/back.h"
#include "compiler/back/ptx/facts/integers.h"
#include "compiler/back/ptx/facts/passes.h"
#include "compiler/compile.h"
#include "compiler/front_ends.h"

namespace hyb::back::ptx {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

DeviceInfo Hopper() {
  return {
      .kind = DeviceKind::kCuda,
      .architecture = "sm_90",
      .features = {{std::string(abi::cuda::kComputeCapability), 90}, {std::string(abi::cuda::kDriverVersion), 99000}}};
}

// A kernel, and facts to begin with: a whole launch, and each pointer into a buffer of its own.
class Kernel {
 public:
  explicit Kernel(const std::string& text, Route route = Route::kNative, Language language = Language::kCuda)
      : route_(route),
        analysis_(
            compiler::Analyze({.language = language, .main = {DefaultPath(language), text}}, "", DeviceKind::kCuda)
                .value()) {
    for (const Parameter& parameter : analysis_.entries.front().signature.parameters) {
      if (parameter.type.name.find('*') != std::string::npos || parameter.binding)
        facts.pointers.push_back({parameter.offset, 256, static_cast<std::uint32_t>(facts.pointers.size() + 1)});
    }
  }

  Kernel& With(std::string_view name, std::uint64_t bits) {
    const auto& parameters = analysis_.entries.front().signature.parameters;
    const Parameter& parameter = *std::ranges::find(parameters, name, &Parameter::name);
    facts.values.push_back({parameter.offset, static_cast<std::uint32_t>(parameter.type.size), bits});
    return *this;
  }

  absl::StatusOr<DeviceCode> Code(const Variant& variant, ImageForm form) const {
    const DeviceInfo device = Hopper();
    const Entry& entry = analysis_.entries.front();
    const compiler::FrontEnd& front = compiler::FrontEndOf(analysis_.language);
    if (route_ == Route::kNative) return front.native.value().generate({analysis_, entry, variant, device, form});
    llvm::LLVMContext context;
    HYB_ASSIGN_OR_RETURN(const auto module, front.to_hub({analysis_, entry, {}, device, form}, context));
    return Generate(*module, entry.signature, device, form, {}, variant.facts);
  }

  // Which has been assembled too. Else why there is none.
  std::string Ptx() const {
    const auto code = Code({.facts = facts}, ImageForm::kListing);
    return code.ok() ? code->image : code.status().ToString();
  }

  LaunchFacts facts = {.block = Shape{128, 1, 1}, .grid = Shape{7, 1, 1}, .whole = true};

 private:
  Route route_;
  Analysis analysis_;
};

std::size_t Count(llvm::StringRef text, llvm::StringRef part) { return text.count(part); }

auto IsPtx() { return StartsWith(".version"); }
auto IsDeclined(const std::string& why) { return AllOf(StartsWith("FAILED_PRECONDITION"), HasSubstr(why)); }

class PtxFacts : public testing::TestWithParam<Route> {};
INSTANTIATE_TEST_SUITE_P(BothRoutes, PtxFacts, testing::Values(Route::kNative, Route::kHub));

constexpr const char* kStrided = R"(
  __global__ void f(int n, int width, const float* in, float* out) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
      out[i] = in[i / width] + in[i % (width + 2)];
  })";

TEST_P(PtxFacts, ArgumentsAndShapesBecomeLiterals) {
  EXPECT_THAT(Kernel(kStrided, GetParam()).With("n", 12345).With("width", 7).Ptx(),
              AllOf(HasSubstr(", 12345;"), HasSubstr(".reqntid 128, 1, 1"), HasSubstr("ld.global.nc"),
                    Not(ContainsRegex("%ntid|%nctaid|%tid.y|%ctaid.z|%hyb_ctaid|div\\.|rem\\.")),
                    HasSubstr("st.volatile.global.u32 [%hyb_mark]"), HasSubstr("hyb_launch[48]")));
}

TEST_P(PtxFacts, WhatIsNotKnownStaysAsItWas) {
  Kernel kernel(kStrided, GetParam());
  kernel.facts = {.grid = Shape{77, 1, 1}};
  EXPECT_THAT(kernel.Ptx(), AllOf(HasSubstr("%hyb_ctaid_x"), HasSubstr("%ntid.x"), HasSubstr(", 77;"),
                                  HasSubstr("div."), Not(HasSubstr(".reqntid")), Not(HasSubstr(".nc"))));
  kernel.facts = {};
  EXPECT_THAT(kernel.Ptx(), IsDeclined("change nothing"));
}

TEST_P(PtxFacts, NarrowArgumentsKeepTheirSigns) {
  Kernel kernel("__global__ void f(signed char a, unsigned short b, int c, int* out) { *out = a * b + c; }",
                GetParam());
  EXPECT_THAT(kernel.With("a", 0xfe).With("b", 0xfffd).Ptx(),
              AllOf(ContainsRegex("mov.b(16 %rs[0-9]+, 65534|32 %r[0-9]+, 4294967294);"), HasSubstr(", 65533;")));
}

TEST_P(PtxFacts, ArgumentsThatAreLoadedTogetherAreKnownApart) {
  Kernel kernel(R"(__global__ void f(int a, int b, int c, int d, const float* in, float* out) {
    out[threadIdx.x / c + a] = in[threadIdx.x / b + d];
  })",
                GetParam());
  const std::string ptx = kernel.With("c", 11).Ptx();
  EXPECT_EQ(Count(ptx, "div.u32"), 1);
  EXPECT_THAT(ptx, AllOf(HasSubstr("ld.global.nc"), ContainsRegex("_param_1\\]|hyb_arguments\\+4\\]"),
                         Not(ContainsRegex("_param_2\\]|hyb_arguments\\+8\\]"))));
}

TEST_P(PtxFacts, AnAuthorsBoundsStay) {
  EXPECT_THAT(
      Kernel("__global__ void __launch_bounds__(256) f(int* x) { x[threadIdx.x] = blockDim.x; }", GetParam()).Ptx(),
      AllOf(HasSubstr(".maxntid 256"), Not(HasSubstr(".reqntid")), Not(HasSubstr("%ntid"))));
}

TEST(PtxFactsOfShaders, PushConstantsAndTheBlockAreKnown) {
  Kernel shader(R"(#version 450
    layout(local_size_x = 128) in;
    layout(push_constant) uniform Push { uint n; };
    layout(binding = 0) buffer Data { float values[]; };
    void main() { values[gl_GlobalInvocationID.x % n] /= float(n); })",
                Route::kHub, Language::kGlsl);
  EXPECT_THAT(shader.With("n", 1000).Ptx(), AllOf(HasSubstr(".reqntid 128, 1, 1"), Not(HasSubstr(".maxntid")),
                                                  Not(HasSubstr("rem.")), HasSubstr("%hyb_hidden")));
}

TEST(PtxFactsOfNvrtc, AVariantIsLaunchedAsTheGeneralOneIs) {
  Kernel kernel(R"(
    __constant__ float taps[4];
    __device__ int calls;
    __device__ __noinline__ int place() { return blockIdx.x + gridDim.x * blockDim.y; }
    __global__ void f(int n, float* out) {
      __shared__ float staged[100];
      staged[place() % n] = taps[n];
      __syncthreads();
      assert(n > 0);
      printf("%d %f\n", ++calls, *out = staged[threadIdx.x]);
    })");
  const auto general = kernel.Code({}, ImageForm::kLoadable);
  const auto special = kernel.Code({.facts = kernel.With("n", 3).facts}, ImageForm::kLoadable);
  ASSERT_TRUE(general.ok() && special.ok()) << special.status();
  EXPECT_THAT(special->image, StartsWith("\177ELF"));
  EXPECT_NE(special->image, general->image);
  const auto launch = [](const DeviceCode& code) {
    const auto& properties = std::get<CudaProperties>(code.properties);
    return std::tuple(code.route, code.static_shared_bytes, code.reports, code.prints, code.report_texts,
                      properties.entry, properties.constants, properties.constant_header);
  };
  EXPECT_EQ(launch(*special), launch(*general));
}

std::size_t ReadOnlyLoads(const std::string& body, std::uint32_t buffer_of_out = 3) {
  Kernel kernel("__global__ void f(float* a, float** table, float* out, int k) { int i = threadIdx.x; " + body + " }");
  kernel.facts.pointers.back().buffer = buffer_of_out;
  const std::string ptx = kernel.Ptx();
  EXPECT_THAT(ptx, IsPtx()) << body;
  return Count(ptx, "ld.global.nc.f32");
}

TEST(PtxFactsOfNvrtc, OnlyWhatNothingCanWriteIsReadOnly) {
  EXPECT_EQ(ReadOnlyLoads("out[i] += a[i];"), 1);
  EXPECT_EQ(ReadOnlyLoads("atomicAdd(out, a[i]);"), 1);
  EXPECT_EQ(ReadOnlyLoads("out[i] += a[i];", /*buffer_of_out=*/1), 0);
  EXPECT_EQ(ReadOnlyLoads("out[i] += a[i];", /*buffer_of_out=*/0), 0);
  for (const char* body :
       {"(k ? a : out)[i + 1] = a[i];", "out[i] = (k ? a : out)[i + 1];", "table[k][i] = a[i];",
        "out[i] = table[k][i];", "out[(a - out) * k + 1] = a[i];", "atomicAdd(a + k, 1); out[i] = a[i];",
        "while (*(volatile int*)table == 0); out[i] = a[i];", "while (atomicAdd((int*)table, 0) == 0); out[i] = a[i];",
        R"(asm volatile("{ .reg .b64 p; add.u64 p, %0, 4; st.u32 [p], 0; }" :: "l"(a) : "memory"); out[i] = a[i];)",
        "struct S { static __noinline__ __device__ void g(float* p) { *p = 1; } }; S::g(a + k); out[i] = a[i];"}) {
    EXPECT_EQ(ReadOnlyLoads(body), 0) << body;
  }
}

TEST(PtxFactsOfNvrtc, ADistanceFromAnUnknownAddressIsNoAddress) {
  // table[0] may be `out` and table[1] may be `a`.
  for (const char* distance : {"sub.s64 d, %1, %2;", "neg.s64 d, %2; add.s64 d, %1, d;",
                               "cvta.shared.u64 d, 64; cvta.shared.u64 e, 0; sub.s64 d, d, e;"}) {
    const std::string store = fmt::format(
        R"(char* p; asm("{{ .reg .b64 d, e; {} add.s64 %0, %3, d; }}"
                        : "=l"(p) : "l"(out + i), "l"(table[0]), "l"(table[1])); *p = 1; out[i] = a[i];)",
        distance);
    EXPECT_EQ(ReadOnlyLoads(store), 0) << distance;
  }
  EXPECT_EQ(ReadOnlyLoads("((char*)table[1])[(char*)(out + i) - (char*)table[0]] = 1; out[i] = a[i];"), 0);
  EXPECT_EQ(ReadOnlyLoads("out[((long*)table)[i]] = a[i];"), 1);
}

TEST(PtxFactsOfNvrtc, WhatLaunchesMayShareThroughTheCodeIsDeclined) {
  const auto ptx = [](const std::string& body) {
    return Kernel(
               "__device__ __noinline__ int g() { return blockDim.x; } "
               "__global__ void f(int k, int (**kept)(), int* out) { " +
               body + " }")
        .With("k", 1)
        .Ptx();
  };
  EXPECT_THAT(ptx("*out = g() + k;"), IsPtx());
  for (const char* body : {"if (k) *kept = g; else *out = (*kept)();",
                           "static int (*const table[])() = {g, nullptr}; kept[0] = table[*out];",
                           R"(asm("{ .global .u32 n; atom.global.add.u32 %0, [n], %1; }" : "=r"(*out) : "r"(k));)"}) {
    EXPECT_THAT(ptx(body), IsDeclined("belongs to its code")) << body;
  }
}

// The lines from the label of the only loop to its branch.
std::string LoopOf(const std::string& step, bool aliased = false) {
  Kernel kernel(fmt::format(R"(__global__ void f(int n, const float* a, float* x, float* y) {{
    const int i = threadIdx.x;
    _Pragma("unroll 1") for (int k = 0; k < n; ++k) {{ {} }} }})",
                            step));
  if (aliased) kernel.facts.pointers.back().buffer = kernel.facts.pointers[1].buffer;
  const std::string ptx = kernel.Ptx();
  EXPECT_THAT(ptx, AllOf(IsPtx(), ContainsRegex("st.global")));
  return llvm::StringRef(ptx).split("\"nounroll\"").second.split(" bra ").first.str();
}

TEST(PtxFactsOfNvrtc, ASumIsStoredOnceIfNothingElseCanSeeIt) {
  const char* const two = "x[i] += a[k]; y[i] += x[i] * a[k + 1];";
  EXPECT_THAT(LoopOf(two), AllOf(HasSubstr("fma"), Not(ContainsRegex("st.global|ld.global.f32"))));
  EXPECT_EQ(Count(LoopOf(two, /*aliased=*/true), "st.global"), 2);
  for (const char* step :
       {"x[i] += x[k];", "x[k] += a[i];", "x[i] += a[k]; __syncthreads();", "x[i] += a[k]; __threadfence();",
        "x[i] += a[k]; atomicAdd(y, 1);",
        R"(x[i] += a[k]; asm volatile("st.release.cta.shared.u32 [%0], 1;" :: "r"(k) : "memory");)"}) {
    EXPECT_THAT(LoopOf(step), HasSubstr("st.global")) << step;
  }
}

TEST(PtxFactsOfNvrtc, TheAssemblerIsLeftNoChoiceOfRounding) {
  const std::string ptx = Kernel(R"(
    #include <cuda_fp16.h>
    __global__ void f(float4* v, double* d, half2* h) {
      const float4 a = v[0];
      v[1].x = a.x * a.y - a.z * a.w;
      d[0] = d[1] - d[2] * d[3];
      h[0] = h[1] * h[2] - h[3];
    })")
                              .Ptx();
  EXPECT_THAT(ptx, AllOf(HasSubstr("fma.rn.f32"), HasSubstr("fma.rn.f64"), HasSubstr("fma.rn.f16x2"),
                         Not(ContainsRegex("(mul|add|sub)\\.f"))));
}

TEST(PtxFactsOfNvrtc, AProductStaysRoundedWhereABranchPartedItFromItsSum) {
  Kernel kernel(R"(__global__ void f(int k, float* x) {
    float product, sum;
    asm volatile("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(x[0]), "f"(x[1]));
    if (k != 0) __syncthreads();
    asm volatile("add.f32 %0, %1, %2;" : "=f"(sum) : "f"(product), "f"(x[2]));
    x[3] = sum;
  })");
  EXPECT_THAT(kernel.With("k", 0).Ptx(),
              AllOf(HasSubstr("mul.rn.f32"), HasSubstr("add.rn.f32"), Not(HasSubstr("fma"))));
}

TEST(PtxFactsOfNvrtc, ARoundingThatPtxCannotNameIsDeclined) {
  // The general code has the quotient's last product fused into the sum.
  EXPECT_THAT(Kernel("__global__ void f(float* x) { x[0] = __fdividef(x[1], x[2]) + x[3]; }").Ptx(),
              IsDeclined("fused"));
  EXPECT_THAT(Kernel("__global__ void f(float* x) { x[0] = __fdividef(x[1], x[2]) * 0.5f; }").Ptx(),
              IsDeclined("scaled"));
}

TEST(PtxFactsOfNvrtc, AProductOfPairsIsDeclined) {
  EXPECT_THAT(Kernel(R"(__global__ void f(long* x) { asm("mul.rn.f32x2 %0, %0, %0;" : "+l"(*x)); })").Ptx(),
              IsDeclined("pairs"));
}

TEST(PtxAssembler, TakesTextThatMeansSomethingInCpp) {
  for (const char* name : {R"(%0 %% {a|b} $0 \\)", ")hyb"}) {
    const auto cubin = Assemble(fmt::format(".version 8.0\n.target sm_90a\n.address_size 64\n.file 1 \"{}\"\n"
                                            ".visible .entry awkward() {{ ret; }}\n",
                                            name),
                                Hopper());
    ASSERT_TRUE(cubin.ok()) << cubin.status();
    EXPECT_THAT(*cubin, AllOf(StartsWith("\177ELF"), HasSubstr(".text.awkward"))) << name;
  }
}

TEST(PtxFactsOfNvrtc, ApproximationsNeverSeeAFact) {
  const auto ptx = [](const std::string& body) {
    return Kernel("__global__ void f(int n, float* x) { " + body + " }").With("n", 2).Ptx();
  };
  for (const char* body :
       {"*x = rsqrtf(n);", "*x = __sinf(blockDim.x);", "*x = __expf(threadIdx.y);", "*x = __fdividef(*x, n);",
        "*x = __fdividef(x[1], x[2]) * n;", "x[n] = n; x[1] = __log2f(x[2]);"}) {
    EXPECT_THAT(ptx(body), ContainsRegex("xor.b32 %hyb_hidden, %f[0-9]+, %hyb_zero")) << body;
  }
  EXPECT_THAT(ptx("*x = rsqrtf(*x + n);"), AllOf(IsPtx(), Not(HasSubstr("%hyb_hidden"))));
  EXPECT_THAT(ptx("float s = 3; for (int i = 0; i < n; ++i) s += x[i]; *x = rsqrtf(s);"), IsDeclined("rsqrt"));
}

TEST(PtxFactsOfNvrtc, ApproximationsThatAFactBringsTogetherAreDeclined) {
  const auto ptx = [](const std::string& body) {
    const std::string helpers = R"(
      __device__ float power(float x) { asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
      __device__ float inverse(float x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
      __device__ float over(float x, float y) { asm("div.approx.ftz.f32 %0, %0, %1;" : "+f"(x) : "f"(y)); return x; })";
    return Kernel(helpers + "__global__ void f(int n, float* x) { " + body + " }").With("n", 1).Ptx();
  };
  for (const char* body : {"*x = inverse(n ? inverse(x[1]) : x[2]);", "*x = over(x[3], n ? power(x[1]) : x[2]);",
                           "float e = power(x[1]); if (!n) x[2] = e; *x = inverse(e);",
                           "float t[8]; for (int k = 0; k <= n; ++k) t[k] = power(x[k]); *x = inverse(t[n]);"}) {
    EXPECT_THAT(ptx(body), IsDeclined("cancel")) << body;
  }
  for (const char* body : {"*x = over(n ? over(x[1], x[2]) : x[3], 2);",
                           "float t[8]; for (int k = 0; k <= n; ++k) t[k] = over(x[k], x[9]); *x = t[n] * 4;"}) {
    EXPECT_THAT(ptx(body), IsDeclined("scaled")) << body;
  }
  EXPECT_THAT(ptx("x[n] = over(power(x[1]), 1 + power(x[2]));"), IsPtx());
}

TEST(PtxFactsOfNvrtc, AKernelThatMustFitAsBeforeGetsNoMoreRegisters) {
  Kernel kernel(R"(__global__ void f(int n, int m, const float* in, float* out) {
    float mine[48];
    for (int k = 0; k < n; ++k) mine[k] = in[k * 128 + threadIdx.x];
    for (int j = 0; j < m; ++j) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += mine[k] * in[j + k];
      out[j] = sum;
    }
  })");
  const auto code = kernel.Code({.facts = kernel.With("n", 48).facts}, ImageForm::kLoadable);
  ASSERT_TRUE(code.ok()) << code.status();
  EXPECT_GT(RegistersOf(code->image), 48);  // They hold the array.
  kernel.facts.block.reset();
  EXPECT_THAT(kernel.Ptx(), IsDeclined("registers"));
}

template <typename Integer>
void ExpectDivides(const std::string& type) {
  using Limits = std::numeric_limits<Integer>;
  constexpr unsigned kBits = 8 * sizeof(Integer);
  const auto most = static_cast<Integer>(std::numeric_limits<std::make_signed_t<Integer>>::max());
  std::mt19937_64 random(kBits);
  std::vector<Integer> divisors = {641, 1000, 65536, most / 2 + 1, most - 1, most};
  for (Integer small = 1; small <= 30; ++small) divisors.push_back(small);
  for (unsigned shift = 2; shift < kBits; ++shift) divisors.push_back((random() >> (64 - kBits + shift)) + 1);
  for (const Integer divisor : divisors) {
    const Integer last = Limits::max() / divisor * divisor;
    for (const Integer dividend : {Integer{0}, Integer(-1), divisor, Integer(-divisor), Integer(1 - divisor), last,
                                   Integer(last - 1), Limits::min(), Limits::max(), static_cast<Integer>(random())}) {
      Module module =
          Parse(fmt::format(".entry f() {{ mov.{0} a, {1}; mov.{0} b, {2}; div.{0} q, a, b; rem.{0} r, a, b; }}", type,
                            dividend, divisor));
      facts::MultiplyInsteadOfDividing(module);
      ASSERT_THAT(Print(module), Not(ContainsRegex("div\\.|rem\\.")));
      const facts::Body body(module.front());
      const facts::KnownIntegers known(body);
      const auto value = [&](const char* name) {
        return static_cast<Integer>(known.Of({.text = name}, kBits).value().getZExtValue());
      };
      ASSERT_EQ(value("q"), dividend / divisor) << dividend << " / " << divisor;
      ASSERT_EQ(value("r"), dividend % divisor) << dividend << " % " << divisor;
    }
  }
}

TEST(PtxDivision, ProductsGiveTheQuotientsAndRemaindersOfCpp) {
  ExpectDivides<std::int32_t>("s32");
  ExpectDivides<std::uint32_t>("u32");
  ExpectDivides<std::int64_t>("s64");
  ExpectDivides<std::uint64_t>("u64");
}

TEST(PtxDivision, ADivisorThatIsNotOnePositiveNumberStays) {
  for (const char* divisor : {"mov.b32 b, 0;", "mov.b32 b, -1;", "mov.b32 b, 3; @p mov.b32 b, 4;", "@p mov.b32 b, 3;",
                              "mov.b32 b, 3; ld.v2.u32 {c, b}, [x];", "add.sat.s32 b, 1, 2;", "mov.b32 b, %tid.x;"}) {
    Module module = Parse(fmt::format(".entry f() {{ {} div.s32 q, a, b; }}", divisor));
    facts::MultiplyInsteadOfDividing(module);
    EXPECT_THAT(Print(module), HasSubstr("div.s32")) << divisor;
  }
}

}  // namespace
}  // namespace hyb::back::ptx
