#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "tests/harness/errors.h"
#include "tests/rig/checked_job.h"
#include "tests/server/operating.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kRed = "red-0123456789abc";
constexpr const char* kBlue = "blue-0123456789ab";

std::string TwoTenants(const std::string& more = "") {
  return fmt::format("{}{}\n[[tenant]]\nname = 'red'\ntoken = '{}'\n[[tenant]]\nname = 'blue'\ntoken = '{}'",
                     kWithMetrics, more, kRed, kBlue);
}

double OnCpu(const Daemon& daemon, const std::string& name, const std::string& tenant, const std::string& label = "") {
  return Sample(daemon, fmt::format(R"({}{{{}device="cpu:0",tenant="{}"}})", name, label, tenant));
}

TEST(Metrics, CountEachTenantsWorkAndOutliveItsContexts) {
  const Daemon daemon({.config = TwoTenants()});
  const Context red = daemon.Connect("cpu", kRed);
  CheckedJob job(red);
  for (int round = 0; round < 5; ++round) job.Run();
  CheckedJob(daemon.Connect("cpu", kBlue)).Run();

  EXPECT_EQ(OnCpu(daemon, "hyb_launches_total", "red"), 5);
  EXPECT_EQ(OnCpu(daemon, "hyb_launches_total", "blue"), 1);
  EXPECT_EQ(OnCpu(daemon, "hyb_contexts", "red"), 1);
  EXPECT_EQ(OnCpu(daemon, "hyb_memory_bytes", "red"), 4096);
  EXPECT_GT(OnCpu(daemon, "hyb_device_seconds_total", "red"), 0);
  red.Close();
  EXPECT_EQ(OnCpu(daemon, "hyb_contexts", "red"), 0);
  EXPECT_EQ(OnCpu(daemon, "hyb_memory_bytes", "red"), 0);
  EXPECT_EQ(OnCpu(daemon, "hyb_contexts_opened_total", "red"), 1);
  EXPECT_EQ(OnCpu(daemon, "hyb_launches_total", "red"), 5);
  EXPECT_EQ(OnCpu(daemon, "hyb_faults_total", "red", R"(cause="executor",)"), 0);

  EXPECT_EQ(Sample(daemon, "hyb_unauthenticated_calls_total"), 0);
  EXPECT_THAT(Thrown([&] { daemon.Connect(); }), IsError(ErrorCode::kUnauthenticated));
  EXPECT_EQ(Sample(daemon, "hyb_unauthenticated_calls_total"), 1);
}

TEST(Metrics, TellEachCachesHitsFromMisses) {
  const ScratchFolder folder;
  const std::string config = TwoTenants(fmt::format("cache.directory = '{}'", (folder / "cache").string()));
  const Daemon first({.config = config});
  CheckedJob(first.Connect("cpu", kRed)).Run();
  const double jobs = OnCpu(first, "hyb_cache_misses_total", "red");
  EXPECT_GT(jobs, 0);
  EXPECT_GT(OnCpu(first, "hyb_compile_seconds_total", "red"), 0);
  CheckedJob(first.Connect("cpu", kRed)).Run();
  EXPECT_EQ(OnCpu(first, "hyb_cache_misses_total", "red"), jobs);
  EXPECT_EQ(OnCpu(first, "hyb_cache_hits_total", "red", R"(cache="memory",)"), jobs);

  const Daemon second({.config = config});
  CheckedJob(second.Connect("cpu", kRed)).Run();
  EXPECT_EQ(OnCpu(second, "hyb_cache_misses_total", "red"), 0);
  EXPECT_EQ(OnCpu(second, "hyb_cache_hits_total", "red", R"(cache="disk",)"), jobs);
}

