// Each fault is caused while a second client computes on the same device, and must get right results throughout.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <future>

#include "tests/harness/device_test.h"
#include "tests/rig/checked_job.h"
#include "tests/rig/processes.h"
#include "tests/server/raw_client.h"
#include "tests/server/slow_source.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* kOffenderToken = "offender-0123456789";
constexpr const char* kBystanderToken = "bystander-0123456789";
constexpr const char* kConfig = R"(
  [limits]
  compile_memory = "1 GiB"
  [[tenant]]
  name = "offender"
  token = "offender-0123456789"
  operator = true
  [[tenant]]
  name = "bystander"
  token = "bystander-0123456789"
)";

// Long enough to be stopped, and short enough for a GPU that others use too.
constexpr std::uint64_t kFewSeconds = 1 << 29;

class Fault : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    bystander_ = std::async(std::launch::async, [this] {
      CheckedJob job(daemon_.Connect(GetParam(), kBystanderToken));
      for (; !stop_; ++rounds_) job.Run();
    });
    WaitForBystander();
  }

  void TearDown() override {
    WaitForBystander();
    stop_ = true;
    EXPECT_NO_THROW(bystander_.get());
    EXPECT_NO_THROW(CheckedJob(daemon_.Connect(GetParam(), kOffenderToken)).Run());
    EXPECT_TRUE(Eventually([&] { return operator_.Health(context_.device().id) == "SERVING"; }));
  }

  void WaitForBystander() {
    const int before = rounds_;
    EXPECT_TRUE(Eventually([&] {
      return rounds_ > before + 1 || bystander_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }));
  }

  bool OnHardwareGpu() const { return context_.device().kind != "cpu" && !context_.device().software; }

  // Starts a kernel that takes seconds, and returns its context's status once it runs.
  v1::ContextStatus StartSpinning(std::chrono::milliseconds time_limit = {}) {
    // Debian's lavapipe cannot run long loops, so there the grid is long instead.
    const auto& features = context_.device().features;
    const bool short_loops = features.contains("loop_round_limit") && features.at("loop_round_limit") != 0;
    SpinKernel(context_)({.grid = short_loops ? 1 << 16 : 1, .block = 32, .time_limit = time_limit},
                         short_loops ? 50'000 : kFewSeconds, context_.Zeros<unsigned>(1));
    return time_limit.count() == 0 ? WaitForKernel("spin") : v1::ContextStatus();
  }

  v1::ContextStatus WaitForKernel(const std::string& name) {
    v1::ContextStatus found;
    EXPECT_TRUE(Eventually([&] {
      const v1::ServerStatus status = operator_.Status();
      for (const v1::ContextStatus& context : status.contexts()) {
        if (context.kernel() == name) found = context;
      }
      return found.process() != 0;
    }));
    return found;
  }

  std::optional<Error> ErrorOfWait() const {
    return Thrown([&] { context_.Synchronize(); });
  }

  Daemon daemon_{{.config = kConfig}};
  RawClient operator_{daemon_, kOffenderToken};
  Context context_ = daemon_.Connect(GetParam(), kOffenderToken);

 private:
  std::atomic<int> rounds_ = 0;
  std::atomic<bool> stop_ = false;
  std::future<void> bystander_;
};

TEST_P(Fault, AnAssertionNamesItsKernelAndLine) {
  context_.Compile("#include <cassert>\n__global__ void check(int limit) {\n assert(threadIdx.x < limit);\n}")["check"](
      {.grid = 1, .block = 8}, 7);
  EXPECT_THAT(ErrorOfWait(),
              IsFailure(AllOf(HasSubstr("kernel check"), HasSubstr("kernel.cu:3"), HasSubstr("threadIdx.x < limit"))));
  EXPECT_THAT(Thrown([&] { context_.Zeros<int>(1).Download(); }), IsFailure(HasSubstr("kernel check")));
}

TEST_P(Fault, ATimeLimitStopsItsKernel) {
  StartSpinning(std::chrono::milliseconds(100));
  EXPECT_THAT(ErrorOfWait(), IsError(ErrorCode::kDeadlineExceeded, "kernel spin ran past its time limit of 100 ms"));
}

TEST_P(Fault, AWildWriteEndsOnlyItsExecutor) {
  if (OnHardwareGpu()) GTEST_SKIP() << "a wild write could disturb others who use this GPU";
  context_.Compile("__global__ void wild(int* out, long long far) { out[far * (threadIdx.x + 1)] = 1; }")["wild"](
      {.grid = 1, .block = 32}, context_.Zeros<int>(1), 1LL << 44);
  EXPECT_THAT(ErrorOfWait(), IsFailure(AllOf(HasSubstr("kernel wild"), HasSubstr("invalid memory access"))));
}

