// A specialised variant, which must first show that it is no slower than the general one.
#pragma once

#include <atomic>
#include <limits>
#include <memory>
#include <mutex>

#include "backends/backend.h"

namespace hyb::worker {

// Thread-safe. Knowing more can lead a compiler's heuristics astray. So the two take turns, until this one has kept up
// once or has lost every round.
class Specialized {
 public:
  static constexpr int kRounds = 4;
  static constexpr double kTolerance = 1.1;

  Specialized(std::unique_ptr<backends::Kernel> code, bool on_trial)
      : code_(std::move(code)), state_(on_trial ? State::kOnTrial : State::kAccepted) {}

  backends::Kernel& code() const { return *code_; }
  bool is_rejected() const { return state_ == State::kRejected; }

  // Whether the next launch that it could run is to run it.
  bool TakesTurn();
  // Of such a launch.
  void NoteTime(bool ran_it, double seconds);

 private:
  enum class State : std::uint8_t { kOnTrial, kAccepted, kRejected };

  struct Times {
    int count = 0;
    double least = std::numeric_limits<double>::infinity();
  };

  const std::unique_ptr<backends::Kernel> code_;
  std::atomic<State> state_;
  std::atomic<unsigned> turns_ = 0;
  std::mutex mutex_;
  Times own_;
  Times general_;
};

using SpecializedPointer = std::shared_ptr<Specialized>;

}  // namespace hyb::worker
