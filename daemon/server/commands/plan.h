// The operations that one command comes to. They are posted together, once all have been checked.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstdint>

#include "daemon/server/commands/operation_sink.h"

namespace hyb::server {

class Plan {
 public:
  // `queue` is the executor's index.
  Plan(std::uint64_t command, std::uint32_t queue) : command_(command), queue_(queue) {}

  std::uint32_t queue() const { return queue_; }

  // One without an action only takes its place in the queue.
  worker::Operation& Add() {
    worker::Operation& operation =
        *operations_.emplace_back(google::protobuf::Arena::CreateMessage<worker::Operation>(&arena_));
    operation.set_command(command_);
    operation.set_queue(queue_);
    return operation;
  }

  // The bytes of arguments, which a graph's inputs can multiply.
  void Count(std::uint64_t bytes) { argument_bytes_ += bytes; }
  std::uint64_t argument_bytes() const { return argument_bytes_; }

  // A launch's code is still being generated, so only the executor will know whether it can run.
  void NoteMissingCode() { misses_code_ = true; }
  bool misses_code() const { return misses_code_; }

  void Post(OperationSink& sink, const v1::Command& command) {
    if (operations_.empty()) Add();
    operations_.back()->set_notify(command.notify());
    for (const worker::Operation* operation : operations_) sink.Post(*operation);
  }

  // In place of posting them.
  void CopyTo(worker::Operation::Prepare& prepared) const {
    for (const worker::Operation* operation : operations_) *prepared.add_steps() = *operation;
  }

 private:
  const std::uint64_t command_;
  const std::uint32_t queue_;
  std::uint64_t argument_bytes_ = 0;
  bool misses_code_ = false;
  alignas(8) std::array<char, 2048> first_block_;
  google::protobuf::Arena arena_{first_block_.data(), first_block_.size()};
  absl::InlinedVector<worker::Operation*, 2> operations_;
};

}  // namespace hyb::server
