// What nvcc takes and plain C++ does not, and what NVIDIA's GPUs define and C++ leaves open.
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class NvccDialect : public DeviceTest {
 protected:
  std::vector<int> Run(const std::string& source, unsigned threads = 1) {
    const Buffer<int> out = context().Zeros<int>(threads);
    Cuda(source)({.grid = {1}, .block = {threads}, .shared_bytes = 16}, out);
    return out.Download();
  }
};

TEST_P(NvccDialect, TheIndicesAreRealVectors) {
  EXPECT_THAT(Run(R"(
    template <class T> __device__ int kind(T) { return 0; }
    template <> __device__ int kind(uint3) { return 100; }
    __device__ unsigned side(const uint3& index, int axis) { return (&index.x)[axis]; }
    __global__ void f(int* out) {
      auto [x, y, z] = threadIdx;
      auto copy = blockDim;
      copy.x += 7;
      out[x] = kind(threadIdx) + copy.x + side(threadIdx, out[x]) + y + z;
    })",
                  3),
              ElementsAre(110, 111, 112));
}

TEST_P(NvccDialect, AlignasMayFollowTheSpace) {
  EXPECT_THAT(Run(R"(
    #define ALIGNED(bytes) alignas(bytes)
    template <class T> __device__ int alignments() {
      __shared__ alignas(T) char first[3], second[3];
      __shared__ volatile ALIGNED(32) char third[3];
      return __alignof__(first) + __alignof__(second) + __alignof__(third);
    }
    __global__ void f(int* out) {
      extern __shared__ alignas(16) char rest[];
      *out = alignments<double>() + __alignof__(rest);
    })"),
              ElementsAre(64));
}

TEST_P(NvccDialect, ASharedAddressWraps) {
  EXPECT_THAT(Run(R"(__global__ void f(int* out) {
    __shared__ int s[8];
    s[threadIdx.x] = 10 + threadIdx.x;
    const unsigned back = out[threadIdx.x] + 1;
    __syncthreads();
    out[threadIdx.x] = (s + 1)[threadIdx.x - back];
  })",
                  3),
              ElementsAre(10, 11, 12));
}

TEST_P(NvccDialect, NanBecomesTheSignBitUnlessAFloatBecomesAnInt) {
  const auto out = context().Zeros<std::int64_t>(6);
  Cuda(R"(__global__ void f(float x, double y, long long* o) {
    o[0] = x, o[1] = y, o[2] = (unsigned long long)x, o[3] = (int)y, o[4] = (unsigned)y, o[5] = (int)x;
  })")({.grid = {1}, .block = {1}}, NAN, NAN, out);
  EXPECT_THAT(out.Download(), ElementsAre(INT64_MIN, INT64_MIN, INT64_MIN, INT32_MIN, 0x80000000, 0));
}

TEST_P(NvccDialect, TemplatesNeedNeitherThisNorTemplate) {
  EXPECT_THAT(Run(R"(
    template <class T> struct Base {
      __device__ static T next(T x) { return x + 1; }
      template <int N> __device__ T plus(T x) const { return x + N; }
      template <int N> __device__ T just() const { return N; }
    };
    template <class T> struct Derived : Base<T> { __device__ T run(T x) { return next(x); } };
    template <class T> __device__ T g(T x) {
      Base<T> base;
      return base.plus<30>(x) +
             base.just<500>();
    }
    __global__ void f(int* out) { *out = g(Derived<int>().run(4)); })"),
              ElementsAre(535));
}

TEST_P(NvccDialect, SharedVariablesHaveAnyTypeAndMacrosHoldPragmas) {
  EXPECT_THAT(Run(R"(
    #define UNROLL #pragma unroll
    struct Plain { Plain() {} int v; };
    struct Scratch { int v[4]; };
    extern __shared__ Scratch scratch;
    __global__ void f(int* out) {
      __shared__ Plain plain;
      plain.v = 0;
      UNROLL
      for (int i = 0; i < 4; i++) plain.v += scratch.v[i] = i;
      *out = plain.v + scratch.v[3];
    })"),
              ElementsAre(9));
}

