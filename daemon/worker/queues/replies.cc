#include "daemon/worker/queues/replies.h"

#include "base/futex.h"
#include "proto/convert.h"

namespace hyb::worker {

void GiveNotice(const SessionShared& session) {
  if (ring::Memory* const ring = session.ring) ++ring->notices;
}

v1::Reply& Replies::Add(std::uint64_t command) {
  v1::Reply& reply = *batch_.mutable_replies()->add_replies();
  reply.set_command(command);
  return reply;
}

void Replies::Succeed(const Origin& origin, std::chrono::nanoseconds device_time, std::chrono::nanoseconds event_time) {
  const ring::Result result{.device_nanoseconds = static_cast<std::uint64_t>(device_time.count()),
                            .event_nanoseconds = static_cast<std::uint64_t>(event_time.count())};
  if (origin.answer != 0) answers_.emplace_back(origin.answer, result);
  if (!origin.notify) return;
  v1::Outcome& outcome = *Add(origin.command).mutable_outcome();
  outcome.set_device_nanoseconds(result.device_nanoseconds);
  outcome.set_event_nanoseconds(result.event_nanoseconds);
}

void Replies::Refuse(const Origin& origin, const absl::Status& refusal) {
  v1::Reply& reply = Add(origin.command);
  reply.set_thread(origin.thread);
  reply.mutable_outcome()->set_kind(v1::Outcome::REFUSED);
  *reply.mutable_outcome()->mutable_error() = proto::ToProto(refusal);
  has_notice_ = true;
  if (origin.answer != 0) answers_.emplace_back(origin.answer, ring::Result{.refused = 1});
}

void Replies::Warn(std::uint64_t command, const std::string& lines) {
  Add(command).set_warnings(proto::ToUtf8(lines));
  has_notice_ = true;
}

void Replies::AddData(std::uint64_t command, std::uint64_t offset, std::string data) {
  v1::Data& message = *Add(command).mutable_data();
  message.set_offset(offset);
  message.set_data(std::move(data));
}

void Replies::Print(std::uint64_t command, std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += proto::kChunkBytes) {
    Add(command).set_printed(std::string(text.substr(at, proto::kChunkBytes)));
    has_notice_ = true;
    Send();
  }
}

void Replies::Send(const Report& report) {
  if (!session_.ended() && !session_.channel.Send(report).ok()) session_.End();
}

void Replies::Send() {
  if (batch_.has_replies()) {
    Send(batch_);
    batch_.Clear();
    if (std::exchange(has_notice_, false)) GiveNotice(session_);
  }
  for (const auto& [number, result] : answers_) {
    if (session_.ended()) break;
    ring::Answer& answer = session_.ring.load()->answers[number - 1];
    answer.result = result;
    if (answer.state.exchange(ring::Answer::kDone) == ring::Answer::kSleptOn) Wake(answer.state);
  }
  answers_.clear();
}

void Replies::Fail(std::uint64_t command, const absl::Status& failure) {
  Send();
  v1::Outcome& outcome = *Add(command).mutable_outcome();
  outcome.set_kind(v1::Outcome::FAILED);
  *outcome.mutable_error() = proto::ToProto(failure);
  Send();
  session_.End();
}

}  // namespace hyb::worker
