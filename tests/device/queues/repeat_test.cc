// A launch that comes again and again is prepared, and must still mean what its first one did.
#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Repeats : public DeviceTest {
 protected:
  // Often enough that the next one is a repeat, and on the ring.
  void Warm(const std::function<void()>& launch) {
    for (int round = 0; round < 8; ++round) {
      launch();
      context().Synchronize();
    }
  }
};

TEST_P(Repeats, EachHasItsOwnGridAndValues) {
  struct Pair {
    short a;
    double b;
  };
  const Kernel add = Cuda(R"(
    struct Pair { short a; double b; };
    __global__ void add(signed char by, double* out, Pair pair, float scale) {
      if (out) out[blockIdx.x] += (by + pair.a + pair.b) * scale;
    })");
  const Buffer<double> out = context().Zeros<double>(4), other = context().Zeros<double>(4);
  Warm([&] { add({.grid = 1, .block = 1}, 0, other, Pair{}, 1.0); });
  add({.grid = 4, .block = 1}, -3, out, Pair{5, 0.5}, 2.0);
  add({.grid = 2, .block = 1}, 100, out.Slice(2), Pair{1, 1}, 0.5);
  add({.grid = 2, .block = 1}, 1, nullptr, Pair{1, 1}, 1.0);
  EXPECT_THAT(out.Download(), ElementsAre(5, 5, 56, 56));
  EXPECT_THAT(other.Download(), Each(0));
}

TEST_P(Repeats, AShadersSlicesAndUniformsChange) {
  const Kernel mark = Glsl(R"(#version 450
    layout(local_size_x = 4) in;
    layout(binding = 0) uniform Settings { int digit; };
    layout(binding = 1) buffer Cells { int cells[]; };
    void main() { cells[gl_GlobalInvocationID.x] += digit * cells.length(); })");
  const Buffer<int> cells = context().Zeros<int>(5);
  Warm([&] { mark({.threads = 4}, Named("digit", 0), Named("cells", cells)); });
  mark({.threads = 5}, Named("digit", 1), Named("cells", cells));
  mark({.threads = 4}, Named("digit", 10), Named("cells", cells.Slice(0, 2)));
  EXPECT_THAT(cells.Download(), ElementsAre(25, 25, 5, 5, 5));
}

TEST_P(Repeats, TheDefaultGridFollowsTheBuffer) {
  const Kernel bump = Cuda("__global__ void bump(int* x) { ++x[blockIdx.x * blockDim.x + threadIdx.x]; }");
  const Buffer<int> small = context().Zeros<int>(256), large = context().Zeros<int>(1024);
  Warm([&] { bump({}, small); });
  bump({}, large);
  EXPECT_THAT(large.Download(), Each(1));
}

TEST_P(Repeats, AreRefusedAsAFirstLaunchIs) {
  struct View {
    int* data;
  };
  const char* const source = R"(
    struct View { int* data; };
    __global__ void set(unsigned char value, int* out, View view) { *out = value; })";
  const Buffer<int> out = context().Zeros<int>(2);
  const Kernel warm = Cuda(source);
  Warm([&] { warm({.grid = 1, .block = 1}, 0, out, View{out.pointer()}); });
  int on_the_host = 0;
  const std::vector<std::function<void(const Kernel&)>> launches = {
      [&](const Kernel& set) { set({.grid = 1, .block = 1}, 256, out, View{}); },
      [&](const Kernel& set) { set({.grid = 1, .block = 1}, 1, out.raw().Slice(2, 4).As<int>(), View{}); },
      [&](const Kernel& set) { set({.grid = 1, .block = 1}, 1, out.raw().As<float>(), View{}); },
      [&](const Kernel& set) { set({.grid = 1, .block = 1}, 1, out, View{&on_the_host}); },
      [&](const Kernel& set) { set({.grid = {1, 65536}, .block = 1}, 1, out, View{}); },
  };
  for (const auto& launch : launches) {
    const std::optional<Error> first = ErrorOf([&] { launch(Cuda(source)); });
    ASSERT_THAT(first, IsRefusal(::testing::_));
    EXPECT_THAT(ErrorOf([&] { launch(warm); }), IsRefusal(first->what()));
  }
  EXPECT_THAT(out.Download(), Each(0));
}

TEST_P(Repeats, OneThatTheDeviceCannotRunIsRefusedEveryTime) {
  const Kernel greedy = Cuda(R"(
    __global__ void greedy(int* out) {
      __shared__ int own[1024];
      extern __shared__ int more[];
      own[out[0]] = more[out[1]] = 1;
      __syncthreads();
      out[2] = own[0] + more[0];
    })");
  const Buffer<int> out = context().Zeros<int>(3);
  const LaunchOptions too_much = {.grid = 1, .block = 1, .shared_bytes = device().limits.shared_bytes};
  const Graph graph = context().Record(Steps().Fill(out, 9).Launch(greedy, too_much, out));
  EXPECT_THAT(ErrorOf([&] {
                graph();
                greedy({.grid = 1}, 1.5);  // Refused sooner, as it needs no compiler.
              }),
              IsRefusal(HasSubstr("step 2 of the graph: greedy needs")));
  for (int round = 0; round < 4; ++round) {
    EXPECT_THAT(ErrorOf([&] { greedy(too_much, out); }), IsRefusal(HasSubstr("4096 of its own")));
  }
  EXPECT_THAT(out.Download(), Each(0));
}

TEST_P(Repeats, BuffersMayComeAndGo) {
  const Kernel add = Cuda("__global__ void add(const int* in, int* out) { *out += *in; }");
  const Buffer<int> out = context().Zeros<int>(1);
  for (int value = 1; value <= 500; ++value) add({.grid = 1, .block = 1}, context().Upload(std::vector{value}), out);
  EXPECT_THAT(out.Download(), ElementsAre(500 * 501 / 2));
}

HYB_ON_EVERY_DEVICE(Repeats);

}  // namespace
}  // namespace hyb::test
