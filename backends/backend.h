// The whole contract of a back end. Back ends load and run code, and generate none.
//
// Callers have checked every range and limit. Buffers, kernels and queues must not outlive their device, and live
// until the work that uses them has finished. A device may be used from several threads; a queue from one at a time.
#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/device_info.h"
#include "base/program.h"
#include "base/status.h"

namespace hyb::backends {

class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual std::uint64_t address() const = 0;  // As kernels see it; a multiple of kBufferAlignment.
  virtual std::uint64_t size() const = 0;

  // A client's memory that the device could not import. The executor copies it in before each use, and out after.
  std::span<std::byte> mirror;
};

// What a driver tells of a kernel's needs, where it does.
struct Resources {
  std::optional<std::uint32_t> registers;        // For each thread.
  std::optional<std::uint32_t> private_bytes;    // For each thread.
  std::optional<std::uint32_t> resident_blocks;  // On one multiprocessor.
  std::optional<double> occupancy;               // The share of its warps that those blocks fill.
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  // Does now what the first launch with this much shared memory would have the driver do.
  virtual absl::Status WarmUp(std::uint32_t /*dynamic_shared_bytes*/) { return absl::OkStatus(); }
  virtual Resources Measure(const Shape& /*block*/, std::uint32_t /*dynamic_shared_bytes*/) { return {}; }
};

// A buffer whose address stands in the argument block.
struct BoundBuffer {
  std::uint32_t slot = 0;  // The address's offset in the block.
  Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
};

// A place on a queue's timeline. Callers choose them in rising order, and they wrap round.
using Tick = std::uint32_t;

// How far a queue has come.
struct Position {
  Tick tick = 0;
  std::uint32_t step = 0;  // While that is a graph's: the tick of its launch that started last.
};

// One slice of a grid: `blocks` blocks from `first_block` on, within DeviceLimits::dispatch.
struct Dispatch {
  Kernel* kernel = nullptr;
  Shape grid = kUnitShape;
  Shape first_block = {0, 0, 0};
  Shape blocks = kUnitShape;
  Shape block = kUnitShape;
  std::optional<Shape> cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t moved_shared_bytes = 0;  // In place of those, where the blocks keep them in global memory.
  std::span<const std::byte> arguments;  // Complete, addresses included.
  std::span<const BoundBuffer> buffers;
  Buffer* report = nullptr;         // Where DeviceCode::reports is set.
  std::uint64_t report_offset = 0;  // A multiple of kBufferAlignment.
  Tick tick = 0;                    // The queue's position from the moment that it starts.
  bool timed = false;
};

// A point in a queue's work.
class Event {
 public:
  virtual ~Event() = default;
  // Once its queue has reached it. Only the difference between two of one device has a meaning.
  virtual absl::StatusOr<std::chrono::nanoseconds> Time() = 0;
};

// Commands that the driver has put together once, for one queue.
class Graph {
 public:
  virtual ~Graph() = default;
};

// What happened on a queue since the last Finish.
struct Completion {
  std::chrono::nanoseconds device_time{0};  // Of the timed dispatches, by the device's clock.
  std::string printed;                      // Output that did not go through a report buffer.
  absl::Status failure;                     // Aborted if a kernel faulted. The device is then of no further use.
  std::string warnings;                     // Lines from the checker.
};

// Runs its commands in order, each seeing the results of those before it. A command may finish before its call
// returns, or not start before the next Signal, Record or Finish. No call keeps its spans. A call that returns an error
// has done nothing.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual absl::Status Run(const Dispatch& dispatch) = 0;
  virtual absl::Status Write(Buffer& to, std::uint64_t offset, std::span<const std::byte> data) = 0;
  virtual absl::Status Read(Buffer& from, std::uint64_t offset, std::span<std::byte> data) = 0;  // Waits.
  virtual absl::Status Copy(Buffer& from, std::uint64_t from_offset, Buffer& to, std::uint64_t to_offset,
                            std::uint64_t bytes) = 0;  // The ranges do not overlap.
  // `pattern` has 1, 2, 4 or 8 bytes, and its size divides `offset` and `bytes`.
  virtual absl::Status Fill(Buffer& to, std::uint64_t offset, std::uint64_t bytes,
                            std::span<const std::byte> pattern) = 0;
  // Waits for all earlier commands. Afterwards other queues see their results.
  virtual Completion Finish() = 0;

  // The queue reaches `tick` when the earlier commands have ended.
  virtual absl::Status Signal(Tick tick) = 0;
  // The same, for an event. position() need not show it.
  virtual absl::StatusOr<std::shared_ptr<Event>> Record(Tick tick) = 0;
  // Later commands wait for an event of any queue.
  virtual absl::Status Await(const Event& event) = 0;
  // Without waiting: a tick such that all commands before it have ended, and the host sees their results. An error is
  // a failure of the device.
  virtual absl::StatusOr<Tick> Reached() = 0;
  // For any thread, and also after a failure. It calls no driver.
  virtual Position position() const = 0;

  // Keeps, in place of running them, the dispatches, writes, copies and fills that `commands` gives this queue. Their
  // spans must outlive the graph. After an error, the commands can still be run one by one.
  virtual absl::StatusOr<std::unique_ptr<Graph>> Bake(absl::FunctionRef<absl::Status()> commands) = 0;
  virtual absl::Status Replay(Graph& graph, Tick tick) = 0;
};

// A buffer that the host can read and write in place.
struct MappedBuffer {
  std::unique_ptr<Buffer> buffer;
  std::byte* data = nullptr;
};

class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;
  // Reads as zeros on every queue. `bytes` may be 0.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> Allocate(std::uint64_t bytes) = 0;
  // Reads as zeros. The host sees a queue's writes once that has reached a later tick.
  virtual absl::StatusOr<MappedBuffer> AllocateMapped(std::uint64_t bytes) = 0;
  // A buffer that is this memory of the host's, which must start a page, not be empty, and outlive it. The host sees a
  // queue's writes after Finish.
  virtual absl::StatusOr<std::unique_ptr<Buffer>> Import(std::span<std::byte> memory) = 0;
  virtual absl::StatusOr<std::unique_ptr<Kernel>> Load(const Signature& signature, const DeviceCode& code) = 0;
  virtual absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() = 0;
};

}  // namespace hyb::backends
