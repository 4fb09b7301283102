#include "daemon/worker/queues/flights.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "daemon/worker/queues/lookout.h"
#include "daemon/worker/queues/replies.h"

namespace hyb::worker {
namespace {

// The queue's own thread finds a fault sooner, unless a later launch runs on and on with what the failed one left.
constexpr int kLooksAtFault = 50;
constexpr int kStepBits = 20;

abi::Report Decode(const std::byte* report, const LoadedKernel& kernel, bool prints) {
  abi::ReportHeader header{};
  std::memcpy(&header, report, sizeof(header));
  if (header.used_bytes == 0 && header.fault == 0) return {};
  const std::size_t bytes = prints ? std::min<std::size_t>(header.used_bytes, abi::kReportBytes - sizeof(header)) : 0;
  abi::Report decoded = abi::DecodeReport(header, {report + sizeof(header), bytes}, kernel.report_texts);
  if (!decoded.fault.ok()) decoded.fault = Annotate(decoded.fault, "kernel " + kernel.name);
  return decoded;
}

abi::Report Decode(const Flight& flight, bool prints) {
  if (flight.report == nullptr) return {};
  if (flight.graph == nullptr) return Decode(flight.report, *flight.kernel, prints);
  for (std::size_t index = 0; index < flight.graph->steps.size(); ++index) {
    const auto* const launch = std::get_if<Launch>(&flight.graph->steps[index].action);
    if (launch == nullptr || !launch->kernel->reports) continue;
    abi::Report report = Decode(flight.report + index * kFaultBytes, *launch->kernel, /*prints=*/false);
    if (!report.fault.ok()) return report;
  }
  return {};
}

Flights::Running RunningOf(const Flight& flight, const backends::Position& position) {
  Flights::Running running{flight.tick, flight.tick << kStepBits, flight.command, flight.kernel, flight.time_limit_ms};
  if (flight.graph == nullptr) return running;
  // Until the graph's first launch has started, the step is still an earlier graph's.
  const std::vector<Step>& steps = flight.graph->steps;
  const auto launches = [](const Step& step) { return std::holds_alternative<Launch>(step.action); };
  const bool started = position.tick == static_cast<backends::Tick>(flight.tick) && position.step < steps.size() &&
                       launches(steps[position.step]);
  const auto step = started ? steps.begin() + position.step : std::ranges::find_if(steps, launches);
  running.serial += step - steps.begin();
  running.kernel = std::get<Launch>(step->action).kernel.get();
  running.time_limit_ms = std::get<Launch>(step->action).time_limit_ms;
  return running;
}

}  // namespace

abi::Report ReportOf(const Flight& flight) { return Decode(flight, flight.printing != nullptr); }

Flights::Flights(SessionShared& session, const backends::Queue& queue, proto::SessionStatus::Queue& status)
    : session_(session), queue_(queue), status_(status) {
  if (session_.lookout != nullptr) session_.lookout->Add(*this);
}

Flights::~Flights() {
  if (session_.lookout != nullptr) session_.lookout->Remove(*this);
}

void Flights::Push(const Flight& flight) {
  {
    const std::lock_guard lock(mutex_);
    list_.push_back(flight);
    if (list_.size() == 1) Publish();
  }
  if (session_.lookout != nullptr) session_.lookout->NoteWork();
}

void Flights::PopBack() {
  const std::lock_guard lock(mutex_);
  list_.pop_back();
  Publish();
}

void Flights::PopBefore(std::uint64_t tick, std::vector<Flight>& landed) {
  const std::lock_guard lock(mutex_);
  for (; !list_.empty() && list_.front().tick < tick; list_.pop_front()) landed.push_back(std::move(list_.front()));
  Publish();
}

std::deque<Flight>::const_iterator Flights::Current(const backends::Position& position) const {
  if (list_.empty()) return list_.end();
  const std::int32_t past_first = std::max(static_cast<std::int32_t>(position.tick - list_.front().tick), 0);
  return std::ranges::lower_bound(list_, list_.front().tick + past_first, {}, &Flight::tick);
}

std::optional<Flights::Running> Flights::Suspect() const {
  const backends::Position position = queue_.position();
  const auto flight = std::find_if(Current(position), list_.end(), std::mem_fn(&Flight::launches));
  return flight == list_.end() ? std::nullopt : std::optional(RunningOf(*flight, position));
}

void Flights::Publish() {
  const backends::Position position = queue_.position();
  const auto flight = Current(position);
  const Running running = flight != list_.end() && flight->launches() ? RunningOf(*flight, position) : Running();
  if (std::exchange(published_, running.serial) == running.serial) return;
  if (running.kernel != nullptr) {
    status_.command.store(running.command, std::memory_order_relaxed);
    status_.kernel.store(running.kernel->handle, std::memory_order_relaxed);
    status_.time_limit_ms.store(running.time_limit_ms, std::memory_order_relaxed);
  }
  status_.serial.store(running.serial, std::memory_order_release);
}

bool Flights::Look(bool crashing) {
  std::unique_lock lock(mutex_);
  if (list_.empty()) return false;
  Publish();
  absl::Status fault;
  std::uint64_t command = 0;
  for (auto flight = list_.cbegin(), end = Current(queue_.position()); flight != end && fault.ok(); ++flight) {
    fault = Decode(*flight, /*prints=*/false).fault;
    command = flight->command;
  }
  lock.unlock();
  if (!fault.ok() && (crashing || ++looks_at_fault_ > kLooksAtFault)) Replies(session_).Fail(command, fault);
  return true;
}

}  // namespace hyb::worker
