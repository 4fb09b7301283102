#include "daemon/server/sessions/executor_audit.h"

#include <algorithm>
#include <vector>

namespace hyb::server {
namespace {

// Copies use the processor too, so a short time limit must not become a limit on them.
constexpr std::chrono::milliseconds kLeastIdleAllowance = std::chrono::seconds(30);
// For code, stacks, private arrays, queued commands and a software driver's compiler.
constexpr std::uint64_t kExecutorOverhead = std::uint64_t{4} << 30;
constexpr std::uint64_t kSessionOverhead = 128 << 20;

}  // namespace

ExecutorAudit::ExecutorAudit(std::chrono::milliseconds launch_time)
    : idle_allowance_(std::max(launch_time, kLeastIdleAllowance)) {}

void ExecutorAudit::Run(std::span<SessionLink* const> sessions) {
  std::map<const Executor*, std::vector<SessionLink*>> executors;
  for (SessionLink* session : sessions) {
    const DeviceInfo& device = session->executor().device();
    if (device.kind == DeviceKind::kCpu || device.software) executors[&session->executor()].push_back(session);
  }
  const std::map<const Executor*, Record> earlier = std::exchange(records_, {});
  for (const auto& [executor, served] : executors) {
    Record& record = records_[executor];
    bool has_kernel = false;
    std::uint64_t allowed_bytes = kExecutorOverhead;
    for (const SessionLink* session : served) {
      record.activity += session->activity();
      has_kernel = has_kernel || (session->account().queued_commands() > 0 && session->RunningLaunch());
      allowed_bytes += kSessionOverhead + session->account().memory_bytes();
    }
    const auto before = earlier.find(executor);
    const bool idle = before != earlier.end() && before->second.activity == record.activity && !has_kernel;
    const std::chrono::nanoseconds used = executor->process().cpu_time();
    record.idle_since = idle ? before->second.idle_since : used;
    absl::Status finding;
    if (used - record.idle_since > idle_allowance_) finding = Aborted("the executor went on computing with no kernel");
    // One reading may catch a buffer between its charge and its release, so it takes two in a row.
    record.over_memory = executor->process().resident_bytes() > allowed_bytes;
    if (record.over_memory && before != earlier.end() && before->second.over_memory) {
      finding = Aborted("the executor took far more memory than its buffers have");
    }
    if (finding.ok()) continue;
    for (SessionLink* session : served) session->Fail(finding);
  }
}

}  // namespace hyb::server
