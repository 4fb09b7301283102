// One context in an executor: takes its commands from hybd and from its ring, and hands them to its queues.
#pragma once

#include "backends/backend.h"
#include "base/descriptor.h"
#include "daemon/worker/queues/lookout.h"
#include "proto/session_status.h"

namespace hyb::worker {

struct SessionSockets {
  Descriptor commands;
  Descriptor variants;
};

// Carries out the Operations that arrive on `socket`. Returns, with everything freed, when it closes. A device whose
// commands end before their calls return needs no lookout.
void ServeSession(backends::Device& device, Lookout* lookout, SessionSockets sockets, proto::SessionStatus& status,
                  proto::SessionMemory* memory);

}  // namespace hyb::worker
