// Checks a launch, loads what it needs, and turns it into an executor's operations.
#pragma once

#include <map>
#include <utility>

#include "daemon/server/commands/arguments.h"
#include "daemon/server/commands/handle_table.h"
#include "daemon/server/commands/module_loader.h"
#include "daemon/server/commands/plan.h"

namespace hyb::server {

class LaunchTranslator {
 public:
  LaunchTranslator(const DeviceInfo& device, const Limits& limits, ModuleTable& modules, ModuleLoader& loader,
                   DeviceMemory& memory, const HandleTable<BufferPointer>& buffers)
      : device_(device), limits_(limits), modules_(modules), loader_(loader), memory_(memory), buffers_(buffers) {}

  // `inputs` are those of the replay that the launch is a step of. With a `recipe` to fill in, the launch is
  // prepared, and leaves its buffers to each repeat.
  absl::Status Translate(const v1::Launch& request, const Arguments& inputs, Plan& plan,
                         worker::Recipe* recipe = nullptr);

 private:
  ClientBuffers ForChecking();
  absl::Status SetGridBuffer(const v1::BufferArgument& place, worker::Operation::Launch& launch) const;
  absl::StatusOr<ExecutorHandle> WriteUniform(std::size_t position, std::string bytes, Plan& plan);

  const DeviceInfo& device_;
  const Limits& limits_;
  ModuleTable& modules_;
  ModuleLoader& loader_;
  DeviceMemory& memory_;
  const HandleTable<BufferPointer>& buffers_;
  // For uniform blocks that are given by value, by queue and position. A queue runs in order, so each launch can
  // write over those of the last.
  std::map<std::pair<std::uint32_t, std::size_t>, BufferPointer> uniform_buffers_;
};

}  // namespace hyb::server
