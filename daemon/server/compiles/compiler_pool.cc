#include "daemon/server/compiles/compiler_pool.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <thread>

#include "daemon/server/settings/digest.h"
#include "daemon/server/settings/log.h"
#include "proto/convert.h"

namespace hyb::server {
namespace {

constexpr std::size_t kMaxResultBytes = 256 << 20;

// The same message always gives the same bytes, maps included.
std::string Serialize(const google::protobuf::MessageLite& message) {
  std::string bytes;
  google::protobuf::io::StringOutputStream output(&bytes);
  google::protobuf::io::CodedOutputStream coded(&output);
  coded.SetSerializationDeterministic(true);
  message.SerializeToCodedStream(&coded);
  coded.Trim();
  return bytes;
}

}  // namespace

CompilerPool::CompilerPool(Spawner& spawner, const Limits& limits, const CacheConfig& cache,
                           const std::filesystem::path& worker)
    : spawner_(spawner),
      limits_(limits),
      jobs_per_tenant_(std::max(std::thread::hardware_concurrency(), 1U)),
      cache_(cache.memory_bytes),
      disk_cache_(cache, worker) {}

absl::StatusOr<CompileCache::Result> CompilerPool::Compile(Tenant& tenant, Usage& usage, CompileRequest request,
                                                           const proto::Channel::Patience& patience) {
  request.job.set_memory_bytes(limits_.compile_memory_bytes);
  HYB_ASSIGN_OR_RETURN(CompileCache::Result result, FindOrRun(tenant, usage, request, patience));
  if (request.job.has_analyze() ? result->has_analysis() : result->has_code()) return result;
  HYB_RETURN_IF_ERROR(proto::FromProto(result->error()));
  return Internal("the compiler gave no result");
}

absl::StatusOr<CompileCache::Result> CompilerPool::FindOrRun(Tenant& tenant, Usage& usage, CompileRequest& request,
                                                             const proto::Channel::Patience& patience) {
  const std::string key = CompileCache::KeyOf(tenant.name(), Serialize(request.job));
  std::unique_lock lock(mutex_);
  std::map<std::string, bool>& running = running_[&tenant];
  const bool awaited = request.need == Need::kAwaited;
  const std::size_t most = awaited ? jobs_per_tenant_ : DivideRoundingUp(jobs_per_tenant_, 4);
  while (true) {
    if (CompileCache::Result cached = cache_.Find(key)) {
      ++usage.memory_hits;
      return cached;
    }
    const auto alike = std::ranges::count_if(running, [&](const auto& job) { return job.second == awaited; });
    if (!running.contains(key) && std::cmp_less(alike, most)) break;
    if (!awaited) return Unavailable("the tenant's compilers are busy");
    job_ended_.wait_for(lock, std::chrono::milliseconds(200));
    HYB_RETURN_IF_ERROR(patience());
  }
  running.emplace(key, awaited);
  lock.unlock();

  absl::StatusOr<CompileCache::Result> result = ReadOrRun(tenant, usage, key, request, patience);
  if (result.ok() && !(*result)->has_error()) cache_.Insert(key, *result);

  lock.lock();
  running.erase(key);
  job_ended_.notify_all();
  return result;
}

absl::StatusOr<CompileCache::Result> CompilerPool::ReadOrRun(Tenant& tenant, Usage& usage, const std::string& key,
                                                             CompileRequest& request,
                                                             const proto::Channel::Patience& patience) {
  if (const std::optional<std::string> stored = disk_cache_.Find(key)) {
    auto result = std::make_shared<worker::CompileResult>();
    if (result->ParseFromString(*stored)) {
      ++usage.disk_hits;
      return CompileCache::Result(std::move(result));
    }
  }
  if (request.need == Need::kIfCached) return Unavailable("it has not been compiled");
  if (request.need == Need::kAhead && !tenant.MayCompileAhead()) return Unavailable("the quota has no time to spare");
  HYB_RETURN_IF_ERROR(tenant.CheckCompileQuota());
  const auto start = std::chrono::steady_clock::now();
  absl::StatusOr<CompileCache::Result> result = Run(request, patience);
  const auto time = std::chrono::steady_clock::now() - start;
  tenant.ChargeCompileTime(time);
  ++usage.cache_misses;
  if (request.job.generate().has_facts()) ++usage.specializations;
  usage.compile_time += std::chrono::duration<double>(time).count();
  if (absl::IsInternal(result.status())) {
    ++usage.compiler_crashes;
    Log(Severity::kWarning, Message(result.status()), {{"tenant", tenant.name()}});
  }
  if (result.ok() && !(*result)->has_error()) disk_cache_.Insert(key, (*result)->SerializeAsString());
  return result;
}

absl::StatusOr<CompileCache::Result> CompilerPool::Run(CompileRequest& request,
                                                       const proto::Channel::Patience& patience) {
  const auto start = std::chrono::steady_clock::now();
  HYB_ASSIGN_OR_RETURN(const std::unique_ptr<WorkerProcess> compiler, spawner_.Spawn());
  auto result = std::make_shared<worker::CompileResult>();
  if (request.analysis) *request.job.mutable_generate()->mutable_analysis() = request.analysis->analysis();
  absl::Status status = compiler->channel().Send(request.job);
  if (status.ok()) {
    status = compiler->channel().Receive(
        *result, {.max_bytes = kMaxResultBytes, .patience = Within(limits_.compile_time, "compiling", patience)});
  }
  if (absl::IsUnavailable(status)) return Internal("the compiler crashed: it {}", compiler->DescribeEnd());
  HYB_RETURN_IF_ERROR(status);
  result->set_analysis_digest(result->has_analysis() ? Digest(Serialize(result->analysis())) : "");
  result->set_seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return CompileCache::Result(std::move(result));
}

}  // namespace hyb::server
