// What the CUDA front end makes of whole files for NVRTC, which needs no GPU to judge them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/abi/cuda.h"
#include "compiler/back/ptx/nvrtc.h"
#include "compiler/front/cuda/front.h"

namespace hyb::front::cuda {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class DeviceSource : public ::testing::Test {
 protected:
  void Prepare(const Source& source, std::string_view entry) {
    absl::StatusOr<Analysis> analysis = Analyze(source, entry, DeviceKind::kCuda);
    ASSERT_TRUE(analysis.ok()) << analysis.status();
    analysis_ = *std::move(analysis);
    absl::StatusOr<Source> prepared = ToDeviceSource(analysis_, this->entry());
    ASSERT_TRUE(prepared.ok()) << prepared.status();
    prepared_ = *std::move(prepared);
  }

  // Whether NVRTC takes what was prepared last. Ends in a skip where there is no NVRTC.
  void ExpectNvrtc(const ::testing::Matcher<std::string>& verdict = "OK", int capability = 90) {
    const DeviceInfo device{.kind = DeviceKind::kCuda,
                            .limits = {.shared_bytes = 49152},
                            .architecture = fmt::format("sm_{}", capability),
                            .features = {{std::string(abi::cuda::kComputeCapability), capability},
                                         {std::string(abi::cuda::kDriverVersion), 99000}}};
    const absl::Status status = back::ptx::GenerateWithNvrtc(prepared_, entry(), analysis_.variables, device).status();
    ASSERT_FALSE(absl::IsUnavailable(status)) << status;
    EXPECT_THAT(status.ToString(), verdict);
  }

  const Entry& entry() const { return analysis_.entries.at(0); }
  const Source& prepared() const { return prepared_; }