TEST_P(Fault, PrivateMemoryPastTheStackIsAnErrorThatNamesTheKernel) {
  if (OnHardwareGpu()) GTEST_SKIP() << "it would take the memory of others who use this GPU";
  EXPECT_THAT(Thrown([&] {
                const Kernel kernel = context_.Compile(R"(__global__ void greedy(int* out) {
                  int cells[1 << 28];
                  cells[out[0] + threadIdx.x] = 1;
                  out[1] = cells[out[1]];
                })")["greedy"];
                kernel({.grid = 1, .block = 1024}, context_.Zeros<int>(2));
                context_.Synchronize();
              }),
              IsError(HasSubstr("greedy")));
}

TEST_P(Fault, AnOperatorCancelsAKernel) {
  if (OnHardwareGpu()) GTEST_SKIP() << "the time limit's test stops a GPU's kernel the same way";
  v1::CancelContextRequest request;
  request.set_context(StartSpinning().id());
  v1::CancelContextResponse response;
  EXPECT_TRUE(operator_.operators().CancelContext(operator_.Call().get(), request, &response).ok());
  EXPECT_THAT(ErrorOfWait(), IsError(ErrorCode::kCancelled, AllOf(HasSubstr("kernel spin"), HasSubstr("operator"))));
}

TEST_P(Fault, AKilledExecutorIsReported) {
  if (OnHardwareGpu()) GTEST_SKIP() << "the time limit's test stops a GPU's kernel the same way";
  const pid_t executor = StartSpinning().process();
  ASSERT_NE(executor, 0);
  kill(executor, SIGKILL);
  EXPECT_THAT(ErrorOfWait(), IsFailure(AllOf(HasSubstr("kernel spin"), HasSubstr("SIGKILL"))));
}

TEST_P(Fault, ACompilerThatCrashesCostsOnlyItsJob) {
  if (GetParam() != "cpu:0") GTEST_SKIP() << "compilers are the same for every device";
  const pid_t parent = WorkerParentOf(daemon_.id(), "compiler");
  ASSERT_TRUE(Eventually([&] { return ChildrenOf(parent).empty(); }));
  auto error = std::async(std::launch::async, [&] { return Thrown([&] { context_.Compile(kSlowSource); }); });
  std::vector<pid_t> compilers;
  ASSERT_TRUE(
      Eventually([&] { return !(compilers = ChildrenOf(parent)).empty() && StatusOf(compilers[0], "Seccomp"); }));
  kill(compilers[0], SIGABRT);
  EXPECT_THAT(error.get(), IsRefusal(HasSubstr("the compiler crashed: it was killed by SIGABRT")));
  EXPECT_NO_THROW(CheckedJob(context_).Run());
}

TEST_P(Fault, ACompilerThatRunsOutOfStackOrMemoryCostsOnlyItsJob) {
  if (GetParam() != "cpu:0") GTEST_SKIP() << "compilers are the same for every device";
  const std::string deep = "__global__ void f(int* out) { *out = " + std::string(2'000'000, '~') + "1; }";
  EXPECT_THAT(Thrown([&] { context_.Compile(deep); }), IsRefusal(HasSubstr("nests too deeply")));
  std::string bomb = "#define A0(x) x x x x x x x x\n";
  for (int level = 1; level < 6; ++level) bomb += fmt::format("#define A{0}(x) A{1}(A{1}(x))\n", level, level - 1);
  EXPECT_THAT(Thrown([&] { context_.Compile(bomb + "A5(;)"); }),
              IsError(ErrorCode::kResourceExhausted, HasSubstr("1073741824 bytes of memory")));
  EXPECT_NO_THROW(CheckedJob(context_).Run());
}

TEST_P(Fault, KilledParentsOfWorkersAreReplacedAndTakeNoContextWithThem) {
  if (GetParam() != "cpu:0") GTEST_SKIP() << "the parents are the same for every device";
  for (const char* role : {"compiler", "executor"}) {
    const pid_t parent = WorkerParentOf(daemon_.id(), role);
    ASSERT_NE(parent, 0);
    kill(parent, SIGKILL);
    ASSERT_TRUE(Eventually([&] { return !IsRunning(parent); }));
  }
  EXPECT_NO_THROW(CheckedJob(context_).Run());
}

HYB_ON_EVERY_DEVICE(Fault);

}  // namespace
}  // namespace hyb::test
