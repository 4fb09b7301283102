#include "daemon/worker/queues/transfers.h"

#include "proto/convert.h"

namespace hyb::worker {

absl::Status Transfers::Put(const Place& to, std::span<const std::byte> data) {
  if (data.size() > ring::kMaxCopyBytes) timeline_.AwaitEvents();
  timeline_.BeginTransfer(data.size());
  return timeline_.queue().Write(*to.buffer, to.offset, data);
}

// Afterwards the session has ended if an earlier launch has failed, so that no data goes out as if it were good.
absl::Status Transfers::Get(const Place& from, std::span<std::byte> data) {
  timeline_.AwaitEvents();
  absl::Status status = timeline_.queue().Read(*from.buffer, from.offset, data);
  timeline_.Settle();
  return status;
}

absl::Status Transfers::Run(const Upload& upload) {
  proto::Window& window = session_.memory->uploads;
  absl::Status status = Put(upload.to, std::as_bytes(window.At(upload.slot, upload.bytes)));
  window.GiveBack(upload.slot);
  return status;
}

absl::Status Transfers::Run(const Copy& copy) {
  timeline_.BeginTransfer(copy.bytes);
  return timeline_.queue().Copy(*copy.from.buffer, copy.from.offset, *copy.to.buffer, copy.to.offset, copy.bytes);
}

absl::Status Transfers::Run(const Fill& fill) {
  timeline_.BeginTransfer(fill.bytes);
  return timeline_.queue().Fill(*fill.to.buffer, fill.to.offset, fill.bytes, std::as_bytes(std::span(fill.pattern)));
}

absl::Status Transfers::Run(const Read& read, std::uint64_t command) {
  if (read.inbox != nullptr) return Get(read.from, {read.inbox, read.bytes});
  std::uint64_t done = 0;
  while (session_.memory != nullptr && read.bytes - done >= proto::Window::kSmallestBytes && !session_.ended()) {
    const std::uint32_t bytes = std::min<std::uint64_t>(proto::Window::kSlotBytes, read.bytes - done);
    HYB_RETURN_IF_ERROR(Download(read, command, done, bytes));
    done += bytes;
  }
  while (done < read.bytes && !session_.ended()) {
    std::string piece(std::min<std::uint64_t>(read.bytes - done, proto::kChunkBytes), '\0');
    HYB_RETURN_IF_ERROR(Get({read.from.buffer, read.from.offset + done}, std::as_writable_bytes(std::span(piece))));
    const std::uint64_t offset = std::exchange(done, done + piece.size());
    timeline_.replies().AddData(command, offset, std::move(piece));
    if (done < read.bytes) timeline_.replies().Send();
  }
  return absl::OkStatus();
}

absl::Status Transfers::Download(const Read& read, std::uint64_t command, std::uint64_t offset, std::uint32_t bytes) {
  proto::Window& window = session_.memory->downloads;
  std::optional<std::uint32_t> slot = window.TryTake();
  for (; !slot; slot = window.TryTake()) {
    timeline_.Settle();
    if (session_.ended()) return absl::OkStatus();
    window.Wait();
  }
  absl::Status status =
      Get({read.from.buffer, read.from.offset + offset}, std::as_writable_bytes(window.At(*slot, bytes)));
  if (!status.ok()) {
    window.GiveBack(*slot);
    return status;
  }
  Report report;
  Report::Download& download = *report.mutable_download();
  download.set_command(command);
  download.set_offset(offset);
  download.set_slot(*slot);
  download.set_bytes(bytes);
  timeline_.replies().Send(report);
  return absl::OkStatus();
}

absl::Status Transfers::LoadMirrors(const Step& step) {
  for (const auto& buffer : step.buffers) {
    if (!buffer->mirror.empty()) HYB_RETURN_IF_ERROR(Put({buffer.get()}, buffer->mirror));
  }
  return absl::OkStatus();
}

absl::Status Transfers::StoreMirrors(const Step& step) {
  for (const auto& buffer : step.buffers) {
    if (!buffer->mirror.empty()) HYB_RETURN_IF_ERROR(Get({buffer.get()}, buffer->mirror));
  }
  return absl::OkStatus();
}

}  // namespace hyb::worker
