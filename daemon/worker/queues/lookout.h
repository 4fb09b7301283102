// The thread that follows an executor's queues while their own threads wait in a driver.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

namespace hyb::worker {

class Flights;

// It looks every few milliseconds, and sleeps while no queue has work.
class Lookout {
 public:
  Lookout() : thread_([this] { Loop(); }) {}
  ~Lookout();

  // A software driver runs kernels in this process. Afterwards a crash waits for one more look, so that it is laid to
  // the right launch.
  static void DelayCrashes();

  void Add(Flights& flights);
  void Remove(Flights& flights);
  void NoteWork();

 private:
  void Loop();

  std::atomic<bool> work_noted_ = false;
  std::atomic<bool> dozing_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<Flights*> watched_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace hyb::worker
