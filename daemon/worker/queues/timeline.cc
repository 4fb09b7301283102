#include "daemon/worker/queues/timeline.h"

#include <algorithm>
#include <thread>

namespace hyb::worker {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

constexpr milliseconds kLead(20);
constexpr milliseconds kContendedLead(2);
// The host hears of progress this often in a lead, so that it can refill before the device runs dry.
constexpr std::size_t kSignalsInLead = 4;
constexpr std::uint64_t kLongTransferBytes = 64 << 10;
constexpr float kLeastPace = 1e-7F;

// A nap is this fraction of the wait so far, which bounds what it adds to the wait.
constexpr int kNapsInWait = 32;
constexpr microseconds kShortestNap(20);
constexpr milliseconds kLongestNap(1);
constexpr milliseconds kSpinTime(2);

}  // namespace

Timeline::Timeline(SessionShared& session, std::unique_ptr<backends::Queue> queue, proto::SessionStatus::Queue& status)
    : session_(session), status_(status), queue_(std::move(queue)), flights_(session, *queue_, status) {}

std::chrono::duration<float> Timeline::lead() const { return session_.status.contended != 0 ? kContendedLead : kLead; }

void Timeline::MakeRoom(float seconds) {
  const double most = lead().count();
  if (unsignalled_ >= kMaxFlights / kSignalsInLead || unsignalled_seconds_ >= most / kSignalsInLead) {
    Flush();
    Poll();
  }
  // A second launch may always wait behind the first.
  const auto fits = [&](std::size_t parts) {
    return flights_.list().size() < kMaxFlights / parts && (launches_ < 2 || seconds_ + seconds <= most / parts);
  };
  if (!fits(1)) PollUntil([&] { return fits(2); });
}

backends::Tick Timeline::Begin(Flight flight) {
  if (flight.pace != nullptr) flight.seconds = flight.pace->load(std::memory_order_relaxed) * flight.units;
  MakeRoom(flight.seconds);
  if (flight.launches() && launches_++ == 0) status_.busy.Start(last_progress_ = Clock::now());
  flight.tick = last_begun_ = ++last_tick_;
  seconds_ += flight.seconds;
  unsignalled_seconds_ += flight.seconds;
  ++unsignalled_;
  flights_.Push(flight);
  return flight.tick;
}

void Timeline::BeginTransfer(std::uint64_t bytes) {
  if (bytes >= kLongTransferBytes && launches_ > 0) Flush();
  Begin({});
}

void Timeline::Withdraw() {
  const Flight flight = flights_.list().back();
  flights_.PopBack();
  Forget(flight);
  if (flight.launches() && launches_ == 0) status_.busy.Stop(Clock::now());
}

absl::Status Timeline::Record(Event& event) {
  Begin({});
  HYB_ASSIGN_OR_RETURN(std::shared_ptr<backends::Event> recorded, queue_->Record(++last_tick_));
  event.Submit(std::move(recorded));
  return absl::OkStatus();
}

absl::Status Timeline::Await(const Event& event) {
  if (event.confirmed()) return absl::OkStatus();
  if (!event.submitted()) Settle();
  const backends::Event* const recorded = event.AwaitSubmission();
  if (recorded == nullptr) {
    Settle();
    event.AwaitConfirmation();
    return absl::OkStatus();
  }
  Flush();
  Begin({});
  return queue_->Await(*recorded);
}

void Timeline::Hold(Task task) {
  if (std::holds_alternative<RecordEvent>(task.step.action)) ++events_;
  held_.emplace_back(last_begun_, std::move(task));
  if (!busy()) {
    Retire(last_tick_ + 1);
  } else if (held_.size() - ended_ >= 2 * kMaxFlights) {  // Most of them began nothing.
    Settle();
  }
}

void Timeline::Flush() {
  if (std::exchange(unsignalled_, 0) == 0) return;
  unsignalled_seconds_ = 0;
  if (const absl::Status status = queue_->Signal(++last_tick_); !status.ok()) {
    Fail(status);
    queue_->Finish();
    Retire(last_tick_ + 1);
  }
}

void Timeline::Poll() {
  const absl::StatusOr<backends::Tick> reached = queue_->Reached();
  if (!reached.ok()) {
    Fail(reached.status());
    queue_->Finish();
  }
  const std::uint64_t tick =
      reached.ok() ? last_tick_ - static_cast<backends::Tick>(last_tick_ - *reached) : last_tick_ + 1;
  if (busy() && flights_.list().front().tick < tick) Retire(tick);
}

void Timeline::PollUntil(absl::FunctionRef<bool()> done, absl::FunctionRef<void(Clock::duration)> nap) {
  Flush();
  const Clock::time_point start = Clock::now();
  // Spinning would take a core from a driver that runs on the CPU.
  const Clock::duration spin_time = session_.device.info().software ? Clock::duration() : kSpinTime;
  while (busy() && !done()) {
    const Clock::duration waited = Clock::now() - start;
    waited < spin_time ? std::this_thread::yield()
                       : nap(std::clamp<Clock::duration>(waited / kNapsInWait, kShortestNap, kLongestNap));
    Poll();
  }
}

void Timeline::PollUntil(absl::FunctionRef<bool()> done) {
  PollUntil(done, [](Clock::duration time) { std::this_thread::sleep_for(time); });
}

void Timeline::AwaitEvents() {
  if (events_ > 0) PollUntil([&] { return events_ == 0; });
}

void Timeline::Settle() {
  AwaitEvents();
  if (busy()) Finish(last_tick_ + 1);
}

