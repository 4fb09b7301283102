#include "daemon/worker/queues/launcher.h"

#include <algorithm>
#include <thread>

#include "backends/slicing.h"
#include "base/command_rules.h"

namespace hyb::worker {
namespace {

constexpr auto kSliceTime = std::chrono::milliseconds(5);
// Linux ends a job of an AMD or Intel GPU after 2 to 20 s, and later blocks may take longer than the first.
constexpr auto kWatchdogSliceTime = std::chrono::milliseconds(50);
constexpr auto kParkedPoll = std::chrono::microseconds(200);
constexpr std::uint64_t kBlocksPerUnit = 16;
constexpr std::uint32_t kAssumedUnits = 64;
// A graph cannot stop for another tenant's turn, so it may be only this many leads long.
constexpr float kLeadsInGraph = 5;
// In a graph, a copy counts towards the time limit of the launch before it.
constexpr std::uint64_t kMaxBakedCopyBytes = 16 << 20;

std::span<const std::byte> Bytes(const std::string& text) { return std::as_bytes(std::span(text)); }

backends::Dispatch DispatchOf(const Launch& launch, const Shape& grid) {
  return {.kernel = launch.kernel->code.get(),
          .grid = grid,
          .blocks = grid,
          .block = launch.block,
          .cluster = launch.cluster,
          .dynamic_shared_bytes = launch.shared_bytes,
          .arguments = {launch.arguments.data(), launch.arguments.size()},
          .buffers = {launch.buffers.data(), launch.buffers.size()}};
}

bool CanBeBaked(const Step& step) {
  if (std::ranges::any_of(step.buffers, [](const auto& buffer) { return !buffer->mirror.empty(); })) return false;
  if (const auto* const launch = std::get_if<Launch>(&step.action))
    return !launch->kernel->prints && launch->grid_buffer.buffer == nullptr;
  if (const auto* const copy = std::get_if<Copy>(&step.action)) return copy->bytes <= kMaxBakedCopyBytes;
  if (const auto* const fill = std::get_if<Fill>(&step.action)) return fill->bytes <= kMaxBakedCopyBytes;
  return std::holds_alternative<Write>(step.action);
}

absl::Status BakeStep(backends::Queue& queue, const Program& program, std::uint32_t index) {
  const auto& action = program.steps[index].action;
  if (const auto* const write = std::get_if<Write>(&action))
    return queue.Write(*write->to.buffer, write->to.offset, Bytes(write->data));
  if (const auto* const fill = std::get_if<Fill>(&action))
    return queue.Fill(*fill->to.buffer, fill->to.offset, fill->bytes, Bytes(fill->pattern));
  if (const auto* const copy = std::get_if<Copy>(&action)) {
    return queue.Copy(*copy->from.buffer, copy->from.offset, *copy->to.buffer, copy->to.offset, copy->bytes);
  }
  const auto& launch = std::get<Launch>(action);
  backends::Dispatch dispatch = DispatchOf(launch, launch.grid);
  if (program.variants[index]) dispatch.kernel = &program.variants[index]->code();
  dispatch.tick = index;
  if (launch.kernel->reports) {
    dispatch.report = program.faults.buffer.get();
    dispatch.report_offset = index * kFaultBytes;
  }
  return queue.Run(dispatch);
}

}  // namespace

Launcher::Launcher(SessionShared& session, Timeline& timeline, proto::SessionStatus::Queue& status)
    : session_(session),
      timeline_(timeline),
      status_(status),
      device_(session.device.info()),
      full_blocks_(kBlocksPerUnit * (device_.compute_units != 0 ? device_.compute_units : kAssumedUnits)) {}

float Launcher::UnitsOf(const Shape& grid) const {
  return std::max(static_cast<float>(Volume(grid)) / static_cast<float>(full_blocks_), 1.0F);
}

bool Launcher::IsSliced() const { return session_.status.contended != 0 || device_.kind == DeviceKind::kVulkan; }

std::chrono::duration<double> Launcher::SliceTime() const {
  return session_.status.contended != 0 ? kSliceTime : kWatchdogSliceTime;
}

std::atomic<std::uint64_t>& Launcher::SliceBlocks(LoadedKernel& kernel) const {
  return session_.status.contended != 0 ? kernel.slice_blocks : kernel.watchdog_blocks;
}

bool Launcher::RunsWhole(const Launch& launch, const Shape& grid) const {
  if (!std::ranges::equal(grid, device_.limits.dispatch, std::less_equal())) return false;
  if (!IsSliced() || Volume(grid) <= full_blocks_) return true;
  // A kernel that has turned slower is measured again.
  return Volume(grid) <= SliceBlocks(*launch.kernel) && launch.kernel->pace * UnitsOf(grid) <= 2 * SliceTime().count();
}

absl::Status Launcher::AwaitCode(const Launch& launch) {
  const LoadedKernel& kernel = *launch.kernel;
  if (!kernel.settled.test()) {
    timeline_.Settle();
    kernel.settled.wait(false);
  }
  HYB_RETURN_IF_ERROR(kernel.problem);
  return CheckSharedMemory(kernel.name, kernel.static_shared_bytes, launch.shared_bytes, device_);
}

absl::Status Launcher::Verify(Program& program) {
  if (program.verified) return absl::OkStatus();
  int number = 0;
  for (const Step& step : program.steps) {
    number += std::holds_alternative<Write>(step.action) ? 0 : 1;  // That is a part of the next launch.
    const auto* const launch = std::get_if<Launch>(&step.action);
    const absl::Status status = launch != nullptr ? AwaitCode(*launch) : absl::OkStatus();
    if (!status.ok()) return program.is_graph ? Annotate(status, fmt::format("step {} of the graph", number)) : status;
  }
  program.verified = true;
  return absl::OkStatus();
}

absl::StatusOr<Shape> Launcher::ReadGrid(const Launch& launch) {
  Shape grid{};
  timeline_.AwaitEvents();
  HYB_RETURN_IF_ERROR(timeline_.queue().Read(*launch.grid_buffer.buffer, launch.grid_buffer.offset,
                                             std::as_writable_bytes(std::span(grid))));
  timeline_.Settle();
  for (std::size_t axis = 0; axis < 3; ++axis) HYB_RETURN_IF_ERROR(GridSide(axis, grid[axis]).status());
  HYB_RETURN_IF_ERROR(CheckWholeClusters(grid, launch.cluster.value_or(kUnitShape)));
  return grid;
}

absl::Status Launcher::GiveReport(const LoadedKernel& kernel, Flight& flight, backends::Dispatch& dispatch) {
  if (!kernel.prints) {
    if (!faults_.buffer) {
      HYB_ASSIGN_OR_RETURN(faults_, session_.device.AllocateMapped(kMaxFlights * kFaultBytes));
    }
    dispatch.report = faults_.buffer.get();
    dispatch.report_offset = faults_given_++ % kMaxFlights * kFaultBytes;
    flight.report = faults_.data + dispatch.report_offset;
    return absl::OkStatus();
  }
  absl::StatusOr<ReportPool::Item*> item = nullptr;
  const auto take = [&] {
    if (item.ok() && *item == nullptr) item = session_.reports.Take(&timeline_, kernel.handle);
    return !item.ok() || *item != nullptr;
  };
  if (!take()) timeline_.PollUntil(take);
  if (!take()) return Cancelled("the context has ended");
  HYB_ASSIGN_OR_RETURN(flight.printing, std::move(item));
  dispatch.report = flight.printing->memory.buffer.get();
  flight.report = flight.printing->memory.data;
  return absl::OkStatus();
}

absl::Status Launcher::Run(const Launch& launch, const Task& task, bool timed) {
  HYB_RETURN_IF_ERROR(AwaitCode(launch));
  Shape grid = launch.grid;
  if (launch.grid_buffer.buffer != nullptr) {
    HYB_ASSIGN_OR_RETURN(grid, ReadGrid(launch));
    if (Volume(grid) == 0) return absl::OkStatus();
  }
  LoadedKernel& kernel = *launch.kernel;
  const bool whole = RunsWhole(launch, grid) && session_.status.paused == 0;
  // Slices are timed, so they start on an idle queue.
  if (!whole) timeline_.Settle();
  backends::Dispatch dispatch = DispatchOf(launch, grid);
  dispatch.timed = timed;
  const float seconds =
      kernel.variants ? kernel.variants->general_pace.load(std::memory_order_relaxed) * UnitsOf(grid) : 0;
  Flight flight{.command = task.origin.command,
                .arrival = task.arrival,
                .kernel = &kernel,
                .variant = session_.specializer.Choose(kernel.variants, dispatch, whole, seconds),
                .time_limit_ms = launch.time_limit_ms,
                .pace = &kernel.pace,
                .units = UnitsOf(grid)};
  flight.runs_variant = flight.variant && flight.variant->TakesTurn();
  if (kernel.reports) HYB_RETURN_IF_ERROR(GiveReport(kernel, flight, dispatch));
  dispatch.tick = timeline_.Begin(flight);
  if (session_.ended()) return absl::OkStatus();
  session_.status.launches.fetch_add(1, std::memory_order_relaxed);
  const auto run = [&](backends::Kernel& code) {
    dispatch.kernel = &code;
    return whole ? timeline_.queue().Run(dispatch) : RunInSlices(dispatch, kernel, flight.command);
  };
  // A variant may take more registers or memory, and so be refused a launch that the general code is not.
  if (flight.runs_variant && run(flight.variant->code()).ok()) {
    session_.status.specialized_launches.fetch_add(1, std::memory_order_relaxed);
    return absl::OkStatus();
  }
  absl::Status status = run(*kernel.code);
  if (!status.ok()) timeline_.Withdraw();
  return status;
}

absl::Status Launcher::RunInSlices(backends::Dispatch& dispatch, LoadedKernel& kernel, std::uint64_t command) {
  backends::Slicer slicer(dispatch.grid, dispatch.cluster.value_or(kUnitShape), device_.limits.dispatch);
  for (bool first = true; !slicer.done(); first = false) {
    WaitForTurn();
    if (session_.ended()) break;
    const bool sliced = IsSliced();
    const std::chrono::duration<double> slice_time = SliceTime();
    std::atomic<std::uint64_t>& learned = SliceBlocks(kernel);
    const std::uint64_t wanted = std::max(full_blocks_, learned.load());
    std::tie(dispatch.first_block, dispatch.blocks) = sliced ? slicer.Next(wanted) : slicer.Next();
    const Clock::time_point start = Clock::now();
    const absl::Status status = timeline_.queue().Run(dispatch);
    if (first) HYB_RETURN_IF_ERROR(status);
    if (!status.ok()) timeline_.replies().Fail(command, Aborted("kernel {}: {}", kernel.name, Message(status)));
    if (!sliced) continue;
    timeline_.SettleWithinLaunch();
    const double fit = slice_time / (Clock::now() - start);
    const auto fitting = static_cast<std::uint64_t>(static_cast<double>(Volume(dispatch.blocks)) * std::min(fit, 8.0));
    // A grid's short remainder says nothing against longer slices.
    learned = fit >= 1 ? std::max(fitting, wanted) : fitting;
  }
  return absl::OkStatus();
}

void Launcher::WaitForTurn() {
  if (session_.status.paused == 0) return;
  timeline_.SettleWithinLaunch();
  status_.parked = 1;
  while (session_.status.paused != 0 && !session_.ended()) std::this_thread::sleep_for(kParkedPoll);
  status_.parked = 0;
}

// A baked graph is timed only as a whole, so its launches share that time as they were `expected` to, and no variant is
// on trial there. Gives the number of those that have a variant.
std::uint64_t Launcher::ChooseVariants(Program& program, float expected) {
  program.variants.resize(program.steps.size());
  std::uint64_t chosen = 0;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const auto* const launch = std::get_if<Launch>(&program.steps[index].action);
    if (launch == nullptr) continue;
    const float share = launch->kernel->pace.load(std::memory_order_relaxed) * UnitsOf(launch->grid) / expected;
    SpecializedPointer variant =
        session_.specializer.Choose(launch->kernel->variants, DispatchOf(*launch, launch->grid),
                                    /*whole=*/true, program.baked ? share * program.pace : 0);
    if (variant && variant->is_rejected()) variant.reset();
    chosen += variant ? 1 : 0;
    if (variant == program.variants[index]) continue;
    if (program.baked) timeline_.Settle();
    program.baked.reset();
    program.variants[index] = std::move(variant);
  }
  return chosen;
}

