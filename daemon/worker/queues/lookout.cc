#include "daemon/worker/queues/lookout.h"

#include <csignal>

#include "daemon/worker/queues/flights.h"

namespace hyb::worker {
namespace {

constexpr auto kPeriod = std::chrono::milliseconds(2);
// Launches come in rows, and should not each pay for waking the thread.
constexpr int kIdleLooks = 25;

std::atomic<bool> crashing = false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void OnCrash(int number) {
  crashing = true;
  const timespec pause{.tv_nsec = 50'000'000};
  nanosleep(&pause, nullptr);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

Lookout::~Lookout() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Lookout::DelayCrashes() {
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT}) std::signal(number, OnCrash);
}

void Lookout::Add(Flights& flights) {
  const std::lock_guard lock(mutex_);
  watched_.insert(&flights);
}

void Lookout::Remove(Flights& flights) {
  const std::lock_guard lock(mutex_);
  watched_.erase(&flights);
}

void Lookout::NoteWork() {
  if (work_noted_) return;
  work_noted_ = true;
  if (!dozing_) return;
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

void Lookout::Loop() {
  std::unique_lock lock(mutex_);
  for (int idle_looks = kIdleLooks; !stopping_;) {
    // Cleared before the look, so that work which the look misses sets it again.
    bool working = work_noted_.exchange(false);
    for (Flights* flights : watched_) working = flights->Look(crashing) || working;
    idle_looks = working ? 0 : idle_looks + 1;
    if (idle_looks < kIdleLooks) {
      changed_.wait_for(lock, kPeriod);
      continue;
    }
    dozing_ = true;
    changed_.wait(lock, [&] { return work_noted_ || stopping_; });
    dozing_ = false;
  }
}

}  // namespace hyb::worker
