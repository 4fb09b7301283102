// The threads of a session, which take turns at reading its socket and running its queues.
//
// The thread that has read a command can go on to run it, so a launch costs one wake-up and not two. The system wakes
// another only if more arrives meanwhile.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/descriptor.h"
#include "base/socket_watch.h"
#include "base/spinner.h"
#include "base/status.h"

namespace hyb::worker {

class Crew {
 public:
  using Job = std::function<void()>;
  // Reads one message, and returns what its thread should do next, if anything. Called by one thread at a time.
  using Reader = std::function<absl::StatusOr<Job>()>;

  static absl::StatusOr<std::unique_ptr<Crew>> Create(int socket, Reader reader);

  // Lends the caller's thread, until the reader has failed and all jobs have ended.
  void Serve();

  // For the reader. It adds a thread for each job that may run at once, so that one is always left to read.
  absl::Status AddThread();
  // For any thread, until the reader has failed.
  void Post(Job job);

 private:
  using Lock = std::unique_lock<std::mutex>;

  Crew(int socket, Reader reader, Descriptor bell, SocketWatch watch);

  // The reader's lock if a message has come, and none if the bell has rung.
  Lock AwaitEvent(Spinner& spinner);
  bool PollForMessage(const Spinner::Wait& wait) const;
  void Work();
  void ReadAndRun(Lock lock);
  void Ring(std::uint64_t times) const;

  const int socket_;
  const Reader reader_;
  const Descriptor bell_;  // Counts the jobs. Rung without one, it sends a thread home.
  const SocketWatch watch_;

  std::mutex reader_mutex_;
  bool ended_ = false;
  std::vector<std::thread> threads_;

  std::mutex jobs_mutex_;
  std::deque<Job> jobs_;
};

}  // namespace hyb::worker
