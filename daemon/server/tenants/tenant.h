// A tenant, and what it uses of its quotas.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "base/shared_memory.h"
#include "base/status.h"
#include "daemon/server/settings/config.h"
#include "daemon/server/tenants/host_memory.h"
#include "daemon/server/tenants/usage.h"
#include "proto/session_status.h"

namespace hyb::server {

class Account;

class Tenant {
 public:
  explicit Tenant(TenantConfig config) { Configure(std::move(config)); }

  const TenantConfig& config() const { return *config_; }
  const std::string& name() const { return config().name; }
  // For what is checked from now on: nothing that the tenant holds is taken away.
  void Configure(TenantConfig config);

  UsageBook& usage() { return usage_; }

  absl::Status CheckCompileQuota();
  // Whether there is time to spare for a job that nobody waits for: such jobs leave half of the quota to the others.
  bool MayCompileAhead();
  void ChargeCompileTime(std::chrono::nanoseconds time);

 private:
  friend class Account;
  using Clock = std::chrono::steady_clock;

  std::chrono::nanoseconds RecentCompileTime();

  std::list<TenantConfig> configs_;  // Old ones stay, so that readers need no lock.
  std::atomic<const TenantConfig*> config_ = nullptr;
  UsageBook usage_;
  std::mutex mutex_;
  std::set<const Account*> accounts_;
  std::deque<std::pair<Clock::time_point, std::chrono::nanoseconds>> compiles_;  // Of the last minute.
};

// One context's share of its tenant's quotas, held until the executor has let go of the context.
class Account {
 public:
  static absl::StatusOr<std::unique_ptr<Account>> Open(std::shared_ptr<Tenant> tenant, std::string device);
  ~Account();

  // Afterwards the context no longer counts.
  void Release();

  Tenant& tenant() const { return *tenant_; }
  proto::SessionStatus& status() const { return *static_cast<proto::SessionStatus*>(page_.data()); }
  // Null where there is only the status.
  proto::SessionMemory* memory() const { return whole_ ? static_cast<proto::SessionMemory*>(page_.data()) : nullptr; }
  Descriptor TakeStatusFile() { return page_.TakeFile(); }

  // For a device whose buffers are the host's memory.
  void DrawOn(HostMemory& host);
  absl::Status ChargeMemory(std::uint64_t bytes);
  void RefundMemory(std::uint64_t bytes) { allocated_bytes_ -= bytes; }
  // A released buffer counts until the executor says that the work on it has ended.
  void NoteRelease(std::uint64_t bytes) { released_bytes_ += bytes; }
  bool awaits_release() const { return status().freed_bytes < released_bytes_; }
  std::uint64_t memory_bytes() const;

  absl::Status CheckQueueQuota() const;
  // Tells the executor what the ring may bring, while the tenant's other contexts have so many commands queued.
  void ShareQueueQuota(std::uint64_t others) const;
  void NoteQueued() { ++submitted_; }
  std::uint64_t queued_commands() const;

 private:
  Account(std::shared_ptr<Tenant> tenant, std::string device, SharedMemory page, bool whole)
      : tenant_(std::move(tenant)), device_(std::move(device)), page_(std::move(page)), whole_(whole) {}

  const std::shared_ptr<Tenant> tenant_;
  const std::string device_;
  SharedMemory page_;
  const bool whole_;
  std::atomic<HostMemory*> host_ = nullptr;
  std::atomic<std::uint64_t> allocated_bytes_ = 0;
  std::atomic<std::uint64_t> released_bytes_ = 0;
  std::atomic<std::uint64_t> submitted_ = 0;
};

}  // namespace hyb::server
