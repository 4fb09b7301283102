#include "tests/bench/service/bare_stream.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/grpcpp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include "base/descriptor.h"
#include "hyb/v1/compute.grpc.pb.h"
#include "proto/convert.h"
#include "tests/bench/service/timing.h"

namespace hyb::test {
namespace {

class BareService final : public v1::Compute::Service {
 public:
  grpc::Status Execute(grpc::ServerContext* /*call*/,
                       grpc::ServerReaderWriter<v1::ReplyBatch, v1::CommandBatch>* stream) override {
    std::vector<char> memory(kTransferBytes);
    v1::ReplyBatch chunk;
    v1::Data& data = *chunk.add_replies()->mutable_data();
    for (v1::CommandBatch batch; stream->Read(&batch);) {
      if (batch.commands().empty()) {
        stream->Write(v1::ReplyBatch());
        continue;
      }
      const v1::Command& command = batch.commands(0);
      std::ranges::copy(command.write().data(), &memory[command.write().offset()]);
      for (std::size_t at = 0; at < command.read().bytes(); at += proto::kChunkBytes) {
        data.mutable_data()->assign(&memory[at], proto::kChunkBytes);
        stream->Write(chunk);
      }
    }
    return grpc::Status::OK;
  }
};

}  // namespace

struct BareStream::Call {
  std::unique_ptr<v1::Compute::Stub> stub;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::CommandBatch, v1::ReplyBatch>> stream;
  v1::ReplyBatch reply;
};

void BareStream::Serve(const std::string& address) {
  // As hybd tunes gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  BareService service;
  int port = 0;
  const std::unique_ptr<grpc::Server> server = grpc::ServerBuilder()
                                                   .AddListeningPort(address, grpc::InsecureServerCredentials(), &port)
                                                   .RegisterService(&service)
                                                   .SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 1)
                                                   .BuildAndStart();
  const std::string bound = address.starts_with("unix:") ? address : "127.0.0.1:" + std::to_string(port);
  if (server && write(STDOUT_FILENO, bound.data(), bound.size()) > 0) server->Wait();
  _exit(1);
}

BareStream::BareStream(const std::string& address) : call_(std::make_unique<Call>()) {
  std::array<int, 2> ends{};
  Require(pipe(ends.data()) == 0, "making a pipe");
  const Descriptor from_server(ends[0]);
  server_ = fork();
  if (server_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    execl("/proc/self/exe", "hyb-service-bench", kServeFlag.data(), address.c_str(), nullptr);  // NOLINT: a literal.
    _exit(127);
  }
  close(ends[1]);
  std::array<char, 256> bound{};
  Require(server_ > 0 && read(from_server.get(), bound.data(), bound.size() - 1) > 0, "starting the bare server");
  address_ = bound.data();
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  call_->stub =
      v1::Compute::NewStub(grpc::CreateCustomChannel(address_, grpc::InsecureChannelCredentials(), arguments));
  call_->stream = call_->stub->Execute(&call_->context);
}

BareStream::~BareStream() {
  call_->context.TryCancel();
  kill(server_, SIGKILL);
  waitpid(server_, nullptr, 0);
}

void BareStream::RoundTrip() {
  Require(call_->stream->Write(v1::CommandBatch()) && call_->stream->Read(&call_->reply), "a bare round trip");
}

void BareStream::Upload(std::span<const char> data) {
  v1::CommandBatch batch;
  v1::Write& write = *batch.add_commands()->mutable_write();
  for (std::size_t at = 0; at < data.size(); at += proto::kChunkBytes) {
    write.set_offset(at);
    write.mutable_data()->assign(&data[at], proto::kChunkBytes);
    Require(call_->stream->Write(batch), "a bare upload");
  }
  RoundTrip();
}

void BareStream::Download(std::span<char> data) {
  v1::CommandBatch batch;
  batch.add_commands()->mutable_read()->set_bytes(data.size());
  Require(call_->stream->Write(batch), "a bare download");
  for (std::size_t at = 0; at < data.size(); at += proto::kChunkBytes) {
    Require(call_->stream->Read(&call_->reply), "a bare download");
    std::ranges::copy(call_->reply.replies(0).data().data(), &data[at]);
  }
}

}  // namespace hyb::test
