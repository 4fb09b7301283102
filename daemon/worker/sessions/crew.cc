#include "daemon/worker/sessions/crew.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <system_error>

namespace hyb::worker {

Crew::Crew(int socket, Reader reader, Descriptor bell, SocketWatch watch)
    : socket_(socket), reader_(std::move(reader)), bell_(std::move(bell)), watch_(std::move(watch)) {}

absl::StatusOr<std::unique_ptr<Crew>> Crew::Create(int socket, Reader reader) {
  Descriptor bell(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE));
  HYB_ASSIGN_OR_RETURN(SocketWatch watch, SocketWatch::Create(socket, bell.get()));
  return std::unique_ptr<Crew>(new Crew(socket, std::move(reader), std::move(bell), std::move(watch)));
}

void Crew::Ring(std::uint64_t times) const { eventfd_write(bell_.get(), times); }

void Crew::Serve() {
  Work();
  Lock lock(reader_mutex_);
  std::vector<std::thread> threads = std::move(threads_);
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

absl::Status Crew::AddThread() {
  try {
    threads_.emplace_back([this] { Work(); });
  } catch (const std::system_error& error) {
    return ResourceExhausted("the executor cannot start another thread: {}", error.what());
  }
  return absl::OkStatus();
}

void Crew::Post(Job job) {
  {
    const std::lock_guard lock(jobs_mutex_);
    jobs_.push_back(std::move(job));
  }
  Ring(1);
}

bool Crew::PollForMessage(const Spinner::Wait& wait) const {
  watch_.Disarm();
  std::array<pollfd, 2> sources = {{{socket_, POLLIN}, {bell_.get(), POLLIN}}};
  wait.Poll([&] { return poll(sources.data(), sources.size(), 0) > 0; });
  if (sources[0].revents != 0) return true;
  watch_.Arm();
  return false;
}

Crew::Lock Crew::AwaitEvent(Spinner& spinner) {
  const Spinner::Wait wait(spinner);
  if (wait.polls()) {
    if (Lock lock(reader_mutex_, std::try_to_lock); lock && !ended_ && PollForMessage(wait)) return lock;
  }
  while (watch_.Await() == socket_) {
    // A thread that was polling may have taken the message, and has then armed the watch.
    pollfd source{socket_, POLLIN};
    if (Lock lock(reader_mutex_); !ended_ && poll(&source, 1, 0) != 0) return lock;
  }
  return {};
}

void Crew::Work() {
  Spinner spinner;
  while (true) {
    if (Lock reading = AwaitEvent(spinner)) {
      ReadAndRun(std::move(reading));
    } else if (eventfd_t one = 0; eventfd_read(bell_.get(), &one) == 0) {
      std::unique_lock lock(jobs_mutex_);
      if (jobs_.empty()) return;
      const Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
    }
  }
}

void Crew::ReadAndRun(Lock lock) {
  const absl::StatusOr<Job> next = reader_();
  ended_ = !next.ok();
  if (ended_) return Ring(threads_.size() + 1);
  lock.unlock();
  watch_.Arm();
  if (*next) (*next)();
}

}  // namespace hyb::worker
