// What a tenant has used of each device since hybd started.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "proto/session_status.h"

namespace hyb::server {

struct Usage {
  using Count = std::atomic<std::uint64_t>;
  using Seconds = std::atomic<double>;

  Count contexts_opened;
  Count launches;
  Count specialized_launches;
  Count specializations;
  Count ring_commands;
  Seconds device_time;
  Seconds queue_wait;
  Count memory_hits;
  Count disk_hits;
  Count cache_misses;
  Seconds compile_time;
  Count failures;
  Count time_limits;
  Count compiler_crashes;
};

class UsageBook {
 public:
  // Entries are never dropped, so the device must be one that exists, and not just a name that a client gave.
  Usage& Of(const std::string& device);
  void ForEach(const std::function<void(const std::string& device, const Usage&)>& visit);

 private:
  std::mutex mutex_;
  std::map<std::string, Usage> entries_;
};

// Carries one session's counts over to its Usage, when they are asked for and when the session ends.
class Meter {
 public:
  using Clock = std::chrono::steady_clock;

  Meter(Usage& usage, const proto::SessionStatus& status);

  Usage& usage() const { return usage_; }

  // A launch had its queue for this long, but it was another tenant's turn.
  void NoteHeld(Clock::duration time) { held_ += time.count(); }

  void Flush();
  // The last flush. Afterwards a launch that never ended gathers no more time.
  void Stop();

 private:
  void FlushLocked();

  Usage& usage_;
  const proto::SessionStatus& status_;
  const Clock::time_point start_ = Clock::now();
  std::atomic<Clock::rep> held_ = 0;

  std::mutex mutex_;
  bool stopped_ = false;
  std::uint64_t flushed_launches_ = 0;
  std::uint64_t flushed_specialized_launches_ = 0;
  std::uint64_t flushed_ring_commands_ = 0;
  double flushed_device_time_ = 0;
  double flushed_queue_wait_ = 0;
};

}  // namespace hyb::server
