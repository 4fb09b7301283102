#include "daemon/server/sessions/supervisor.h"

#include <algorithm>

#include "base/waking_clock.h"

namespace hyb::server {
namespace {

constexpr auto kCompetingPeriod = std::chrono::milliseconds(2);
constexpr auto kWorkingPeriod = std::chrono::milliseconds(10);
constexpr auto kIdlePeriod = std::chrono::seconds(1);

void AddOnce(std::vector<const Tenant*>& tenants, const Tenant& tenant) {
  if (std::ranges::find(tenants, &tenant) == tenants.end()) tenants.push_back(&tenant);
}

}  // namespace

Supervisor::Supervisor(std::chrono::milliseconds launch_time)
    : launch_time_(launch_time), audit_(launch_time), thread_([this] { Loop(); }) {}

Supervisor::~Supervisor() {
  std::unique_lock lock(mutex_);
  for (auto& [id, device] : devices_) {
    for (auto& [session, watch] : device.watches) session->Fail(Cancelled("the server is stopping"));
  }
  changed_.wait(lock, [&] { return sessions_ == 0; });
  stopping_ = true;
  changed_.notify_all();
  lock.unlock();
  thread_.join();
}

void Supervisor::Add(const std::shared_ptr<SessionLink>& session) {
  const std::lock_guard lock(mutex_);
  devices_[session->executor().device().id()].watches[session.get()].session = session;
  if (sessions_++ == 0) changed_.notify_all();
}

void Supervisor::Remove(SessionLink& session) {
  const std::lock_guard lock(mutex_);
  session.executor().SetStopped(false);
  devices_[session.executor().device().id()].watches.erase(&session);
  if (--sessions_ == 0) changed_.notify_all();
}

void Supervisor::NoteWork() {
  work_noted_ = true;
  if (!dozing_) return;
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

void Supervisor::Loop() {
  std::unique_lock lock(mutex_);
  WakingClock clock;
  Clock::time_point last_audit = Clock::now();
  while (!stopping_) {
    // Cleared before the look, so that work which the look misses sets it again.
    bool had_work = work_noted_.exchange(false);
    had_work = LookAtRings(/*dozing=*/false) || had_work;
    ShareQueueQuotas();
    const Clock::time_point now = Clock::now();
    // Short launches come in rows, and should not each pay for waking this thread.
    Clock::duration period = had_work ? kWorkingPeriod : kIdlePeriod;
    const Clock::duration elapsed = clock.Step();
    for (auto& [id, device] : devices_) period = std::min(period, Inspect(device, elapsed));
    if (now - last_audit >= kIdlePeriod) {
      Audit();
      last_audit = now;
    }
    if (period < kIdlePeriod) {
      changed_.wait_for(lock, period);
      continue;
    }
    dozing_ = true;
    if (LookAtRings(/*dozing=*/true)) work_noted_ = true;
    if (!work_noted_) sessions_ == 0 ? changed_.wait(lock) : void(changed_.wait_for(lock, kIdlePeriod));
    dozing_ = false;
    clock.Step();
  }
}

bool Supervisor::LookAtRings(bool dozing) {
  bool have_brought_work = false;
  for (auto& [id, device] : devices_) {
    for (auto& [session, watch] : device.watches) {
      proto::SessionStatus& status = session->account().status();
      if (dozing) status.unwatched = 1;
      const std::uint64_t from_ring = status.from_ring;
      have_brought_work = std::exchange(watch.from_ring, from_ring) != from_ring || have_brought_work;
    }
  }
  return have_brought_work;
}

void Supervisor::ShareQueueQuotas() {
  std::map<const Tenant*, std::uint64_t> totals;
  for (auto& [id, device] : devices_) {
    for (auto& [session, watch] : device.watches)
      totals[&session->account().tenant()] += watch.queued = session->account().queued_commands();
  }
  for (const auto& [id, device] : devices_) {
    for (const auto& [session, watch] : device.watches)
      session->account().ShareQueueQuota(totals[&session->account().tenant()] - watch.queued);
  }
}

Supervisor::Clock::duration Supervisor::Inspect(Device& device, Clock::duration elapsed) {
  for (auto& [session, watch] : device.watches) Sample(watch, elapsed);
  return GiveTurns(device, elapsed);
}

void Supervisor::Sample(Watch& watch, Clock::duration elapsed) {
  SessionLink& session = *watch.session;
  watch.wants_device = watch.uses_device = false;
  if (session.account().queued_commands() == 0 || session.executor().killed()) return;
  for (std::size_t index = 0; index < proto::kMaxQueues; ++index) {
    const proto::SessionStatus::Queue& queue = session.account().status().queues[index];
    const std::uint64_t serial = queue.serial;
    if (serial == 0) continue;
    const bool runs = queue.parked == 0 && !session.executor().stopped();
    watch.wants_device = true;
    watch.uses_device = watch.uses_device || runs;
    if (!runs) session.meter().NoteHeld(elapsed);
    Watch::Launch& launch = watch.launches[index];
    if (serial != launch.serial) {
      launch = {serial};
    } else if (runs) {
      launch.ran += elapsed;
    }
    const std::chrono::milliseconds limit(std::min<std::uint64_t>(queue.time_limit_ms, launch_time_.count()));
    if (launch.ran > limit && queue.serial == launch.serial) {
      session.Fail(DeadlineExceeded("{} ran past its time limit of {} ms", "kernel " + session.NameOf(queue.kernel),
                                    limit.count()),
                   queue.command);
    }
  }
}

Supervisor::Clock::duration Supervisor::GiveTurns(Device& device, Clock::duration elapsed) {
  std::vector<const Tenant*> present;
  std::vector<const Tenant*> working;
  std::vector<const Tenant*> waiting;
  std::vector<const Tenant*> using_device;
  for (const auto& [session, watch] : device.watches) {
    const Tenant& tenant = session->account().tenant();
    AddOnce(present, tenant);
    if (session->account().queued_commands() > 0) AddOnce(working, tenant);
    if (watch.wants_device) AddOnce(waiting, tenant);
    if (watch.uses_device) AddOnce(using_device, tenant);
  }
  for (const Tenant* tenant : using_device) device.shares.Charge(*tenant, elapsed / std::ssize(using_device));
  const Tenant* const turn = waiting.empty() ? nullptr : device.shares.Choose(waiting);

  std::map<Executor*, bool> frozen;
  for (const auto& [session, watch] : device.watches) {
    const bool waits = watch.wants_device && &session->account().tenant() != turn;
    if (session->executor().device().kind == DeviceKind::kCpu) {
      if (waits || session->executor().stopped()) frozen[&session->executor()] |= waits;
    } else {
      session->account().status().contended = present.size() > 1 ? 1 : 0;
      session->account().status().paused = waits ? 1 : 0;
    }
  }
  for (const auto& [executor, stopped] : frozen) executor->SetStopped(stopped);
  if (working.empty()) return kIdlePeriod;
  return present.size() > 1 ? kCompetingPeriod : kWorkingPeriod;
}

void Supervisor::Audit() {
  std::vector<SessionLink*> sessions;
  for (const auto& [id, device] : devices_) {
    for (const auto& [session, watch] : device.watches) sessions.push_back(session);
  }
  audit_.Run(sessions);
}

}  // namespace hyb::server
