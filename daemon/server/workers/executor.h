// An executor process with an open device.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/device_info.h"
#include "daemon/server/workers/worker_process.h"

namespace hyb::server {

class Executor {
 public:
  Executor(std::unique_ptr<WorkerProcess> process, DeviceInfo device, bool shared)
      : process_(std::move(process)), device_(std::move(device)), shared_(shared) {}

  const DeviceInfo& device() const { return device_; }
  const WorkerProcess& process() const { return *process_; }
  bool shared() const { return shared_; }  // By the contexts of one tenant.
  bool usable() const { return !killed_ && process_->alive(); }
  bool killed() const { return killed_; }

  struct Sockets {
    Descriptor commands;
    Descriptor variants;
  };

  absl::StatusOr<Sockets> AddSession(const Descriptor& status);

  // The only way to stop a kernel.
  void Kill();

  // Freezes or thaws the process. Only one thread may do so.
  void SetStopped(bool stopped);
  bool stopped() const { return stopped_; }

 private:
  const std::unique_ptr<WorkerProcess> process_;
  const DeviceInfo device_;
  const bool shared_;
  std::atomic<bool> killed_ = false;
  bool stopped_ = false;
};

}  // namespace hyb::server