 private:
  Analysis analysis_;
  Source prepared_;
};

TEST_F(DeviceSource, HostCodeAndOtherKernelsAreBlanked) {
  const Source source{.main = {"main.cu",
                               "\xEF\xBB\xBF"
                               R"(#include <iostream>
#include <vector>
#include "shapes.h"
using namespace std;
using namespace std::chrono;
static vector<int> results{1, 2};
const int n = rand();
void Reference(float* x) {
#define OFFSET 2
#pragma unroll
  for (int i = 0; i < 4; ++i) cout << x[i];
}
#define DEFINE(name) __device__ float name(float x) { return x + OFFSET; } void name##_host() { cout << 1; }
DEFINE(shift)
__global__ void sibling() { unknown(); }
template <class Shape> __global__ void f(float* out, int n) { *out = shift(Shape{n}.Area()) + kSides; }
int main() try { f<Square><<<1, 1>>>(nullptr, n); } catch (...) {})"},
                      .headers = {{"shapes.h", R"(#pragma once
#include <string>
const int kSides = 4;
struct Square {
  int side;
  std::string Name() const { return "square"; }
 public:
  __host__ __device__ float Area() const;
};
__host__ __device__ inline float Square::Area() const { return side * side; }
class Timer { public: Timer() : a_{1}, b_{2} {} private: std::string name_; int a_, b_; };)"}}};
  ASSERT_NO_FATAL_FAILURE(Prepare(source, "f<Square>"));
  const std::string text = prepared().main.content + prepared().headers.at(0).content;
  for (const char* gone :
       {"iostream", "chrono", "results", "rand", "Reference", "pragma unroll", "sibling", "main()", "Name", "Timer"}) {
    EXPECT_THAT(text, Not(HasSubstr(gone)));
  }
  ExpectNvrtc();
}

TEST_F(DeviceSource, AnErrorKeepsItsLine) {
  ASSERT_NO_FATAL_FAILURE(Prepare(
      {.main = {"main.cu", "#include <vector>\r\nvoid host() {\r\n}\r\n__global__ void f() { missing(); }"}}, "f"));
  ExpectNvrtc(AllOf(HasSubstr("missing"), ::testing::ContainsRegex("main.cu[(:]4")));
}

TEST_F(DeviceSource, StandardHeadersStillServeDeviceCode) {
  ASSERT_NO_FATAL_FAILURE(Prepare({.main = {"main.cu", R"(#include <assert.h>
#include <cublas_v2.h>
#include <hyb/kernel.h>
#include <stdint.h>
#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <type_traits>
using std::size_t;
constexpr int Twice(int x) { return 2 * x; }
constexpr float kWeights[2] = {1, 2};
struct Pair { std::uint8_t a; int64_t b; };
__global__ void f(float* out, std::int64_t n, uint m, const half* h, const __nv_bfloat16* b, size_t k) {
  static_assert(std::is_floating_point<float>::value && std::is_same_v<std::decay_t<int&>, int>);
  constexpr float kLowest = -INFINITY;
  assert(n > 0 && out != NULL);
  const std::array<uint32_t, 2> limits = {UINT32_MAX, INT_MAX};
  hyb::parallel_for(0, n, [&](int64_t i) {
    out[i] = std::min(std::sqrt(out[i]), FLT_MAX) + std::abs(out[0]) + M_PI + std::numeric_limits<float>::epsilon() +
             std::clamp(Twice(m), 0, 3) + limits[m] + kWeights[k] + __half2float(*h) + __bfloat162float(*b) + offsetof(Pair, b);
  });
  if (std::isnan(*out) || *out == kLowest || *out == HUGE_VALF) *out = NAN;
  std::memcpy(out, out + 1, sizeof(float));
  std::printf("%d\n", int(UINT64_C(1) << m));
})"}},
                                  "f"));
  ExpectNvrtc();
}

TEST_F(DeviceSource, TheToolkitsLibrariesAreNoObstacle) {
  const Source source{.main = {"main.cu", R"(#include <cooperative_groups.h>
#include <cuda_fp8.h>
#include <cuda_awbarrier_primitives.h>
#include <mma.h>
#include <thrust/device_vector.h>
#include <cub/cub.cuh>
using namespace nvcuda;
namespace cg = cooperative_groups;
constexpr int kThreads = 128;
using Reduce = cub::BlockReduce<float, kThreads>;
typedef cub::WarpScan<float> Scan;
__constant__ float bias;
__device__ float unused;
__device__ float Total(float x) {
  __shared__ typename Reduce::TempStorage storage;
  __shared__ Scan::TempStorage more[4];
  float items[1];
  cub::LoadDirectBlocked(0, &x, items);
  Scan(more[threadIdx.x / 32]).InclusiveSum(x, x);
  return Reduce(storage).Sum(x) + bias;
}
__global__ void __cluster_dims__(2, 1, 1) f(float* out, const half* a, const __nv_fp8_e8m0* small, __mbarrier_t* unknown) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> tile;
  wmma::load_matrix_sync(tile, a, 16);
  unsigned lane;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  cg::this_cluster().sync();
  *out = Total(float(tile.x[0]) + float(__nv_fp8_e4m3(float(*small))) + lane);
}
int main() { thrust::device_vector<float> out(1); })"}};
  ASSERT_NO_FATAL_FAILURE(Prepare(source, "f"));
  ASSERT_EQ(entry().signature.variables.size(), 1);
  EXPECT_EQ(entry().signature.variables[0].name, "bias");
  EXPECT_EQ(entry().signature.parameters.at(3).type.element().kind, Type::Kind::kOpaque);
  ExpectNvrtc();
}

TEST_F(DeviceSource, CodeForAnotherArchitectureKeepsWhatItNames) {
  ASSERT_NO_FATAL_FAILURE(Prepare({.main = {"main.cu", R"(__device__ int fallback = 1;
__device__ int Old() { return fallback; }
#define OLD_WAY Old()
__device__ int Older() { return 2; }
#if __CUDA_ARCH__ < 900
__device__ int Pick() { return Older(); }
#else
__device__ int Pick() { return 0; }
#endif
__global__ void f(int* out) {
#if __CUDA_ARCH__ >= 900
  *out = Pick();
#else
  *out = Pick() + OLD_WAY;
#endif
})"}},
                                  "f"));
  EXPECT_EQ(entry().signature.variables.size(), 1);
  ExpectNvrtc("OK", 80);
}

}  // namespace
}  // namespace hyb::front::cuda
