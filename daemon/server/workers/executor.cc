#include "daemon/server/workers/executor.h"

#include <array>
#include <csignal>

#include "hyb/worker/executor.pb.h"

namespace hyb::server {

absl::StatusOr<Executor::Sockets> Executor::AddSession(const Descriptor& status) {
  HYB_ASSIGN_OR_RETURN(auto commands, proto::SocketPair());
  HYB_ASSIGN_OR_RETURN(auto variants, proto::SocketPair());
  HYB_RETURN_IF_ERROR(process_->channel().Send(worker::AddSession(),
                                               std::array{commands.second.get(), status.get(), variants.second.get()}));
  return Sockets{std::move(commands.first), std::move(variants.first)};
}

void Executor::Kill() {
  killed_ = true;
  process_->Signal(SIGKILL);
}

void Executor::SetStopped(bool stopped) {
  if (std::exchange(stopped_, stopped) != stopped) process_->Signal(stopped ? SIGSTOP : SIGCONT);
}

}  // namespace hyb::server
