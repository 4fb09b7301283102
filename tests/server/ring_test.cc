// What holds for commands on the stream holds for those that hybd never sees.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>
#include <future>

#include "base/futex.h"
#include "base/ring/layout.h"
#include "base/shared_memory.h"
#include "base/unix_socket.h"
#include "tests/harness/errors.h"
#include "tests/rig/checked_job.h"
#include "tests/rig/processes.h"
#include "tests/server/operating.h"
#include "tests/server/raw_client.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

double Metric(const Daemon& daemon, const std::string& name, const std::string& tenant = "anonymous") {
  return Sample(daemon, fmt::format(R"(hyb_{}{{device="cpu:0",tenant="{}"}})", name, tenant));
}

// Launches that take the ring, and can be made to run until they are told to end.
class RingClient {
 public:
  explicit RingClient(const Daemon& daemon, const std::string& tenant = "anonymous")
      : daemon_(daemon),
        tenant_(tenant),
        context_(daemon.Connect("cpu", tenant == "anonymous" ? "" : tenant + "-0123456789abcdef")) {
    for (int round = 0; round < 8; ++round) {
      Launch();
      context_.Synchronize();
    }
  }

  const Context& context() const { return context_; }
  void Launch() const { held_({.grid = 1, .block = 1}, flags_); }
  int ended() const { return flag(kEnded); }

  // Returns once it runs.
  void Hold() const {
    const double before = Metric(daemon_, "ring_commands_total", tenant_);
    flag(kRuns) = 0;
    flag(kHolds) = 1;
    Launch();
    EXPECT_TRUE(Eventually([&] { return flag(kRuns) == 1; }));
    EXPECT_EQ(Metric(daemon_, "ring_commands_total", tenant_), before + 1);
  }
  void Release() const { flag(kHolds) = 0; }

 private:
  enum Flag { kRuns, kHolds, kEnded };
  std::atomic_ref<int> flag(Flag which) const { return std::atomic_ref(flags_.span()[which]); }

  const Daemon& daemon_;
  const std::string tenant_;
  const Context context_;
  const SharedBuffer<int> flags_ = context_.Shared<int>(3);
  const Kernel held_ = context_.Compile(R"(
    __global__ void held(volatile int* flags) {
      flags[0] = 1;
      while (flags[1] != 0) {}
      flags[2] = flags[2] + 1;
    })")["held"];
};

TEST(Ring, CarriesAJobWhileHybdStandsStill) {
  const Daemon daemon;
  CheckedJob job(daemon.Connect());
  for (int round = 0; round < 8; ++round) job.Run();
  kill(daemon.id(), SIGSTOP);
  auto jobs = std::async(std::launch::async, [&] {
    for (int round = 0; round < 1000; ++round) job.Run();
  });
  EXPECT_EQ(jobs.wait_for(std::chrono::seconds(60)), std::future_status::ready);
  kill(daemon.id(), SIGCONT);
  EXPECT_NO_THROW(jobs.get());
}

TEST(Ring, ItsWorkIsCounted) {
  const Daemon daemon({.config = kWithMetrics});
  const RingClient client(daemon);
  client.Hold();
  EXPECT_EQ(Metric(daemon, "queued_commands"), 1);
  EXPECT_TRUE(Eventually([&] { return Metric(daemon, "device_seconds_total") > 0.2; }));
  EXPECT_EQ(RawClient(daemon).Status().contexts(0).kernel(), "held");
  client.Release();
  for (int round = 0; round < 100; ++round) client.Launch();
  client.context().Synchronize();
  EXPECT_EQ(Metric(daemon, "launches_total"), 109);
  EXPECT_EQ(Metric(daemon, "queued_commands"), 0);
}

TEST(Ring, ALaunchHasItsTimeLimit) {
  const Daemon daemon({.config = kWithMetrics + std::string("limits.launch_time = '500ms'")});
  const RingClient client(daemon);
  client.Hold();
  EXPECT_THAT(Thrown([&] { client.context().Synchronize(); }),
              IsError(ErrorCode::kDeadlineExceeded, "kernel held ran past its time limit of 500 ms"));
}

