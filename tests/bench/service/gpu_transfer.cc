// What transfers cost on a GPU.
#include "tests/bench/service/cuda_driver.h"
#include "tests/bench/service/payload.h"
#include "tests/bench/service/rows.h"
#include "tests/rig/daemon.h"

namespace hyb::test {

bool GpuTransfer(const std::string& device) {
  const Daemon daemon;
  const Driver driver;
  const cuda::Address address = driver.Allocate(kTransferBytes);
  const Context context = daemon.Connect(device);
  const Buffer<char> buffer = context.Zeros<char>(kTransferBytes);
  Payload payload;

  const Work pageable = [&] {
    buffer.Write(payload.sent);
    buffer.Read(payload.received);
  };
  payload.Check(pageable);
  const Times times = InTurns(5, pageable, [&] { driver.ThereAndBack(payload.sent, address, payload.received); });
  const bool met = ReportRate("256 MiB up and down, pageable, on " + device, "CUDA", times, 0.8);

  const SharedBuffer<char> from = context.Shared<char>(kTransferBytes);
  const SharedBuffer<char> to = context.Shared<char>(kTransferBytes);
  std::ranges::copy(payload.sent, from.span().begin());
  buffer.Fill(0);
  const Work pinned = [&] {
    from.CopyTo(buffer);
    buffer.CopyTo(to);
    context.Synchronize();
  };
  Payload::Check(from.span(), to.span(), pinned);
  const std::span<char> peer_from = driver.AllocatePinned(kTransferBytes);
  const std::span<char> peer_to = driver.AllocatePinned(kTransferBytes);
  const Times pinned_times = InTurns(5, pinned, [&] { driver.ThereAndBack(peer_from, address, peer_to); });
  return ReportRate("256 MiB up and down, pinned, on " + device, "CUDA", pinned_times, 0.8) && met;
}

}  // namespace hyb::test
