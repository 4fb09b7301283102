#include "client/cpp/context_state.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <exception>
#include <utility>

#include "client/cpp/connect/daemons.h"
#include "client/cpp/connect/forks.h"
#include "client/cpp/raise.h"
#include "proto/convert.h"

namespace hyb::inline client::detail {
namespace {

constexpr std::chrono::seconds kCloseLimit{5};
constexpr std::size_t kRelayBytes = 16 << 20;  // Of a copy between two daemons, held here at a time.

void PrintToStandardOutput(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

Connection OpenContext(const ConnectOptions& options, v1::Context& context) {
  v1::OpenContextRequest request;
  request.set_device(proto::ToUtf8(OrEnvironment(options.device, "HYB_DEVICE")));
  request.set_trace(options.trace);
  request.set_specialize_at_once(options.specialize_at_once);
  return Daemons(options).FirstThatServes(Daemons::Order::kInTurn, [&](const Connection& connection) {
    context = connection.Call(&v1::Compute::Stub::OpenContext, request);
  });
}

}  // namespace

Device DeviceFrom(const v1::Device& message) {
  const v1::DeviceLimits& limits = message.limits();
  return {.id = message.id(),
          .kind = message.id().substr(0, message.id().find(':')),
          .name = message.name(),
          .driver = message.driver(),
          .architecture = message.architecture(),
          .software = message.software(),
          .memory_bytes = message.memory_bytes(),
          .compute_units = message.compute_units(),
          .subgroup_size = message.subgroup_size(),
          .limits = {.block_threads = limits.block_threads(),
                     .block = proto::FromProto(limits.block()),
                     .shared_bytes = limits.shared_bytes(),
                     .buffer_bytes = limits.buffer_bytes(),
                     .cluster_blocks = limits.cluster_blocks()},
          .problem = message.problem(),
          .features = {message.features().begin(), message.features().end()}};
}

ring::Place PlaceOf(const RawBuffer& buffer, const ContextState& owner) {
  return {buffer.handle() ? buffer.handle()->NumberIn(owner) : 0, buffer.offset(), buffer.size()};
}

ContextState::ContextState(const ConnectOptions& options)
    : connection_(OpenContext(options, context_)),
      device_(DeviceFrom(context_.device())),
      stream_(connection_, context_, options.print ? options.print : PrintToStandardOutput),
      ring_(stream_, connection_, context_.ring_ticket()),
      staging_(stream_, [this](std::size_t bytes) { return ShareMemory(bytes, /*staging=*/true); }) {}

std::uint64_t ContextState::NumberOf(const Queue& queue) const {
  return queue.handle() ? queue.handle()->NumberIn(*this) : 0;
}

v1::Command ContextState::CommandOn(const Queue& queue) const {
  v1::Command command;
  command.set_queue(NumberOf(queue));
  return command;
}

std::optional<Awaited> ContextState::Enqueue(ring::Kind kind, std::uint64_t queue, std::span<const std::byte> body,
                                             bool asked, absl::FunctionRef<void(v1::Command&)> describe) {
  if (!asked && ring_.Submit(kind, queue, body)) return std::nullopt;
  if (std::optional<RingLink::Asked> end = asked ? ring_.Ask(kind, queue, body) : std::nullopt)
    return Awaited(*std::move(end));
  v1::Command command;
  command.set_queue(queue);
  describe(command);
  if (asked) return Awaited(stream_, stream_.Ask(std::move(command)));
  stream_.Submit(std::move(command));
  return std::nullopt;
}

Awaited ContextState::EndOf(std::uint64_t queue) {
  return *Enqueue(ring::Kind::kSynchronize, queue, {}, /*asked=*/true,
                  [](v1::Command& command) { command.mutable_synchronize(); });
}

std::uint64_t ContextState::CreateQueue() {
  const std::uint64_t queue = NewNumber();
  v1::Command command;
  command.mutable_create_queue()->set_queue(queue);
  // Waited for, so that only queues that exist are ever synchronised.
  stream_.Await(*stream_.Ask(std::move(command)));
  const std::lock_guard lock(queues_mutex_);
  queues_.insert(queue);
  return queue;
}

void ContextState::RetireQueue(std::uint64_t queue) {
  const std::lock_guard lock(queues_mutex_);
  queues_.erase(queue);
  std::erase_if(retired_, [&](const auto& answer) { return stream_.IsDone(*answer); });
  v1::Command command;
  command.set_queue(queue);
  command.mutable_synchronize();
  retired_.push_back(stream_.Post(std::move(command)));
}

void ContextState::Synchronize() {
  RefuseIfForked();
  std::vector<Awaited> ends;
  {
    const std::lock_guard lock(queues_mutex_);
    for (const auto& answer : retired_) ends.emplace_back(stream_, answer);
    for (const std::uint64_t queue : queues_) ends.push_back(EndOf(queue));
  }
  // A refusal on one queue must not cut short the wait for the others.
  std::exception_ptr first;
  for (const Awaited& end : ends) {
    try {
      end.Await();
    } catch (const Error& error) {
      if (error.failed()) throw;
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
  stream_.ThrowAnyRefusal();
}

absl::StatusOr<Share> ContextState::ShareMemory(std::size_t bytes, bool staging) {
  HYB_ASSIGN_OR_RETURN(const Descriptor desk, connection_.OpenMemorySocket());
  HYB_ASSIGN_OR_RETURN(SharedMemory memory, SharedMemory::Create(bytes));
  const std::lock_guard lock(share_mutex_);
  std::string ticket = Call(&v1::Compute::Stub::IssueTicket, v1::IssueTicketRequest()).id();
  HYB_RETURN_IF_ERROR(SendMemory(desk, ticket, memory.TakeFile()));
  const std::uint64_t buffer = NewNumber();
  v1::Command command;
  v1::Allocate& allocate = *command.mutable_allocate();
  allocate.set_buffer(buffer);
  allocate.set_bytes(bytes);
  allocate.set_ticket(std::move(ticket));
  allocate.set_staging(staging);
  const std::shared_ptr<const Answer> answer = stream_.Ask(std::move(command));
  stream_.AwaitQuietly(*answer);
  if (answer->refusal)
    return absl::Status(static_cast<absl::StatusCode>(answer->refusal->code()), answer->refusal->what());
  return Share{buffer, std::make_shared<const SharedMemory>(std::move(memory))};
}

void ContextState::CopyToOther(const RawBuffer& source, const RawBuffer& target) {
  if (ContextState& other = *target.handle()->owner(); other.endpoint().target != endpoint().target) {
    Synchronize();
    other.Synchronize();
    std::vector<std::byte> piece;
    for (std::size_t done = 0; done < source.size(); done += piece.size()) {
      piece.resize(std::min(kRelayBytes, source.size() - done));
      source.Slice(done, piece.size()).Read(piece);
      target.Slice(done, piece.size()).Write(piece);
    }
    return other.Synchronize();
  }
  v1::CopyBetweenContextsRequest request;
  for (const auto& [buffer, end] :
       {std::pair(&source, request.mutable_from()), std::pair(&target, request.mutable_to())}) {
    ContextState& owner = *buffer->handle()->owner();
    // The call does not travel on the streams, so it could overtake their commands.
    owner.Synchronize();
    end->set_context(owner.id());
    end->set_buffer(buffer->handle()->number());
    end->set_offset(buffer->offset());
  }
  request.set_bytes(source.size());
  connection_.Call(&v1::Compute::Stub::CopyBetweenContexts, request);
}

void ContextState::Close() {
  if (IsForked()) return;
  std::call_once(closed_, [&] {
    stream_.End(Error(ErrorCode::kCancelled, "the context is closed", Error::Kind::kFailed));
    v1::CloseContextRequest request;
    request.set_context(context_.id());
    try {
      connection_.Call(&v1::Compute::Stub::CloseContext, request, kCloseLimit);
    } catch (const Error&) {
      return;  // The context is gone already, or goes when its time to linger is up.
    }
  });
}

std::uint64_t Handle::Locate() const {
  if (const std::uint64_t known = address_; known != 0) return known;
  v1::Command command;
  command.mutable_locate()->set_buffer(number_);
  const std::shared_ptr<const Answer> answer = owner_->stream().Ask(std::move(command));
  owner_->stream().Await(*answer);
  return address_ = answer->address;
}

Handle::~Handle() {
  if (IsForked()) return;
  v1::Command command;
  v1::Release& release = *command.mutable_release();
  switch (kind_) {
    case Kind::kBuffer: release.set_buffer(number_); break;
    case Kind::kEvent: release.set_event(number_); break;
    case Kind::kModule: release.set_module(number_); break;
    case Kind::kGraph: release.set_graph(number_); break;
    case Kind::kQueue:
      if (number_ == 0) return;
      owner_->RetireQueue(number_);
      release.set_queue(number_);
      break;
  }
  // The answer is dropped: if making the thing was refused, so is this, and that is no news.
  owner_->stream().Post(std::move(command));
}

std::uint64_t Handle::NumberIn(const ContextState& owner) const {
  static constexpr std::array<std::string_view, 5> kNames = {"buffer", "queue", "event", "module", "graph"};
  if (owner_.get() != &owner) {
    Raise(InvalidArgument("the {} belongs to another context", kNames[static_cast<std::size_t>(kind_)]));
  }
  return number_;
}

const Handle& Required(const std::shared_ptr<const Handle>& handle, std::string_view what) {
  if (!handle) Raise(FailedPrecondition("this {} belongs to no context", what));
  return *handle;
}

}  // namespace hyb::inline client::detail
