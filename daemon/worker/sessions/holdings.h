// A session's buffers, kernels and events, by their handles.
#pragma once

#include <memory>
#include <unordered_map>

#include "base/ring/layout.h"
#include "daemon/worker/queues/session_shared.h"
#include "hyb/worker/executor.pb.h"

namespace hyb::worker {

// For one thread at a time. hybd's handles are trusted, and the client's are not.
class Holdings {
 public:
  struct Buffer {
    std::shared_ptr<backends::Buffer> memory;
    bool shared = false;   // With the client.
    bool located = false;  // Any launch may reach it.
  };

  explicit Holdings(SessionShared& session) : session_(session) {}

  absl::Status Allocate(const Operation::Allocate& request, std::vector<Descriptor>& descriptors);
  absl::StatusOr<std::uint64_t> Locate(std::uint64_t buffer);
  absl::Status Expect(const Operation::Expect& request, std::vector<Descriptor>& descriptors);
  v1::Resources Measure(const Operation::Measure& request) const;
  // These two wait for no queue.
  absl::Status Store(Operation::Store& request);
  absl::StatusOr<std::string> Fetch(const v1::Read& request);

  void NameBuffer(const Operation::Name& name);
  Buffer ReleaseBuffer(std::uint64_t buffer);
  std::shared_ptr<LoadedKernel> ReleaseKernel(std::uint64_t kernel);
  void ReleaseEvent(std::uint64_t event) { events_.erase(event); }

  // For a queued operation, whose data is moved out of it. Only one with an event can be refused.
  absl::StatusOr<Step> StepOf(Operation& operation);
  std::shared_ptr<Program> ProgramOf(Operation::Prepare& request);

  // These take the client's handles.
  absl::StatusOr<const Buffer*> FindBuffer(std::uint64_t name) const;
  absl::StatusOr<const Buffer*> FindRange(const ring::Place& range) const;
  absl::StatusOr<Step> Record(std::uint64_t event);
  absl::StatusOr<Step> Await(std::uint64_t event) const;

  // Whether `address` lies in a buffer that has been located, or just past one.
  bool IsLocated(std::uint64_t address) const;

 private:
  absl::StatusOr<std::unique_ptr<backends::Buffer>> ImportOrMirror(std::span<std::byte> memory, bool staging);
  absl::Status EnsureSetupQueue();
  Place Use(std::uint64_t buffer, std::uint64_t offset, Step& step) const;
  Launch LaunchOf(const Operation::Launch& request, Step& step) const;

  SessionShared& session_;
  std::unordered_map<std::uint64_t, Buffer> buffers_;
  std::unordered_map<std::uint64_t, std::uint64_t> names_;
  std::unordered_map<std::uint64_t, std::shared_ptr<LoadedKernel>> kernels_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Event>> events_;
  std::unique_ptr<backends::Queue> setup_queue_;
};

// Keeps the buffer alive for the step.
Place Use(const Holdings::Buffer& buffer, std::uint64_t offset, Step& step);
// Writes the place's address into the launch's arguments.
void Bind(const Place& place, std::uint32_t slot, Launch& launch);

}  // namespace hyb::worker
