// Wakes one sleeping thread when a socket can be read, unless a thread that is awake has taken that on.
#pragma once

#include <optional>

#include "base/descriptor.h"
#include "base/status.h"

namespace hyb {

class SocketWatch {
 public:
  // It starts armed. `other`, if given, wakes threads for as long as it can be read.
  static absl::StatusOr<SocketWatch> Create(int socket, std::optional<int> other = std::nullopt);

  // These give the descriptor that can be read. If that is the socket, the watch is then disarmed.
  int Await() const;
  std::optional<int> Look() const { return Take(0); }

  void Arm() const;
  void Disarm() const;

 private:
  SocketWatch(Descriptor poller, int socket) : poller_(std::move(poller)), socket_(socket) {}

  std::optional<int> Take(int milliseconds) const;

  Descriptor poller_;
  int socket_;
};

}  // namespace hyb
