#include "client/cuda/core/session.h"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <thread>

#include "client/cpp/connect/forks.h"
#include "client/cpp/connect/private_daemon.h"
#include "hyb/error.h"

namespace hyb::runtime {
namespace {

// A program may leave a kernel that waits for the host.
constexpr std::chrono::seconds kPatienceAtExit{10};
constexpr std::chrono::years kNoLimit{1};

std::mutex start_mutex;
std::atomic<Session*> current = nullptr;

std::string Setting(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool IsChecked() { return !Setting("HYB_CHECK").empty() && Setting("HYB_CHECK") != "0"; }

// This library is lib/hyb/toolkit/lib64/libhyb_cuda.so under hyb's prefix. The program may change its folder later.
__attribute__((constructor)) void FindDaemon() {
  Dl_info library{};
  std::error_code ignored;
  if (dladdr(&start_mutex, &library) == 0) return;
  const std::filesystem::path folder = std::filesystem::canonical(library.dli_fname, ignored).parent_path();
  detail::PrivateDaemon::LookIn((folder / "../../../../bin").lexically_normal());
}

}  // namespace

// After the destructors of the program's globals, which may free memory.
__attribute__((destructor)) void EndAtExit() {
  Session* const session = Session::IfAny();
  if (session == nullptr) return;
  session->End(IsChecked() || !Setting("HYB_TRACE").empty() ? std::chrono::milliseconds(kNoLimit) : kPatienceAtExit);
  // The program may well have ignored the status, and a script must learn of the finding.
  if (IsChecked() && StickyError() != cudaSuccess) {
    std::fflush(nullptr);
    _exit(EXIT_FAILURE);
  }
}

Session::Session(const Context& connected, bool checked)
    : context(connected), memory(connected, checked), modules(connected, memory, checked), streams(connected) {}

Session* Session::Connect() {
  const bool checked = IsChecked();
  try {
    const Context context = hyb::Connect(
        {.device = checked && Setting("HYB_DEVICE").empty() ? "cpu" : "", .trace = !Setting("HYB_TRACE").empty()});
    if (checked && context.device().kind != "cpu")
      ReportAndFail(cudaErrorNoDevice, "HYB_CHECK runs only on the CPU, and HYB_DEVICE names " + context.device().id);
    return new Session(context, checked);
  } catch (const Error& error) {
    ReportAndFail(cudaErrorNoDevice, error.what());
  }
}

Session& Session::Get() {
  detail::RefuseIfForked();
  Require(StickyError() == cudaSuccess, StickyError());
  if (Session* const session = current) return *session;
  const std::lock_guard lock(start_mutex);
  // As in CUDA, a start that has failed is not tried again.
  static bool has_failed = false;
  Require(!std::exchange(has_failed, true), cudaErrorNoDevice);
  if (current == nullptr) current = Connect();
  has_failed = false;
  return *current;
}

Session* Session::IfAny() { return detail::IsForked() ? nullptr : current.load(); }

void Session::Reset() {
  const std::lock_guard lock(start_mutex);
  Session* const session = IfAny();
  if (session == nullptr) return;
  session->End(kNoLimit);
  current = nullptr;
  delete session;
  ClearStickyError();
}

void Session::End(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (const std::shared_ptr<Stream>& stream : streams.All()) {
    Call([&] {
      const std::optional<Mark> end = stream->End();
      while (end && !end->done()) {
        if (std::chrono::steady_clock::now() > deadline) return Report("the program has ended with work unfinished");
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
      stream->Synchronize();
    });
  }
  if (const std::string path = Setting("HYB_TRACE"); !path.empty() && !context.ended()) {
    Call([&] {
      if (!(std::ofstream(path) << context.Trace() << std::flush)) Report("cannot write the trace to " + path);
    });
  }
  context.Close();
}

void Session::Synchronize() {
  if (!streams.idle()) {
    for (const std::shared_ptr<Stream>& stream : streams.All()) stream->Synchronize();
  }
  AfterWait();
}

void Session::Synchronize(Stream& stream) {
  captures.Forbid(stream, streams.IsLegacy(stream));
  if (streams.IsLegacy(stream)) streams.Join(stream);
  stream.Synchronize();
  AfterWait();
}

void Session::AfterWait() {
  Require(StickyError() == cudaSuccess, StickyError());
  if (memory.needs_care()) memory.AfterWait([&] { return streams.idle(); });
}

}  // namespace hyb::runtime
