// A CUDA stream, on a queue of the server's.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "hyb/queue.h"

namespace hyb::runtime {

class Stream;

// A point in a stream's work.
struct Mark {
  std::weak_ptr<Stream> stream;
  std::uint64_t serial = 0;
  std::shared_future<Event> event;  // Ready once the server has been sent all before it.

  bool sent() const { return event.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  bool done() const;
  void Wait() const;
};

// The server cannot wait for the host. So from a step that must wait here, such as a host function, a thread of the
// stream's holds back all later ones. Thread-safe.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  // `unfinished` counts the steps of all streams that are not known to have ended.
  Stream(Queue queue, unsigned stream_flags, std::atomic<std::uint64_t>& unfinished)
      : flags(stream_flags), queue_(std::move(queue)), unfinished_(unfinished) {}

  // Calls `step(queue)` in its turn: at once, unless it `waits` or is held back.
  template <typename Step>
  void Issue(bool waits, Step step) {
    const std::lock_guard lock(mutex_);
    IssueLocked(waits, std::move(step));
  }

  // The same on the calling thread, which waits for its turn. When `step` returns, the queue's work must have ended.
  void RunAndFinish(const std::function<void(const Queue&)>& step);
  bool holds_back() const { return holding_; }

  Mark Record();
  // The end of its work so far, if that may yet be to come.
  std::optional<Mark> End();
  void Follow(const Mark& mark);
  void Synchronize();

  bool HasFinished(std::uint64_t serial) const { return finished_ >= serial; }
  void NoteFinished(std::uint64_t serial);
  std::uint64_t serial() const { return serial_; }

  const unsigned flags;
  // What of the other kind's work it has followed: of the legacy stream for a blocking one, and the other way round.
  std::atomic<std::uint64_t> legacy_followed = 0;
  std::uint64_t followed_by_legacy = 0;
  std::atomic<bool> destroyed = false;

 private:
  template <typename Step>
  void IssueLocked(bool waits, Step step) {
    ++unfinished_;
    ++serial_;
    if (!waits && !holding_) return step(queue_);
    Hold(std::move(step));
  }

  Mark RecordLocked();
  void Hold(std::function<void(const Queue&)> step);
  void RunHeld();

  const Queue queue_;
  std::atomic<std::uint64_t>& unfinished_;
  std::mutex mutex_;
  std::condition_variable progress_;
  std::deque<std::function<void(const Queue&)>> held_;
  std::atomic<bool> holding_ = false;
  std::atomic<std::uint64_t> serial_ = 0;  // Counts its steps.
  std::atomic<std::uint64_t> finished_ = 0;
  std::optional<Mark> last_mark_;
  // The latest mark of each other stream that it waits for, after the serial of that wait.
  std::map<const Stream*, std::pair<std::uint64_t, Mark>> followed_;
};

}  // namespace hyb::runtime
