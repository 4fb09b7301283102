// Finds executors that use more than their contexts account for.
#pragma once

#include <chrono>
#include <map>
#include <span>

#include "daemon/server/sessions/session_link.h"

namespace hyb::server {

// A kernel on the CPU can take over its executor and forge the status page, but not the system's own account of the
// processor time and memory that the process uses.
class ExecutorAudit {
 public:
  explicit ExecutorAudit(std::chrono::milliseconds launch_time);

  // Ends the sessions whose executor has long computed without a kernel or a new command, or holds far more memory
  // than its buffers have.
  void Run(std::span<SessionLink* const> sessions);

 private:
  struct Record {
    std::uint64_t activity = 0;
    bool over_memory = false;
    std::chrono::nanoseconds idle_since{0};  // The executor's processor time when it last had a reason to use any.
  };

  const std::chrono::milliseconds idle_allowance_;
  std::map<const Executor*, Record> records_;
};

}  // namespace hyb::server
