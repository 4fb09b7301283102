// When the server makes variants that are specialised for their launches.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/harness/device_test.h"
#include "tests/rig/processes.h"
#include "tests/server/operating.h"

namespace hyb::test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

// Each launch adds `step` to every total, and takes far longer over that if it does not know `one`.
class Workload {
 public:
  explicit Workload(const Context& context)
      : context_(context), totals_(context.Zeros<int>(kThreads)), kernel_(context.Compile(R"(
          __global__ void f(unsigned one, int step, int* totals) {
            const int t = blockIdx.x * blockDim.x + threadIdx.x;
            unsigned x = t + 1;
            for (int i = 0; i < 500; ++i) x = x / one * one;
            totals[t] += x != 0 ? step : 0;
          })")[""]) {}

  void Start(int step) { kernel_(kShape, 1, step, totals_); }

  void Run(int step) {
    Start(step);
    Check(step);
  }

  Graph Record() const {
    return context_.Record(Steps().Launch(kernel_, kShape, 1, 1, totals_).Launch(kernel_, kShape, 1, 2, totals_));
  }

  void Check(int added) { EXPECT_THAT(totals_.Download(), Each(total_ += added)); }

 private:
  static constexpr int kThreads = 512;
  static inline const LaunchOptions kShape = {.grid = {4}, .block = {kThreads / 4}};

  Context context_;
  Buffer<int> totals_;
  Kernel kernel_;
  int total_ = 0;
};

class Specializing : public ::testing::TestWithParam<std::string> {
 protected:
  static Daemon::Options With(const std::string& config = "", const std::string& mode = "auto") {
    return {.config = fmt::format("{}\ncache.on_disk = false\n{}", kWithMetrics, config),
            .environment = {"HYB_SPECIALIZE=" + mode}};
  }

  static double Count(const Daemon& daemon, const std::string& name) {
    return Sample(daemon, fmt::format(R"(hyb_{}_total{{device="{}",tenant="anonymous"}})", name,
                                      daemon.Connect(GetParam()).device().id));
  }

  static bool RunsSpecializedAfter(const Daemon& daemon, const std::function<void()>& launch) {
    const double before = Count(daemon, "specialized_launches");
    return Eventually([&] {
      for (int round = 0; round < 50; ++round) launch();
      return Count(daemon, "specialized_launches") > before;
    });
  }
};

TEST_P(Specializing, StartsGeneralAndTakesOverOnceItIsEarned) {
  const Daemon daemon(With());
  Workload work(daemon.Connect(GetParam()));
  work.Run(1);
  EXPECT_EQ(Count(daemon, "specializations"), 0);
  EXPECT_TRUE(RunsSpecializedAfter(daemon, [&] { work.Run(1); }));

  for (int round = 0; round < 10; ++round) work.Run(1);  // Its trial.
  const double before = Count(daemon, "specialized_launches");
  work.Run(1);
  work.Run(2);
  EXPECT_EQ(Count(daemon, "specialized_launches"), before + 1);

  Workload again(daemon.Connect(GetParam()));
  EXPECT_TRUE(RunsSpecializedAfter(daemon, [&] { again.Run(1); }));
  EXPECT_EQ(Count(daemon, "specializations"), 1);
}

TEST_P(Specializing, LeavesOutAnArgumentThatKeepsChanging) {
  const Daemon daemon(With());
  Workload work(daemon.Connect(GetParam()));
  int step = 0;
  EXPECT_TRUE(RunsSpecializedAfter(daemon, [&] { work.Run(++step % 1000); }));
  for (int round = 0; round < 200; ++round) work.Run(++step % 1000);
  EXPECT_EQ(Count(daemon, "specializations"), 1);
}

TEST_P(Specializing, ReachesTheLaunchesOfAGraph) {
  const Daemon daemon(With());
  Workload work(daemon.Connect(GetParam()));
  const Graph graph = work.Record();
  const auto replay = [&] {
    graph();
    work.Check(3);
  };
  EXPECT_TRUE(Eventually([&] {
    const double before = Count(daemon, "specialized_launches");
    for (int round = 0; round < 50; ++round) replay();
    return Count(daemon, "specialized_launches") == before + 100;
  }));
  EXPECT_EQ(Count(daemon, "specializations"), 2);
}

TEST_P(Specializing, CanBeSwitchedOff) {
  const Daemon daemon(With("", "never"));
  Workload(Connect({.server = daemon.address(), .device = GetParam(), .specialize_at_once = true})).Run(1);
  EXPECT_EQ(Count(daemon, "launches"), 1);
  EXPECT_EQ(Count(daemon, "specialized_launches"), 0);
}

// On Vulkan it may need block memory, and then has no variant.
TEST_P(Specializing, TriesOnlyOnceForAShaderWithMuchSharedMemory) {
  const Daemon daemon(With("", "always"));
  const Context context = daemon.Connect(GetParam());
  const Buffer<int> totals = context.Zeros<int>(64);
  const Kernel add = context.Compile({.text = R"(#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Totals { int totals[]; };
    shared int cells[10000];
    void main() {
      uint t = gl_LocalInvocationID.x;
      cells[150 * t] = totals[t] + 1;
      barrier();
      totals[t] = cells[150 * (63 - t)];
    })",
                                      .language = SourceLanguage::kGlsl})[""];
  for (int round = 0; round < 3; ++round) add({.grid = {1}}, totals);
  EXPECT_THAT(totals.Download(), Each(3));
  EXPECT_LE(Count(daemon, "specializations"), 1);
}

TEST_P(Specializing, LeavesNothingWhenAContextClosesWhileItWaitsForAVariant) {
  const Daemon daemon(With("spare_executors = 0\n[anonymous]\nshared_executors = true", "always"));
  Workload neighbour(daemon.Connect(GetParam()));
  neighbour.Run(1);
  const Footprint before = FootprintOf(daemon.id());
  for (int step = 2; step < 6; ++step) {
    Workload work(daemon.Connect(GetParam()));
    work.Run(1);
    work.Start(step);
  }
  neighbour.Run(1);
  EXPECT_TRUE(Eventually([&] {
    const Footprint after = FootprintOf(daemon.id());
    return after.descriptors <= before.descriptors && after.processes <= before.processes;
  }));
}

HYB_ON_EVERY_DEVICE(Specializing);

TEST(SpecializingMode, MustBeOneThatIsKnown) {
  Daemon daemon({.environment = {"HYB_SPECIALIZE=yes"}});
  EXPECT_TRUE(Eventually([&] { return daemon.status().has_value(); }));
  EXPECT_THAT(daemon.log(), HasSubstr("HYB_SPECIALIZE must be auto, never or always, not 'yes'"));
}

}  // namespace
}  // namespace hyb::test
