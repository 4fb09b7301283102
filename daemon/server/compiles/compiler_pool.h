// Runs compile jobs, each in a process of its own.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "daemon/server/compiles/compile_request.h"
#include "daemon/server/compiles/disk_cache.h"
#include "daemon/server/settings/config.h"
#include "daemon/server/tenants/tenant.h"
#include "daemon/server/workers/worker_process.h"

namespace hyb::server {

// Each tenant runs as many jobs at once as there are cores, so none waits behind another's. Equal jobs run once.
// Beside those, it runs a quarter as many that nobody waits for.
class CompilerPool {
 public:
  CompilerPool(Spawner& spawner, const Limits& limits, const CacheConfig& cache, const std::filesystem::path& worker);

  // The result holds what the job asked for; a compiler's refusal is the status.
  absl::StatusOr<CompileCache::Result> Compile(Tenant& tenant, Usage& usage, CompileRequest request,
                                               const proto::Channel::Patience& patience);

 private:
  absl::StatusOr<CompileCache::Result> FindOrRun(Tenant& tenant, Usage& usage, CompileRequest& request,
                                                 const proto::Channel::Patience& patience);
  absl::StatusOr<CompileCache::Result> ReadOrRun(Tenant& tenant, Usage& usage, const std::string& key,
                                                 CompileRequest& request, const proto::Channel::Patience& patience);
  absl::StatusOr<CompileCache::Result> Run(CompileRequest& request, const proto::Channel::Patience& patience);

  Spawner& spawner_;
  const Limits& limits_;
  const std::size_t jobs_per_tenant_;
  CompileCache cache_;
  const DiskCache disk_cache_;
  std::mutex mutex_;
  std::condition_variable job_ended_;
  // By their cache keys: whether they are awaited.
  std::map<const Tenant*, std::map<std::string, bool>> running_;
};

}  // namespace hyb::server
