#include "client/cuda/core/stream.h"

#include <thread>
#include <vector>

#include "client/cuda/core/status.h"

namespace hyb::runtime {

bool Mark::done() const {
  const std::shared_ptr<Stream> owner = stream.lock();
  return !owner || owner->HasFinished(serial) || (sent() && event.get().done());
}

void Mark::Wait() const {
  const std::shared_ptr<Stream> owner = stream.lock();
  if (!owner || owner->HasFinished(serial)) return;
  event.get().Wait();
  owner->NoteFinished(serial);
}

void Stream::Hold(std::function<void(const Queue&)> step) {
  held_.push_back(std::move(step));
  if (!holding_.exchange(true)) std::thread([self = shared_from_this()] { self->RunHeld(); }).detach();
}

void Stream::RunHeld() {
  std::unique_lock lock(mutex_);
  while (!held_.empty()) {
    auto step = std::exchange(held_.front(), nullptr);
    lock.unlock();
    // Its error is reported, and one that ends the context stays for the next call to return.
    Call([&] { std::exchange(step, nullptr)(queue_); });
    lock.lock();
    held_.pop_front();
    progress_.notify_all();
  }
  holding_ = false;
}

void Stream::RunAndFinish(const std::function<void(const Queue&)>& step) {
  std::unique_lock lock(mutex_);
  const std::uint64_t serial = serial_;
  progress_.wait(lock, [&] { return serial_ - held_.size() >= serial; });
  lock.unlock();
  step(queue_);
  NoteFinished(serial);
}

void Stream::Synchronize() {
  if (!HasFinished(serial_)) RunAndFinish(&Queue::Synchronize);
}

Mark Stream::RecordLocked() {
  const auto promise = std::make_shared<std::promise<Event>>();
  IssueLocked(/*waits=*/false, [promise](const Queue& queue) {
    try {
      promise->set_value(queue.Record());
    } catch (...) {
      promise->set_exception(std::current_exception());
      throw;
    }
  });
  return last_mark_.emplace(Mark{weak_from_this(), serial_, promise->get_future().share()});
}

Mark Stream::Record() {
  const std::lock_guard lock(mutex_);
  return RecordLocked();
}

std::optional<Mark> Stream::End() {
  const std::lock_guard lock(mutex_);
  if (HasFinished(serial_)) return std::nullopt;
  return last_mark_ && last_mark_->serial == serial_ ? *last_mark_ : RecordLocked();
}

void Stream::Follow(const Mark& mark) {
  const std::shared_ptr<Stream> other = mark.stream.lock();
  if (!other || other.get() == this || other->HasFinished(mark.serial)) return;
  const std::lock_guard lock(mutex_);
  IssueLocked(!mark.sent(), [event = mark.event](const Queue& queue) { queue.After(event.get()); });
  followed_[other.get()] = {serial_, mark};
}

// What it has waited for has ended too, though the server's word of that may be on its way.
void Stream::NoteFinished(std::uint64_t serial) {
  std::vector<Mark> ended;
  {
    const std::lock_guard lock(mutex_);
    if (HasFinished(serial)) return;
    unfinished_ -= serial - finished_.exchange(serial);
    std::erase_if(followed_, [&](const auto& entry) {
      if (entry.second.first <= serial) ended.push_back(entry.second.second);
      return entry.second.first <= serial;
    });
  }
  for (const Mark& mark : ended) {
    if (const std::shared_ptr<Stream> other = mark.stream.lock()) other->NoteFinished(mark.serial);
  }
}

}  // namespace hyb::runtime
