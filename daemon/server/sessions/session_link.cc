#include "daemon/server/sessions/session_link.h"

#include <google/protobuf/io/coded_stream.h>
#include <sys/socket.h>

#include <cstring>
#include <thread>

#include "base/abi/report.h"
#include "base/waking_clock.h"
#include "daemon/server/sessions/supervisor.h"
#include "daemon/server/sessions/trace.h"
#include "daemon/server/settings/log.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

constexpr std::size_t kMaxReportBytes = 4 * proto::kChunkBytes;
constexpr std::size_t kFlushBytes = 32 << 10;

}  // namespace

SessionLink::SessionLink(Supervisor& supervisor, Parts parts, Executor::Sockets sockets, SocketWatch watch)
    : supervisor_(supervisor),
      executor_(std::move(parts.executor)),
      account_(std::move(parts.account)),
      outbox_(std::move(parts.outbox)),
      answer_time_(parts.answer_time),
      on_failure_(std::move(parts.on_failure)),
      trace_(std::move(parts.trace)),
      channel_(std::move(sockets.commands)),
      variants_(std::move(sockets.variants)),
      watch_(std::move(watch)) {
  account_->status().traced = trace_ ? 1 : 0;
  account_->status().unwatched = 1;
}

absl::StatusOr<std::shared_ptr<SessionLink>> SessionLink::Open(Supervisor& supervisor, Parts parts) {
  HYB_ASSIGN_OR_RETURN(Executor::Sockets sockets, parts.executor->AddSession(parts.account->TakeStatusFile()));
  HYB_ASSIGN_OR_RETURN(SocketWatch watch, SocketWatch::Create(sockets.commands.get()));
  std::shared_ptr<SessionLink> session(
      new SessionLink(supervisor, std::move(parts), std::move(sockets), std::move(watch)));
  supervisor.Add(session);
  std::thread([session] { session->Finish(session->Pump()); }).detach();
  return session;
}

// The reader of a message takes a repeated field piece by piece, so no operation has to be kept until the flush.
void SessionLink::Append(const worker::Operation& operation) {
  using google::protobuf::io::CodedOutputStream;
  constexpr char kTag = worker::Operations::kOperationsFieldNumber << 3 | 2;  // A field that starts with its length.
  const auto bytes = static_cast<std::uint32_t>(operation.ByteSizeLong());
  unsent_ += kTag;
  const std::size_t at = unsent_.size();
  unsent_.resize(at + CodedOutputStream::VarintSize32(bytes) + bytes);
  operation.SerializeWithCachedSizesToArray(
      CodedOutputStream::WriteVarint32ToArray(bytes, reinterpret_cast<std::uint8_t*>(&unsent_[at])));
}

void SessionLink::Post(const worker::Operation& operation) {
  const bool is_free =
      operation.has_release() || operation.has_name() || operation.has_passed() || operation.has_verify();
  if (!is_free) account_->NoteQueued();
  Append(operation);
  if (unsent_.size() >= kFlushBytes) Flush();
}

void SessionLink::Send(std::span<const int> descriptors) {
  if (unsent_.empty()) return;
  ++flushes_;
  supervisor_.NoteWork();
  channel_.SendBytes(unsent_, descriptors).IgnoreError();  // The session's thread finds out why.
  unsent_.clear();
  if (unsent_.capacity() > 4 * kFlushBytes) unsent_.shrink_to_fit();
}

// This spares the session's thread its wake-up. It also puts off the caller's next read of the stream, for which gRPC
// would send the client a window update ahead of the reply.
void SessionLink::FlushAndListen() {
  std::unique_lock lock(reader_mutex_, std::try_to_lock);
  const bool is_first = lock && reading_.ok() && !reply_wait_;
  if (!is_first || !reply_wait_.emplace(reply_spinner_).polls()) {
    lock = {};
    return Flush();
  }
  watch_.Disarm();
  Flush();
  while (reply_wait_ && reading_.ok() && reply_wait_->Poll([&] { return channel_.HasShortMessage(); })) {
    reading_ = TakeReport();
  }
  if (!reading_.ok()) channel_.Shutdown();  // Wakes the session's thread.
  watch_.Arm();
}

absl::StatusOr<std::string> SessionLink::Call(const worker::Operation& operation, std::span<const int> descriptors) {
  const bool waits_for_kernels = operation.has_drain();
  std::unique_lock lock(mutex_);
  answer_.reset();
  lock.unlock();
  Append(operation);
  Send(descriptors);

  lock.lock();
  for (WakingClock clock; !changed_.wait_for(lock, WakingClock::kLongestStep, [&] { return answer_ || !end_.ok(); });) {
    // Behind queued work the answer may take any time, and that work has limits of its own.
    if (waits_for_kernels || account_->queued_commands() > 0) clock = {};
    if (clock.Total() < answer_time_) continue;
    lock.unlock();
    FailUnanswered();
    lock.lock();
  }
  HYB_RETURN_IF_ERROR(end_);
  return *std::move(answer_);
}

