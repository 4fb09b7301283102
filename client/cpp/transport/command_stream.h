// A context's Execute stream: batching, replies, and resuming after a broken connection.
//
// Whichever thread waits drives gRPC's completion queue itself, so a launch and its wait leave in one message and the
// answer comes back with no hand-off between threads. A background thread does that only while nobody waits.
#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/grpcpp.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>

#include "base/spinner.h"
#include "client/cpp/connect/connection.h"
#include "client/cpp/transport/backlog.h"
#include "client/cpp/transport/refusals.h"
#include "hyb/connect.h"
#include "hyb/error.h"

namespace hyb::inline client::detail {

// What the server has said of one command. The stream's lock guards it until Await has returned.
struct Answer {
  std::span<std::byte> destination;  // Of a Read.
  bool left_to_others = false;       // Its refusal is for its thread's next Await to throw.
  bool done = false;
  std::optional<Error> refusal;
  std::chrono::nanoseconds device_time{0};
  std::chrono::nanoseconds event_time{0};
  std::uint64_t address = 0;
};

class CommandStream {
 public:
  // Must not outlive `connection`.
  CommandStream(const Connection& connection, const v1::Context& context, PrintSink print);
  ~CommandStream();

  // Queues a command, after waiting for room. If it is refused, the next Await throws.
  void Submit(v1::Command command);
  // Queues a command that is to be answered. After a Read, Await must follow while `destination` lives.
  std::shared_ptr<const Answer> Ask(v1::Command command, std::span<std::byte> destination = {});
  // As Submit, but its end can be waited for with AwaitQuietly.
  std::shared_ptr<const Answer> Track(v1::Command command);
  // As Ask, for destructors: never waits, and does not throw if the context has ended.
  std::shared_ptr<const Answer> Post(v1::Command command);

  // Sends what is queued now, rather than with what may follow.
  void Flush();
  // The same, unless the commands up to this one have been sent.
  void FlushUpTo(std::uint64_t command);
  // The last command that one of the calling thread's on the ring must follow. Nothing but a wait needs to follow a
  // release.
  std::uint64_t Fence(bool behind_releases);

  // Waits for `answer`. Throws the context's end, else this thread's first unreported refusal, else the answer's own.
  void Await(const Answer& answer);
  // Throws only the context's end.
  void AwaitQuietly(const Answer& answer);
  void ThrowOwnRefusal();
  // Throws a refusal that another thread has yet to learn of, unless this has thrown it before.
  void ThrowAnyRefusal();
  bool IsDone(const Answer& answer);

  // Why the context has ended, if that is known.
  std::optional<Error> end();
  // Ends the stream, if it has not ended already, and fails all waits.
  void End(const Error& reason);
  // Called under the stream's lock.
  void OnEnd(std::function<void()> call);

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;
  class Waiter;
  enum class Step : std::uintptr_t { kStart = 1, kRead, kWrite, kFinish, kRetry };

  // One Execute call. It is finished only once none of its operations is under way.
  struct Call {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::CommandBatch, v1::ReplyBatch>> stream;
    v1::ReplyBatch incoming;
    grpc::Status status;
    std::optional<Clock::time_point> started;
    bool introduced = false;  // Has named its context.
    bool reading = false;
    bool read_due = false;  // Its read is yet to be started.
    bool writing = false;
    bool broken = false;
  };

  Lock Enter();
  static void* Tag(Step step) { return reinterpret_cast<void*>(step); }

  std::shared_ptr<const Answer> Enqueue(v1::Command command, std::shared_ptr<Answer> answer);
  void AwaitRoom(Lock& lock);
  template <typename Condition>
  void WaitUntil(Lock& lock, Condition condition);
  void Tend();
  bool Drive(Lock& lock, bool block);

  void Open();
  void Advance(Step step, bool ok);
  void Send();
  void Receive(const v1::ReplyBatch& batch);
  void Settle(const v1::Reply& reply);
  void ResumeOrEnd();
  void EndLocked(const Error& reason);

  const Connection& connection_;
  v1::Compute::Stub stub_;
  const std::string context_id_;
  const std::chrono::milliseconds linger_;
  const PrintSink print_;

  std::mutex mutex_;
  std::condition_variable progress_;  // For waiters while another thread drives.
  std::condition_variable tender_wake_;
  grpc::CompletionQueue completions_;
  std::unique_ptr<Call> call_;
  std::unique_ptr<grpc::Alarm> retry_;  // Set between a broken call and the next.
  std::optional<Clock::time_point> broken_since_;

  Backlog backlog_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Answer>> awaited_;
  std::uint64_t replies_received_ = 0;
  std::size_t unreported_reply_bytes_ = 0;
  Refusals refusals_;
  std::optional<Error> end_;
  std::function<void()> on_end_;
  std::uint64_t last_ordered_ = 0;
  std::atomic<std::uint64_t> last_sent_ = 0;

  std::uint64_t activity_ = 0;  // Counts callers' submissions and waits.
  int waiters_ = 0;
  Spinner spinner_;
  bool driving_ = false;
  enum class Tender : std::uint8_t { kTicking, kParked, kDriving } tender_state_ = Tender::kTicking;
  std::thread tender_;
};

}  // namespace hyb::inline client::detail
