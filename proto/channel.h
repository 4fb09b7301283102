// Messages and descriptors over a Unix stream socket, between hybd and its workers.
#pragma once

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "base/status.h"

namespace hyb::proto {

absl::StatusOr<std::pair<Descriptor, Descriptor>> SocketPair();

// Any number of threads may send, and one may receive. Unavailable means that the other end is gone.
class Channel {
 public:
  // Asked several times a second during a wait; an error ends the wait with that error.
  using Patience = std::function<absl::Status()>;

  struct ReceiveOptions {
    std::size_t max_bytes = std::size_t{1} << 30;
    std::vector<Descriptor>* descriptors = nullptr;  // Without it, any that arrive are closed.
    Patience patience;
  };

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  absl::Status Send(const google::protobuf::MessageLite& message, std::span<const int> descriptors = {});
  absl::Status SendBytes(std::string_view bytes, std::span<const int> descriptors = {});

  absl::Status Receive(google::protobuf::MessageLite& message, const ReceiveOptions& options);
  absl::Status Receive(google::protobuf::MessageLite& message);
  absl::StatusOr<std::string> ReceiveBytes(const ReceiveOptions& options);

  // Whether Receive would return a short message without waiting.
  bool HasShortMessage() const;

  // Ends all waits, at both ends.
  void Shutdown();

  int descriptor() const { return socket_.get(); }

 private:
  absl::Status ReadExactly(std::span<char> bytes, const ReceiveOptions& options);

  Descriptor socket_;
  std::mutex send_mutex_;
};

}  // namespace hyb::proto
