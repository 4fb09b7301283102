// hybd: the compute service.
#include <CLI/CLI.hpp>
#include <absl/synchronization/mutex.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "base/descriptor.h"
#include "base/installation.h"
#include "daemon/server/server.h"
#include "daemon/server/service_manager.h"
#include "daemon/server/settings/config_file.h"
#include "daemon/server/settings/listener.h"
#include "daemon/server/settings/log.h"

namespace hyb::server {
namespace {

struct Flags {
  std::vector<std::string> listen;
  std::string metrics;
  std::string config;
  std::string log_format;
  int lifeline = -1;
};

// Before any thread starts, so that all inherit the mask.
Descriptor TakeSignals(bool is_private) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  if (!is_private) sigaddset(&signals, SIGHUP);
  // A private daemon shares its client's terminal, and leaves it to the client what Ctrl-C means.
  is_private ? void(std::signal(SIGINT, SIG_IGN)) : void(sigaddset(&signals, SIGINT));
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, in the workers too.
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

// Each context holds several descriptors.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// The file's, and over them the command line's.
// In the environment, so that it reaches a private daemon too.
absl::StatusOr<proto::Specializing> ReadSpecializing() {
  const char* const value = std::getenv("HYB_SPECIALIZE");
  const std::string_view name = value != nullptr ? value : "";
  if (name.empty() || name == "auto") return proto::Specializing::kWhenEarned;
  if (name == "never") return proto::Specializing::kNever;
  if (name == "always") return proto::Specializing::kAlways;
  return InvalidArgument("HYB_SPECIALIZE must be auto, never or always, not '{}'", name);
}

absl::StatusOr<Config> ReadSettings(const Flags& flags) {
  Config config;
  if (!flags.config.empty()) {
    HYB_ASSIGN_OR_RETURN(config, ReadConfig(flags.config));
  }
  HYB_ASSIGN_OR_RETURN(config.specializing, ReadSpecializing());
  config.is_private = flags.lifeline >= 0;
  if (config.is_private && flags.config.empty()) config.limits = kPrivateLimits;
  if (!flags.listen.empty()) config.listen = flags.listen;
  if (config.listen.empty()) config.listen = {"unix:" + DefaultSocket().string()};
  if (!flags.metrics.empty()) config.metrics = flags.metrics;
  if (!flags.log_format.empty()) config.json_log = flags.log_format == "json";
  return config;
}

// The next signal, or 0 if none comes in time (a negative time has no end). The lifeline's end counts as SIGINT.
int NextSignal(const Descriptor& signals, int lifeline, std::chrono::milliseconds time) {
  std::array<pollfd, 2> watched = {{{signals.get(), POLLIN}, {lifeline, POLLIN}}};
  if (poll(watched.data(), watched.size(), static_cast<int>(time.count())) <= 0) return 0;
  if (watched[1].revents != 0) return SIGINT;
  signalfd_siginfo signal{};
  return read(signals.get(), &signal, sizeof(signal)) > 0 ? static_cast<int>(signal.ssi_signo) : 0;
}

absl::Status Serve(const Flags& flags, const Config& config) {
  const Descriptor signals = TakeSignals(config.is_private);
  RaiseDescriptorLimit();
  // Debian builds Abseil with this on. It slows each of gRPC's locks, and never frees its graph of them.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  HYB_ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(config));
  config.is_private ? void(send(flags.lifeline, "", 1, MSG_NOSIGNAL)) : NotifyServiceManager("READY=1");

  int signal = 0;
  const auto pause = [&](std::chrono::milliseconds time) {
    signal = NextSignal(signals, flags.lifeline, time);
    if (signal == SIGHUP) server->Reload(ReadSettings(flags));
    return signal != SIGTERM && signal != SIGINT;
  };
  while (pause(std::chrono::milliseconds(-1))) {
  }
  if (!config.is_private) NotifyServiceManager("STOPPING=1");
  if (!config.is_private && signal == SIGTERM) server->FinishWork(pause);
  Log(Severity::kInfo, "stopping");
  server.reset();
  // The folder of a private daemon's socket was made for it, and its client may have been killed.
  if (const auto path = SocketPathOf(config.listen.front()); config.is_private && path) {
    rmdir(path->parent_path().c_str());
  }
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("hybd runs clients' kernels on this host's GPUs and CPU.", "hybd");
  app.set_version_flag("--version", std::string(Version()));
  app.add_option("--listen", flags.listen, "Where to serve; may be repeated. Default: this user's own socket")
      ->type_name("unix:PATH|HOST:PORT");
  app.add_option("--metrics", flags.metrics, "Where to serve /metrics, /healthz and /readyz, in plain HTTP")
      ->type_name("HOST:PORT");
  app.add_option("--log-format", flags.log_format, "Of standard error. Default: text")
      ->check(CLI::IsMember({"text", "json"}))
      ->option_text("text|json");
  app.add_option("--config", flags.config, "Tenants, quotas, limits and TLS, in TOML")->type_name("FILE");
  app.add_option("--lifeline", flags.lifeline,
                 "For a client's private daemon: a socket that gets a byte when hybd serves, and whose end is hybd's")
      ->type_name("FD");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  const absl::StatusOr<Config> config = ReadSettings(flags);
  const bool json = config.ok() ? config->json_log : flags.log_format == "json";
  SetUpLog(flags.lifeline >= 0 ? Severity::kWarning : Severity::kInfo, json);
  const absl::Status status = config.ok() ? Serve(flags, *config) : config.status();
  if (status.ok()) return 0;
  json ? Log(Severity::kError, Message(status)) : fmt::print(stderr, "hybd: {}\n", Message(status));
  return 1;
}

}  // namespace
}  // namespace hyb::server

// NOLINTNEXTLINE(bugprone-exception-escape): what else could be thrown is a lack of memory.
int main(int argc, char** argv) { return hyb::server::Main(argc, argv); }
