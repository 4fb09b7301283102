// Queues launches and replays, as repeats of prepared ones where it can.
#pragma once

#include <optional>
#include <span>

#include "client/cpp/context_state.h"
#include "client/cpp/transport/forms.h"
#include "hyb/launch.h"

namespace hyb::inline client::detail {

// With `block` in place of arguments, if there is one. Gives the launch's end only if it is `asked`.
std::optional<Awaited> QueueLaunch(const Kernel& kernel, const LaunchOptions& options,
                                   std::span<const Argument> arguments, std::optional<std::span<const std::byte>> block,
                                   bool asked);

void QueueReplay(const Handle& graph, Forms& forms, std::span<const Argument> inputs, const Queue& queue);

}  // namespace hyb::inline client::detail