void SessionLink::FailUnanswered() {
  Fail(DeadlineExceeded("the driver of device {} has not answered for {} ms", executor_->device().id(),
                        answer_time_.count()));
}

absl::StatusOr<OperationSink::Delivery> SessionLink::Expect(const worker::Operation::Expect& kernel) {
  HYB_ASSIGN_OR_RETURN(auto ends, proto::SocketPair());
  worker::Operation operation;
  *operation.mutable_expect() = kernel;
  HYB_RETURN_IF_ERROR(Call(operation, std::array{ends.second.get()}).status());
  return [this, id = kernel.kernel(), channel = std::make_shared<proto::Channel>(std::move(ends.first))](
             const worker::Load& load) { return Deliver(id, load, *channel); };
}

absl::Status SessionLink::Deliver(std::uint64_t kernel, const worker::Load& load, proto::Channel& channel) {
  if (load.has_code()) {
    const std::lock_guard lock(mutex_);
    kernels_[kernel] = {load.signature().name(),
                        {load.code().report_texts().begin(), load.code().report_texts().end()}};
  }
  WakingClock clock;
  const auto patience = [&] {
    // A driver may wait for running kernels, which have limits of their own.
    if (RunningLaunch()) clock = {};
    if (clock.Total() >= answer_time_) FailUnanswered();
    return end();
  };
  v1::Error answer;
  absl::Status status = channel.Send(load);
  if (status.ok()) status = channel.Receive(answer, {.max_bytes = kMaxReportBytes, .patience = patience});
  if (absl::IsUnavailable(status)) WaitUntilReleased(std::chrono::seconds(2));  // For the reason.
  HYB_RETURN_IF_ERROR(end());
  HYB_RETURN_IF_ERROR(status);
  return proto::FromProto(answer);
}

void SessionLink::OnWant(std::function<void(const worker::Report::Want&)> take) {
  const std::lock_guard lock(want_mutex_);
  take_want_ = std::move(take);
}

std::string SessionLink::NameOf(std::uint64_t kernel) const {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(kernel);
  return found == kernels_.end() ? "(unknown)" : found->second.name;
}

std::optional<SessionLink::Launch> SessionLink::RunningLaunch() const {
  for (const proto::SessionStatus::Queue& queue : account_->status().queues) {
    if (queue.serial != 0) return Launch{queue.command, NameOf(queue.kernel)};
  }
  return std::nullopt;
}

void SessionLink::SetEnd(const absl::Status& reason, std::uint64_t command) {
  const std::lock_guard lock(mutex_);
  if (!end_.ok()) return;
  end_ = reason;
  failed_command_ = command;
  account_->status().ended = 1;
  variants_.Shutdown();
  changed_.notify_all();
}

void SessionLink::Fail(const absl::Status& reason, std::uint64_t command) {
  SetEnd(reason, command);
  executor_->Kill();
}

void SessionLink::Close(const absl::Status& reason) {
  const std::optional<Launch> launch = RunningLaunch();
  SetEnd(launch ? Annotate(reason, fmt::format("kernel {} was stopped", launch->kernel)) : reason, 0);
  if (!executor_->shared()) executor_->Kill();
  shutdown(channel_.descriptor(), SHUT_WR);
}

void SessionLink::WaitUntilReleased(std::chrono::milliseconds limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, limit, [&] { return released_; });
}

absl::Status SessionLink::end() const {
  const std::lock_guard lock(mutex_);
  return end_;
}

void SessionLink::PassOn(const worker::Report::Download& download) {
  if (account_->memory() == nullptr) return;
  proto::Window& window = account_->memory()->downloads;
  const std::span<const char> bytes = window.At(download.slot(), download.bytes());
  v1::ReplyBatch batch;
  v1::Reply& reply = *batch.add_replies();
  reply.set_command(download.command());
  reply.mutable_data()->set_offset(download.offset());
  reply.mutable_data()->mutable_data()->assign(bytes.data(), bytes.size());
  window.GiveBack(download.slot());
  outbox_->Push(std::move(batch));
}

absl::Status SessionLink::PassOn(v1::ReplyBatch batch) {
  auto& replies = *batch.mutable_replies();
  const auto failed = std::ranges::find_if(
      replies, [](const v1::Reply& reply) { return reply.outcome().kind() == v1::Outcome::FAILED; });
  const bool has_failed = failed != replies.end();
  if (has_failed) Fail(Aborted("{}", failed->outcome().error().message()), failed->command());
  replies.erase(failed, replies.end());
  outbox_->Push(std::move(batch));
  // What follows a failure could claim that later commands succeeded.
  return has_failed ? end() : absl::OkStatus();
}

