// What all handles of one context share.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/connect/connection.h"
#include "client/cpp/transport/awaited.h"
#include "client/cpp/transport/staging.h"
#include "hyb/context.h"

namespace hyb::inline client::detail {

Device DeviceFrom(const v1::Device& message);

class ContextState {
 public:
  explicit ContextState(const ConnectOptions& options);
  ~ContextState() { Close(); }

  const Device& device() const { return device_; }
  const std::string& id() const { return context_.id(); }
  const Endpoint& endpoint() const { return connection_.endpoint(); }
  CommandStream& stream() { return stream_; }
  RingLink& ring() { return ring_; }
  Staging& staging() { return staging_; }

  // A call that names the context.
  template <typename Request, typename Response>
  Response Call(grpc::Status (v1::Compute::Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                Request request) {
    if (const std::optional<Error> end = stream_.end()) throw Error(*end);
    request.set_context(context_.id());
    return connection_.Call(method, request);
  }

  // For a buffer, queue or event.
  std::uint64_t NewNumber() { return ++last_number_; }

  // These refuse a queue of another context.
  std::uint64_t NumberOf(const Queue& queue) const;
  v1::Command CommandOn(const Queue& queue) const;

  // Queues a command: on the ring, or else on the stream as `describe` says. Gives its end only if it is `asked`.
  std::optional<Awaited> Enqueue(ring::Kind kind, std::uint64_t queue, std::span<const std::byte> body, bool asked,
                                 absl::FunctionRef<void(v1::Command&)> describe);
  // The end of the queue's work so far.
  Awaited EndOf(std::uint64_t queue);

  std::uint64_t CreateQueue();
  // Synchronize still waits for what a released queue was given.
  void RetireQueue(std::uint64_t queue);
  void Synchronize();

  // A new buffer that is memory of this process. The status is a refusal.
  absl::StatusOr<Share> ShareMemory(std::size_t bytes, bool staging);

  // From a buffer of this context to one of another.
  void CopyToOther(const RawBuffer& source, const RawBuffer& target);

  void Close();

 private:
  v1::Context context_;
  const Connection connection_;
  const Device device_;
  CommandStream stream_;
  RingLink ring_;
  Staging staging_;
  std::mutex share_mutex_;  // The server keeps only a few tickets.
  std::atomic<std::uint64_t> last_number_ = 0;
  std::once_flag closed_;

  std::mutex queues_mutex_;
  std::set<std::uint64_t> queues_ = {0};
  std::vector<std::shared_ptr<const Answer>> retired_;
};

// Owns one thing on the server, and keeps its context open.
class Handle {
 public:
  enum class Kind : std::uint8_t { kBuffer, kQueue, kEvent, kModule, kGraph };

  // `parent` is what must outlive it: a variable's module, a graph's steps.
  Handle(std::shared_ptr<ContextState> owner, Kind kind, std::uint64_t number, std::shared_ptr<const void> parent = {})
      : owner_(std::move(owner)), kind_(kind), number_(number), parent_(std::move(parent)) {}
  Handle(std::shared_ptr<ContextState> owner, const Share& share)
      : Handle(std::move(owner), Kind::kBuffer, share.buffer, share.memory) {
    mapped_ = static_cast<std::byte*>(share.memory->data());
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

  const std::shared_ptr<ContextState>& owner() const { return owner_; }
  std::uint64_t number() const { return number_; }
  std::byte* mapped() const { return mapped_; }  // Of a shared buffer; else null.
  // Refuses a handle of another context, where the same number would name something else.
  std::uint64_t NumberIn(const ContextState& owner) const;
  // Of a buffer. The first call waits for the server.
  std::uint64_t Locate() const;

 private:
  std::shared_ptr<ContextState> owner_;
  Kind kind_;
  std::uint64_t number_;
  std::shared_ptr<const void> parent_;
  std::byte* mapped_ = nullptr;
  mutable std::atomic<std::uint64_t> address_ = 0;
};

// Refuses the handle of a default-constructed buffer or queue.
const Handle& Required(const std::shared_ptr<const Handle>& handle, std::string_view what);

// All 0 for a null buffer.
ring::Place PlaceOf(const RawBuffer& buffer, const ContextState& owner);

}  // namespace hyb::inline client::detail
