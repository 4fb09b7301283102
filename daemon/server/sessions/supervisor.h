// The thread that holds all sessions to their time limits and their tenants' shares.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "daemon/server/sessions/executor_audit.h"
#include "daemon/server/sessions/session_link.h"
#include "daemon/server/tenants/fair_share.h"

namespace hyb::server {

// It samples the sessions' status pages on its own clock: every few milliseconds while tenants compete, less often
// while one works alone, and not at all without sessions. A tenant whose turn it is not is frozen on the CPU, and on
// a GPU starts no further slice. Time spent waiting for a turn does not count towards a time limit.
class Supervisor {
 public:
  explicit Supervisor(std::chrono::milliseconds launch_time);
  // Waits until every session has been removed.
  ~Supervisor();

  void Add(const std::shared_ptr<SessionLink>& session);
  void Remove(SessionLink& session);
  // A session has been sent work.
  void NoteWork();

 private:
  using Clock = std::chrono::steady_clock;

  struct Watch {
    struct Launch {
      std::uint64_t serial = 0;
      Clock::duration ran{};
    };

    std::shared_ptr<SessionLink> session;
    std::array<Launch, proto::kMaxQueues> launches;
    std::uint64_t from_ring = 0;
    std::uint64_t queued = 0;
    bool wants_device = false;
    bool uses_device = false;
  };

  struct Device {
    std::map<SessionLink*, Watch> watches;
    FairShare shares;
  };

  void Loop();
  // Whether any has brought work since the last look. Before a doze, it asks the executors to tell of the next.
  bool LookAtRings(bool dozing);
  void ShareQueueQuotas();
  // These return how soon the next look is needed.
  Clock::duration Inspect(Device& device, Clock::duration elapsed);
  Clock::duration GiveTurns(Device& device, Clock::duration elapsed);
  void Sample(Watch& watch, Clock::duration elapsed);
  void Audit();

  const std::chrono::milliseconds launch_time_;
  ExecutorAudit audit_;
  std::atomic<bool> work_noted_ = false;
  std::atomic<bool> dozing_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Device> devices_;
  std::size_t sessions_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace hyb::server
