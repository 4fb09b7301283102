// hyb-worker: the parent of hybd's compilers or executors. hybd starts it, with its socket as descriptor 3.
// It also compiles hybcc's CUDA files, so that one program holds clang.
#include <fmt/core.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <string_view>

#include "compiler/compile.h"
#include "compiler/host/unit.h"
#include "daemon/worker/compiler.h"
#include "daemon/worker/executor.h"
#include "daemon/worker/fork_server.h"

namespace {

// A private daemon's client mostly compiles one kernel, or none. Warming up would hold that up, or take a core from its
// launches, so it waits until the cold jobs have lost about as much time as it takes.
void ServeColdCompilers(hyb::Descriptor socket) {
  constexpr unsigned kColdJobs = 6;
  // The children say here that they have needed Slang. They all serve the one client.
  static void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return;
  static auto* const slang_jobs = new (page) std::atomic<unsigned>;
  const auto compile = [](hyb::proto::Channel& channel) {
    hyb::worker::RunCompiler(channel, [] { *slang_jobs += hyb::compiler::SlangHasStarted() ? 1 : 0; });
  };
  std::uint64_t jobs = 0;
  hyb::worker::ServeForks(std::move(socket), compile, [&] {
    if (jobs++ == kColdJobs) hyb::compiler::WarmUp();
    if (*slang_jobs >= 2 && !hyb::compiler::SlangHasStarted()) hyb::compiler::WarmUpSlang();
  });
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kSocket = 3;
  const std::string_view role = argc >= 2 ? argv[1] : "";
  if (role == "unit") return hyb::host::CompileUnit({argv + 2, argv + argc});
  if (role == "executor") {
    hyb::worker::ServeForks(hyb::Descriptor(kSocket), hyb::worker::RunExecutor);
  } else if (role == "compiler") {
    hyb::compiler::WarmUp();
    hyb::compiler::WarmUpSlang();
    hyb::worker::ServeForks(hyb::Descriptor(kSocket),
                            [](hyb::proto::Channel& channel) { hyb::worker::RunCompiler(channel); });
  } else if (role == "cold-compiler") {
    ServeColdCompilers(hyb::Descriptor(kSocket));
  } else {
    fmt::print(stderr, "hyb-worker is started by hybd and hybcc, and has no use of its own\n");
    return 2;
  }
  return 0;
}