TEST(Ring, TenantsTakeTurnsByTheirWeights) {
  const Daemon daemon({.config = kWithMetrics + std::string(R"(
    tenant = [{ name = "heavy", token = "heavy-0123456789abcdef", weight = 9 },
              { name = "light", token = "light-0123456789abcdef" }])")});
  const RingClient heavy(daemon, "heavy"), light(daemon, "light");
  heavy.Hold();
  light.Hold();
  ASSERT_TRUE(Eventually([&] { return Metric(daemon, "queue_wait_seconds_total", "light") > 2; }));
  EXPECT_GT(Metric(daemon, "device_seconds_total", "heavy"), 2 * Metric(daemon, "device_seconds_total", "light"));
}

TEST(Ring, QueuedCommandsHaveTheTenantsQuota) {
  const Daemon daemon({.config = kWithMetrics + std::string("anonymous.queued_commands = 8")});
  const RingClient client(daemon);
  const Queue other = client.context().CreateQueue();
  const Context second = daemon.Connect();
  client.Hold();
  for (int round = 0; round < 20; ++round) client.Launch();
  EXPECT_THAT(Thrown([&] { other.Synchronize(); }), IsRefusal(HasSubstr("8 commands queued, and it has 8")));
  EXPECT_THAT(Thrown([&] { second.Zeros<int>(1).Download(); }), IsRefusal(HasSubstr("may have 8 commands queued")));
  client.Release();
  client.context().Synchronize();
  EXPECT_EQ(client.ended(), 8 + 8);
}

TEST(Ring, AnOperatorCancelsItsKernelAndEndsItsWait) {
  const Daemon daemon({.config = kWithMetrics});
  const RingClient client(daemon);
  client.Hold();
  auto wait = std::async(std::launch::async, [&] { return Thrown([&] { client.context().Synchronize(); }); });
  CancelContext(client.context().id(), {.server = daemon.address()});
  EXPECT_THAT(wait.get(), IsError(ErrorCode::kCancelled, AllOf(HasSubstr("kernel held"), HasSubstr("operator"))));
  EXPECT_THAT(Thrown([&] { client.Launch(); }), IsFailure(HasSubstr("operator")));
}

TEST(Ring, TheDrainWaitsForItsWork) {
  Daemon daemon({.config = kWithMetrics + std::string("drain = { grace = '1h', idle = '1s' }")});
  const RingClient client(daemon);
  kill(daemon.id(), SIGTERM);
  for (const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);
       std::chrono::steady_clock::now() < end;) {
    client.Launch();
    client.context().Synchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  client.Hold();
  const double before = Metric(daemon, "device_seconds_total");
  ASSERT_TRUE(Eventually([&] { return Metric(daemon, "device_seconds_total") > before + 1.5; }));
  client.Release();
  EXPECT_TRUE(Eventually([&] { return daemon.status() == 0; }));
  EXPECT_THAT(daemon.log(), Not(HasSubstr("before the work")));
}

TEST(Ring, AnIdleExecutorNeverWakes) {
  const Daemon daemon;
  const RingClient client(daemon);
  const std::filesystem::path threads = fmt::format("/proc/{}/task", RawClient(daemon).Status().contexts(0).process());
  const auto activity = [&] {
    std::string all;
    for (const auto& thread : std::filesystem::directory_iterator(threads)) {
      const std::string status = ReadText(thread.path() / "status");
      all +=
          status.substr(status.find("voluntary_ctxt")) + (status.find("(running)") == std::string::npos ? "" : "runs");
    }
    return all;
  };
  EXPECT_TRUE(Eventually([&] {
    const std::string before = activity();
    std::this_thread::sleep_for(std::chrono::milliseconds(1200));
    return activity() == before && before.find("runs") == std::string::npos;
  }));
}

TEST(Ring, AQueueThatFillsItHoldsUpNoOther) {
  const Daemon daemon({.config = kWithMetrics});
  const RingClient client(daemon);
  const Queue other = client.context().CreateQueue();
  const Buffer<int> data = client.context().Upload(std::vector{7}, other);
  other.Synchronize();
  client.Hold();
  for (int round = 0; round < 10'000; ++round) client.Launch();
  EXPECT_THAT(data.Download(other), ElementsAre(7));
  client.Release();
  client.context().Synchronize();
  EXPECT_EQ(client.ended(), 10'009);
}

TEST(Ring, AMalformedEntryEndsOnlyItsContext) {
  const Daemon daemon;
  CheckedJob bystander(daemon.Connect());
  RawClient client(daemon);
  v1::Context context;
  ASSERT_TRUE(
      client.compute().OpenContext(client.Call().get(), Parse<v1::OpenContextRequest>("device: 'cpu'"), &context).ok());
  SharedMemory memory = *SharedMemory::Create(sizeof(ring::Memory));
  const Descriptor desk(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = *UnixAddress(MemorySocketBeside(daemon.socket()));
  ASSERT_EQ(connect(desk.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  std::array<iovec, 1> ticket = {{{context.mutable_ring_ticket()->data(), context.ring_ticket().size()}}};
  ASSERT_GT(SendWithDescriptors(desk.get(), ticket, std::array{memory.TakeFile().get()}), 0);
  RawClient::Stream stream(client, context.id());
  stream.Send(fmt::format("first_command: 1 commands {{ notify: true open_ring {{ ticket: '{}' version: {} }} }}",
                          context.ring_ticket(), ring::kVersion));
  ASSERT_EQ(stream.ReadUntil(1).back().outcome().kind(), v1::Outcome::SUCCEEDED);

  auto& ring = *static_cast<ring::Memory*>(memory.data());
  ring.entries.fill(std::byte{0xff});
  ring.head = 100;
  ring.bell = 0;
  Wake(ring.bell);
  EXPECT_THAT(stream.ReadUntil(2).back().outcome().error().message(), HasSubstr("malformed entry"));
  EXPECT_NO_THROW(bystander.Run());
}

}  // namespace
}  // namespace hyb::test
