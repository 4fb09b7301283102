// hyb-load: puts a daemon of its own under load on this host, and prints what docs/performance.md quotes.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <latch>
#include <map>
#include <thread>

#include "tests/rig/checked_job.h"
#include "tests/rig/daemon.h"
#include "tests/rig/processes.h"

namespace hyb::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr const char* kHeavy = "heavy-0123456789";
constexpr const char* kLight = "light-0123456789";
constexpr const char* kTwoTenants = R"(
  [[tenant]]
  name = "heavy"
  token = "heavy-0123456789"
  weight = 3
  [[tenant]]
  name = "light"
  token = "light-0123456789")";

// Once spare executors have started, and closed contexts have gone.
Footprint SettledFootprint(const Daemon& daemon) {
  std::this_thread::sleep_for(std::chrono::seconds(12));
  return FootprintOf(daemon.id());
}

// gRPC, Abseil and the allocator each keep a few records for reuse, as many as there were connections at once.
constexpr std::uint64_t kKeptKib = 4 << 10;

// Runs `load` on a warm daemon, and says whether that ends as it began.
bool LeavesNoTrace(const Daemon& daemon, const std::function<void()>& load) {
  CheckedJob(daemon.Connect()).Run();
  const Footprint before = SettledFootprint(daemon);
  load();
  const Footprint after = SettledFootprint(daemon);
  fmt::print("hybd before and after: {} and {} KiB, {} and {} descriptors, {} and {} processes\n", before.resident_kib,
             after.resident_kib, before.descriptors, after.descriptors, before.processes, after.processes);
  return after.descriptors <= before.descriptors && after.processes <= before.processes &&
         after.resident_kib <= before.resident_kib + kKeptKib;
}

bool Clients(int count, bool shared) {
  const Daemon daemon({.config = fmt::format("[anonymous]\nshared_executors = {}", shared)});
  std::atomic<std::uint64_t> jobs = 0;
  std::atomic<int> errors = 0;
  std::latch connected(count);
  const auto client = [&] {
    std::optional<CheckedJob> job;
    try {
      job.emplace(daemon.Connect());
      connected.arrive_and_wait();
      for (const auto end = Clock::now() + std::chrono::minutes(1); Clock::now() < end; ++jobs) job->Run();
    } catch (const std::exception& error) {
      if (!job) connected.count_down();
      if (++errors <= 5) fmt::print("error: {}\n", error.what());
    }
  };
  const bool clean = LeavesNoTrace(daemon, [&] {
    std::vector<std::jthread> clients(count);
    for (std::jthread& thread : clients) thread = std::jthread(client);
  });
  fmt::print("{} clients with {} executors: {} checked jobs in a minute, {} errors\n", count,
             shared ? "shared" : "their own", jobs.load(), errors.load());
  return clean && errors == 0;
}

bool Churn(int count) {
  const Daemon daemon;
  return LeavesNoTrace(daemon, [&] {
    const auto start = Clock::now();
    for (int opened = 0; opened < count; ++opened) daemon.Connect().Zeros<int>(1).Download();
    fmt::print("{} contexts opened, used and closed: {:.1f} ms each\n", count,
               Seconds(Clock::now() - start).count() * 1e3 / count);
  });
}

// Keeps the device full of equal launches of about 20 ms on one core, and returns how many ended.
std::uint64_t Flood(const Context& context, Clock::time_point end) {
  const Kernel spin = SpinKernel(context);
  const Buffer<unsigned> out = context.Zeros<unsigned>(1);
  // Eight launches must keep the device busy while their answers travel.
  const std::uint64_t rounds = context.device().kind == "cpu" ? 1'000 : 50'000;
  std::deque<Event> running;
  std::uint64_t launches = 0;
  for (; Clock::now() < end; ++launches) {
    while (running.size() < 8) {
      spin({.grid = 1024, .block = 256}, rounds, out);
      running.push_back(context.queue().Record());
    }
    running.front().Wait();
    running.pop_front();
  }
  return launches;
}

bool Shares(const std::string& device) {
  const Daemon daemon({.config = kTwoTenants});
  const Context heavy = daemon.Connect(device, kHeavy);
  const Context light = daemon.Connect(device, kLight);
  for (const Context& context : {heavy, light}) Flood(context, Clock::now() + std::chrono::seconds(1));
  const auto end = Clock::now() + std::chrono::seconds(10);
  std::future<std::uint64_t> more = std::async(std::launch::async, Flood, heavy, end);
  const std::uint64_t fewer = Flood(light, end);
  const double ratio = static_cast<double>(more.get()) / static_cast<double>(fewer);
  fmt::print("busy tenants weighted 3:1 on {}: {:.2f}:1 ({} launches for the lighter)\n", device, ratio, fewer);
  return ratio >= 2.4 && ratio <= 3.6;
}

bool Latency(const std::string& device) {
  const Daemon daemon({.config = kTwoTenants});
  CheckedJob job(daemon.Connect(device, kLight));
  job.Run();
  const auto end = Clock::now() + std::chrono::seconds(11);
  std::vector<std::future<std::uint64_t>> floods(8);
  for (auto& flood : floods) flood = std::async(std::launch::async, Flood, daemon.Connect(device, kHeavy), end);
  std::this_thread::sleep_for(std::chrono::seconds(1));
  std::vector<double> milliseconds;
  for (auto start = Clock::now(); start < end; start = Clock::now()) {
    job.Run();
    milliseconds.push_back(Seconds(Clock::now() - start).count() * 1e3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  for (auto& flood : floods) flood.get();
  std::ranges::sort(milliseconds);
  const double tail = milliseconds[milliseconds.size() * 99 / 100];
  fmt::print("a small job on {} beside 8 flooding contexts: median {:.1f} ms, 99th percentile {:.1f} ms ({} jobs)\n",
             device, milliseconds[milliseconds.size() / 2], tail, milliseconds.size());
  return tail < 50;
}

int Main(std::vector<std::string> chosen) {
  const std::map<std::string, std::function<bool()>> scenarios = {
      {"own", [] { return Clients(200, false); }}, {"shared", [] { return Clients(1000, true); }},
      {"churn", [] { return Churn(10'000); }},     {"shares", [] { return Shares("cpu"); }},
      {"latency", [] { return Latency("cpu"); }},  {"cuda-shares", [] { return Shares("cuda"); }},
  };
  if (chosen.empty()) chosen = {"own", "shared", "churn", "shares", "latency"};
  if (!std::ranges::all_of(chosen, [&](const std::string& name) { return scenarios.contains(name); })) {
    fmt::print(stderr, "usage: hyb-load [own] [shared] [churn] [shares] [latency] [cuda-shares]\n");
    return 2;
  }
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  return std::ranges::count_if(chosen, [&](const std::string& name) { return !scenarios.at(name)(); }) == 0 ? 0 : 1;
}

}  // namespace
}  // namespace hyb::test

int main(int argc, char** argv) {
  try {
    return hyb::test::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hyb-load: %s\n", error.what());
    return 1;
  }
}
