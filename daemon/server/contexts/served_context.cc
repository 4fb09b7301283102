#include "daemon/server/contexts/served_context.h"

#include <unistd.h>

#include <thread>

#include "daemon/server/sessions/trace.h"
#include "daemon/server/settings/log.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

// A client hears what was taken after 1 MiB or 256 commands, whichever comes first.
constexpr std::uint64_t kAcknowledgeBytes = 1 << 20;
constexpr std::uint64_t kCommandBytes = kAcknowledgeBytes / 256;
constexpr auto kReleaseWait = std::chrono::seconds(2);

}  // namespace

absl::StatusOr<std::shared_ptr<ServedContext>> ServedContext::Open(Runtime& runtime,
                                                                   const std::shared_ptr<Tenant>& tenant,
                                                                   std::string_view device, ContextOptions options) {
  const auto hold = runtime.drain.Hold();
  HYB_RETURN_IF_ERROR(runtime.drain.Admit());
  HYB_ASSIGN_OR_RETURN(const DeviceAddress address, runtime.devices.Resolve(device));
  const auto outbox = std::make_shared<Outbox>();
  SessionLink::Parts parts{.outbox = outbox,
                           .answer_time = runtime.limits.compile_time,
                           .on_failure = [&runtime, address] { runtime.health.Suspect(address); }};
  if (options.traced) parts.trace = std::make_shared<Trace>(address.id());
  HYB_ASSIGN_OR_RETURN(parts.account, Account::Open(tenant, address.id()));
  const bool at_once = options.specializes_at_once && runtime.specializing != proto::Specializing::kNever;
  parts.account->status().specializing = at_once ? proto::Specializing::kAlways : runtime.specializing;
  absl::StatusOr<std::shared_ptr<Executor>> executor = runtime.executors.Acquire(*tenant, address);
  if (!executor.ok()) parts.on_failure();
  HYB_ASSIGN_OR_RETURN(parts.executor, std::move(executor));
  if (const DeviceInfo& info = parts.executor->device(); info.kind == DeviceKind::kCpu || info.software) {
    runtime.host_memory.Limit(info.kind == DeviceKind::kCpu ? info.memory_bytes
                                                            : sysconf(_SC_PHYS_PAGES) * getpagesize());
    parts.account->DrawOn(runtime.host_memory);
  }
  HYB_ASSIGN_OR_RETURN(std::shared_ptr<SessionLink> session, SessionLink::Open(runtime.supervisor, std::move(parts)));
  std::shared_ptr<ServedContext> context(new ServedContext(runtime, std::move(session), outbox));
  HYB_RETURN_IF_ERROR(context->translator_.Start());
  return context;
}

ServedContext::ServedContext(Runtime& runtime, std::shared_ptr<SessionLink> session, std::shared_ptr<Outbox> outbox)
    : runtime_(runtime),
      session_(std::move(session)),
      outbox_(std::move(outbox)),
      modules_(device().kind, runtime.limits),
      translator_(*session_, device(), runtime.limits, modules_, Compiler(nullptr)) {
  session_->OnWant([this](const worker::Report::Want& want) {
    translator_.loader().variant_maker().Take(want, [this](const worker::Load& load) { AnswerWant(load); });
  });
}

ServedContext::~ServedContext() {
  Abandon(Cancelled("the context was closed"));
  session_->OnWant(nullptr);
}

// No launch needs the variant, so a compiler's fault would pass unseen.
void ServedContext::AnswerWant(const worker::Load& load) {
  if (const absl::Status error = proto::FromProto(load.error()); absl::IsInternal(error)) {
    const absl::Status fault = Annotate(error, "a specialised variant");
    Log(Severity::kWarning, Message(fault), {{"tenant", session_->account().tenant().name()}});
    if (runtime_.specializing == proto::Specializing::kAlways) session_->Fail(fault);
  }
  session_->AnswerWant(load);
}

void ServedContext::Abandon(const absl::Status& reason) {
  session_->Close(reason);
  outbox_->Close();
}

void ServedContext::Close(const absl::Status& reason) {
  session_->Close(reason);
  session_->WaitUntilReleased(kReleaseWait);
}

CompileFunction ServedContext::Compiler(proto::Channel::Patience patience) {
  return [this, patience = std::move(patience)](CompileRequest request) {
    const auto hold = runtime_.drain.Hold();
    const std::string name = Trace::NameOf(request);
    const Trace::Clock::time_point start = Trace::Clock::now();
    auto result =
        runtime_.compilers.Compile(session_->account().tenant(), session_->meter().usage(), std::move(request), [&] {
          HYB_RETURN_IF_ERROR(end());
          return patience ? patience() : absl::OkStatus();
        });
    if (Trace* const trace = session_->trace(); trace != nullptr && !absl::IsUnavailable(result.status())) {
      trace->AddCompile(name, start);
    }
    return result;
  };
}

