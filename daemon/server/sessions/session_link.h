// hybd's end of one context's session in an executor.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/socket_watch.h"
#include "base/spinner.h"
#include "daemon/server/commands/operation_sink.h"
#include "daemon/server/sessions/outbox.h"
#include "daemon/server/tenants/tenant.h"
#include "daemon/server/workers/executor.h"

namespace hyb::server {

class Supervisor;
class Trace;

// A thread of its own passes the executor's replies to the outbox. That thread keeps the session, and so its quota
// and its time limits, until the executor has really let go.
class SessionLink final : public OperationSink {
 public:
  struct Parts {
    std::shared_ptr<Executor> executor;
    std::unique_ptr<Account> account;
    std::shared_ptr<Outbox> outbox;
    std::chrono::milliseconds answer_time;
    std::function<void()> on_failure;  // Of the executor or its device.
    std::shared_ptr<Trace> trace;      // Null unless the context is traced.
  };

  static absl::StatusOr<std::shared_ptr<SessionLink>> Open(Supervisor& supervisor, Parts parts);

  // These are for one thread at a time.
  void Post(const worker::Operation& operation) override;
  using OperationSink::Call;
  absl::StatusOr<std::string> Call(const worker::Operation& operation, std::span<const int> descriptors) override;
  absl::StatusOr<Delivery> Expect(const worker::Operation::Expect& kernel) override;
  void Flush() override { Send({}); }
  // As Flush, where the client awaits a reply. If the last one came quickly, this thread polls for it and passes it on.
  void FlushAndListen();

  // Until it is replaced, the session's thread calls `take` for each specialised variant that the executor asks for.
  void OnWant(std::function<void(const worker::Report::Want&)> take);
  // For any thread.
  void AnswerWant(const worker::Load& load) { variants_.Send(load).IgnoreError(); }

  Account& account() const override { return *account_; }
  Executor& executor() const { return *executor_; }
  Trace* trace() const { return trace_.get(); }
  Meter& meter() const { return meter_; }
  // Grows with any new work.
  std::uint64_t activity() const { return flushes_ + account_->status().from_ring; }

  struct Launch {
    std::uint64_t command = 0;
    std::string kernel;
  };

  // One that has its queue, by the executor's word.
  std::optional<Launch> RunningLaunch() const;
  std::string NameOf(std::uint64_t kernel) const;

  // Ends the session for this reason, unless it has ended, and kills the executor.
  void Fail(const absl::Status& reason, std::uint64_t command = 0);
  // The same, but an executor that others share goes on.
  void Close(const absl::Status& reason);
  void WaitUntilReleased(std::chrono::milliseconds limit);

  // Why the session has ended; OK while it has not.
  absl::Status end() const;

 private:
  SessionLink(Supervisor& supervisor, Parts parts, Executor::Sockets sockets, SocketWatch watch);

  void Append(const worker::Operation& operation);
  void Send(std::span<const int> descriptors);
  absl::Status Deliver(std::uint64_t kernel, const worker::Load& load, proto::Channel& channel);
  void FailUnanswered();
  void PassOn(const worker::Report::Download& download);
  absl::Status PassOn(v1::ReplyBatch batch);
  void SetEnd(const absl::Status& reason, std::uint64_t command);
  absl::Status TakeReport();
  absl::Status Pump();
  absl::Status ExplainHangUp();
  void SalvagePrints(std::uint64_t command);
  void Finish(const absl::Status& pumped);

  Supervisor& supervisor_;
  const std::shared_ptr<Executor> executor_;
  const std::unique_ptr<Account> account_;
  mutable Meter meter_{account_->tenant().usage().Of(executor_->device().id()), account_->status()};
  const std::shared_ptr<Outbox> outbox_;
  const std::chrono::milliseconds answer_time_;
  const std::function<void()> on_failure_;
  const std::shared_ptr<Trace> trace_;
  proto::Channel channel_;
  std::string unsent_;  // A worker::Operations, serialised.
  std::atomic<std::uint64_t> flushes_ = 0;

  proto::Channel variants_;
  std::mutex want_mutex_;
  std::function<void(const worker::Report::Want&)> take_want_;

  const SocketWatch watch_;
  std::mutex reader_mutex_;
  absl::Status reading_;  // After an error, nothing more is read.
  Spinner reply_spinner_;
  std::optional<Spinner::Wait> reply_wait_;  // From a FlushAndListen to the next reply.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<absl::StatusOr<std::string>> answer_;
  struct Kernel {
    std::string name;
    std::vector<std::string> report_texts;
  };
  std::map<std::uint64_t, Kernel> kernels_;
  absl::Status end_;
  std::uint64_t failed_command_ = 0;
  bool released_ = false;
};

}  // namespace hyb::server
