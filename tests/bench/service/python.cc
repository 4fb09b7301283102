// What launches cost from Python. The `python3` on PATH runs launches.py, and must have hyb, and CuPy for a GPU.
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "base/embedded_file.h"
#include "tests/bench/service/bare_stream.h"
#include "tests/bench/service/rows.h"
#include "tests/bench/service/timing.h"
#include "tests/rig/daemon.h"
#include "tests/rig/processes.h"

namespace hyb::test {

std::span<const EmbeddedFile> BenchScripts();

namespace {

std::vector<Times> RunScript(const std::string& server, const std::string& device, const std::string& peer) {
  const ScratchFolder folder;
  const std::filesystem::path script = folder.Write("launches.py", std::string(BenchScripts()[0].content));
  // The client looks for the ring's library beside the daemon.
  setenv("HYB_DAEMON", (std::filesystem::read_symlink("/proc/self/exe").parent_path() / "hybd").c_str(), 1);
  const std::string command = fmt::format("python3 '{}' '{}' '{}' '{}' >'{}'", script.string(), server, device, peer,
                                          (folder / "times").string());
  Require(std::system(command.c_str()) == 0, "running launches.py");
  std::vector<Times> rows;
  std::istringstream printed(ReadText(folder / "times"));
  for (Times times; printed >> times.own >> times.peer;) rows.push_back(times);
  return rows;
}

}  // namespace

bool PythonLaunches(const std::string& device) {
  const Daemon daemon;
  const std::vector<Times> rows = RunScript(daemon.address(), device, "cupy");
  const bool met = ReportTime("Python, a launch, on " + device, "CuPy", rows.at(1), 1.2);
  return ReportTime("Python, launch and wait, on " + device, "CuPy", rows.at(0), device.starts_with("cuda") ? 2 : 3) &&
         met;
}

bool PythonRoundTrip() {
  const Daemon daemon({.tcp = "127.0.0.1:0"});
  const BareStream bare("127.0.0.1:0");
  return ReportTime("Python, launch and wait on cpu, over TCP", "a bare grpcio stream",
                    RunScript("127.0.0.1:" + daemon.port(), "cpu", bare.address()).at(0), 2);
}

}  // namespace hyb::test
