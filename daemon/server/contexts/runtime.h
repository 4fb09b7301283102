// The parts of hybd that all contexts share.
#pragma once

#include <filesystem>

#include "daemon/server/commands/ticket_desk.h"
#include "daemon/server/compiles/compiler_pool.h"
#include "daemon/server/contexts/drain.h"
#include "daemon/server/sessions/supervisor.h"
#include "daemon/server/settings/config.h"
#include "daemon/server/tenants/host_memory.h"
#include "daemon/server/workers/device_catalog.h"
#include "daemon/server/workers/device_health.h"
#include "daemon/server/workers/executor_pool.h"

namespace hyb::server {

// In the order of their dependence, which is that of their destruction reversed.
struct Runtime {
  Runtime(const Config& config, const std::filesystem::path& worker)
      : limits(config.limits),
        specializing(config.specializing),
        compiler_spawner(worker, config.is_private ? "cold-compiler" : "compiler"),
        executor_spawner(worker, "executor"),
        compilers(compiler_spawner, limits, config.cache, worker),
        devices(executor_spawner),
        executors(executor_spawner, devices, config.is_private ? 0 : config.spare_executors),
        health(devices, executors),
        supervisor(limits.launch_time) {}

  const Limits limits;
  const proto::Specializing specializing;
  HostMemory host_memory;
  Drain drain;
  TicketDesk tickets;
  Spawner compiler_spawner;
  Spawner executor_spawner;
  CompilerPool compilers;
  DeviceCatalog devices;
  ExecutorPool executors;
  DeviceHealth health;
  Supervisor supervisor;
};

}  // namespace hyb::server
