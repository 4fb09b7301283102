// The warm parent that workers are forked from. It never sees a client's code or data.
#pragma once

#include <absl/functional/function_ref.h>

#include "base/descriptor.h"
#include "proto/channel.h"

namespace hyb::worker {

// Each message on `socket` brings two descriptors: a socket for a new child, which runs `role` on it, and a socket
// that gets the child's wait status when it ends. The answer is the child's process id, with its pidfd.
// Returns, having killed the children, when hybd is gone.
void ServeForks(Descriptor socket, void (*role)(proto::Channel&), absl::FunctionRef<void()> before_fork = [] {});

}  // namespace hyb::worker
