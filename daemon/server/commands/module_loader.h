// Puts a module's code and variables into the executor, as launches come to need them.
#pragma once

#include <chrono>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <tuple>

#include "daemon/server/commands/device_memory.h"
#include "daemon/server/commands/launch_shape.h"
#include "daemon/server/commands/module_table.h"
#include "daemon/server/commands/variant_maker.h"

namespace hyb::server {

// The compiler's job for one variant of a kernel.
CompileRequest GenerateRequest(const KernelRecord& kernel, const CheckedShape& shape, const DeviceInfo& device);

class ModuleLoader {
 public:
  struct Code {
    ExecutorHandle id{};
    // Known once the code has been generated and loaded. An error is the refusal of its launches.
    std::shared_future<absl::StatusOr<std::uint32_t>> static_shared_bytes;

    bool is_settled() const {
      return static_shared_bytes.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }
    // Waits. Gives all the shared memory that a block of this shape takes, or the refusal of its launch.
    absl::StatusOr<std::uint32_t> CheckLaunch(const KernelRecord& kernel, const CheckedShape& shape,
                                              const DeviceInfo& device) const;
  };

  ModuleLoader(OperationSink& sink, const DeviceInfo& device, ModuleTable& modules, DeviceMemory& memory,
               CompileFunction compile)
      : sink_(sink), device_(device), modules_(modules), memory_(memory), compile_(std::move(compile)) {}

  // Does not wait for the compiler, so that only the queues that need the code do. The exception is a
  // kernel with dynamic shared memory on Vulkan, whose code depends on whether that fits beside its own.
  absl::StatusOr<Code> LoadCode(const KernelRecord& kernel, const CheckedShape& shape);
  absl::StatusOr<BufferPointer> LoadVariable(std::uint64_t module, const std::string& name);
  void Unload(std::uint64_t module);

  VariantMaker& variant_maker() { return variant_maker_; }

 private:
  using VariantKey = std::tuple<const KernelRecord*, Shape, std::map<std::uint32_t, std::uint64_t>>;
  using Variables = std::map<std::string, BufferPointer>;

  struct Loaded {
    std::map<VariantKey, Code> variants;
    Variables variables;
  };

  absl::StatusOr<Code> LoadVariant(const KernelRecord& kernel, const CheckedShape& shape);
  absl::StatusOr<std::uint32_t> Generate(ExecutorHandle id, CompileRequest request, const v1::Signature& signature,
                                         const OperationSink::Delivery& deliver);
  void Release(ExecutorHandle code);
  absl::Status Initialize(const Variable& variable, const Variables& buffers);

  OperationSink& sink_;
  const DeviceInfo& device_;
  ModuleTable& modules_;
  DeviceMemory& memory_;
  const CompileFunction compile_;
  VariantMaker variant_maker_{compile_, sink_.account().status()};
  std::map<std::uint64_t, Loaded> loaded_;
  ExecutorHandles code_ids_;
  std::deque<Code> under_way_;  // Each has a thread, which its last copy waits for.
};

}  // namespace hyb::server