TEST(Metrics, TimeALaunchWhileItRunsAndTheOneThatWaitsBehindIt) {
  const Daemon daemon({.config = TwoTenants()});
  const auto red = [&](const char* name) { return OnCpu(daemon, name, "red"); };
  const auto start = std::chrono::steady_clock::now();
  const Context context = daemon.Connect("cpu", kRed);
  const Kernel next = context.Compile("__global__ void next() {}")["next"];
  next({.grid = 1});
  const HeldLaunch held(context);
  next({.grid = 1});
  ASSERT_TRUE(Eventually([&] { return red("hyb_queued_commands") >= 2 && red("hyb_launches_total") == 2; }));
  const double ran = red("hyb_device_seconds_total");
  const double waited = red("hyb_queue_wait_seconds_total");
  ASSERT_TRUE(Eventually([&] { return red("hyb_device_seconds_total") > ran + 0.6; }));
  held.Release();
  context.Synchronize();

  const std::chrono::duration<double> all = std::chrono::steady_clock::now() - start;
  EXPECT_GT(red("hyb_queue_wait_seconds_total"), waited + 0.2);
  EXPECT_LT(red("hyb_queue_wait_seconds_total"), all.count());
  EXPECT_LT(red("hyb_device_seconds_total"), all.count());
  const double at_rest = red("hyb_device_seconds_total");
  EXPECT_EQ(red("hyb_device_seconds_total"), at_rest);
}

