// What a traced session reports of each copy and launch.
#pragma once

#include <chrono>
#include <optional>

#include "daemon/worker/queues/task.h"
#include "hyb/worker/executor.pb.h"

namespace hyb::worker {

// For a step that began at `start`, and that the device has just finished. Nothing unless it is a copy or a launch.
std::optional<Report> SpanOf(const Step& step, std::uint32_t queue, Clock::time_point start,
                             std::chrono::nanoseconds device_time);

}  // namespace hyb::worker
