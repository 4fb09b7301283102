#include "client/cpp/connect/private_daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string>

#include "base/installation.h"
#include "client/cpp/raise.h"

namespace hyb::inline client::detail {
namespace {

constexpr int kLifelineNumber = 3;
constexpr std::chrono::milliseconds kStartLimit = std::chrono::minutes(2);
constexpr std::chrono::milliseconds kStopLimit = std::chrono::seconds(5);

std::filesystem::path& DaemonFolder() {
  static auto& folder = *new std::filesystem::path(ProgramFolder());
  return folder;
}

// A bare name is looked for on PATH.
std::filesystem::path FindDaemon() {
  if (const char* const named = std::getenv("HYB_DAEMON"); named != nullptr && *named != '\0') return named;
  const std::filesystem::path beside = DaemonFolder() / "hybd";
  return access(beside.c_str(), X_OK) == 0 ? beside : "hybd";
}

std::filesystem::path MakePrivateFolder() {
  // A socket's whole path must fit 108 bytes.
  constexpr std::size_t kLongestParent = 80;
  const char* const named = std::getenv("TMPDIR");
  const std::string parent = named != nullptr ? named : "";
  const bool usable = parent.starts_with('/') && parent.size() <= kLongestParent && access(named, W_OK) == 0;
  std::string folder = (usable ? parent : "/tmp") + "/hyb-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) Raise(SystemError("cannot make a folder for a private hybd"));
  return folder;
}

// Whether the daemon has written to the lifeline, or closed it, within `limit`.
bool Stirs(const Descriptor& lifeline, std::chrono::milliseconds limit) {
  pollfd watched{.fd = lifeline.get(), .events = POLLIN};
  return TEMP_FAILURE_RETRY(poll(&watched, 1, static_cast<int>(limit.count()))) > 0;
}

}  // namespace

void PrivateDaemon::LookIn(std::filesystem::path folder) { DaemonFolder() = std::move(folder); }

std::shared_ptr<const PrivateDaemon> PrivateDaemon::Get() {
  static std::mutex mutex;
  static std::shared_ptr<const PrivateDaemon> daemon;
  const std::lock_guard lock(mutex);
  if (!daemon || Stirs(daemon->lifeline_, {})) daemon = std::make_shared<const PrivateDaemon>();
  return daemon;
}

PrivateDaemon::PrivateDaemon() : folder_(MakePrivateFolder()) {
  try {
    const std::filesystem::path program = FindDaemon();
    Spawn(program);
    char serving = 0;
    if (!Stirs(lifeline_, kStartLimit) || TEMP_FAILURE_RETRY(read(lifeline_.get(), &serving, 1)) != 1) {
      Raise(Unavailable("the private daemon {} did not start", program.string()));
    }
  } catch (const Error&) {
    Stop();
    throw;
  }
}

PrivateDaemon::~PrivateDaemon() {
  // A forked child shares the daemon, but it is the parent's to end.
  if (getpid() == owner_) Stop();
}

void PrivateDaemon::Spawn(const std::filesystem::path& program) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) Raise(SystemError("cannot start hybd"));
  lifeline_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, theirs.get(), kLifelineNumber);
  posix_spawn_file_actions_addclosefrom_np(&files, kLifelineNumber + 1);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

  // In a process group of its own, so that Ctrl-C is the client's to handle.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  const std::string address = "unix:" + socket().string();
  const std::string lifeline = std::to_string(kLifelineNumber);
  const std::array<const char*, 6> words = {program.c_str(), "--listen",       address.c_str(),
                                            "--lifeline",    lifeline.c_str(), nullptr};
  const int error =
      posix_spawnp(&process_, program.c_str(), &files, &attributes, const_cast<char* const*>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return;
  process_ = 0;
  Raise(Unavailable("cannot start {}: {}; put hybd beside this program or on PATH, or set HYB_DAEMON or HYB_SERVER",
                    program.string(), std::generic_category().message(error)));
}

void PrivateDaemon::Stop() {
  if (process_ != 0) {
    shutdown(lifeline_.get(), SHUT_WR);
    if (!Stirs(lifeline_, kStopLimit)) kill(process_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process_, nullptr, 0));
  }
  // The daemon removes these itself, unless it was killed.
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace hyb::inline client::detail
