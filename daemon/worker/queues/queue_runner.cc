#include "daemon/worker/queues/queue_runner.h"

#include "daemon/worker/queues/span.h"

namespace hyb::worker {
namespace {

// An idle queue keeps room for no more tasks than this.
constexpr std::size_t kKeptTasks = 64;

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

QueueRunner::QueueRunner(SessionShared& session, std::unique_ptr<backends::Queue> queue, std::uint32_t index)
    : session_(session),
      index_(index),
      timeline_(session, std::move(queue), session.status.queues.at(index)),
      launcher_(session, timeline_, session.status.queues.at(index)) {}

void QueueRunner::Add(Task task) {
  session_.backlog.Add(Backlog::CostOf(task.step));
  unpublished_.push_back(std::move(task));
}

bool QueueRunner::Publish() {
  if (unpublished_.empty()) return false;
  const Clock::time_point now = Clock::now();
  for (Task& task : unpublished_) task.arrival = now;
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) {
    waiting_.swap(unpublished_);
  } else {
    std::ranges::move(unpublished_, std::back_inserter(waiting_));
    unpublished_.clear();
  }
  has_waiting_ = true;
  changed_.notify_all();
  return std::exchange(idle_, false);
}

void QueueRunner::WaitUntilIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return idle_; });
}

bool QueueRunner::AwaitTasks() {
  const auto has_tasks = [&] {
    if (!has_waiting_) session_.poll_ring();
    return has_waiting_.load();
  };
  if (!has_tasks() && timeline_.busy()) {
    timeline_.PollUntil(has_tasks, [&](Clock::duration time) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, time, [&] { return has_waiting_.load(); });
    });
  }
  const std::lock_guard lock(mutex_);
  if (has_waiting_.exchange(false)) {
    running_.swap(waiting_);
    return true;
  }
  for (std::vector<Task>* tasks : {&running_, &waiting_}) {
    if (tasks->capacity() > kKeptTasks) tasks->shrink_to_fit();
  }
  idle_ = true;
  changed_.notify_all();
  return false;
}

void QueueRunner::Run() {
  while (AwaitTasks()) {
    for (Task& task : running_) {
      const std::size_t cost = Backlog::CostOf(task.step);
      Process(task);
      session_.backlog.Remove(cost);
    }
    running_.clear();
  }
}

void QueueRunner::Process(Task& task) {
  const absl::Status refusal = Execute(task.step, task);
  const auto* const record = std::get_if<RecordEvent>(&task.step.action);
  // Others may wait for an event whatever has become of its queue.
  if (record != nullptr && !record->event->submitted()) record->event->Submit(nullptr);
  if (!refusal.ok()) {
    timeline_.Settle();  // The cause may be that the device has failed.
    timeline_.replies().Refuse(task.origin, refusal);
    task.origin = {.counts = task.origin.counts};
  }
  const bool awaited = task.origin.answered() && record == nullptr;
  timeline_.Hold(std::move(task));
  if (awaited) {
    timeline_.Settle();
  } else if (timeline_.has_events()) {
    timeline_.Poll();
  }
}

absl::Status QueueRunner::Execute(const Step& step, const Task& task) {
  // One that only keeps a buffer alive does not use it.
  if (session_.ended() || std::holds_alternative<std::monostate>(step.action)) return absl::OkStatus();
  const bool traced = session_.status.traced != 0;
  const Clock::time_point start = traced ? Clock::now() : Clock::time_point();
  const std::chrono::nanoseconds timed_before = timeline_.device_time();
  HYB_RETURN_IF_ERROR(transfers_.LoadMirrors(step));
  HYB_RETURN_IF_ERROR(Act(step, task));
  HYB_RETURN_IF_ERROR(transfers_.StoreMirrors(step));
  // The CPU has ended the step by now, and the next must not run if it has failed.
  if (traced || session_.lookout == nullptr) timeline_.Settle();
  if (!traced) return absl::OkStatus();
  if (const std::optional<Report> span = SpanOf(step, index_, start, timeline_.device_time() - timed_before)) {
    timeline_.replies().Send(*span);
    GiveNotice(session_);
  }
  return absl::OkStatus();
}

absl::Status QueueRunner::Act(const Step& step, const Task& task) {
  const bool timed = session_.status.traced != 0 || (task.origin.answered() && &step == &task.step);
  return std::visit(Overloaded{[](std::monostate) { return absl::OkStatus(); },
                               [&](const Launch& launch) { return launcher_.Run(launch, task, timed); },
                               [&](const Read& read) { return transfers_.Run(read, task.origin.command); },
                               [&](const RecordEvent& record) { return timeline_.Record(*record.event); },
                               [&](const WaitEvent& wait) { return timeline_.Await(*wait.event); },
                               [&](const Replay& replay) { return Run(replay, task); },
                               [&](const auto& transfer) { return transfers_.Run(transfer); }},
                    step.action);
}

absl::Status QueueRunner::Run(const Replay& replay, const Task& task) {
  Program& program = *replay.program;
  HYB_RETURN_IF_ERROR(launcher_.Verify(program));
  if (!replay.runs) return absl::OkStatus();
  HYB_ASSIGN_OR_RETURN(const bool ran, launcher_.RunBaked(program, task));
  if (ran) return absl::OkStatus();
  for (const Step& step : program.steps) {
    const absl::Status status = Execute(step, task);
    if (status.ok()) continue;
    // Earlier steps have run, so this is no refusal.
    timeline_.Settle();
    timeline_.replies().Fail(task.origin.command, Annotate(status, "a graph's step"));
    break;
  }
  return absl::OkStatus();
}

}  // namespace hyb::worker
