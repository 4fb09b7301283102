#include "daemon/server/sessions/trace.h"

#include "proto/convert.h"
#include "proto/session_status.h"

namespace hyb::server {
namespace {

constexpr int kMaxEvents = 100'000;
constexpr std::size_t kMaxBytes = 16 << 20;  // An executor chooses its events' texts.
constexpr std::uint32_t kProcess = 1;
// Viewers take the number 0, and that of the process, for special threads.
constexpr std::uint32_t kCompilerTrack = 2;
constexpr std::uint32_t kFirstQueueTrack = 3;

double Microseconds(Trace::Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

// No sum of two of these overflows.
Trace::Clock::duration Nanoseconds(std::uint64_t count) {
  return std::chrono::nanoseconds(std::min(count, std::uint64_t{1} << 61));
}

}  // namespace

Trace::Trace(const std::string& device) { Name("process_name", kCompilerTrack, device); }

std::string Trace::NameOf(const CompileRequest& request) {
  if (request.job.has_analyze()) {
    const std::string& path = request.job.analyze().source().path();
    return "parse " + (path.empty() ? "source" : path);
  }
  const auto entry = static_cast<int>(request.job.generate().entry());
  return (request.job.generate().has_facts() ? "specialise " : "generate ") +
         request.analysis->analysis().entries(entry).signature().name();
}

void Trace::AddCompile(const std::string& name, Clock::time_point start) {
  v1::Trace::Event event;
  event.set_name(name);
  event.set_cat("compile");
  event.set_tid(kCompilerTrack);
  Add(std::move(event), start.time_since_epoch(), Clock::now() - start);
}

void Trace::Add(const worker::Report::Span& span) {
  v1::Trace::Event event;
  event.set_name(span.name());
  event.set_cat(span.launch() ? "launch" : "copy");
  event.set_tid(kFirstQueueTrack + span.queue() % proto::kMaxQueues);
  *event.mutable_args() = span.details();
  Add(std::move(event), Nanoseconds(span.start_nanoseconds()), Nanoseconds(span.nanoseconds()));
}

void Trace::Add(v1::Trace::Event event, Clock::duration start, Clock::duration length) {
  const std::lock_guard lock(mutex_);
  if (full_) return;
  const std::uint32_t track = event.tid();
  if (tracks_.insert(track).second) {
    Name("thread_name", track,
         track == kCompilerTrack ? "compiler" : fmt::format("queue {}", track - kFirstQueueTrack));
  }
  bytes_ += event.ByteSizeLong();
  full_ = bytes_ > kMaxBytes || events_.trace_events_size() >= kMaxEvents;
  if (full_) {
    event.Clear();
    event.set_name("the trace is full");
    event.set_tid(track);
  } else {
    event.set_dur(Microseconds(length));
  }
  event.set_ph(full_ ? "i" : "X");
  event.set_ts(Microseconds(start - origin_));
  event.set_pid(kProcess);
  *events_.add_trace_events() = std::move(event);
}

void Trace::Name(const char* what, std::uint32_t track, const std::string& name) {
  v1::Trace::Event& event = *events_.add_trace_events();
  event.set_name(what);
  event.set_ph("M");
  event.set_pid(kProcess);
  event.set_tid(track);
  (*event.mutable_args())["name"] = name;
}

v1::Trace Trace::Events() const {
  const std::lock_guard lock(mutex_);
  return events_;
}

}  // namespace hyb::server
