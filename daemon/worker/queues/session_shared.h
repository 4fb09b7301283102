// What the queues of a session have in common.
#pragma once

#include <atomic>
#include <functional>

#include "backends/backend.h"
#include "base/ring/layout.h"
#include "daemon/worker/queues/backlog.h"
#include "daemon/worker/queues/report_pool.h"
#include "daemon/worker/variants/specializer.h"
#include "proto/channel.h"
#include "proto/session_status.h"

namespace hyb::worker {

class Lookout;

struct SessionShared {
  backends::Device& device;
  Lookout* lookout;  // Null for a device whose commands end before their calls return.
  proto::Channel& channel;
  proto::SessionStatus& status;
  proto::SessionMemory* memory;  // Null where there is only the status.
  // Hands the ring's new entries to their queues, unless another thread is at that.
  std::function<void()> poll_ring;
  Specializer specializer;

  std::atomic<ring::Memory*> ring = nullptr;
  Backlog backlog;
  ReportPool reports{device, status, memory};

  bool ended() const { return status.ended != 0; }
  void End() { status.ended = 1; }
};

}  // namespace hyb::worker