absl::StatusOr<v1::Module> ServedContext::Compile(const v1::Source& source, const std::string& entry,
                                                  const proto::Channel::Patience& patience) {
  HYB_RETURN_IF_ERROR(end());
  return modules_.Add(source, entry, Compiler(patience));
}

absl::StatusOr<v1::GetKernelResponse> ServedContext::GetKernel(std::uint64_t module, const std::string& entry,
                                                               const proto::Channel::Patience& patience) {
  HYB_RETURN_IF_ERROR(end());
  return modules_.GetKernel(module, entry, Compiler(patience));
}

absl::StatusOr<v1::EmitCodeResponse> ServedContext::EmitCode(const v1::EmitCodeRequest& request,
                                                             const proto::Channel::Patience& patience) {
  HYB_RETURN_IF_ERROR(end());
  if (request.format() == v1::CODE_FORMAT_UNSPECIFIED || !v1::CodeFormat_IsValid(request.format())) {
    return InvalidArgument("the request names no format that this server knows");
  }
  HYB_ASSIGN_OR_RETURN(const std::shared_ptr<const KernelRecord> kernel, modules_.FindKernel(request.kernel()));
  HYB_ASSIGN_OR_RETURN(const CheckedShape shape, CheckShape(request.shape(), kernel->signature, device(), nullptr));
  const CompileFunction compile = Compiler(patience);
  KernelRecord emitted = *kernel;
  if (request.format() == v1::CODE_FORMAT_PTX && device().kind != DeviceKind::kCuda) {
    HYB_ASSIGN_OR_RETURN(emitted.analysis,
                         compile(AnalyzeRequest(*kernel->source, kernel->signature.name, DeviceKind::kCuda)));
    if (emitted.analysis->analysis().entries().empty()) return Internal("the compiler found no kernel");
    emitted.entry = 0;
  }
  CompileRequest generate = GenerateRequest(emitted, shape, device());
  generate.job.mutable_generate()->set_emit(request.format());
  HYB_ASSIGN_OR_RETURN(const CompileCache::Result result, compile(std::move(generate)));
  v1::EmitCodeResponse response;
  response.set_code(result->code().image());
  return response;
}

absl::StatusOr<v1::Resources> ServedContext::GetResources(const v1::GetResourcesRequest& request) {
  HYB_RETURN_IF_ERROR(end());
  v1::LaunchShape one_block = request.shape();
  one_block.clear_extent();
  one_block.clear_cluster();
  std::unique_lock lock(submit_mutex_);
  HYB_ASSIGN_OR_RETURN(const std::shared_ptr<const KernelRecord> kernel, modules_.FindKernel(request.kernel()));
  HYB_ASSIGN_OR_RETURN(const CheckedShape shape, CheckShape(one_block, kernel->signature, device(), nullptr));
  HYB_ASSIGN_OR_RETURN(const ModuleLoader::Code code, translator_.loader().LoadCode(*kernel, shape));
  lock.unlock();
  HYB_ASSIGN_OR_RETURN(const std::uint32_t shared_bytes, code.CheckLaunch(*kernel, shape, device()));
  lock.lock();
  HYB_RETURN_IF_ERROR(modules_.FindKernel(request.kernel()).status());  // Its module may have been released meanwhile.
  worker::Operation operation;
  operation.mutable_measure()->set_kernel(Wire(code.id));
  *operation.mutable_measure()->mutable_block() = proto::ToProto(shape.block);
  operation.mutable_measure()->set_shared_bytes(shape.shared_bytes);
  HYB_ASSIGN_OR_RETURN(const std::string answer, session_->Call(operation));
  v1::Resources resources;
  if (!resources.ParseFromString(answer)) return Internal("the executor's answer is malformed");
  *resources.mutable_block() = proto::ToProto(shape.block);
  resources.set_shared_bytes(shared_bytes);
  return resources;
}

absl::StatusOr<v1::Trace> ServedContext::GetTrace() const {
  if (session_->trace() == nullptr) return FailedPrecondition("the context was not opened with the option 'trace'");
  return session_->trace()->Events();
}

absl::StatusOr<std::string> ServedContext::IssueTicket() {
  HYB_ASSIGN_OR_RETURN(std::unique_ptr<TicketDesk::Ticket> ticket, runtime_.tickets.Issue());
  std::string id = ticket->id();
  const std::lock_guard lock(submit_mutex_);
  translator_.AddTicket(std::move(ticket));
  return id;
}

