#include "proto/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/unix_socket.h"

namespace hyb::proto {
namespace {

constexpr int kPatienceMilliseconds = 50;

absl::Status Gone() { return Unavailable("the other process has closed its connection"); }

}  // namespace

absl::StatusOr<std::pair<Descriptor, Descriptor>> SocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return SystemError("making a socket pair");
  return std::pair(Descriptor(ends[0]), Descriptor(ends[1]));
}

absl::Status Channel::Send(const google::protobuf::MessageLite& message, std::span<const int> descriptors) {
  return SendBytes(message.SerializeAsString(), descriptors);
}

absl::Status Channel::SendBytes(std::string_view bytes, std::span<const int> descriptors) {
  auto length = static_cast<std::uint32_t>(bytes.size());
  std::array<iovec, 2> parts = {{{&length, sizeof(length)}, {const_cast<char*>(bytes.data()), bytes.size()}}};
  const std::lock_guard lock(send_mutex_);
  while (parts[0].iov_len + parts[1].iov_len > 0) {
    const ssize_t sent = SendWithDescriptors(socket_.get(), parts, descriptors);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return Gone();
    descriptors = {};
    auto left = static_cast<std::size_t>(sent);
    for (iovec& part : parts) {
      const std::size_t taken = std::min(left, part.iov_len);
      part = {static_cast<char*>(part.iov_base) + taken, part.iov_len - taken};
      left -= taken;
    }
  }
  return absl::OkStatus();
}

absl::Status Channel::ReadExactly(std::span<char> bytes, const ReceiveOptions& options) {
  while (!bytes.empty()) {
    if (options.patience) {
      HYB_RETURN_IF_ERROR(options.patience());
      pollfd readable{.fd = socket_.get(), .events = POLLIN};
      if (poll(&readable, 1, kPatienceMilliseconds) <= 0) continue;
    }
    const ssize_t received = ReceiveWithDescriptors(socket_.get(), bytes, options.descriptors);
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return Gone();
    bytes = bytes.subspan(received);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Channel::ReceiveBytes(const ReceiveOptions& options) {
  std::uint32_t length = 0;
  HYB_RETURN_IF_ERROR(ReadExactly({reinterpret_cast<char*>(&length), sizeof(length)}, options));
  if (length > options.max_bytes) {
    return ResourceExhausted("a worker's message has {} bytes; the limit is {}", length, options.max_bytes);
  }
  std::string bytes(length, '\0');
  HYB_RETURN_IF_ERROR(ReadExactly(bytes, options));
  return bytes;
}

absl::Status Channel::Receive(google::protobuf::MessageLite& message, const ReceiveOptions& options) {
  HYB_ASSIGN_OR_RETURN(const std::string bytes, ReceiveBytes(options));
  if (!message.ParseFromString(bytes)) return Internal("a worker's message is malformed, or nested too deeply");
  return absl::OkStatus();
}

absl::Status Channel::Receive(google::protobuf::MessageLite& message) { return Receive(message, ReceiveOptions()); }

bool Channel::HasShortMessage() const {
  std::array<std::uint32_t, 64> start{};  // The length, and then the message.
  iovec part{start.data(), sizeof(start)};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1};
  const ssize_t bytes = recvmsg(socket_.get(), &header, MSG_PEEK | MSG_DONTWAIT);
  return std::cmp_greater_equal(bytes, sizeof(start[0]) + std::uint64_t{start[0]});
}

void Channel::Shutdown() { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace hyb::proto
