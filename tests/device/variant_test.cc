// A variant that is specialised for its launch gives the bits of the general one.
#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kThreads = 128;
constexpr int kInputs = 4096;

class Variants : public DeviceTest {
 protected:
  Context Open(bool specialized) {
    ConnectOptions options = TestServer(GetParam());
    options.trace = true;
    options.specialize_at_once = specialized;
    return Connect(options);
  }

  // The kernel takes `int n`, floats, and a word for each thread. One launch never earns a variant.
  std::vector<std::uint32_t> Run(const SourceCode& source, int n, bool specialized) {
    std::vector<float> in(kInputs);
    for (int i = 0; i < kInputs; ++i) in[i] = 1.5F + std::sin(static_cast<float>(i * i));
    const Context own = Open(specialized);
    const Buffer<std::uint32_t> out = own.Zeros<std::uint32_t>(kThreads);
    const Kernel kernel = own.Compile(source)[""];
    kernel({.grid = {2}, .block = {kThreads / 2}}, Named("n", n), Named("source", own.Upload(in)),
           Named("result", out.raw()));
    if (specialized && (source.language != SourceLanguage::kGlsl || !GetParam().starts_with("vulkan"))) {
      EXPECT_THAT(own.Trace(), HasSubstr("specialise "));
    }
    return out.Download();
  }

  void ExpectSameBits(const SourceCode& source, std::initializer_list<int> counts) {
    for (const int n : counts) EXPECT_EQ(Run(source, n, true), Run(source, n, false)) << "n = " << n;
  }

  static SourceCode Body(std::string_view body, bool fast_math = false) {
    SourceCode source{.text = fmt::format("__global__ void f(int n, const float* source, float* result) {{\n"
                                          "const int t = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                          "const float* x = source + 16 * t;\nfloat& out = result[t];\n{}\n}}",
                                          body)};
    source.fast_math = fast_math;
    return source;
  }
};

TEST_P(Variants, FuseTheSameProductsWhenALoopOrABranchGoes) {
  ExpectSameBits(Body(R"(
    float sum = x[0] * x[1], last = 0;
    for (int i = 1; i < n; ++i) {
      const float product = x[2 * i] * x[2 * i + 1];
      sum += last;
      sum -= product;
      last = n > 3 ? product * x[i] : x[i];
    }
    const float square = sum * sum;
    out = (n & 1 ? square : last) + x[3] * last;)"),
                 {1, 2, 5});
}

TEST_P(Variants, ApproximateTheSameWhenAnOperandBecomesKnown) {
  ExpectSameBits(Body(R"(
    float sum = x[0] / n + rsqrtf(n) + sqrtf(n + t / 1000) * x[1];
    for (int i = 1; i < n; ++i) sum += __expf(-0.37f * i) * x[i] + __sinf(i) + x[i] / (i + 2) + powf(x[i], n - 1) + tanhf(n);
    out = sum;)",
                      /*fast_math=*/true),
                 {3, 7});
}

TEST_P(Variants, OfAShaderRoundTheSame) {
  ExpectSameBits({.text = R"(#version 450
    layout(local_size_x = 64) in;
    layout(push_constant) uniform Push { int n; };
    layout(binding = 0) readonly buffer Source { vec4 source[]; };
    layout(binding = 1) buffer Result { float result[]; };
    void main() {
      uint t = gl_GlobalInvocationID.x;
      vec4 sum = source[t] * source[t + 1];
      for (int i = 1; i < n; ++i) sum += source[t * 300 + i] * exp(-0.3 * i) / n;
      result[t] = dot(sum, source[t]) / n;
    })",
                  .language = SourceLanguage::kGlsl},
                 {2, 7});
}

TEST_P(Variants, KeepWhatSloppyIntegersGive) {
  ExpectSameBits(Body(R"(
    const int hash = (t + 1) * (n * 412345677), part = t / (n - 1);
    int bits = hash % 1000 + (hash < 0 ? 7000 : 0) + (1 << (n * 20));
    if (n > 1 && part > 3) bits += part;
    out = __int_as_float(bits & 0xffffff);)"),
                 {1, 3});
}

