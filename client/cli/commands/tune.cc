#include "client/cli/commands/tune.h"

#include <algorithm>
#include <chrono>

#include "client/cli/commands/job.h"
#include "client/cli/terminal/errors.h"
#include "client/cli/terminal/interrupt.h"
#include "client/cpp/reflection.h"

namespace hyb::cli {
namespace {

// A kernel that was written for one block shape may never end with another.
constexpr std::chrono::milliseconds kLeastPatience = std::chrono::seconds(5);
constexpr int kPatience = 100;

std::vector<Shape> Candidates(const Extent::Sides& threads, const Shape& base) {
  std::vector<Shape> blocks = {{32, 1, 1}, {64, 1, 1}, {128, 1, 1}, {256, 1, 1}, {512, 1, 1}, {1024, 1, 1}};
  if (threads[1] > 1 || base[1] > 1) {
    blocks = {{8, 8, 1},   {16, 8, 1},  {16, 16, 1}, {32, 4, 1}, {32, 8, 1},
              {32, 16, 1}, {32, 32, 1}, {64, 4, 1},  {256, 1, 1}};
  }
  if (threads[2] > 1 || base[2] > 1) blocks = {{4, 4, 4}, {8, 8, 4}, {8, 8, 8}, {16, 4, 4}, {32, 4, 2}, {32, 4, 4}};
  if (std::ranges::count(blocks, base) == 0) blocks.insert(blocks.begin(), base);
  return blocks;
}

// Each trial has a context of its own: a wrong block may write anywhere in it.
Trial Try(const CommandLine& line, const SourceCode& source, const JobOptions& options, const ConnectOptions& connect,
          const Arrays& expected) {
  Trial trial;
  try {
    const Context context = Connect(connect);
    const CloseOnInterrupt guard(context);
    const Job job(context, source, options);
    trial.resources = job.Prepare();
    job.Launch();
    if (const Difference difference = LargestDifference(job.DownloadAll(), expected); !difference.slight) {
      Refuse("another result, by {}", Describe(difference));
    }
    trial.repeats = job.Launch(line.repeat);
  } catch (const Error& error) {
    trial.problem = error.what();
  }
  return trial;
}

}  // namespace

void CheckTunable(const Kernel& kernel) {
  const Signature& signature = kernel.state().signature;
  if (!signature.block || std::ranges::count(signature.block_constants, std::optional<std::uint32_t>()) < 3) return;
  Refuse("--tune: shader {} fixes its block at {}; declare it with local_size_x_id", signature.name,
         ToString(*signature.block));
}

std::vector<Trial> Tune(const CommandLine& line, const SourceCode& source, const JobReport& base,
                        const Arrays& expected) {
  ConnectOptions connect = line.connect;
  connect.server = base.server;
  connect.device = base.device;
  connect.specialize_at_once = true;
  connect.print = [](std::string_view) {};
  JobOptions options = line.job;
  LaunchOptions& launch = options.launch;
  const Shape& base_block = base.resources.block;
  if (const auto grid = std::exchange(launch.grid, {}).sides()) {
    launch.threads = {(*grid)[0] * base_block[0], (*grid)[1] * base_block[1], (*grid)[2] * base_block[2]};
  }
  if (launch.time_limit.count() == 0) {
    launch.time_limit = kLeastPatience + kPatience * std::chrono::ceil<std::chrono::milliseconds>(base.first.device);
  }

  std::vector<Trial> trials;
  for (const Shape& block : Candidates(launch.threads.sides().value_or(Extent::Sides{1, 1, 1}), base_block)) {
    launch.block = {block[0], block[1], block[2]};
    // Dynamic shared memory most often grows with the block.
    launch.shared_bytes = line.job.launch.shared_bytes * DivideRoundingUp(Volume(block), Volume(base_block));
    trials.emplace_back(Try(line, source, options, connect, expected)).block = block;
  }
  return trials;
}

}  // namespace hyb::cli