TEST_P(NvccDialect, OldAndBuiltInNames) {
  EXPECT_THAT(Run(R"(__global__ void f(int* out) {
    __nv_atomic_fetch_add(out, 2, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
    __barrier_sync(0);
    const int sum = __nv_atomic_load_n(out, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
    out[threadIdx.x] = sum + syncthreads_count(threadIdx.x < 2) + fdivide(200.0, 2.0);
  })",
                  3),
              Each(108));
}

TEST_P(NvccDialect, AnObjectKeepsItsClassFromKernelToKernel) {
  const Module module = Compile({.text = R"(#include <new>
    struct Shape { __device__ virtual int sides() const = 0; __device__ virtual int twice() const { return 2 * sides(); } };
    struct Square : Shape { __device__ int sides() const override { return 4; } };
    struct Triangle : Shape { __device__ int sides() const override { return 3; } };
    __global__ void make(unsigned long long* room) { new (room) Square; new (room + 1) Triangle; }
    __global__ void use(unsigned long long* room, int* out) { out[threadIdx.x] = ((Shape*)(room + threadIdx.x))->twice(); })"});
  const auto room = context().Zeros<std::uint64_t>(2);
  const auto out = context().Zeros<int>(2);
  module["make"]({.grid = {1}, .block = {1}}, room);
  module["use"]({.grid = {1}, .block = {2}}, room, out);
  EXPECT_THAT(out.Download(), ElementsAre(8, 6));
}

TEST_P(NvccDialect, AVariableHasVirtualFunctions) {
  EXPECT_THAT(Run(R"(
    struct Shape { __device__ virtual int area() const { return 1; } };
    struct Square : Shape { int side = 3; __device__ int area() const override { return side * side; } };
    __device__ Square square;
    __device__ Shape* chosen = &square;
    __global__ void f(int* out) { *out = chosen->area(); })"),
              ElementsAre(9));
}

TEST_P(NvccDialect, WhatAKernelDoesNotUseDoesNotStopIt) {
  EXPECT_THAT(Run(R"(
    #include <thrust/complex.h>
    #include <THC/THCDeviceUtils.cuh>
    #include <cusolver_common.h>
    #ifndef TILE
    #define TILE 4
    #endif
    template <class T> struct Wide { using type = T; };
    template <> struct Wide<thrust::complex<float>> { using type = thrust::complex<double>; };
    namespace lib { template <class T> void launch(thrust::device_vector<T>& values); }
    template <class T> void lib::launch(thrust::device_vector<T>& values) {}
    __global__ void f(int* out) { Wide<int>::type tile = TILE; *out = tile; })"),
              ElementsAre(4));
}

TEST_P(NvccDialect, AMissingHeaderOfNoKnownLibraryIsAnError) {
  EXPECT_THAT(ErrorOf([&] { Cuda("#include <mylib/overloads.h>\n__global__ void f() {}"); }),
              IsRefusal(HasSubstr("kernel.cu:1:10: error: 'mylib/overloads.h' file not found")));
}

TEST_P(NvccDialect, AKernelThatCannotBeReadIsStillListed) {
  const Module module = Compile({.text = R"(#include <ATen/ATen.h>
    __global__ void first(at::Tensor a) {}
    __global__ void plain() {})"});
  EXPECT_THAT(module.kernel_names(), ::testing::UnorderedElementsAre("first", "plain"));
  EXPECT_THAT(ErrorOf([&] { module["first"]; }), IsRefusal(HasSubstr("'Tensor' in namespace 'at'")));
}

TEST_P(NvccDialect, AToolkitsOwnHeadersArePassedOver) {
  const auto out = context().Zeros<float>(1);
  Compile({.text = "#include <cuda_fp16.h>\n__global__ void f(float* out) { *out = __hadd(half(1), half(2)); }",
           .headers = {{"/opt/cuda/include/cuda_fp16.h", "// NVIDIA\n#error only nvcc reads this"}},
           .include_directories = {"/opt/cuda/include"}})["f"]({.grid = {1}, .block = {1}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(3));
}

HYB_ON_EVERY_DEVICE(NvccDialect);

}  // namespace
}  // namespace hyb::test
