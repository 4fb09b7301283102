// The commands that the server has not acknowledged yet, in the batches that they travel in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "hyb/v1/command.pb.h"

namespace hyb::inline client::detail {

class Backlog {
 public:
  // Returns the command's number.
  std::uint64_t Add(v1::Command command);

  // The next batch to send, which takes no more commands from now on. Null if all are sent.
  v1::CommandBatch* TakeUnsent();
  // Forgets the commands up to `number`.
  void Acknowledge(std::uint64_t number);
  // After a broken connection: all that is kept is to be sent again.
  void Rewind() { sent_ = 0; }

  std::uint64_t next_number() const { return next_number_; }
  // Whether waiting would not make the next batch any larger.
  bool has_whole_batch() const;
  // Whether callers should wait before they add more. This bounds the client's memory.
  bool full() const;

 private:
  struct Batch {
    v1::CommandBatch message;
    std::size_t bytes = 0;
    bool open = true;
  };

  std::deque<Batch> batches_;
  std::size_t sent_ = 0;  // How many of them the current stream has carried.
  std::size_t bytes_ = 0;
  std::uint64_t next_number_ = 1;
};

}  // namespace hyb::inline client::detail
