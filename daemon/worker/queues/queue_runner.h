// Drives one queue of a device.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "daemon/worker/queues/launcher.h"
#include "daemon/worker/queues/transfers.h"

namespace hyb::worker {

// Tasks go to the device without waiting. Only one that a client waits for makes the runner wait for the device.
class QueueRunner {
 public:
  QueueRunner(SessionShared& session, std::unique_ptr<backends::Queue> queue, std::uint32_t index);

  // For whoever reads the session's commands. Tasks start only after Publish, which returns whether a thread must now
  // call Run.
  void Add(Task task);
  bool Publish();

  // Returns when no task is left, and the device has ended them all.
  void Run();
  void WaitUntilIdle();

 private:
  // Returns false if the runner has become idle instead.
  bool AwaitTasks();
  void Process(Task& task);
  absl::Status Execute(const Step& step, const Task& task);
  absl::Status Act(const Step& step, const Task& task);
  absl::Status Run(const Replay& replay, const Task& task);

  SessionShared& session_;
  const std::uint32_t index_;
  Timeline timeline_;
  Launcher launcher_;
  Transfers transfers_{session_, timeline_};
  std::vector<Task> unpublished_;
  std::vector<Task> running_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> waiting_;
  std::atomic<bool> has_waiting_ = false;
  bool idle_ = true;
};

}  // namespace hyb::worker
