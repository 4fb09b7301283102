// hyb-worker: the parent of hybd's compilers or executors. hybd starts it, with its socket as descriptor 3.
#include <fmt/core.h>

#include <cstdint>
#include <string_view>

#include "compiler/compile.h"
#include "daemon/worker/compiler.h"
#include "daemon/worker/executor.h"
#include "daemon/worker/fork_server.h"

int main(int argc, char** argv) {
  constexpr int kSocket = 3;
  const std::string_view role = argc == 2 ? argv[1] : "";
  if (role == "executor") {
    hyb::worker::ServeForks(hyb::Descriptor(kSocket), hyb::worker::RunExecutor);
  } else if (role == "compiler") {
    hyb::compiler::WarmUp();
    hyb::worker::ServeForks(hyb::Descriptor(kSocket), hyb::worker::RunCompiler);
  } else if (role == "cold-compiler") {
    // A private daemon's client mostly compiles one kernel, or none. Warming up would hold that up, or take a core from
    // its launches, so it waits until the cold jobs have lost about as much time as it takes.
    constexpr unsigned kColdJobs = 6;
    std::uint64_t jobs = 0;
    hyb::worker::ServeForks(hyb::Descriptor(kSocket), hyb::worker::RunCompiler, [&] {
      if (jobs++ == kColdJobs) hyb::compiler::WarmUp();
    });
  } else {
    fmt::print(stderr, "hyb-worker is started by hybd, and has no use of its own\n");
    return 2;
  }
  return 0;
}
