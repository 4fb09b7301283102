// A context's ring, for a server on the same host: small commands and waits that need no message.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "base/shared_memory.h"
#include "client/cpp/transport/command_stream.h"
#include "client/ring/writer.h"

namespace hyb::inline client::detail {

// Thread-safe. It is opened once a few commands could have used it, and they take the stream until it is open.
class RingLink {
 public:
  // A command whose end can be waited for. It must not outlive the link.
  class Asked {
   public:
    Asked(RingLink& link, int answer, std::uint64_t after) : link_(&link), answer_(answer), after_(after) {}
    Asked(Asked&& other) noexcept
        : link_(std::exchange(other.link_, nullptr)), answer_(other.answer_), after_(other.after_) {}
    ~Asked();

    bool done() const;
    // Throws as CommandStream::Await does.
    ring::Result Await() const;
    std::span<const std::byte> data() const { return link_->writer_->inbox(answer_); }  // Of a read.

   private:
    RingLink* link_;
    int answer_;
    std::uint64_t after_;
  };

  RingLink(CommandStream& stream, const Connection& connection, std::string ticket)
      : stream_(stream), connection_(connection), ticket_(std::move(ticket)) {}
  RingLink(const RingLink&) = delete;
  RingLink& operator=(const RingLink&) = delete;
  ~RingLink() { stream_.OnEnd(nullptr); }

  // These wait for room. They give nothing, having done nothing, where the command must take the stream.
  bool Submit(ring::Kind kind, std::uint64_t queue, std::span<const std::byte> body);
  std::optional<Asked> Ask(ring::Kind kind, std::uint64_t queue, std::span<const std::byte> body);

 private:
  enum class State : std::uint8_t { kUnopened, kOpening, kOpen, kNone };

  bool IsOpen();
  absl::Status Open();
  int Put(ring::Entry& entry, std::span<const std::byte> body, bool asked);

  CommandStream& stream_;
  const Connection& connection_;
  const std::string ticket_;
  std::atomic<State> state_ = State::kUnopened;
  std::mutex mutex_;
  int chances_ = 0;
  std::shared_ptr<const Answer> opening_;
  std::optional<SharedMemory> memory_;
  std::optional<ring::Writer> writer_;
};

// Hands a memfd to the server, for a ticket.
absl::Status SendMemory(const Descriptor& desk, std::string ticket, const Descriptor& file);

}  // namespace hyb::inline client::detail
