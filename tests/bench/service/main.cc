// hyb-service-bench: what the service adds to a job, against peers in the same run. docs/performance.md quotes it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "tests/bench/service/bare_stream.h"
#include "tests/bench/service/rows.h"
#include "tests/bench/service/timing.h"

namespace hyb::test {
namespace {

int Main(std::vector<std::string> chosen) {
  if (chosen.size() == 2 && chosen[0] == BareStream::kServeFlag) BareStream::Serve(chosen[1]);
  const std::map<std::string, std::function<bool()>> rows = {
      {"round-trip", RoundTrip},
      {"python-tcp", PythonRoundTrip},
      {"transfer", LocalTransfer},
      {"tcp", TcpTransfer},
      {"first-launch", FirstLaunch},
      {"footprint", Footprints},
      {"buffer", BufferGrowth},
      {"grid", GridGrowth},
      {"length", LengthGrowth},
      {"clients", ClientGrowth},
      {"cuda-launches", [] { return GpuLaunches("cuda"); }},
      {"cuda-python", [] { return PythonLaunches("cuda"); }},
      {"cuda-transfer", [] { return GpuTransfer("cuda"); }},
      {"vulkan-launches", [] { return GpuLaunches("vulkan"); }},
      {"vulkan-python", [] { return PythonLaunches("vulkan"); }},
      {"vulkan-transfer", [] { return GpuTransfer("vulkan"); }},
  };
  if (chosen.empty())
    chosen = {"round-trip", "python-tcp", "transfer", "tcp",    "first-launch",
              "footprint",  "buffer",     "grid",     "length", "clients"};
  if (!std::ranges::all_of(chosen, [&](const std::string& name) { return rows.contains(name); })) {
    fmt::print(stderr, "usage: hyb-service-bench [{}]\n", fmt::join(std::views::keys(rows), "] ["));
    return 2;
  }
  int missed = 0;
  for (const std::string& name : chosen) {
    try {
      missed += rows.at(name)() ? 0 : 1;
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}: {}\n", name, error.what());
      ++missed;
    }
  }
  return missed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace hyb::test

int main(int argc, char** argv) { return hyb::test::Main({argv + 1, argv + argc}); }
