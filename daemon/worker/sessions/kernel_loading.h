// A kernel whose code is still with the compiler.
#pragma once

#include <memory>

#include "base/descriptor.h"
#include "daemon/worker/queues/task.h"

namespace hyb::worker {

// Settles the kernel on a thread of its own, once a Load has arrived on `socket` or that has closed. So neither hyb's
// compiler nor the driver's holds up a queue that does not launch it.
absl::Status StartLoading(backends::Device& device, std::shared_ptr<LoadedKernel> kernel, Descriptor socket);

}  // namespace hyb::worker