TEST(Metrics, CountTheWaitForATurnAsWaitAndNotAsDeviceTime) {
  const Daemon daemon({.config = TwoTenants()});
  const auto start = std::chrono::steady_clock::now();
  const HeldLaunch red(daemon.Connect("cpu", kRed));
  const HeldLaunch blue(daemon.Connect("cpu", kBlue));
  for (const char* tenant : {"red", "blue"}) {
    EXPECT_TRUE(Eventually([&] { return OnCpu(daemon, "hyb_queue_wait_seconds_total", tenant) > 1; }));
  }
  const double ran = OnCpu(daemon, "hyb_device_seconds_total", "red");
  EXPECT_LT(ran + 0.9, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

TEST(Metrics, CountFaultsByCause) {
  const Daemon daemon({.config = TwoTenants("limits.launch_time = '500ms'")});
  const Context trapped = daemon.Connect("cpu", kRed);
  trapped.Compile("__global__ void f() { __trap(); }")["f"]({});
  EXPECT_THAT(Thrown([&] { trapped.Synchronize(); }), IsFailure(HasSubstr("kernel f")));
  const HeldLaunch endless(daemon.Connect("cpu", kBlue));
  EXPECT_THAT(Thrown([&] { endless.Completed(); }), IsFailure(HasSubstr("time limit")));

  EXPECT_EQ(OnCpu(daemon, "hyb_faults_total", "red", R"(cause="executor",)"), 1);
  EXPECT_EQ(OnCpu(daemon, "hyb_faults_total", "red", R"(cause="time_limit",)"), 0);
  EXPECT_EQ(OnCpu(daemon, "hyb_faults_total", "blue", R"(cause="executor",)"), 0);
  EXPECT_EQ(OnCpu(daemon, "hyb_faults_total", "blue", R"(cause="time_limit",)"), 1);
}

TEST(Metrics, HoldNoTextOfAClientsAndEscapeTheOperators) {
  const Daemon daemon(
      {.config = fmt::format("{}[[tenant]]\nname = \"a\\\"b\\nc\\\\\"\ntoken = '{}'", kWithMetrics, kRed)});
  for (const char* device : {"cpu:4242", "xyzzy\"} 1\n"}) {
    EXPECT_THAT(Thrown([&] { daemon.Connect(device, kRed); }), IsError(::testing::_));
  }
  daemon.Connect("cpu", kRed).Compile("__global__ void xyzzy() {}")["xyzzy"]({});
  EXPECT_THAT(Get(daemon, "/metrics"), AllOf(Not(HasSubstr("xyzzy")), Not(HasSubstr("cpu:4242")), Not(HasSubstr(kRed)),
                                             HasSubstr(R"(tenant="a\"b\nc\\"})")));
}

TEST(Probes, AnswerWithoutATokenAndBesideBadCallers) {
  const Daemon daemon({.flags = {"--metrics", "127.0.0.1:0"}});
  const Descriptor silent = ConnectToMetrics(daemon);
  send(silent.get(), "GET /met", 8, MSG_NOSIGNAL);
  EXPECT_THAT(Exchange(daemon, "what\r\n\r\n"), HasSubstr(" 400 "));
  EXPECT_THAT(Exchange(daemon, "DELETE /metrics HTTP/1.0\r\n\r\n"), Not(HasSubstr("hyb_")));
  EXPECT_THAT(Get(daemon, "/" + std::string(100'000, 'a')), Not(HasSubstr("aaa")));
  EXPECT_THAT(Get(daemon, "/other"), AllOf(StartsWith("HTTP/1.1 404"), HasSubstr("/readyz")));

  EXPECT_THAT(Get(daemon, "/healthz?verbose"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(Exchange(daemon, "HEAD /healthz HTTP/1.0\r\n\r\n"), AllOf(HasSubstr(" 200 "), EndsWith("\r\n\r\n")));
  EXPECT_TRUE(Eventually([&] { return Get(daemon, "/readyz").starts_with("HTTP/1.1 200"); }));
  EXPECT_EQ(Sample(daemon, "hyb_ready"), 1);
  EXPECT_EQ(Sample(daemon, R"(hyb_device_healthy{device="cpu:0"})"), 1);
}

TEST(Probes, AnAddressThatCannotBeUsedStopsTheStart) {
  const Daemon first({.config = kWithMetrics});
  for (const std::string& address : {fmt::format("127.0.0.1:{}", MetricsPort(first)), std::string("9090")}) {
    Daemon second({.flags = {"--metrics", address}});
    EXPECT_NE(second.status().value_or(0), 0);
    EXPECT_THAT(second.log(), HasSubstr("metrics on " + address + ": "));
  }
}

std::vector<nlohmann::json> ParseLog(const Daemon& daemon) {
  std::vector<nlohmann::json> entries;
  std::istringstream log(daemon.log());
  for (std::string line; std::getline(log, line);) {
    EXPECT_TRUE(std::ranges::all_of(line, [](char byte) { return byte >= ' ' && byte <= '~'; })) << line;
    entries.push_back(nlohmann::json::parse(line));
    EXPECT_THAT(entries.back().value("time", ""), ::testing::MatchesRegex("[-0-9]{10}T[:.0-9]{12}Z"));
  }
  return entries;
}

TEST(JsonLog, KeepsAClientsTextInsideItsMessage) {
  Daemon daemon({.config = "log_format = 'json'"});
  const std::string path = "\x1b[2J\",\"level\":\"error\"}\n{\"é\\.cu";
  const Context context = daemon.Connect();
  context.Compile({.text = "__global__ void f() { __trap(); }", .path = path})["f"]({});
  EXPECT_THAT(Thrown([&] { context.Synchronize(); }), IsFailure(::testing::_));
  daemon.Stop(SIGTERM);

  const std::vector<nlohmann::json> entries = ParseLog(daemon);
  const auto failure = std::ranges::find_if(entries, [](const auto& entry) { return entry.contains("tenant"); });
  ASSERT_NE(failure, entries.end());
  EXPECT_THAT(failure->value("message", ""), HasSubstr(path));
  EXPECT_EQ(failure->value("level", ""), "info");
  EXPECT_EQ(failure->value("tenant", ""), "anonymous");
  EXPECT_EQ(failure->value("device", ""), "cpu:0");
}

TEST(JsonLog, HoldsWhatStopsTheStartAlsoFromGrpc) {
  const Daemon first({.tcp = "127.0.0.1:0"});
  for (Daemon::Options options : {Daemon::Options{.tcp = "127.0.0.1:" + first.port()}, {.config = "\xff = 1"}}) {
    options.flags = {"--log-format", "json"};
    EXPECT_EQ(ParseLog(Daemon(options)).back().value("level", ""), "error");
  }
}

}  // namespace
}  // namespace hyb::test
