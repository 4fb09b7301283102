// The client's end of a ring. C++ links it, and Python loads it as libhyb_ring.
#pragma once

#include <atomic>
#include <bitset>
#include <chrono>
#include <mutex>
#include <span>

#include "base/ring/layout.h"
#include "base/spinner.h"

namespace hyb::ring {

// Thread-safe. Each wait gives up after a moment, so that its caller can take a signal and try again.
class Writer {
 public:
  // What a call gives when it has not done its work.
  enum Trouble : int {
    kAgain = -1,
    kClosed = -2,
    kNoAnswer = -3,  // All are taken, so the command must go on the stream.
  };

  // What a wait gives besides, as bits.
  enum Ending : int {
    kRefused = 1,
    kNoticed = 2,  // The stream must catch up before the wait is over.
  };

  // `memory` holds zeros.
  explicit Writer(Memory& memory) : memory_(memory) {}

  // Queues an entry, whose size and thread it fills in. If that is `asked`, gives the index of its answer, which the
  // caller has until Forget.
  int Put(Entry entry, std::span<const std::byte> body, bool asked);

  bool IsDone(int answer) const { return memory_.answers[answer].state == Answer::kDone; }
  int Await(int answer);
  const Result& result(int answer) const { return memory_.answers[answer].result; }
  std::span<const std::byte> inbox(int answer) const { return memory_.inboxes[answer]; }
  void Forget(int answer);

  // The count goes to CaughtUp, once the stream has answered an Echo that was sent after it was read.
  std::uint64_t notices() const { return memory_.notices; }
  void CaughtUp(std::uint64_t notices) { caught_up_ = notices; }

  // Ends all waits.
  void Close();

 private:
  void RingBell();
  bool AwaitRoom(std::uint32_t bytes);
  int TakeAnswer(bool with_inbox);

  Memory& memory_;
  std::atomic<bool> closed_ = false;
  std::atomic<std::uint64_t> caught_up_ = 0;
  Spinner answer_spinner_;

  std::mutex mutex_;
  Spinner room_spinner_;
  std::uint32_t head_ = 0;
  std::uint32_t known_tail_ = 0;

  std::mutex answers_mutex_;
  std::bitset<kAnswers> held_;  // By a caller.
  std::bitset<kAnswers> used_;  // At some time, so that it is free only when it is done.
  std::uint32_t last_answer_ = kInboxes;
};

// What Entry::thread and Reply.thread call the calling thread.
std::uint32_t ThisThread();

}  // namespace hyb::ring
