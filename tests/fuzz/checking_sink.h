// Stands in for an executor, and aborts on any operation that breaks what an executor takes on trust.
#pragma once

#include <future>
#include <map>
#include <optional>
#include <set>

#include "base/device_info.h"
#include "daemon/server/commands/operation_sink.h"
#include "tests/fuzz/check.h"

namespace hyb::fuzz {

class CheckingSink final : public server::OperationSink {
 public:
  CheckingSink(server::Account& account, const DeviceInfo& device) : account_(account), device_(device) {}

  void Post(const worker::Operation& operation) override;
  absl::StatusOr<std::string> Call(const worker::Operation& operation, std::span<const int> descriptors) override;
  absl::StatusOr<Delivery> Expect(const worker::Operation::Expect& kernel) override;
  void Flush() override {}
  server::Account& account() const override { return account_; }

  // For a new translator, once the last is gone.
  void Restart();

 private:
  void CheckRange(std::uint64_t buffer, std::uint64_t offset, std::uint64_t bytes) const;
  void CheckLaunch(const worker::Operation::Launch& launch) const;

  server::Account& account_;
  const DeviceInfo& device_;
  std::map<std::uint64_t, std::uint64_t> buffers_;  // With their sizes.
  // With the sizes of their arguments, unless they were refused.
  std::map<std::uint64_t, std::shared_future<std::optional<std::uint32_t>>> kernels_;
  std::set<std::uint64_t> queues_;
};

}  // namespace hyb::fuzz