absl::StatusOr<std::string> ServedContext::IssueRingTicket() {
  HYB_ASSIGN_OR_RETURN(std::unique_ptr<TicketDesk::Ticket> ticket, runtime_.tickets.Issue());
  std::string id = ticket->id();
  const std::lock_guard lock(submit_mutex_);
  translator_.SetRingTicket(std::move(ticket));
  return id;
}

absl::Status ServedContext::PrepareCopy(std::uint64_t buffer, std::uint64_t offset, std::uint64_t bytes) {
  const std::lock_guard lock(submit_mutex_);
  HYB_RETURN_IF_ERROR(translator_.FindRange(ClientHandle{buffer}, offset, bytes).status());
  return session_->Drain();
}

absl::StatusOr<std::string> ServedContext::Fetch(std::uint64_t buffer, std::uint64_t offset, std::uint64_t bytes) {
  const std::lock_guard lock(submit_mutex_);
  HYB_ASSIGN_OR_RETURN(const ExecutorHandle id, translator_.FindRange(ClientHandle{buffer}, offset, bytes));
  worker::Operation operation;
  operation.mutable_fetch()->set_buffer(Wire(id));
  operation.mutable_fetch()->set_offset(offset);
  operation.mutable_fetch()->set_bytes(bytes);
  HYB_ASSIGN_OR_RETURN(std::string data, session_->Call(operation));
  if (data.size() != bytes) return Internal("the executor sent {} bytes instead of {}", data.size(), bytes);
  return data;
}

absl::Status ServedContext::Store(std::uint64_t buffer, std::uint64_t offset, std::string data) {
  const std::lock_guard lock(submit_mutex_);
  HYB_ASSIGN_OR_RETURN(const ExecutorHandle id, translator_.FindRange(ClientHandle{buffer}, offset, data.size()));
  worker::Operation operation;
  operation.mutable_store()->set_buffer(Wire(id));
  operation.mutable_store()->set_offset(offset);
  operation.mutable_store()->set_data(std::move(data));
  return session_->Call(operation).status();
}

absl::Status ServedContext::FinishCommands(const proto::Channel::Patience& patience) {
  // Not under the lock, which a stream that takes over from this one would need.
  while (end().ok() && session_->account().queued_commands() > 0) {
    HYB_RETURN_IF_ERROR(patience());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  HYB_RETURN_IF_ERROR(patience());
  const std::lock_guard lock(submit_mutex_);
  // Its answer follows the last reply.
  if (!end().ok() || !session_->Drain().ok()) session_->WaitUntilReleased(kReleaseWait);
  outbox_->SendAcknowledgement();
  return end();
}

absl::Status ServedContext::Submit(v1::CommandBatch& batch) {
  const auto count = static_cast<std::uint64_t>(batch.commands_size());
  if (count > runtime_.limits.batch_commands) {
    return InvalidArgument("the batch has {} commands; the limit is {}", count, runtime_.limits.batch_commands);
  }
  outbox_->Forget(batch.replies_received());
  if (count == 0) return end();
  const std::lock_guard lock(submit_mutex_);
  const std::uint64_t first = batch.first_command();
  if (first == 0 || first > commands_taken_ + 1) {
    return InvalidArgument("the batch starts at command {}, but the next one is {}", first, commands_taken_ + 1);
  }
  bool awaited = false;
  for (std::uint64_t at = commands_taken_ + 1 - first; at < count && end().ok(); ++at) {
    v1::Command& command = *batch.mutable_commands(static_cast<int>(at));
    unacknowledged_bytes_ += kCommandBytes + command.write().data().size();
    outbox_->SetCommandsTaken(++commands_taken_);
    const absl::StatusOr<CommandTranslator::Progress> progress = translator_.Take(commands_taken_, command);
    awaited = command.notify() && progress.ok() && progress->queued;
    if (!progress.ok()) {
      if (end().ok()) outbox_->Push(OutcomeBatch(commands_taken_, v1::Outcome::REFUSED, progress.status()));
    } else if (!progress->queued && (command.notify() || progress->answered)) {
      v1::ReplyBatch answer = OutcomeBatch(commands_taken_, v1::Outcome::SUCCEEDED, absl::OkStatus());
      answer.mutable_replies(0)->mutable_outcome()->set_address(progress->address);
      outbox_->Push(std::move(answer));
    }
  }
  awaited ? session_->FlushAndListen() : session_->Flush();
  if (unacknowledged_bytes_ >= kAcknowledgeBytes) {
    unacknowledged_bytes_ = 0;
    outbox_->SendAcknowledgement();
  }
  if (absl::Status ended = end(); !ended.ok()) {
    session_->WaitUntilReleased(kReleaseWait);  // The last replies come before the stream's end.
    return ended;
  }
  return absl::OkStatus();
}

}  // namespace hyb::server
