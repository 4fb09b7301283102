// What one thread has to tell a session's client, on the stream or through the ring.
#pragma once

#include <chrono>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/worker/queues/session_shared.h"
#include "hyb/worker/executor.pb.h"

namespace hyb::worker {

// Nothing is said once the session has ended.
class Replies {
 public:
  explicit Replies(SessionShared& session) : session_(session) {}

  // These are kept until Send.
  void Succeed(const Origin& origin, std::chrono::nanoseconds device_time, std::chrono::nanoseconds event_time);
  void Refuse(const Origin& origin, const absl::Status& refusal);
  void Warn(std::uint64_t command, const std::string& lines);
  void AddData(std::uint64_t command, std::uint64_t offset, std::string data);
  void Send();

  // These send at once.
  void Print(std::uint64_t command, std::string_view text);
  void Send(const Report& report);
  // Ends the session.
  void Fail(std::uint64_t command, const absl::Status& failure);

 private:
  v1::Reply& Add(std::uint64_t command);

  SessionShared& session_;
  Report batch_;
  bool has_notice_ = false;
  std::vector<std::pair<std::uint16_t, ring::Result>> answers_;
};

// Something has gone out on the stream that a client which waits on the ring must not miss.
void GiveNotice(const SessionShared& session);

}  // namespace hyb::worker