TEST_P(Variants, LetAHashWrapThatOnlyAddsItsSeed) {
  ExpectSameBits(Body(R"(
    const int mixed = t * 1103515245 + n, sum = (__float_as_int(x[0]) & 0x7fffffff) + n;
    const int chosen = n > 0 ? t * 214013 * 4099 : __float_as_int(-x[1]);
    out = __int_as_float((mixed % 1000 + sum % 77 + chosen % 99 + (n - t) % 7) & 0xffffff);)"),
                 {0, 2147483600, std::numeric_limits<int>::min()});
}

TEST_P(Variants, DivideByZeroAsTheDeviceDoes) {
  ExpectSameBits(Body(R"(
    const int v = __float_as_int(x[0]);
    out = __int_as_float((v / n + 3 * ((unsigned)v / n) + 5 * (((long long)v << 9) % n)) & 0xffffff);)"),
                 {0});
}

TEST_P(Variants, CountTheLeadingZerosOfZero) {
  EXPECT_THAT(Run(Body("out = __int_as_float(__builtin_clz(n));"), 0, true), Each(32));
}

TEST_P(Variants, ChooseTheSameOfTwoZeros) {
  ExpectSameBits(Body(R"(
    const float zero = x[0] > 1.5f ? 0.f : -0.f, bound = n;
    const auto sign = [](float one) { return __float_as_uint(one) >> 31; };
    out = sign(fmaxf(zero, bound)) + 2 * sign(fminf(bound, zero)) + 4 * sign(fmaxf(-bound, zero));)"),
                 {0});
}

TEST_P(Variants, LetPointersThatMayEachBeIntoABufferMeetInSharedMemory) {
  ExpectSameBits(Body(R"(
    __shared__ float cells[64];
    cells[threadIdx.x] = t;
    const float* from = x[0] > 0 ? cells + threadIdx.x : x;
    float* to = x[1] > 0 ? cells + threadIdx.x : &out;
    float sum = 0;
    for (int i = 0; i < n; ++i) *to = (sum += *from) * 0.3f + 1;
    out = sum + *from;)"),
                 {5});
}

TEST_P(Variants, HoldAPrivateArrayOfARunTimeLength) {
  ExpectSameBits(Body(R"(
    float kept[16];
    for (int i = 0; i < n; ++i) kept[i] = x[i];
    for (int i = 1; i < n; ++i)
      for (int j = 0; j < n - i; ++j) kept[j] = kept[j] * 0.25f + kept[j + 1] * 0.7f;
    for (int i = 0; i < n; ++i) out += kept[i] * x[i];)"),
                 {0, 1, 6});
}

// Each round reads what the last has written, if the two pointers meet.
constexpr const char* kRunningSum = R"(
  __global__ void f(int n, const int* from, int* to) {
    for (int i = 0; i < n; ++i) *to += from[i];
  })";

TEST_P(Variants, TellSlicesOfOneBufferFromDistinctBuffers) {
  const Context own = Open(true);
  const Kernel sum = own.Compile(kRunningSum)[""];
  for (int round = 0; round < 3; ++round) {  // The later ones are prepared.
    const Buffer<int> first = own.Upload(std::vector{1, 2, 3, 4, 5, 6}), second = own.Upload(std::vector{5});
    sum({.grid = {1}, .block = {1}}, 6, first, second);
    sum({.grid = {1}, .block = {1}}, 6, first, first.Slice(4, 1));
    EXPECT_THAT(second.Download(), ElementsAre(26));
    EXPECT_THAT(first.Download(), ElementsAre(1, 2, 3, 4, 36, 6));
  }
}

