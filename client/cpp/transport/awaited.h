// A command whose end can be waited for, whichever way it has gone.
#pragma once

#include <memory>
#include <optional>

#include "client/cpp/transport/ring_link.h"

namespace hyb::inline client::detail {

class Awaited {
 public:
  Awaited(CommandStream& stream, std::shared_ptr<const Answer> answer) : stream_(&stream), answer_(std::move(answer)) {}
  explicit Awaited(RingLink::Asked asked) : asked_(std::move(asked)) {}

  bool done() const { return asked_ ? asked_->done() : stream_->IsDone(*answer_); }

  // Throws as CommandStream::Await does.
  ring::Result Await() const {
    if (asked_) return asked_->Await();
    stream_->Await(*answer_);
    return {.device_nanoseconds = static_cast<std::uint64_t>(answer_->device_time.count()),
            .event_nanoseconds = static_cast<std::uint64_t>(answer_->event_time.count())};
  }

 private:
  CommandStream* stream_ = nullptr;
  std::shared_ptr<const Answer> answer_;
  std::optional<RingLink::Asked> asked_;
};

}  // namespace hyb::inline client::detail
