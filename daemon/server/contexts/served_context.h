// One tenant's modules, buffers, queues and events on one device.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include "daemon/server/commands/command_translator.h"
#include "daemon/server/contexts/runtime.h"

namespace hyb::server {

struct ContextOptions {
  bool traced = false;
  bool specializes_at_once = false;
};

// Thread-safe. Destroying it frees all that it owns.
class ServedContext {
 public:
  static absl::StatusOr<std::shared_ptr<ServedContext>> Open(Runtime& runtime, const std::shared_ptr<Tenant>& tenant,
                                                             std::string_view device, ContextOptions options = {});
  ~ServedContext();

  const DeviceInfo& device() const { return session_->executor().device(); }
  const SessionLink& session() const { return *session_; }
  Outbox& outbox() { return *outbox_; }

  // `patience` says when the caller has given up.
  absl::StatusOr<v1::Module> Compile(const v1::Source& source, const std::string& entry,
                                     const proto::Channel::Patience& patience);
  absl::StatusOr<v1::GetKernelResponse> GetKernel(std::uint64_t module, const std::string& entry,
                                                  const proto::Channel::Patience& patience);

  absl::StatusOr<v1::EmitCodeResponse> EmitCode(const v1::EmitCodeRequest& request,
                                                const proto::Channel::Patience& patience);
  absl::StatusOr<v1::Resources> GetResources(const v1::GetResourcesRequest& request);
  absl::StatusOr<v1::Trace> GetTrace() const;

  // Takes the batch's new commands. An error is one of the stream: a command's own goes to the outbox.
  absl::Status Submit(v1::CommandBatch& batch);
  // Waits until all that has been submitted is done, and its replies are in the outbox.
  absl::Status FinishCommands(const proto::Channel::Patience& patience);

  absl::StatusOr<std::string> IssueTicket();
  absl::StatusOr<std::string> IssueRingTicket();

  // For copies between contexts, which go round the queues. The first checks a range, and waits for the queues.
  absl::Status PrepareCopy(std::uint64_t buffer, std::uint64_t offset, std::uint64_t bytes);
  absl::StatusOr<std::string> Fetch(std::uint64_t buffer, std::uint64_t offset, std::uint64_t bytes);
  absl::Status Store(std::uint64_t buffer, std::uint64_t offset, std::string data);

  // Why the context has ended; OK while it has not.
  absl::Status end() const { return session_->end(); }

  // Stops its work, and waits a moment for the executor to let go and for the client to hear `reason`.
  void Close(const absl::Status& reason);
  // Stops its work and cancels its stream, without waiting.
  void Abandon(const absl::Status& reason);

 private:
  ServedContext(Runtime& runtime, std::shared_ptr<SessionLink> session, std::shared_ptr<Outbox> outbox);

  CompileFunction Compiler(proto::Channel::Patience patience);
  void AnswerWant(const worker::Load& load);

  Runtime& runtime_;
  const std::shared_ptr<SessionLink> session_;
  const std::shared_ptr<Outbox> outbox_;
  ModuleTable modules_;

  std::mutex submit_mutex_;
  CommandTranslator translator_;
  std::uint64_t commands_taken_ = 0;
  std::uint64_t unacknowledged_bytes_ = 0;
};

}  // namespace hyb::server
