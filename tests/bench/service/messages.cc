// What messages and transfers cost on the CPU device.
#include <cstring>

#include "tests/bench/service/bare_stream.h"
#include "tests/bench/service/payload.h"
#include "tests/bench/service/rows.h"
#include "tests/rig/daemon.h"

namespace hyb::test {
namespace {

Work ThereAndBack(const Buffer<char>& buffer, Payload& payload) {
  return [&] {
    buffer.Write(payload.sent);
    buffer.Read(payload.received);
  };
}

}  // namespace

bool RoundTrip() {
  constexpr int kTrips = 500;
  const Daemon daemon({.tcp = "127.0.0.1:0"});
  BareStream bare("127.0.0.1:0");
  const auto trips = [](const Context& context) {
    return Repeated(kTrips, [queue = context.queue(), empty = context.Compile("__global__ void empty() {}")["empty"]] {
      empty({.grid = 1, .block = 32});
      queue.Synchronize();
    });
  };
  const Work remote = trips(Connect({.server = "127.0.0.1:" + daemon.port(), .device = "cpu"}));
  const bool met = ReportTime("Launch and wait on cpu, over TCP", "a bare stream",
                              InTurns(41, remote, Repeated(kTrips, [&] { bare.RoundTrip(); })), 1.6, kTrips);
  return ReportTime("Launch and wait on cpu", "TCP", InTurns(41, trips(daemon.Connect()), remote), 0.2, kTrips) && met;
}

bool LocalTransfer() {
  const Daemon daemon;
  const Context context = daemon.Connect();
  Payload payload;
  std::vector<char> between(kTransferBytes);
  const Work copies = [&] {
    std::memcpy(between.data(), payload.sent.data(), kTransferBytes);
    std::memcpy(payload.received.data(), between.data(), kTransferBytes);
  };
  payload.Check(copies);

  const Buffer<char> buffer = context.Zeros<char>(kTransferBytes);
  const Work plain = ThereAndBack(buffer, payload);
  payload.Check(plain);
  const bool met = ReportRate("256 MiB up and down, ordinary buffer", "memcpy", InTurns(9, plain, copies), 0.8);

  const SharedBuffer<char> shared = context.Shared<char>(kTransferBytes);
  const Work in_place = ThereAndBack(shared, payload);
  payload.Check(in_place);
  return ReportRate("256 MiB up and down, shared buffer", "memcpy", InTurns(9, in_place, copies), 0.8) && met;
}

bool TcpTransfer() {
  const Daemon daemon({.tcp = "127.0.0.1:0"});
  BareStream bare("127.0.0.1:0");
  Payload payload;
  const Buffer<char> buffer =
      Connect({.server = "127.0.0.1:" + daemon.port(), .device = "cpu"}).Zeros<char>(kTransferBytes);
  const Work own = ThereAndBack(buffer, payload);
  const Work peer = [&] {
    bare.Upload(payload.sent);
    bare.Download(payload.received);
  };
  payload.Check(own);
  payload.Check(peer);
  return ReportRate("256 MiB up and down over TCP", "a bare stream", InTurns(9, own, peer), 0.85);
}

}  // namespace hyb::test
