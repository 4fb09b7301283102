// What a queue runs: commands that have been checked, with the things that they use kept alive.
#pragma once

#include <absl/container/inlined_vector.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backends/backend.h"
#include "daemon/worker/variants/specializer.h"

namespace hyb::worker {

using Clock = std::chrono::steady_clock;

// The seconds that a unit of some work has lately taken.
using Pace = std::atomic<float>;

struct LoadedKernel {
  std::uint64_t handle = 0;
  std::string name;
  std::atomic_flag settled;  // Until then, the next seven belong to the thread that loads it.
  absl::Status problem;      // The refusal of its launches.
  std::unique_ptr<backends::Kernel> code;
  std::shared_ptr<KernelVariants> variants;  // Null if it can have none.
  std::uint32_t static_shared_bytes = 0;
  bool reports = false;
  bool prints = false;
  std::vector<std::string> report_texts;
  // How many blocks make a short slice, as learnt from the slices so far; 0 before the first.
  std::atomic<std::uint64_t> slice_blocks = 0;
  // The same for the longer slices of a Vulkan device that is not shared.
  std::atomic<std::uint64_t> watchdog_blocks = 0;
  Pace pace = 0.005F;  // Of as many blocks as fill the device. A stranger is taken to be slow.
};

class Event {
 public:
  // Its queue has given it to the device, or else `recorded` is null.
  void Submit(std::shared_ptr<backends::Event> recorded) {
    recorded_ = std::move(recorded);
    Set(submitted_);
  }
  // It has happened, and its queue has looked for the faults of the launches before it.
  void Confirm() { Set(confirmed_); }

  bool submitted() const { return submitted_.test(); }
  bool confirmed() const { return confirmed_.test(); }
  backends::Event* AwaitSubmission() const {
    submitted_.wait(false);
    return recorded_.get();
  }
  void AwaitConfirmation() const { confirmed_.wait(false); }

 private:
  static void Set(std::atomic_flag& flag) {
    flag.test_and_set();
    flag.notify_all();
  }

  std::shared_ptr<backends::Event> recorded_;
  std::atomic_flag submitted_;
  std::atomic_flag confirmed_;
};

struct Place {
  backends::Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
};

struct Launch {
  std::shared_ptr<LoadedKernel> kernel;
  Shape grid = kUnitShape;
  Place grid_buffer;  // If there is one, it has the grid.
  Shape block = kUnitShape;
  std::optional<Shape> cluster;
  std::uint32_t shared_bytes = 0;
  std::uint64_t time_limit_ms = 0;
  absl::InlinedVector<std::byte, 64> arguments;  // Complete, addresses included.
  absl::InlinedVector<backends::BoundBuffer, 4> buffers;
};

struct Write {
  Place to;
  std::string data;
};

// A write whose data stands in a slot of SessionMemory::uploads.
struct Upload {
  Place to;
  std::uint32_t slot = 0;
  std::uint32_t bytes = 0;
};

struct Read {
  Place from;
  std::uint64_t bytes = 0;
  std::byte* inbox = nullptr;  // Without one, the data goes out on the stream.
};

struct Copy {
  Place from;
  Place to;
  std::uint64_t bytes = 0;
  // Whether its ends are memory that is shared with the client.
  bool from_host = false;
  bool to_host = false;
};

struct Fill {
  Place to;
  std::uint64_t bytes = 0;
  std::string pattern;
};

struct RecordEvent {
  std::shared_ptr<Event> event;
};

struct WaitEvent {
  std::shared_ptr<Event> event;
};

struct Program;

struct Replay {
  std::shared_ptr<Program> program;
  bool runs = true;  // Else it only waits for the code of its launches.
};

struct Step {
  // Without one, it only takes its place in the queue.
  std::variant<std::monostate, Launch, Write, Upload, Read, Copy, Fill, RecordEvent, WaitEvent, Replay> action;
  absl::InlinedVector<std::shared_ptr<backends::Buffer>, 4> buffers;
};

// The steps of a replay or a prepared command. All but its steps belongs to the thread that runs its queue.
struct Program {
  std::vector<Step> steps;
  bool is_graph = true;
  bool prepared = true;   // Else it runs once.
  bool verified = false;  // All its launches have code that they can run.
  bool bakes = true;      // As far as is known.
  std::uint64_t launches = 0;
  backends::MappedBuffer faults;             // A report's header for each step, if any needs one.
  std::vector<SpecializedPointer> variants;  // For each step, the one that has been baked.
  std::unique_ptr<backends::Graph> baked;
  Pace pace = 0;
};

// Who gave a command, and what they want to hear of it.
struct Origin {
  std::uint64_t command = 0;  // 0 for one of the ring.
  std::uint32_t thread = 0;
  std::uint16_t answer = 0;  // As in ring::Entry.
  bool notify = false;
  bool counts = false;  // Towards SessionStatus::retired.

  bool answered() const { return notify || answer != 0; }
};

struct Task {
  Step step;
  Origin origin;
  Clock::time_point arrival;
};

}  // namespace hyb::worker
