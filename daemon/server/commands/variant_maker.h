// Makes the specialised variants that an executor asks for, once they have earned their cost.
#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "daemon/server/commands/handles.h"
#include "daemon/server/commands/module_table.h"
#include "daemon/server/tenants/tenant.h"
#include "hyb/worker/executor.pb.h"

namespace hyb::server {

// Thread-safe. The executor is not trusted: all that it can waste is its own tenant's time.
class VariantMaker {
 public:
  using Answer = std::function<void(const worker::Load& load)>;

  VariantMaker(CompileFunction compile, const proto::SessionStatus& status)
      : compile_(std::move(compile)), status_(status) {}

  // `general` is the job that makes the kernel's general variant.
  void Offer(ExecutorHandle kernel, CompileRequest general, std::uint32_t argument_bytes);
  void NoteCompileTime(ExecutorHandle kernel, double seconds);
  void Withdraw(ExecutorHandle kernel);

  // For one thread at a time. `answer` is called on another.
  void Take(const worker::Report::Want& want, const Answer& answer);

 private:
  struct Kernel {
    CompileRequest general;
    std::uint32_t argument_bytes = 0;
    double price = 0;  // The seconds for which launches must have run, to earn the next variant.
  };

  absl::StatusOr<CompileRequest> RequestFor(const worker::Report::Want& want);
  worker::Load Make(const worker::Report::Want& want);

  const CompileFunction compile_;
  const proto::SessionStatus& status_;
  std::mutex mutex_;
  std::map<std::uint64_t, Kernel> kernels_;
  std::atomic<bool> busy_ = false;
  std::future<void> thread_;  // Last, as its end waits for the thread.
};

}  // namespace hyb::server
