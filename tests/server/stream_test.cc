#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <future>

#include "tests/rig/checked_job.h"
#include "tests/rig/processes.h"
#include "tests/server/raw_client.h"

namespace hyb::test {
namespace {

using ::testing::HasSubstr;

constexpr const char* kIncrement = "__global__ void increment(unsigned char* cell) { ++*cell; }";

std::string LaunchOnce(std::uint64_t kernel) {
  return fmt::format(
      "commands {{ launch {{ kernel: {} shape {{ block {{}} }} arguments {{ buffer {{ buffer: 7 }} }} }} }}", kernel);
}

TEST(Stream, ResumesAfterABrokenConnectionAndRunsNothingTwice) {
  const Daemon daemon;
  RawClient client(daemon);
  const std::string context = client.OpenContext();
  const std::string launch = LaunchOnce(client.CompileKernel(context, kIncrement));
  const std::string read = "commands { read { buffer: 7 bytes: 1 } }";
  const std::string first = "first_command: 1 commands { allocate { buffer: 7 bytes: 1 } }" + launch + launch + read;
  {
    RawClient::Stream broken(client, context);
    broken.Send(first);
    ASSERT_EQ(broken.ReadUntil(4).size(), 2);
  }
  // As if only the data had arrived, and no acknowledgement.
  RawClient::Stream resumed(client, context, 1);
  resumed.Send(first + launch + read);
  const std::vector<v1::Reply> replies = resumed.ReadUntil(6);
  ASSERT_EQ(replies.size(), 3);
  EXPECT_EQ(replies[0].command(), 4);
  EXPECT_TRUE(replies[0].has_outcome());
  EXPECT_EQ(replies[1].data().data(), "\3");
}

TEST(Stream, SendsItsRepliesBeforeItEndsAfterAHalfClose) {
  const Daemon daemon;
  RawClient client(daemon);
  const std::string context = client.OpenContext();
  const std::string launch = LaunchOnce(client.CompileKernel(context, kIncrement));
  RawClient::Stream stream(client, context);
  stream.Send("first_command: 1 commands { allocate { buffer: 7 bytes: 1 } }" + launch +
              "commands { read { buffer: 7 bytes: 1 } }");
  stream.HalfClose();
  const std::vector<v1::Reply> replies = stream.ReadUntil(3);
  ASSERT_EQ(replies.size(), 2);
  EXPECT_EQ(replies[0].data().data(), "\1");
  EXPECT_TRUE(stream.Finish().ok());
}

TEST(Stream, ARefusedCommandLeavesTheContextWorking) {
  const Daemon daemon;
  RawClient client(daemon);
  RawClient::Stream stream(client, client.OpenContext());
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"allocate { buffer: 1 bytes: 8 }", "already has a buffer 1"},
      {"allocate { buffer: 0 }", "cannot be the handle"},
      {"allocate { buffer: 2 bytes: 18446744073709551615 }", "allocation limit"},
      {"write { buffer: 1 offset: 7 data: 'ab' }", "outside buffer 1"},
      {"read { buffer: 1 offset: 18446744073709551615 bytes: 2 }", "outside buffer 1"},
      {"read { buffer: 9 }", "no buffer 9"},
      {"copy { from_buffer: 1 to_buffer: 1 to_offset: 2 bytes: 4 }", "overlap"},
      {"fill { buffer: 1 bytes: 6 pattern: 'abc' }", "pattern"},
      {"queue: 5 synchronize {}", "no queue 5"},
      {"release { queue: 0 }", "queue 0"},
      {"wait_event { event: 3 }", "no event 3"},
      {"launch { kernel: 4 }", "no kernel 4"},
      {"bind_variable { buffer: 3 module: 1 name: 'x' }", "no module 1"},
      {"", "no action"},
  };
  std::string batch = "first_command: 1 commands { allocate { buffer: 1 bytes: 8 } }";
  for (const auto& [command, message] : cases) batch += "commands { " + command + " }";
  stream.Send(batch +
              "commands { fill { buffer: 1 bytes: 4 pattern: 'hi' } } commands { read { buffer: 1 bytes: 5 } }");
  const std::vector<v1::Reply> replies = stream.ReadUntil(cases.size() + 3);
  ASSERT_EQ(replies.size(), cases.size() + 2);
  for (std::size_t at = 0; at < cases.size(); ++at) {
    EXPECT_EQ(replies[at].outcome().kind(), v1::Outcome::REFUSED);
    EXPECT_THAT(replies[at].outcome().error().message(), HasSubstr(cases[at].second));
  }
  EXPECT_EQ(replies[cases.size()].data().data(), std::string("hihi\0", 5));
}