absl::Status SessionLink::TakeReport() {
  worker::Report report;
  HYB_RETURN_IF_ERROR(channel_.Receive(report, {.max_bytes = kMaxReportBytes}));
  if (report.has_answer()) {
    const std::lock_guard lock(mutex_);
    const absl::Status error = proto::FromProto(report.answer().error());
    answer_ = error.ok() ? absl::StatusOr<std::string>(std::move(*report.mutable_answer()->mutable_data())) : error;
    changed_.notify_all();
  } else if (report.has_span()) {
    if (trace_) trace_->Add(report.span());
  } else if (report.has_working()) {
    supervisor_.NoteWork();
  } else if (report.has_want()) {
    const std::lock_guard lock(want_mutex_);
    if (take_want_) take_want_(report.want());
  } else if (report.has_download()) {
    PassOn(report.download());
  } else {
    reply_wait_.reset();
    return PassOn(std::move(*report.mutable_replies()));
  }
  return absl::OkStatus();
}

absl::Status SessionLink::Pump() {
  for (Spinner spinner;; watch_.Arm()) {
    if (const Spinner::Wait wait(spinner); !wait.Poll([&] { return watch_.Look(); })) watch_.Await();
    const std::lock_guard lock(reader_mutex_);
    if (reading_.ok()) reading_ = TakeReport();
    HYB_RETURN_IF_ERROR(reading_);
  }
}

absl::Status SessionLink::ExplainHangUp() {
  if (executor_->killed()) return Aborted("another context failed in the executor that this one shares with it");
  const std::string how = executor_->process().DescribeEnd();
  if (const std::optional<Launch> launch = RunningLaunch()) {
    SetEnd(Aborted("kernel {} failed: its executor {}", launch->kernel, how), launch->command);
  }
  return Aborted("the context's executor {}", how);
}

// The executor clears a report once it has sent it on, so what is left is of a launch that never ended.
void SessionLink::SalvagePrints(std::uint64_t command) {
  const proto::SessionMemory* memory = account_->memory();
  if (memory == nullptr) return;
  std::multimap<std::uint64_t, std::size_t> in_order;
  for (std::size_t index = 0; index < memory->reports.size(); ++index) {
    // A look at one that was never used would give it memory.
    if (memory->status.reports[index].kernel != 0) in_order.emplace(memory->status.reports[index].order, index);
  }
  for (const auto& [order, index] : in_order) {
    const std::span<const std::byte> report = memory->reports[index];
    abi::ReportHeader header{};
    std::memcpy(&header, report.data(), sizeof(header));
    const auto written =
        report.subspan(sizeof(header), std::min<std::size_t>(header.used_bytes, report.size() - sizeof(header)));
    const std::vector<std::byte> records(written.begin(), written.end());
    std::unique_lock lock(mutex_);
    const auto kernel = kernels_.find(memory->status.reports[index].kernel);
    if (records.empty() || kernel == kernels_.end()) continue;
    const std::string printed = abi::DecodeReport(header, records, kernel->second.report_texts).printed;
    lock.unlock();
    for (std::size_t at = 0; at < printed.size(); at += proto::kChunkBytes) {
      v1::ReplyBatch batch;
      v1::Reply& reply = *batch.add_replies();
      reply.set_command(command);
      reply.set_printed(printed.substr(at, proto::kChunkBytes));
      outbox_->Push(std::move(batch));
    }
  }
}

void SessionLink::Finish(const absl::Status& pumped) {
  const bool hung_up = absl::IsUnavailable(pumped);
  if (!hung_up || end().ok()) Fail(hung_up ? ExplainHangUp() : Aborted("{}", Message(pumped)));
  channel_.Shutdown();
  std::unique_lock lock(mutex_);
  const absl::Status reason = end_;
  const std::uint64_t command = failed_command_;
  lock.unlock();
  if (!absl::IsCancelled(reason)) {
    SalvagePrints(command);
    on_failure_();
    ++(absl::IsDeadlineExceeded(reason) ? meter_.usage().time_limits : meter_.usage().failures);
    Log(Severity::kInfo, "a context failed: " + Message(reason),
        {{"tenant", account_->tenant().name()}, {"device", executor_->device().id()}});
  }
  meter_.Stop();
  account_->Release();
  outbox_->Push(OutcomeBatch(command, v1::Outcome::FAILED, reason));
  lock.lock();
  released_ = true;
  changed_.notify_all();
  lock.unlock();
  supervisor_.Remove(*this);
}

}  // namespace hyb::server
