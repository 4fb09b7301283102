#include "daemon/server/commands/command_translator.h"

#include <array>

#include "base/command_rules.h"
#include "base/ring/layout.h"

namespace hyb::server {
namespace {

constexpr std::size_t kMaxTickets = 16;
constexpr std::uint64_t kPreparedStepBytes = 512;  // What a step takes in the executor, besides its message.

}  // namespace

CommandTranslator::CommandTranslator(OperationSink& sink, const DeviceInfo& device, const Limits& limits,
                                     ModuleTable& modules, CompileFunction compile)
    : sink_(sink),
      modules_(modules),
      memory_(sink, device),
      loader_(sink, device, modules, memory_, std::move(compile)),
      buffers_("buffer", limits.handles),
      launches_(device, limits, modules, loader_, memory_, buffers_),
      graphs_(limits),
      prepared_("prepared command", limits.handles),
      queues_("queue", proto::kMaxQueues) {
  sink.account().status().most_events = limits.handles;
}

absl::Status CommandTranslator::Start() { return CreateQueue(ClientHandle{0}); }

absl::StatusOr<CommandTranslator::Progress> CommandTranslator::Take(std::uint64_t number, v1::Command& command) {
  absl::StatusOr<Progress> progress = Translate(number, command);
  // The executor may be about to refuse an earlier command, which should be heard of first.
  if (!progress.ok()) Echo().IgnoreError();
  if (has_ring_) {
    worker::Operation operation;
    operation.set_command(number);
    operation.mutable_passed()->set_refused(!progress.ok());
    sink_.Post(operation);
  }
  return progress;
}

absl::StatusOr<CommandTranslator::Progress> CommandTranslator::Translate(std::uint64_t number, v1::Command& command) {
  switch (command.action_case()) {
    case v1::Command::kPrepare: return Prepare(number, command);
    case v1::Command::kOpenRing: HYB_RETURN_IF_ERROR(OpenRing(command.open_ring())); break;
    case v1::Command::kEcho: HYB_RETURN_IF_ERROR(Echo()); return Progress{.answered = true};
    case v1::Command::kAllocate: HYB_RETURN_IF_ERROR(Allocate(command.allocate())); break;
    case v1::Command::kBindVariable: HYB_RETURN_IF_ERROR(BindVariable(command.bind_variable())); break;
    case v1::Command::kRelease: HYB_RETURN_IF_ERROR(Release(command.release())); break;
    case v1::Command::kCreateGraph: HYB_RETURN_IF_ERROR(graphs_.Add(command.create_graph())); break;
    case v1::Command::kCreateQueue:
      HYB_RETURN_IF_ERROR(queues_.CheckFree(ClientHandle{command.create_queue().queue()}));
      HYB_RETURN_IF_ERROR(CreateQueue(ClientHandle{command.create_queue().queue()}));
      break;
    case v1::Command::kLocate: {
      HYB_ASSIGN_OR_RETURN(const BufferPointer buffer, buffers_.Find(ClientHandle{command.locate().buffer()}));
      HYB_ASSIGN_OR_RETURN(const std::uint64_t address, memory_.Locate(*buffer));
      return Progress{.answered = true, .address = address};
    }
    default: HYB_RETURN_IF_ERROR(Enqueue(number, command)); return Progress{.queued = true};
  }
  return Progress();
}

absl::Status CommandTranslator::Echo() {
  worker::Operation operation;
  operation.mutable_echo();
  return sink_.Call(operation).status();
}

void CommandTranslator::PostName(ClientHandle handle, bool of_queue, std::optional<std::uint64_t> own) {
  worker::Operation operation;
  worker::Operation::Name& name = *operation.mutable_name();
  of_queue ? name.set_queue(format_as(handle)) : name.set_buffer(format_as(handle));
  if (own) name.set_own(*own);
  sink_.Post(operation);
}

void CommandTranslator::AddBuffer(ClientHandle handle, BufferPointer buffer) {
  PostName(handle, /*of_queue=*/false, Wire(buffer->id));
  buffers_.Insert(handle, std::move(buffer));
}

absl::StatusOr<CommandTranslator::Progress> CommandTranslator::Prepare(std::uint64_t number,
                                                                       const v1::Command& command) {
  const v1::Prepare& request = command.prepare();
  HYB_RETURN_IF_ERROR(prepared_.CheckFree(ClientHandle{request.prepared()}));
  HYB_ASSIGN_OR_RETURN(const std::uint32_t queue, queues_.Find(ClientHandle{command.queue()}));
  worker::Operation operation;
  operation.set_queue(queue);
  worker::Operation::Prepare& prepared = *operation.mutable_prepare();
  prepared.set_prepared(request.prepared());
  Plan plan(0, queue);
  HYB_RETURN_IF_ERROR(request.has_replay()
                          ? TranslateReplay(request.replay(), plan)
                          : launches_.Translate(request.launch(), Arguments(), plan, prepared.mutable_recipe()));
  plan.CopyTo(prepared);
  const std::uint64_t bytes = prepared.SpaceUsedLong() + kPreparedStepBytes * prepared.steps_size();
  if (bytes > GraphTable::kMaxBytes - prepared_bytes_) {
    return ResourceExhausted("a context's prepared commands may take {} bytes; they take {}, and this one {} more",
                             GraphTable::kMaxBytes, prepared_bytes_, bytes);
  }
  prepared_bytes_ += bytes;
  prepared_.Insert(ClientHandle{request.prepared()}, bytes);
  // The executor must have it before the client hears of that, and puts a repeat on the ring.
  HYB_RETURN_IF_ERROR(sink_.Call(operation).status());
  if (!plan.misses_code()) return Progress();
  Plan verification(number, queue);
  verification.Add().set_verify(request.prepared());
  verification.Post(sink_, command);
  return Progress{.queued = true};
}

absl::Status CommandTranslator::OpenRing(const v1::OpenRing& request) {
  if (!ring_ticket_ || ring_ticket_->id() != request.ticket()) return NotFound("the context has no such ticket");
  const Descriptor file = std::exchange(ring_ticket_, nullptr)->Redeem();
  if (request.version() != ring::kVersion) {
    return Unimplemented("this server has version {} of the ring, not {}", ring::kVersion, request.version());
  }
  if (!file.valid()) return InvalidArgument("no memfd has arrived for the ticket");
  worker::Operation operation;
  operation.mutable_open_ring();
  HYB_RETURN_IF_ERROR(sink_.Call(operation, std::array{file.get()}).status());
  has_ring_ = true;
  return absl::OkStatus();
}

absl::Status CommandTranslator::Allocate(const v1::Allocate& request) {
  HYB_RETURN_IF_ERROR(buffers_.CheckFree(ClientHandle{request.buffer()}));
  HYB_ASSIGN_OR_RETURN(BufferPointer buffer,
                       request.ticket().empty() ? memory_.Allocate(request.bytes()) : Share(request));
  AddBuffer(ClientHandle{request.buffer()}, std::move(buffer));
  return absl::OkStatus();
}

void CommandTranslator::AddTicket(std::unique_ptr<TicketDesk::Ticket> ticket) {
  if (tickets_.size() == kMaxTickets) tickets_.pop_front();
  tickets_.push_back(std::move(ticket));
}

absl::StatusOr<BufferPointer> CommandTranslator::Share(const v1::Allocate& request) {
  const auto ticket = std::ranges::find(tickets_, request.ticket(), &TicketDesk::Ticket::id);
  if (ticket == tickets_.end()) return NotFound("the context has no such ticket");
  const Descriptor file = (*ticket)->Redeem();
  tickets_.erase(ticket);
  if (!file.valid()) return InvalidArgument("no memfd has arrived for the ticket");
  return memory_.Share(request.bytes(), file, request.staging());
}

absl::Status CommandTranslator::BindVariable(const v1::BindVariable& request) {
  HYB_RETURN_IF_ERROR(buffers_.CheckFree(ClientHandle{request.buffer()}));
  HYB_ASSIGN_OR_RETURN(BufferPointer buffer, loader_.LoadVariable(request.module(), request.name()));
  AddBuffer(ClientHandle{request.buffer()}, std::move(buffer));
  return absl::OkStatus();
}

// A released queue stays in the executor, where it ends its work and then serves as a new one.
absl::Status CommandTranslator::CreateQueue(ClientHandle handle) {
  if (idle_queues_.empty()) {
    worker::Operation operation;
    operation.mutable_create_queue()->set_queue(queue_count_);
    HYB_RETURN_IF_ERROR(sink_.Call(operation).status());
    idle_queues_.push_back(queue_count_++);
  }
  queues_.Insert(handle, idle_queues_.back());
  PostName(handle, /*of_queue=*/true, idle_queues_.back());
  idle_queues_.pop_back();
  return absl::OkStatus();
}

absl::Status CommandTranslator::Release(const v1::Release& request) {
  switch (request.handle_case()) {
    case v1::Release::kBuffer:
      PostName(ClientHandle{request.buffer()}, /*of_queue=*/false, std::nullopt);
      return buffers_.Take(ClientHandle{request.buffer()}).status();
    case v1::Release::kQueue: {
      if (request.queue() == 0) return InvalidArgument("queue 0 cannot be released");
      HYB_ASSIGN_OR_RETURN(const std::uint32_t index, queues_.Take(ClientHandle{request.queue()}));
      idle_queues_.push_back(index);
      PostName(ClientHandle{request.queue()}, /*of_queue=*/true, std::nullopt);
      return absl::OkStatus();
    }
    case v1::Release::kEvent: {
      worker::Operation operation;
      operation.mutable_release()->set_event(request.event());
      sink_.Post(operation);
      return absl::OkStatus();
    }
    case v1::Release::kPrepared: {
      HYB_ASSIGN_OR_RETURN(const std::uint64_t bytes, prepared_.Take(ClientHandle{request.prepared()}));
      prepared_bytes_ -= bytes;
      worker::Operation operation;
      operation.mutable_release()->set_prepared(request.prepared());
      sink_.Post(operation);
      return absl::OkStatus();
    }
    case v1::Release::kGraph: return graphs_.Remove(ClientHandle{request.graph()});
    case v1::Release::kModule: loader_.Unload(request.module()); return modules_.Remove(request.module());
    default: return InvalidArgument("the release names no handle");
  }
}

absl::Status CommandTranslator::Enqueue(std::uint64_t number, v1::Command& command) {
  HYB_ASSIGN_OR_RETURN(const std::uint32_t queue, queues_.Find(ClientHandle{command.queue()}));
  // A client that is at its quota must still be able to wait for its work.
  if (!command.has_synchronize()) HYB_RETURN_IF_ERROR(sink_.account().CheckQueueQuota());
  Plan plan(number, queue);
  HYB_RETURN_IF_ERROR(TranslateQueued(command, plan));
  plan.Post(sink_, command);
  return absl::OkStatus();
}

absl::StatusOr<ExecutorHandle> CommandTranslator::FindRange(ClientHandle buffer, std::uint64_t offset,
                                                            std::uint64_t bytes) const {
  HYB_ASSIGN_OR_RETURN(const BufferPointer found, buffers_.Find(buffer));
  HYB_RETURN_IF_ERROR(CheckRange(format_as(buffer), found->bytes, offset, bytes));
  return found->id;
}

absl::Status CommandTranslator::TranslateQueued(v1::Command& command, Plan& plan) {
  switch (command.action_case()) {
    case v1::Command::kWrite: return TranslateWrite(*command.mutable_write(), plan.Add());
    case v1::Command::kRead: {
      v1::Read& read = *plan.Add().mutable_read() = command.read();
      HYB_ASSIGN_OR_RETURN(const ExecutorHandle id,
                           FindRange(ClientHandle{read.buffer()}, read.offset(), read.bytes()));
      read.set_buffer(Wire(id));
      return absl::OkStatus();
    }
    case v1::Command::kReplay: {
      Plan steps(0, plan.queue());
      HYB_RETURN_IF_ERROR(TranslateReplay(command.replay(), steps));
      steps.CopyTo(*plan.Add().mutable_replay());
      return absl::OkStatus();
    }
    // The executor checks these three, since the ring brings them too.
    case v1::Command::kRecordEvent:
      *plan.Add().mutable_record_event() = command.record_event();
      return absl::OkStatus();
    case v1::Command::kWaitEvent: *plan.Add().mutable_wait_event() = command.wait_event(); return absl::OkStatus();
    case v1::Command::kRepeat: *plan.Add().mutable_repeat() = command.repeat(); return absl::OkStatus();
    case v1::Command::kSynchronize: plan.Add().mutable_synchronize(); return absl::OkStatus();
    default: return TranslateStep(command, Arguments(), plan);
  }
}

absl::Status CommandTranslator::TranslateStep(const v1::Command& step, const Arguments& inputs, Plan& plan) {
  switch (step.action_case()) {
    case v1::Command::kLaunch: return launches_.Translate(step.launch(), inputs, plan);
    case v1::Command::kCopy: return TranslateCopy(step.copy(), plan.Add());
    case v1::Command::kFill: return TranslateFill(step.fill(), plan.Add());
    default: return Unimplemented("the command has no action that this server knows");
  }
}

absl::Status CommandTranslator::TranslateReplay(const v1::Replay& request, Plan& plan) {
  HYB_ASSIGN_OR_RETURN(const std::shared_ptr<const Graph> graph, graphs_.Find(request));
  for (int at = 0; at < graph->steps.size(); ++at) {
    const absl::Status status = TranslateStep(graph->steps[at], request.inputs(), plan);
    if (!status.ok()) return Annotate(status, fmt::format("step {} of the graph", at + 1));
    if (plan.argument_bytes() > GraphTable::kMaxBytes) {
      return ResourceExhausted("the arguments of a graph's launches may take {} bytes in all", GraphTable::kMaxBytes);
    }
  }
  return absl::OkStatus();
}

absl::Status CommandTranslator::TranslateWrite(v1::Write& request, worker::Operation& operation) const {
  const std::string& data = request.data();
  HYB_ASSIGN_OR_RETURN(const ExecutorHandle id,
                       FindRange(ClientHandle{request.buffer()}, request.offset(), data.size()));
  proto::SessionMemory* const memory = sink_.account().memory();
  const bool suits =
      memory != nullptr && data.size() >= proto::Window::kSmallestBytes && data.size() <= proto::Window::kSlotBytes;
  // A queue that is held up may have all the slots, and must not hold up the others.
  if (const std::optional<std::uint32_t> slot = suits ? memory->uploads.TryTake() : std::nullopt) {
    data.copy(memory->uploads.At(*slot, data.size()).data(), data.size());
    worker::Operation::Upload& upload = *operation.mutable_upload();
    upload.set_buffer(Wire(id));
    upload.set_offset(request.offset());
    upload.set_slot(*slot);
    upload.set_bytes(data.size());
  } else {
    v1::Write& write = *operation.mutable_write();
    write.set_buffer(Wire(id));
    write.set_offset(request.offset());
    write.set_data(std::move(*request.mutable_data()));
  }
  return absl::OkStatus();
}

absl::Status CommandTranslator::TranslateCopy(const v1::Copy& request, worker::Operation& operation) const {
  HYB_ASSIGN_OR_RETURN(const ExecutorHandle from,
                       FindRange(ClientHandle{request.from_buffer()}, request.from_offset(), request.bytes()));
  HYB_ASSIGN_OR_RETURN(const ExecutorHandle to,
                       FindRange(ClientHandle{request.to_buffer()}, request.to_offset(), request.bytes()));
  if (from == to) HYB_RETURN_IF_ERROR(CheckApart(request.from_offset(), request.to_offset(), request.bytes()));
  v1::Copy& copy = *operation.mutable_copy() = request;
  copy.set_from_buffer(Wire(from));
  copy.set_to_buffer(Wire(to));
  return absl::OkStatus();
}

absl::Status CommandTranslator::TranslateFill(const v1::Fill& request, worker::Operation& operation) const {
  HYB_ASSIGN_OR_RETURN(const ExecutorHandle id,
                       FindRange(ClientHandle{request.buffer()}, request.offset(), request.bytes()));
  HYB_RETURN_IF_ERROR(CheckPattern(request.pattern().size(), request.offset(), request.bytes()));
  (*operation.mutable_fill() = request).set_buffer(Wire(id));
  return absl::OkStatus();
}

}  // namespace hyb::server
