#include "client/cpp/transport/backlog.h"

#include <utility>

#include "proto/convert.h"

namespace hyb::inline client::detail {
namespace {

constexpr int kBatchCommands = 256;
constexpr std::size_t kWindowBytes = 16 << 20;
constexpr std::uint64_t kWindowCommands = 16384;

}  // namespace

std::uint64_t Backlog::Add(v1::Command command) {
  if (batches_.empty() || !batches_.back().open) batches_.emplace_back().message.set_first_command(next_number_);
  Batch& batch = batches_.back();
  const std::size_t bytes = command.ByteSizeLong();
  *batch.message.add_commands() = std::move(command);
  batch.bytes += bytes;
  bytes_ += bytes;
  batch.open = batch.message.commands_size() < kBatchCommands && batch.bytes < proto::kChunkBytes;
  return next_number_++;
}

v1::CommandBatch* Backlog::TakeUnsent() {
  if (sent_ == batches_.size()) return nullptr;
  Batch& batch = batches_[sent_++];
  batch.open = false;
  return &batch.message;
}

void Backlog::Acknowledge(std::uint64_t number) {
  while (!batches_.empty()) {
    const Batch& batch = batches_.front();
    if (batch.message.first_command() + batch.message.commands_size() - 1 > number) return;
    bytes_ -= batch.bytes;
    batches_.pop_front();
    if (sent_ > 0) --sent_;
  }
}

bool Backlog::has_whole_batch() const { return sent_ < batches_.size() && !batches_[sent_].open; }

bool Backlog::full() const {
  if (batches_.empty()) return false;
  return bytes_ >= kWindowBytes || next_number_ - batches_.front().message.first_command() >= kWindowCommands;
}

}  // namespace hyb::inline client::detail
