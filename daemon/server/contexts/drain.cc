#include "daemon/server/contexts/drain.h"

#include "daemon/server/contexts/context_table.h"

namespace hyb::server {
namespace {

constexpr auto kLookPeriod = std::chrono::milliseconds(20);

}  // namespace

bool Drain::Wait(ContextTable& contexts, const DrainConfig& config, const Pause& pause) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  Clock::time_point last_work = start;
  std::uint64_t last_progress = 0;
  // A context is in the table only a moment after its opening has let go, so one look without any proves nothing.
  bool was_empty = false;
  while (true) {
    std::uint64_t progress = holds_ended_;  // Changes with work too short to be seen.
    bool working = holds_begun_ != progress;
    bool empty = !working;
    for (const auto& [id, context] : contexts.Snapshot()) {
      if (!context->end().ok()) continue;
      empty = false;
      progress += context->session().activity();
      working = working || context->session().account().queued_commands() > 0;
    }
    const Clock::time_point now = Clock::now();
    if (std::exchange(last_progress, progress) != progress || working) last_work = now;
    if ((std::exchange(was_empty, empty) && empty) || now - last_work >= config.idle) return true;
    if (now - start >= config.grace || !pause(kLookPeriod)) return false;
  }
}

}  // namespace hyb::server
