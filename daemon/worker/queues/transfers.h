// A queue's writes, reads, copies and fills.
#pragma once

#include "daemon/worker/queues/timeline.h"

namespace hyb::worker {

class Transfers {
 public:
  Transfers(SessionShared& session, Timeline& timeline) : session_(session), timeline_(timeline) {}

  absl::Status Run(const Write& write) { return Put(write.to, std::as_bytes(std::span(write.data))); }
  absl::Status Run(const Upload& upload);
  absl::Status Run(const Copy& copy);
  absl::Status Run(const Fill& fill);
  // Waits.
  absl::Status Run(const Read& read, std::uint64_t command);

  // Around a step, for those of its buffers that mirror a client's memory.
  absl::Status LoadMirrors(const Step& step);
  absl::Status StoreMirrors(const Step& step);

 private:
  absl::Status Put(const Place& to, std::span<const std::byte> data);
  absl::Status Get(const Place& from, std::span<std::byte> data);
  absl::Status Download(const Read& read, std::uint64_t command, std::uint64_t offset, std::uint32_t bytes);

  SessionShared& session_;
  Timeline& timeline_;
};

}  // namespace hyb::worker
