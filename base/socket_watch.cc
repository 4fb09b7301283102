#include "base/socket_watch.h"

#include <sys/epoll.h>

namespace hyb {
namespace {

bool Set(const Descriptor& poller, int operation, int descriptor, std::uint32_t events) {
  epoll_event event{.events = events, .data = {.fd = descriptor}};
  return epoll_ctl(poller.get(), operation, descriptor, &event) == 0;
}

}  // namespace

absl::StatusOr<SocketWatch> SocketWatch::Create(int socket, std::optional<int> other) {
  Descriptor poller(epoll_create1(EPOLL_CLOEXEC));
  if (!poller.valid() || !Set(poller, EPOLL_CTL_ADD, socket, EPOLLIN | EPOLLONESHOT) ||
      (other && !Set(poller, EPOLL_CTL_ADD, *other, EPOLLIN))) {
    return SystemError("watching a session's socket");
  }
  return SocketWatch(std::move(poller), socket);
}

std::optional<int> SocketWatch::Take(int milliseconds) const {
  epoll_event event{};
  if (epoll_wait(poller_.get(), &event, 1, milliseconds) != 1) return std::nullopt;
  return int{event.data.fd};
}

int SocketWatch::Await() const {
  while (true) {
    if (const std::optional<int> ready = Take(-1)) return *ready;
  }
}

void SocketWatch::Arm() const { Set(poller_, EPOLL_CTL_MOD, socket_, EPOLLIN | EPOLLONESHOT); }

void SocketWatch::Disarm() const { Set(poller_, EPOLL_CTL_MOD, socket_, EPOLLONESHOT); }

}  // namespace hyb
