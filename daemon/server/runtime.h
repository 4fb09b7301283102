// The parts of hybd that all contexts share.
#pragma once

#include <filesystem>

#include "daemon/server/compiler_pool.h"
#include "daemon/server/config.h"
#include "daemon/server/device_catalog.h"
#include "daemon/server/device_health.h"
#include "daemon/server/drain.h"
#include "daemon/server/executor_pool.h"
#include "daemon/server/supervisor.h"
#include "daemon/server/ticket_desk.h"

namespace hyb::server {

// In the order of their dependence, which is that of their destruction reversed.
struct Runtime {
  Runtime(const Config& config, const std::filesystem::path& worker)
      : limits(config.limits),
        compiler_spawner(worker, config.is_private ? "cold-compiler" : "compiler"),
        executor_spawner(worker, "executor"),
        compilers(compiler_spawner, limits, config.cache, worker),
        devices(executor_spawner),
        executors(executor_spawner, devices, config.is_private ? 0 : config.spare_executors),
        health(devices, executors),
        supervisor(limits.launch_time) {}

  const Limits limits;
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
