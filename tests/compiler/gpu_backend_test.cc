// The GPU back ends without the daemon, for what a client cannot ask for: slices of its choice, and staged copies.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <spirv/unified1/spirv.hpp11>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "backends/registry.h"
#include "backends/vulkan/memory/free_list.h"
#include "base/abi/vulkan_shader.h"
#include "compiler/compile.h"
#include "tests/rig/machine.h"

namespace hyb::backends {
namespace {

using Words = std::vector<std::uint32_t>;

class GpuBackend : public ::testing::TestWithParam<DeviceKind> {
 protected:
  void SetUp() override {
    ::setenv("HYB_VULKAN_STAGING", "1", /*replace=*/1);
    if (GetParam() == DeviceKind::kCuda && !test::HasNvidiaGpu()) GTEST_SKIP() << "this machine has no NVIDIA GPU";
    ASSERT_EQ(ListDevices(GetParam()).status(), absl::OkStatus());
    device_ = OpenDevice(GetParam(), 0).value();
    queue_ = device_->CreateQueue().value();
  }

  void TearDown() override { ::unsetenv("HYB_VULKAN_STAGING"); }

  Device& device() { return *device_; }
  Queue& queue() { return *queue_; }

  Words Download(Buffer& buffer) {
    Words words(buffer.size() / sizeof(words[0]));
    EXPECT_EQ(queue().Read(buffer, 0, std::as_writable_bytes(std::span(words))), absl::OkStatus());
    return words;
  }

  // The kernel's one argument is a buffer with a word for each block. Each axis is cut in two at an odd place.
  Words RunInEightSlices(const Source& source, const Shape& grid) {
    const Analysis analysis = compiler::Analyze(source, "", GetParam()).value();
    const Entry& entry = analysis.entries.front();
    const DeviceCode code = compiler::Generate(analysis, entry, {kUnitShape}, device().info()).value();
    const auto kernel = device().Load(entry.signature, code).value();
    const auto out = device().Allocate(Volume(grid) * sizeof(std::uint32_t)).value();
    const std::uint64_t arguments[] = {out->address(), out->size()};
    const BoundBuffer bound{.buffer = out.get()};
    Dispatch dispatch{.kernel = kernel.get(),
                      .grid = grid,
                      .arguments = std::as_bytes(std::span(arguments)).first(entry.signature.argument_bytes),
                      .buffers = {&bound, 1},
                      .timed = true};
    for (int slice = 0; slice < 8; ++slice) {
      for (int axis = 0; axis < 3; ++axis) {
        dispatch.first_block[axis] = slice >> axis & 1 ? 3 : 0;
        dispatch.blocks[axis] = slice >> axis & 1 ? grid[axis] - 3 : 3;
      }
      EXPECT_EQ(queue().Run(dispatch), absl::OkStatus());
    }
    const Completion completion = queue().Finish();
    EXPECT_EQ(completion.failure, absl::OkStatus());
    EXPECT_GT(completion.device_time.count(), 0);
    return Download(*out);
  }

 private:
  std::unique_ptr<Device> device_;
  std::unique_ptr<Queue> queue_;
};

Words Counting(std::size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

TEST_P(GpuBackend, SlicesAddUpToTheGrid) {
  const Source kernel{.main = {"kernel.cu", R"(
    __device__ __noinline__ unsigned row() { return blockIdx.z * gridDim.y + blockIdx.y; }
    __global__ void f(unsigned* out) { out[row() * gridDim.x + blockIdx.x] += row() * gridDim.x + blockIdx.x + 1; })"}};
  const Source shader{.language = Language::kGlsl, .main = {"kernel.comp", R"(#version 450
    layout(binding = 0) buffer Out { uint words[]; };
    uint number(uvec3 id) { return (id.z * gl_NumWorkGroups.y + id.y) * gl_NumWorkGroups.x + id.x; }
    void main() { words[number(gl_WorkGroupID)] += number(gl_GlobalInvocationID) + 1; })"}};
  EXPECT_EQ(RunInEightSlices(shader, {7, 5, 4}), Counting(140));
  EXPECT_EQ(RunInEightSlices(kernel, {7, 5, 4}), Counting(140));
}

TEST_P(GpuBackend, SlicesKeepClustersAndCooperatingBlocksTogether) {
  if (device().info().limits.cluster_blocks == 0) GTEST_SKIP() << "the device has no block clusters";
  const Source clusters{.main = {"kernel.cu", R"(
    #include <cooperative_groups.h>
    __global__ void __cluster_dims__(2, 2, 1) f(unsigned* out) {
      const auto grid = cooperative_groups::this_grid();
      const unsigned place = grid.cluster_rank() * 4 + cooperative_groups::this_cluster().block_rank();
      out[place] += place + 1;
    })"}};
  const Source barrier{.main = {"kernel.cu", R"(
    #include <cooperative_groups.h>
    __global__ void f(unsigned* out) {
      const auto grid = cooperative_groups::this_grid();
      out[grid.block_rank()] += grid.block_rank() + 1;
      grid.sync();
    })"}};
  EXPECT_EQ(RunInEightSlices(clusters, {6, 4, 4}), Counting(96));
  EXPECT_EQ(RunInEightSlices(barrier, {4, 4, 4}), Counting(64));
}

TEST_P(GpuBackend, CopiesLongerThanTheStagingRingArriveWhole) {
  Words want = Counting((5 << 20) + 3);
  const auto buffer = device().Allocate(want.size() * sizeof(want[0])).value();
  EXPECT_TRUE(Download(*buffer) == Words(want.size()));
  ASSERT_EQ(queue().Write(*buffer, 0, std::as_bytes(std::span(want))), absl::OkStatus());
  // More small commands than the ring's batches hold.
  for (std::uint32_t at = 0; at < 700; ++at) {
    want[at * 5] = ~at;
    ASSERT_EQ(queue().Write(*buffer, at * 20, std::as_bytes(std::span(&want[at * 5], 1))), absl::OkStatus());
  }
  EXPECT_TRUE(Download(*buffer) == want);
}

// Device tests expect a refusal where a capability is lacking, so they would pass if one were lost.
TEST(VulkanDevices, LavapipeReportsTheCapabilitiesThatTestsUse) {
  using enum spv::Capability;
  const std::vector<DeviceInfo> devices = ListDevices(DeviceKind::kVulkan).value();
  const auto lavapipe = std::ranges::find(devices, true, &DeviceInfo::software);
  if (lavapipe == devices.end()) GTEST_SKIP() << "every Vulkan device of this machine is a GPU";
  for (const spv::Capability capability :
       {Int8, Int16, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess,
        VariablePointers, AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT, DotProduct}) {
    const auto number = static_cast<std::uint32_t>(capability);
    EXPECT_EQ(lavapipe->feature(abi::vulkan_shader::CapabilityFeature(number)), 1) << number;
  }
}

INSTANTIATE_TEST_SUITE_P(EveryKind, GpuBackend, ::testing::Values(DeviceKind::kVulkan, DeviceKind::kCuda),
                         [](const auto& kind) { return std::string(NameOf(kind.param)); });

TEST(FreeList, TakesTheBestFitAndJoinsNeighbours) {
  vulkan::FreeList list;
  list.Give(0, 30);
  list.Give(50, 10);
  EXPECT_EQ(list.Take(8), 50);
  EXPECT_EQ(list.Take(31), std::nullopt);
  list.Give(30, 28);
  EXPECT_EQ(list.Take(60), 0);
  EXPECT_EQ(list.Take(1), std::nullopt);
}

}  // namespace
}  // namespace hyb::backends
