// A hybd that serves this process alone, and ends with it.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>

#include "base/descriptor.h"

namespace hyb::inline client::detail {

class PrivateDaemon {
 public:
  // The process's own, which is started on first use and again if it has died.
  static std::shared_ptr<const PrivateDaemon> Get();
  // Where hybd stands, if not beside this program. It must be called before the first Get.
  static void LookIn(std::filesystem::path folder);

  // Returns once the daemon is serving.
  PrivateDaemon();
  PrivateDaemon(const PrivateDaemon&) = delete;
  PrivateDaemon& operator=(const PrivateDaemon&) = delete;
  ~PrivateDaemon();

  std::filesystem::path socket() const { return folder_ / "hybd.sock"; }

 private:
  void Spawn(const std::filesystem::path& program);
  void Stop();

  std::filesystem::path folder_;
  Descriptor lifeline_;  // The daemon exits when this closes, however this process ends.
  pid_t owner_ = getpid();
  pid_t process_ = 0;
};

}  // namespace hyb::inline client::detail