void Timeline::SettleWithinLaunch() {
  // A signal would claim the launch's end, so the events before it were awaited before it began.
  if (busy()) Finish(last_begun_);
}

void Timeline::Finish(std::uint64_t reached) {
  const backends::Completion completion = queue_->Finish();
  const std::uint64_t command = flights_.list().back().command;
  device_time_ += completion.device_time;
  replies_.Print(command, completion.printed);
  if (!completion.warnings.empty()) replies_.Warn(command, completion.warnings);
  if (!completion.failure.ok()) Fail(completion.failure);
  if (reached > last_begun_) unsignalled_ = unsignalled_seconds_ = 0;
  Retire(reached);
}

// An earlier launch's fault may be the cause. Of the same launch, the device's account is the better one.
void Timeline::Fail(const absl::Status& failure) {
  const std::optional<Flights::Running> suspect = flights_.Suspect();
  for (const Flight& flight : flights_.list()) {
    if (!suspect || flight.tick <= suspect->tick) Collect(flight, !suspect || flight.tick < suspect->tick);
  }
  session_.reports.Silence(this);
  replies_.Fail(suspect ? suspect->command : 0,
                suspect ? Annotate(failure, "kernel " + suspect->kernel->name) : failure);
}

void Timeline::Collect(const Flight& flight, bool with_fault) {
  if (flight.report == nullptr || session_.ended()) return;
  const abi::Report report = ReportOf(flight);
  replies_.Print(flight.command, report.printed);
  if (report.fault.ok() || !with_fault) return;
  session_.reports.Silence(this);
  replies_.Fail(flight.command, report.fault);
}

void Timeline::Forget(const Flight& flight) {
  // After the end, hybd may still want to read it.
  if (flight.printing != nullptr && !session_.ended()) session_.reports.GiveBack(*flight.printing);
  launches_ -= flight.launches() ? 1 : 0;
  seconds_ = launches_ == 0 ? 0 : seconds_ - flight.seconds;
}

// Launches that are seen to end together share their time as they were expected to.
void Timeline::Land(std::span<const Flight> landed) {
  double expected = 0;
  const bool has_launch = std::ranges::any_of(landed, &Flight::launches);
  if (!has_launch) return;
  const Clock::time_point now = Clock::now();
  const Clock::time_point start = std::exchange(last_progress_, now);
  for (const Flight& flight : landed) expected += flight.seconds;
  const double scale = std::chrono::duration<double>(now - start).count() / expected;
  std::chrono::duration<double> waited(0);
  for (const Flight& flight : landed) {
    if (!flight.launches()) continue;
    const float pace = std::max(static_cast<float>(flight.seconds * scale) / flight.units, kLeastPace);
    flight.pace->store(pace, std::memory_order_relaxed);
    if (flight.kernel != nullptr && flight.kernel->variants && !flight.runs_variant) {
      flight.kernel->variants->general_pace.store(pace, std::memory_order_relaxed);
    }
    if (flight.variant) flight.variant->NoteTime(flight.runs_variant, flight.seconds * scale);
    waited += std::max(start - flight.arrival, Clock::duration::zero());
    Collect(flight, /*with_fault=*/true);
    Forget(flight);
  }
  status_.waited_seconds.store(status_.waited_seconds + waited.count(), std::memory_order_relaxed);
  if (launches_ == 0) status_.busy.Stop(now);
}

void Timeline::End(const Task& task) {
  std::chrono::nanoseconds event_time(0);
  if (const auto* const record = std::get_if<RecordEvent>(&task.step.action)) {
    backends::Event* const recorded = record->event->AwaitSubmission();
    const absl::StatusOr<std::chrono::nanoseconds> time =
        recorded != nullptr && !session_.ended() ? recorded->Time() : event_time;
    if (!time.ok()) Fail(time.status());
    event_time = time.value_or(event_time);
    record->event->Confirm();
    --events_;
  }
  // Nothing behind a wait may succeed before the other queue has looked for faults.
  if (const auto* const wait = std::get_if<WaitEvent>(&task.step.action)) wait->event->AwaitConfirmation();
  if (task.origin.answered()) replies_.Succeed(task.origin, std::exchange(device_time_, {}), event_time);
}

// What follows a wait must not print before the other queue has. That may in turn wait for an earlier event of this
// one.
void Timeline::Retire(std::uint64_t reached) {
  for (std::size_t at = ended_; at < held_.size() && held_[at].tick < reached;) {
    const auto* const wait = std::get_if<WaitEvent>(&held_[at].task.step.action);
    if (wait == nullptr || wait->event->confirmed()) {
      ++at;
    } else {
      RetireAtOnce(held_[at].tick + 1);
      at = ended_;
    }
  }
  RetireAtOnce(reached);
}

void Timeline::RetireAtOnce(std::uint64_t reached) {
  if (busy()) {
    flights_.PopBefore(reached, landed_);
    Land(landed_);
    landed_.clear();
  }
  std::uint64_t counted = 0;
  for (; ended_ < held_.size() && held_[ended_].tick < reached; ++ended_) {
    End(held_[ended_].task);
    counted += held_[ended_].task.origin.counts ? 1 : 0;
  }
  // CUDA frees memory only once the whole device is idle. An answer should not wait for that, but a client that has
  // waited for everything should find its memory free.
  const auto let_go = [&] {
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(std::exchange(ended_, 0)));
  };
  if (!busy()) let_go();
  if (counted != 0) session_.status.retired += counted;
  replies_.Send();
  if (events_ == 0 || ended_ >= kMaxFlights) let_go();
}

}  // namespace hyb::worker