TEST_P(Variants, FindTheBuffersOfBareAddresses) {
  struct Parameters {
    int n;
    const int* end;
    int* to;
  };
  const Context own = Open(true);
  const Kernel sum = own.Compile(R"(
    __global__ void f(int n, const int* end, int* to) {
      for (int i = -n; i < 0; ++i) *to += end[i];
    })")[""];
  // On a GPU, one such buffer tends to begin where the last has ended.
  constexpr int kCount = 1024;
  const Buffer<int> first = own.Upload(std::vector(kCount, 1)), second = own.Upload(std::vector(kCount, 1));
  for (int* const to : {second.pointer(), first.pointer() + kCount - 2}) {
    const Parameters parameters = {4, first.pointer() + kCount, to};
    sum.LaunchWithBlock({.grid = {1}, .block = {1}}, std::as_bytes(std::span(&parameters, 1)));
  }
  EXPECT_EQ(second.Download().front(), 5);
  EXPECT_EQ(first.Download()[kCount - 2], 7);
}

TEST_P(Variants, AllowForAnAddressJustBeforeItsBuffer) {
  struct Parameters {
    const int* before;
    int* to;
  };
  const Context own = Open(true);
  const Kernel sum = own.Compile(R"(
    __global__ void f(const int* before, int* to) {
      for (int i = 1; i <= 6 * gridDim.x; ++i) *to += before[i];
    })")[""];
  std::vector<Buffer<int>> neighbours(4);
  std::vector<int*> starts;
  starts.reserve(neighbours.size());
  for (Buffer<int>& buffer : neighbours) starts.push_back((buffer = own.Upload(std::vector(1024, 1))).pointer());
  for (int* const start : starts) {
    const Parameters parameters = {start - 1, start + 4};
    sum.LaunchWithBlock({.grid = {1}, .block = {1}}, std::as_bytes(std::span(&parameters, 1)));
  }
  for (const Buffer<int>& buffer : neighbours) EXPECT_EQ(buffer.Download()[4], 11);
}

TEST_P(Variants, LetThreadsTalkThroughDistinctBuffers) {
  const Context own = Open(true);
  const Buffer<int> cells = own.Zeros<int>(kThreads), seen = own.Zeros<int>(kThreads);
  const Kernel talk = own.Compile(R"(
    __global__ void f(int n, int* cells, int* seen) {
      for (int round = 1; round <= n; ++round) {
        cells[threadIdx.x] = round;
        __syncthreads();
        seen[threadIdx.x] += cells[blockDim.x - 1 - threadIdx.x];
        __syncthreads();
      }
    })")[""];
  talk({.grid = {1}, .block = {kThreads}}, 100, cells, seen);
  EXPECT_THAT(seen.Download(), Each(5050));
}

TEST_P(Variants, ServeOnlyTheLaunchesThatTheyKnow) {
  const Context own = Open(true);
  const Kernel fill = own.Compile(R"(
    struct Sizes { short steps[2]; long long first; };
    __global__ void f(Sizes sizes, const int* extra, int* out) {
      out[blockIdx.x * blockDim.x + threadIdx.x] =
          sizes.first + sizes.steps[0] * gridDim.x + sizes.steps[1] * blockDim.x + (extra ? *extra : 0);
    })")[""];
  struct Sizes {
    std::int16_t steps[2];
    std::int64_t first;
  };
  const Buffer<int> extra = own.Upload(std::vector{1000});
  for (const int change : {0, 1, 2, 3, 4, 5, 0}) {
    const Sizes sizes = {{static_cast<std::int16_t>(change == 1 ? -3 : 3), 5}, change == 2 ? -9 : 7};
    const int blocks = change == 3 ? 3 : 2, threads = change == 4 ? 8 : 4;
    const Buffer<int> out = own.Zeros<int>(static_cast<std::size_t>(blocks) * threads);
    const LaunchOptions options = {.grid = {blocks}, .block = {threads}};
    change == 5 ? fill(options, sizes, extra, out) : fill(options, sizes, nullptr, out);
    EXPECT_THAT(out.Download(), Each(sizes.first + sizes.steps[0] * blocks + 5 * threads + (change == 5 ? 1000 : 0)));
  }
}

HYB_ON_EVERY_DEVICE(Variants);

}  // namespace
}  // namespace hyb::test
