// Where checked operations go.
#pragma once

#include <functional>
#include <span>

#include "base/status.h"
#include "daemon/server/tenants/tenant.h"
#include "hyb/worker/executor.pb.h"

namespace hyb::server {

class OperationSink {
 public:
  virtual ~OperationSink() = default;

  // For an operation that is not answered. It may stay here until Flush.
  virtual void Post(const worker::Operation& operation) = 0;
  // For one that is. Returns the bytes that it fetched, its error, or why the context has ended.
  virtual absl::StatusOr<std::string> Call(const worker::Operation& operation, std::span<const int> descriptors) = 0;
  absl::StatusOr<std::string> Call(const worker::Operation& operation) { return Call(operation, {}); }
  virtual void Flush() = 0;

  // Gives a kernel its code, and waits for the driver. It is called at most once, from any thread.
  using Delivery = std::function<absl::Status(const worker::Load& load)>;
  // Afterwards operations may name the kernel.
  virtual absl::StatusOr<Delivery> Expect(const worker::Operation::Expect& kernel) = 0;

  // Waits for all queues.
  absl::Status Drain() {
    worker::Operation operation;
    operation.mutable_drain();
    return Call(operation).status();
  }

  virtual Account& account() const = 0;
};

}  // namespace hyb::server
