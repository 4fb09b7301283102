#include "backends/cuda/staging.h"

#include <algorithm>
#include <cstring>

#include "base/signature.h"

namespace hyb::backends::cuda {

absl::Status Staging::Write(Address to, std::span<const std::byte> data) {
  while (!data.empty()) {
    if (used_ == kChunkBytes) {
      current_ = (current_ + 1) % kChunks;
      used_ = 0;
    }
    Chunk& chunk = chunks_[current_];
    HYB_RETURN_IF_ERROR(Pin(chunk));
    if (used_ == 0) HYB_RETURN_IF_ERROR(WaitFor(chunk));
    const std::size_t bytes = std::min(data.size(), kChunkBytes - used_);
    std::memcpy(chunk.bytes() + used_, data.data(), bytes);
    HYB_RETURN_IF_ERROR(context_.Check(context_.Enter().cuMemcpyHtoDAsync(to, chunk.bytes() + used_, bytes, stream_),
                                       "copy to the device"));
    HYB_RETURN_IF_ERROR(MarkUsed(chunk));
    used_ += RoundUp(bytes, kBufferAlignment);
    to += bytes;
    data = data.subspan(bytes);
  }
  return absl::OkStatus();
}

// The stream's order keeps a chunk from being overwritten before an earlier write has left it.
absl::Status Staging::Read(Address from, std::span<std::byte> data) {
  const std::size_t pieces = DivideRoundingUp(data.size(), kChunkBytes);
  const auto size_of = [&](std::size_t piece) { return std::min(kChunkBytes, data.size() - piece * kChunkBytes); };
  std::size_t requested = 0;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    for (; requested < std::min(pieces, piece + kChunks); ++requested) {
      Chunk& chunk = chunks_[requested % kChunks];
      HYB_RETURN_IF_ERROR(Pin(chunk));
      HYB_RETURN_IF_ERROR(
          context_.Check(context_.Enter().cuMemcpyDtoHAsync(chunk.bytes(), from + requested * kChunkBytes,
                                                            size_of(requested), stream_),
                         "copy from the device"));
      HYB_RETURN_IF_ERROR(MarkUsed(chunk));
    }
    const Chunk& chunk = chunks_[piece % kChunks];
    HYB_RETURN_IF_ERROR(WaitFor(chunk));
    std::memcpy(&data[piece * kChunkBytes], chunk.bytes(), size_of(piece));
  }
  return absl::OkStatus();
}

absl::Status Staging::Pin(Chunk& chunk) {
  if (chunk.bytes() != nullptr) return absl::OkStatus();
  HYB_ASSIGN_OR_RETURN(chunk.last_use, context_.CreateEvent(/*timed=*/false));
  HYB_ASSIGN_OR_RETURN(chunk.memory, context_.Pin(kChunkBytes));
  return absl::OkStatus();
}

absl::Status Staging::WaitFor(const Chunk& chunk) {
  return context_.Check(context_.Enter().cuEventSynchronize(chunk.last_use.get()), "wait for a copy");
}

absl::Status Staging::MarkUsed(const Chunk& chunk) {
  return context_.Check(context_.Enter().cuEventRecord(chunk.last_use.get(), stream_), "record an event");
}

}  // namespace hyb::backends::cuda
