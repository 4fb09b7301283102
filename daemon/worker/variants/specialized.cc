#include "daemon/worker/variants/specialized.h"

#include <algorithm>

namespace hyb::worker {

bool Specialized::TakesTurn() {
  const State state = state_;
  return state == State::kOnTrial ? turns_++ % 2 == 0 : state == State::kAccepted;
}

void Specialized::NoteTime(bool ran_it, double seconds) {
  if (state_ != State::kOnTrial) return;
  const std::lock_guard lock(mutex_);
  Times& times = ran_it ? own_ : general_;
  times = {times.count + 1, std::min(times.least, seconds)};
  const int rounds = std::min(own_.count, general_.count);
  if (rounds > 0 && own_.least <= kTolerance * general_.least) {
    state_ = State::kAccepted;
  } else if (rounds >= kRounds) {
    state_ = State::kRejected;
  }
}

}  // namespace hyb::worker
