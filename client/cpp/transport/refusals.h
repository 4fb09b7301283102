// Refusals that no call was waiting for, each kept for the thread that queued its command.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "hyb/error.h"

namespace hyb::inline client::detail {

class Refusals {
 public:
  // The calling thread has queued this command.
  void NoteCaller(std::uint64_t command);
  // The calling thread may queue commands on the ring, where it has this name.
  void NoteRingCaller(std::uint32_t name);
  // With a `name`, it is of the ring.
  void Add(std::uint64_t command, std::uint32_t name, Error error);
  // The calling thread's, or one of a thread that has ended.
  std::optional<Error> Take();
  // One of any thread, once. It stays for its own thread too.
  std::optional<Error> Show();

 private:
  using Thread = std::weak_ptr<const void>;

  std::deque<std::pair<std::uint64_t, Thread>> runs_;  // From which command on, whose.
  std::map<std::uint32_t, Thread> by_name_;
  struct Kept {
    Thread thread;
    Error error;
    std::uint64_t command = 0;  // 0 for one of the ring.
    bool shown = false;
  };
  std::vector<Kept> unreported_;
};

}  // namespace hyb::inline client::detail
