#include "daemon/server/tenants/tenant.h"

#include <algorithm>

namespace hyb::server {

void Tenant::Configure(TenantConfig config) {
  config.tokens.clear();
  const std::lock_guard lock(mutex_);
  if (configs_.empty() || configs_.back() != config) config_ = &configs_.emplace_back(std::move(config));
}

std::chrono::nanoseconds Tenant::RecentCompileTime() {
  const std::lock_guard lock(mutex_);
  while (!compiles_.empty() && compiles_.front().first < Clock::now() - std::chrono::minutes(1)) compiles_.pop_front();
  std::chrono::nanoseconds used{0};
  for (const auto& [end, time] : compiles_) used += time;
  return used;
}

bool Tenant::MayCompileAhead() {
  const std::chrono::milliseconds quota = config().quotas.compile_time;
  return quota.count() == 0 || 2 * RecentCompileTime() < quota;
}

absl::Status Tenant::CheckCompileQuota() {
  const std::chrono::milliseconds quota = config().quotas.compile_time;
  const std::chrono::nanoseconds used = RecentCompileTime();
  if (quota.count() == 0 || used < quota) return absl::OkStatus();
  return ResourceExhausted("tenant '{}' may compile for {} ms in a minute, and has used {} ms", name(), quota.count(),
                           std::chrono::ceil<std::chrono::milliseconds>(used).count());
}

void Tenant::ChargeCompileTime(std::chrono::nanoseconds time) {
  const std::lock_guard lock(mutex_);
  compiles_.emplace_back(Clock::now(), time);
}

absl::StatusOr<std::unique_ptr<Account>> Account::Open(std::shared_ptr<Tenant> tenant, std::string device) {
  const bool whole = sizeof(proto::SessionMemory) <= SharedMemory::MostBytes();
  HYB_ASSIGN_OR_RETURN(SharedMemory page, SharedMemory::Create(whole ? sizeof(proto::SessionMemory) : 1));
  Tenant& owner = *tenant;
  const std::lock_guard lock(owner.mutex_);
  const std::uint64_t quota = owner.config().quotas.contexts;
  if (quota != 0 && owner.accounts_.size() >= quota) {
    return ResourceExhausted("tenant '{}' may have {} contexts, and has {}", owner.name(), quota,
                             owner.accounts_.size());
  }
  std::unique_ptr<Account> account(new Account(std::move(tenant), std::move(device), std::move(page), whole));
  owner.accounts_.insert(account.get());
  account->ShareQueueQuota(0);
  return account;
}

Account::~Account() { Release(); }

void Account::DrawOn(HostMemory& host) {
  host_ = &host;
  host.Add(*this);
}

void Account::Release() {
  if (HostMemory* host = host_.exchange(nullptr)) host->Remove(*this);
  const std::lock_guard lock(tenant_->mutex_);
  tenant_->accounts_.erase(this);
}

std::uint64_t Account::memory_bytes() const {
  const std::uint64_t freed = std::min(status().freed_bytes.load(), released_bytes_.load());
  return allocated_bytes_ - freed;
}

std::uint64_t Account::queued_commands() const {
  const std::uint64_t retired = status().retired;
  const std::uint64_t submitted = submitted_ + status().from_ring;
  return submitted - std::min(retired, submitted);
}

absl::Status Account::ChargeMemory(std::uint64_t bytes) {
  const std::lock_guard lock(tenant_->mutex_);
  if (const std::uint64_t quota = tenant_->config().quotas.memory_bytes; quota != 0) {
    std::uint64_t used = 0;
    for (const Account* account : tenant_->accounts_) used += account->device_ == device_ ? account->memory_bytes() : 0;
    if (bytes > quota - std::min(used, quota)) {
      return ResourceExhausted("tenant '{}' may have {} bytes on device {}, has {}, and asks for {} more",
                               tenant_->name(), quota, device_, used, bytes);
    }
  }
  if (HostMemory* host = host_) return host->Admit(*tenant_, bytes, [&] { allocated_bytes_ += bytes; });
  allocated_bytes_ += bytes;
  return absl::OkStatus();
}

void Account::ShareQueueQuota(std::uint64_t others) const {
  const std::uint64_t quota = tenant_->config().quotas.queued_commands;
  const std::uint64_t most = quota == 0 ? UINT64_MAX : quota - std::min(others, quota);
  if (status().most_queued != most) status().most_queued = most;
}

absl::Status Account::CheckQueueQuota() const {
  const std::uint64_t quota = tenant_->config().quotas.queued_commands;
  if (quota == 0) return absl::OkStatus();
  const std::lock_guard lock(tenant_->mutex_);
  std::uint64_t used = 0;
  for (const Account* account : tenant_->accounts_) used += account->queued_commands();
  if (used < quota) return absl::OkStatus();
  return ResourceExhausted("tenant '{}' may have {} commands queued, and has {}", tenant_->name(), quota, used);
}

}  // namespace hyb::server