absl::Status Launcher::Bake(Program& program) {
  program.launches = 0;
  if (!std::ranges::all_of(program.steps, CanBeBaked)) return Unimplemented("a step cannot be part of a graph");
  for (const Step& step : program.steps) {
    const auto* const launch = std::get_if<Launch>(&step.action);
    if (launch == nullptr) continue;
    ++program.launches;
    if (launch->kernel->reports && !program.faults.buffer) {
      HYB_ASSIGN_OR_RETURN(program.faults, session_.device.AllocateMapped(program.steps.size() * kFaultBytes));
    }
  }
  if (program.launches == 0) return Unimplemented("the graph launches nothing");
  // No launch's time limit must cover the driver's work on the graph.
  timeline_.Flush();
  HYB_ASSIGN_OR_RETURN(program.baked, timeline_.queue().Bake([&]() -> absl::Status {
    for (std::uint32_t index = 0; index < program.steps.size(); ++index)
      HYB_RETURN_IF_ERROR(BakeStep(timeline_.queue(), program, index));
    return absl::OkStatus();
  }));
  return absl::OkStatus();
}

absl::StatusOr<bool> Launcher::RunBaked(Program& program, const Task& task) {
  if (!program.bakes || session_.lookout == nullptr || session_.status.paused != 0 || session_.status.traced != 0)
    return false;
  float seconds = 0;
  for (const Step& step : program.steps) {
    const auto* const launch = std::get_if<Launch>(&step.action);
    if (launch == nullptr) continue;
    if (!RunsWhole(*launch, launch->grid)) return false;
    seconds += launch->kernel->pace.load(std::memory_order_relaxed) * UnitsOf(launch->grid);
  }
  // A graph that has turned slow runs one step at a time, until its kernels are seen to be quick again.
  const float longest = kLeadsInGraph * timeline_.lead().count();
  if (program.pace > longest || program.pace == 0) {
    const bool was_slow = program.pace != 0;
    program.pace = was_slow || seconds > longest ? 0 : seconds;
    if (program.pace == 0) return false;
  }
  const std::uint64_t specialized = ChooseVariants(program, seconds);
  if (!program.baked) {
    program.bakes = Bake(program).ok();
    if (!program.bakes) return false;
  }
  const backends::Tick tick = timeline_.Begin({.command = task.origin.command,
                                               .arrival = task.arrival,
                                               .graph = &program,
                                               .report = program.faults.data,
                                               .pace = &program.pace,
                                               .units = 1});
  if (session_.ended()) return true;
  session_.status.launches.fetch_add(program.launches, std::memory_order_relaxed);
  session_.status.specialized_launches.fetch_add(specialized, std::memory_order_relaxed);
  absl::Status status = timeline_.queue().Replay(*program.baked, tick);
  if (status.ok()) return true;
  timeline_.Withdraw();
  return status;
}

}  // namespace hyb::worker
