// Checks a client's commands, and turns them into an executor's operations.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "daemon/server/commands/graph_table.h"
#include "daemon/server/commands/launch_translator.h"
#include "daemon/server/commands/ticket_desk.h"
#include "hyb/v1/command.pb.h"

namespace hyb::server {

// For one thread at a time. An executor trusts what comes out: every handle of hybd's exists, and every range fits.
class CommandTranslator {
 public:
  struct Progress {
    bool queued = false;        // The executor reports its outcome. Else nothing more will be heard of it.
    bool answered = false;      // Even if the client has not asked for that.
    std::uint64_t address = 0;  // Of a Locate.
  };

  CommandTranslator(OperationSink& sink, const DeviceInfo& device, const Limits& limits, ModuleTable& modules,
                    CompileFunction compile);

  // Creates queue 0.
  absl::Status Start();

  // An error is a refusal. The command's data is moved out of it.
  absl::StatusOr<Progress> Take(std::uint64_t number, v1::Command& command);

  ModuleLoader& loader() { return loader_; }

  void AddTicket(std::unique_ptr<TicketDesk::Ticket> ticket);
  void SetRingTicket(std::unique_ptr<TicketDesk::Ticket> ticket) { ring_ticket_ = std::move(ticket); }

  // The executor's handle of a buffer that has this range.
  absl::StatusOr<ExecutorHandle> FindRange(ClientHandle buffer, std::uint64_t offset, std::uint64_t bytes) const;

 private:
  absl::StatusOr<Progress> Translate(std::uint64_t number, v1::Command& command);
  absl::Status Echo();
  void AddBuffer(ClientHandle handle, BufferPointer buffer);
  void PostName(ClientHandle handle, bool of_queue, std::optional<std::uint64_t> own);
  absl::StatusOr<Progress> Prepare(std::uint64_t number, const v1::Command& command);
  absl::Status OpenRing(const v1::OpenRing& request);
  absl::Status Allocate(const v1::Allocate& request);
  absl::StatusOr<BufferPointer> Share(const v1::Allocate& request);
  absl::Status BindVariable(const v1::BindVariable& request);
  absl::Status CreateQueue(ClientHandle handle);
  absl::Status Release(const v1::Release& request);
  absl::Status Enqueue(std::uint64_t number, v1::Command& command);
  absl::Status TranslateQueued(v1::Command& command, Plan& plan);
  absl::Status TranslateStep(const v1::Command& step, const Arguments& inputs, Plan& plan);
  absl::Status TranslateReplay(const v1::Replay& request, Plan& plan);
  absl::Status TranslateWrite(v1::Write& request, worker::Operation& operation) const;
  absl::Status TranslateCopy(const v1::Copy& request, worker::Operation& operation) const;
  absl::Status TranslateFill(const v1::Fill& request, worker::Operation& operation) const;

  OperationSink& sink_;
  ModuleTable& modules_;
  DeviceMemory memory_;
  ModuleLoader loader_;
  HandleTable<BufferPointer> buffers_;
  LaunchTranslator launches_;
  GraphTable graphs_;
  std::deque<std::unique_ptr<TicketDesk::Ticket>> tickets_;
  std::unique_ptr<TicketDesk::Ticket> ring_ticket_;
  bool has_ring_ = false;
  HandleTable<std::uint64_t> prepared_;  // With the bytes that each takes in the executor.
  std::uint64_t prepared_bytes_ = 0;
  HandleTable<std::uint32_t> queues_;  // With the executor's index.
  std::vector<std::uint32_t> idle_queues_;
  std::uint32_t queue_count_ = 0;
};

}  // namespace hyb::server