TEST(Stream, APreparedLaunchIsRepeatedWithNewValues) {
  const Daemon daemon;
  RawClient client(daemon);
  const std::string context = client.OpenContext();
  const std::uint64_t kernel =
      client.CompileKernel(context, "__global__ void add(char by, char* cell) { *cell += by; }");
  const auto repeat = [](std::vector<std::uint64_t> words) {
    v1::CommandBatch batch;
    v1::Repeat& command = *batch.add_commands()->mutable_repeat();
    command.set_prepared(3);
    command.set_values(words.data(), words.size() * sizeof(words[0]));
    return batch.DebugString();
  };
  RawClient::Stream stream(client, context);
  stream.Send(fmt::format(R"(first_command: 1 commands {{ allocate {{ buffer: 7 bytes: 2 }} }}
      commands {{ prepare {{ prepared: 3 launch {{ kernel: {} shape {{ grid {{}} block {{}} }}
        arguments {{ number {{ integer: 1 }} }} arguments {{ buffer {{ buffer: 7 }} }} }} }} }})",
                          kernel) +
              repeat({1, 0, 65, 7, 1, 1}) + repeat({1, 0, 300, 7, 0, 1}) + repeat({1, 0, 1, 8, 0, 1}) +
              repeat({1, 0, 1}) + "commands { release { prepared: 3 } }" + repeat({1, 0, 1, 7, 0, 1}) +
              "commands { read { buffer: 7 bytes: 2 } }");
  std::vector<std::string> said;
  for (const v1::Reply& reply : stream.ReadUntil(9))
    said.push_back(reply.data().data() + reply.outcome().error().message());
  EXPECT_THAT(said, ::testing::ElementsAre(HasSubstr("argument 'by' of add is char"), HasSubstr("no buffer 8"),
                                           HasSubstr("48 bytes of values, not 24"), HasSubstr("no prepared command 3"),
                                           std::string("\0A", 2), ""));
}

TEST(Stream, CompilingHoldsUpOnlyTheQueueThatNeedsTheCode) {
  const Daemon daemon;
  const Context context = daemon.Connect();
  CheckedJob job(context);
  job.Run();
  const Kernel set =
      context.Compile("__global__ void set(int* cell, int value) { *cell = 10 * *cell + value; }")["set"];
  const Buffer<int> cell = context.Zeros<int>(1);
  const Queue late = context.CreateQueue();
  const Graph graph = context.Record(Steps().Launch(set, {.grid = 1, .block = 1}, cell, 9));
  const pid_t compilers = WorkerParentOf(daemon.id(), "compiler");
  kill(compilers, SIGSTOP);
  for (int value = 1; value <= 3; ++value) set({.grid = 1, .block = 1, .queue = late}, cell, value);
  graph.Replay({}, late);
  const Event done = late.Record();
  auto resources = std::async(std::launch::async, [&] { return set.Prepare({.block = 2}); });
  for (int round = 0; round < 20; ++round) job.Run();
  EXPECT_FALSE(done.done());
  kill(compilers, SIGCONT);
  EXPECT_EQ(cell.Download(late), std::vector{1239});
  EXPECT_EQ(resources.get().block[0], 2);
}

TEST(Stream, AGapOrAnOverlongBatchEndsTheStream) {
  const Daemon daemon({.config = "[limits]\nbatch_commands = 256"});
  RawClient client(daemon);
  const std::string context = client.OpenContext();
  std::string many = "first_command: 1";
  for (int count = 0; count < 257; ++count) many += " commands { synchronize {} }";
  for (const auto& [batch, message] : {std::pair<std::string, std::string>(many, "the limit is 256"),
                                       {"first_command: 2 commands { synchronize {} }", "the next one is 1"}}) {
    RawClient::Stream stream(client, context);
    stream.Send(batch);
    EXPECT_THAT(stream.Finish().error_message(), HasSubstr(message));
  }
  EXPECT_EQ(RawClient::Stream(client, context, 5).Finish().error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(RawClient::Stream(client, "nothing").Finish().error_code(), grpc::NOT_FOUND);
}

TEST(Stream, AClientThatVanishesLosesItsContextAndItsRunningKernel) {
  const Daemon daemon({.config = "[limits]\nlinger = '2s'"});
  RawClient client(daemon);
  const std::string context = client.OpenContext();
  pid_t executor = 0;
  {
    RawClient::Stream stream(client, context);
    const std::uint64_t kernel =
        client.CompileKernel(context, "__global__ void wait(volatile char* flag) { while (*flag == 0) {} }");
    stream.Send("first_command: 1 commands { allocate { buffer: 7 bytes: 1 } }" + LaunchOnce(kernel));
    ASSERT_TRUE(Eventually([&] { return client.Status().contexts(0).kernel() == "wait"; }));
    executor = client.Status().contexts(0).process();
  }
  EXPECT_TRUE(Eventually([&] { return client.Status().contexts().empty() && !IsRunning(executor); }));
}

TEST(Stream, AClientThatDoesNotReadHoldsBackItsOwnTransferAlone) {
  const Daemon daemon;
  RawClient client(daemon);
  RawClient::Stream stalled(client, client.OpenContext());
  const std::uint64_t before = FootprintOf(daemon.id()).resident_kib;
  stalled.Send(R"(first_command: 1 commands { allocate { buffer: 1 bytes: 2000000000 } }
                  commands { read { buffer: 1 bytes: 2000000000 } })");
  const Context other = daemon.Connect();
  const std::vector<int> values(1 << 22, 5);
  EXPECT_EQ(other.Upload(values).Download(), values);
  EXPECT_EQ(client.Status().contexts(0).queued_commands() + client.Status().contexts(1).queued_commands(), 1);
  EXPECT_LT(FootprintOf(daemon.id()).resident_kib, before + (1 << 20));
}

}  // namespace
}  // namespace hyb::test
