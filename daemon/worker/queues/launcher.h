// Gives a queue's launches to its device: in slices, whole, or as a graph that the driver has put together.
#pragma once

#include "daemon/worker/queues/timeline.h"

namespace hyb::worker {

class Launcher {
 public:
  Launcher(SessionShared& session, Timeline& timeline, proto::SessionStatus::Queue& status);

  // `launch` is the task's own, or a step of its replay.
  absl::Status Run(const Launch& launch, const Task& task, bool timed);
  // Waits for the code of its launches. An error refuses it whole.
  absl::Status Verify(Program& program);
  // False, having done nothing, if the steps must run one by one.
  absl::StatusOr<bool> RunBaked(Program& program, const Task& task);

 private:
  absl::Status AwaitCode(const Launch& launch);
  absl::StatusOr<Shape> ReadGrid(const Launch& launch);
  absl::Status GiveReport(const LoadedKernel& kernel, Flight& flight, backends::Dispatch& dispatch);
  bool IsSliced() const;
  std::chrono::duration<double> SliceTime() const;
  std::atomic<std::uint64_t>& SliceBlocks(LoadedKernel& kernel) const;
  bool RunsWhole(const Launch& launch, const Shape& grid) const;
  float UnitsOf(const Shape& grid) const;
  absl::Status RunInSlices(backends::Dispatch& dispatch, LoadedKernel& kernel, std::uint64_t command);
  void WaitForTurn();
  std::uint64_t ChooseVariants(Program& program, float expected);
  absl::Status Bake(Program& program);

  SessionShared& session_;
  Timeline& timeline_;
  proto::SessionStatus::Queue& status_;
  const DeviceInfo& device_;
  const std::uint64_t full_blocks_;  // The fewest that keep the whole device busy.
  // A report's header for each launch under way that cannot print. Only a fault writes there, so none is ever cleared.
  backends::MappedBuffer faults_;
  std::uint64_t faults_given_ = 0;
};

}  // namespace hyb::worker
