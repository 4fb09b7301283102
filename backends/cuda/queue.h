// Commands in order, on a stream.
#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/cuda/driver_context.h"
#include "backends/cuda/event.h"

namespace hyb::backends::cuda {

absl::StatusOr<std::unique_ptr<Queue>> MakeQueue(const DriverContext& context, EventClock& clock);

}  // namespace hyb::backends::cuda
