// Bounds what waits in a session's queues. While it is full the session reads nothing, which holds back the client.
#pragma once

#include <atomic>
#include <cstddef>

#include "daemon/worker/queues/task.h"

namespace hyb::worker {

class Backlog {
 public:
  static std::size_t CostOf(const Step& step) {
    // A buffer takes a pointer here and a binding in the launch, and the task a place in two lists.
    std::size_t cost = 2 * sizeof(Task) + 48 * step.buffers.size();
    if (const auto* const launch = std::get_if<Launch>(&step.action)) cost += launch->arguments.size();
    if (const auto* const write = std::get_if<Write>(&step.action)) cost += write->data.size();
    if (const auto* const replay = std::get_if<Replay>(&step.action); replay != nullptr && !replay->program->prepared) {
      for (const Step& inner : replay->program->steps) cost += CostOf(inner);
    }
    return cost;
  }

  bool has_room() const { return bytes_ < kLimit; }

  void WaitForRoom() const {
    for (std::size_t seen = bytes_; seen >= kLimit; seen = bytes_) bytes_.wait(seen);
  }

  void Add(std::size_t cost) { bytes_ += cost; }

  void Remove(std::size_t cost) {
    if (bytes_.fetch_sub(cost) >= kLimit) bytes_.notify_all();
  }

 private:
  static constexpr std::size_t kLimit = 32 << 20;

  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace hyb::worker
