#include "daemon/server/api/compute_service.h"

#include <absl/cleanup/cleanup.h>

#include "base/installation.h"
#include "daemon/server/api/grpc_status.h"
#include "daemon/server/contexts/one_shot.h"

namespace hyb::server {
namespace {

using CommandStream = grpc::ServerReaderWriter<v1::ReplyBatch, v1::CommandBatch>;

class GrpcReplyStream final : public ReplyStream {
 public:
  GrpcReplyStream(grpc::ServerContext& call, CommandStream& stream) : call_(call), stream_(stream) {}

  bool Write(const v1::ReplyBatch& batch) override { return stream_.Write(batch); }
  void Cancel() override { call_.TryCancel(); }

 private:
  grpc::ServerContext& call_;
  CommandStream& stream_;
};

// In an arena, since a launch is a dozen small objects.
class BatchReader {
 public:
  explicit BatchReader(CommandStream& stream) : stream_(stream) {}

  // Valid until the next call. Null at the stream's end.
  v1::CommandBatch* Next() {
    arena_.Reset();
    auto* const batch = google::protobuf::Arena::CreateMessage<v1::CommandBatch>(&arena_);
    return stream_.Read(batch) ? batch : nullptr;
  }

 private:
  CommandStream& stream_;
  alignas(8) std::array<char, 2048> first_block_;
  google::protobuf::Arena arena_{first_block_.data(), first_block_.size()};
};

proto::Channel::Patience WhileWanted(const grpc::ServerContext& call) {
  return [&call] { return call.IsCancelled() ? Cancelled("the call was cancelled") : absl::OkStatus(); };
}

}  // namespace

grpc::Status ComputeService::Serve(const grpc::ServerContext& call,
                                   const std::function<absl::Status(const TenantPointer&)>& handler) {
  const absl::StatusOr<TenantPointer> tenant = authenticator_.Identify(call);
  return ToGrpc(tenant.ok() ? handler(*tenant) : tenant.status());
}

absl::StatusOr<std::unique_ptr<ContextTable::Lease>> ComputeService::Use(const grpc::ServerContext& call,
                                                                         const Tenant& tenant, const std::string& id) {
  return contexts_.Use(tenant, id,
                       {.abandoned = [&call] { return call.IsCancelled(); },
                        .entitled = [this, &call, &tenant] { return authenticator_.StillNames(call, tenant); },
                        .tcp_address = TcpAddressOf(call.peer())});
}

grpc::Status ComputeService::GetServerInfo(grpc::ServerContext* call, const v1::GetServerInfoRequest* /*request*/,
                                           v1::ServerInfo* response) {
  return Serve(*call, [&](const TenantPointer&) {
    response->set_version(std::string(Version()));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::ListDevices(grpc::ServerContext* call, const v1::ListDevicesRequest* /*request*/,
                                         v1::ListDevicesResponse* response) {
  return Serve(*call, [&](const TenantPointer&) {
    *response = runtime_.devices.List();
    DeviceHealth::Problems problems = runtime_.health.problems();
    for (v1::Device& device : *response->mutable_devices())
      device.set_problem(proto::ToUtf8(Message(problems[device.id()])));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::Run(grpc::ServerContext* call, const v1::RunRequest* request, v1::RunResponse* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const std::shared_ptr<ServedContext> context,
                         ServedContext::Open(runtime_, tenant, request->device()));
    // In the table, so that an operator sees it, and the server's end reaches it.
    HYB_ASSIGN_OR_RETURN(const std::string id, contexts_.Add(context));
    const absl::Cleanup close = [&] {
      contexts_.Remove(*tenant, id).IgnoreError();
      context->Close(Cancelled("the job has ended"));
    };
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, id));
    HYB_ASSIGN_OR_RETURN(*response, RunOnce(*context, *request, WhileWanted(*call)));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::OpenContext(grpc::ServerContext* call, const v1::OpenContextRequest* request,
                                         v1::Context* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(
        std::shared_ptr<ServedContext> context,
        ServedContext::Open(runtime_, tenant, request->device(), {request->trace(), request->specialize_at_once()}));
    *response->mutable_device() = proto::ToProto(context->device());
    response->set_linger_ms(runtime_.limits.linger.count());
    HYB_ASSIGN_OR_RETURN(*response->mutable_ring_ticket(), context->IssueRingTicket());
    HYB_ASSIGN_OR_RETURN(*response->mutable_id(), contexts_.Add(std::move(context)));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::CloseContext(grpc::ServerContext* call, const v1::CloseContextRequest* request,
                                          v1::CloseContextResponse* /*response*/) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const std::shared_ptr<ServedContext> context, contexts_.Remove(*tenant, request->context()));
    context->Close(Cancelled("the context was closed"));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::Compile(grpc::ServerContext* call, const v1::CompileRequest* request,
                                     v1::Module* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, request->context()));
    HYB_ASSIGN_OR_RETURN(*response, lease->context().Compile(request->source(), request->entry(), WhileWanted(*call)));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::GetKernel(grpc::ServerContext* call, const v1::GetKernelRequest* request,
                                       v1::GetKernelResponse* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, request->context()));
    HYB_ASSIGN_OR_RETURN(*response,
                         lease->context().GetKernel(request->module(), request->entry(), WhileWanted(*call)));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::EmitCode(grpc::ServerContext* call, const v1::EmitCodeRequest* request,
                                      v1::EmitCodeResponse* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, request->context()));
    HYB_ASSIGN_OR_RETURN(*response, lease->context().EmitCode(*request, WhileWanted(*call)));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::GetResources(grpc::ServerContext* call, const v1::GetResourcesRequest* request,
                                          v1::Resources* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, request->context()));
    HYB_ASSIGN_OR_RETURN(*response, lease->context().GetResources(*request));
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::GetTrace(grpc::ServerContext* call, const v1::GetTraceRequest* request,
                                      v1::Trace* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, request->context()));
    HYB_ASSIGN_OR_RETURN(*response, lease->context().GetTrace());
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::CopyBetweenContexts(grpc::ServerContext* call,
                                                 const v1::CopyBetweenContextsRequest* request,
                                                 v1::CopyBetweenContextsResponse* /*response*/) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    const v1::CopyBetweenContextsRequest::End& from = request->from();
    const v1::CopyBetweenContextsRequest::End& to = request->to();
    if (from.context() == to.context()) return InvalidArgument("within one context, copy with the Copy command");
    HYB_ASSIGN_OR_RETURN(const auto source, Use(*call, *tenant, from.context()));
    HYB_ASSIGN_OR_RETURN(const auto target, Use(*call, *tenant, to.context()));
    HYB_RETURN_IF_ERROR(source->context().PrepareCopy(from.buffer(), from.offset(), request->bytes()));
    HYB_RETURN_IF_ERROR(target->context().PrepareCopy(to.buffer(), to.offset(), request->bytes()));
    for (std::uint64_t done = 0; done < request->bytes(); done += proto::kChunkBytes) {
      HYB_RETURN_IF_ERROR(WhileWanted(*call)());
      const std::uint64_t bytes = std::min<std::uint64_t>(proto::kChunkBytes, request->bytes() - done);
      HYB_ASSIGN_OR_RETURN(std::string chunk, source->context().Fetch(from.buffer(), from.offset() + done, bytes));
      HYB_RETURN_IF_ERROR(target->context().Store(to.buffer(), to.offset() + done, std::move(chunk)));
    }
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::IssueTicket(grpc::ServerContext* call, const v1::IssueTicketRequest* request,
                                         v1::Ticket* response) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, request->context()));
    HYB_ASSIGN_OR_RETURN(*response->mutable_id(), lease->context().IssueTicket());
    return absl::OkStatus();
  });
}

grpc::Status ComputeService::Execute(grpc::ServerContext* call, CommandStream* stream) {
  return Serve(*call, [&](const TenantPointer& tenant) -> absl::Status {
    BatchReader reader(*stream);
    v1::CommandBatch* batch = reader.Next();
    if (batch == nullptr) return absl::OkStatus();
    HYB_ASSIGN_OR_RETURN(const auto lease, Use(*call, *tenant, batch->context()));
    ServedContext& context = lease->context();
    GrpcReplyStream replies(*call, *stream);
    HYB_RETURN_IF_ERROR(context.outbox().Attach(replies, batch->replies_received()));
    const absl::Cleanup detach = [&] { context.outbox().Detach(replies); };
    context.outbox().SendAcknowledgement();
    for (; batch != nullptr; batch = reader.Next()) HYB_RETURN_IF_ERROR(context.Submit(*batch));
    return context.FinishCommands(WhileWanted(*call));
  });
}

}  // namespace hyb::server
