#include "daemon/worker/fork_server.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <map>
#include <vector>

namespace hyb::worker {
namespace {

using Children = std::map<pid_t, Descriptor>;  // Each with the socket for its wait status.

[[noreturn]] void BecomeWorker(int socket, void (*role)(proto::Channel&)) {
  constexpr int kSocket = 3;
  dup2(socket, kSocket);
  closefrom(kSocket + 1);
  // Standard error is hybd's log, which a client's code or text must not reach, unless someone is debugging.
  if (std::getenv("HYB_DUMP") == nullptr) dup2(STDOUT_FILENO, STDERR_FILENO);
  // A client's crash fills no disk, and a lack of memory ends a worker before it ends hybd.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  proto::Channel channel{Descriptor(kSocket)};
  role(channel);
  _exit(0);  // Threads may still run kernels, and the system frees everything faster than destructors would.
}

absl::Status ForkOne(proto::Channel& control, Children& children, void (*role)(proto::Channel&),
                     absl::FunctionRef<void()> before_fork) {
  std::vector<Descriptor> sockets;
  HYB_RETURN_IF_ERROR(control.ReceiveBytes({.descriptors = &sockets}).status());
  before_fork();
  const pid_t child = sockets.size() == 2 ? fork() : -1;
  if (child == 0) BecomeWorker(sockets[0].get(), role);
  if (child < 0) return control.SendBytes("");
  children.emplace(child, std::move(sockets[1]));
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  if (handle.valid()) return control.SendBytes(std::to_string(child), std::array{handle.get()});
  kill(child, SIGKILL);
  return control.SendBytes("");
}

void Reap(const Descriptor& signals, Children& children) {
  signalfd_siginfo ignored{};
  if (read(signals.get(), &ignored, sizeof(ignored)) < 0) return;
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (const auto entry = children.extract(child)) send(entry.mapped().get(), &status, sizeof(status), MSG_NOSIGNAL);
  }
}

}  // namespace

void ServeForks(Descriptor socket, void (*role)(proto::Channel&), absl::FunctionRef<void()> before_fork) {
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_SETMASK, &child_ended, nullptr);
  const Descriptor signals(signalfd(-1, &child_ended, SFD_CLOEXEC));
  proto::Channel control(std::move(socket));
  Children children;
  while (true) {
    std::array<pollfd, 2> ready = {{{control.descriptor(), POLLIN}, {signals.get(), POLLIN}}};
    if (poll(ready.data(), ready.size(), -1) < 0) continue;
    if (ready[1].revents != 0) Reap(signals, children);
    if (ready[0].revents != 0 && !ForkOne(control, children, role, before_fork).ok()) break;
  }
  for (const auto& [child, status] : children) kill(child, SIGKILL);
  for (const auto& [child, status] : children) waitpid(child, nullptr, 0);
}

}  // namespace hyb::worker
