// Generated code, linked into this process.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "backends/backend.h"
#include "backends/cpu/pool.h"
#include "base/abi/check.h"
#include "base/abi/cpu.h"

namespace hyb::backends::cpu {

class CpuKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Link(const DeviceCode& code);

  CpuKernel();
  ~CpuKernel() override;

  abi::cpu::Entry& entry() const { return *entry_; }
  std::uint64_t static_shared_bytes() const { return static_shared_bytes_; }
  std::uint64_t scratch_bytes() const { return scratch_bytes_; }
  bool waits_for_blocks() const { return waits_for_blocks_; }
  const std::optional<abi::check::Plan>& check_plan() const { return check_plan_; }

  // What a block took in the last launch, on any queue. Before the first, long enough to be worth every core.
  Pool::Duration block_time() const { return block_time_.load(std::memory_order_relaxed); }
  void set_block_time(Pool::Duration time) { block_time_.store(time, std::memory_order_relaxed); }

 private:
  struct Linker;

  std::unique_ptr<Linker> linker_;  // Owns the code's pages.
  abi::cpu::Entry* entry_ = nullptr;
  std::uint64_t static_shared_bytes_ = 0;
  std::uint64_t scratch_bytes_ = 0;
  bool waits_for_blocks_ = false;
  std::optional<abi::check::Plan> check_plan_;
  std::atomic<Pool::Duration> block_time_{std::chrono::milliseconds(1)};
};

}  // namespace hyb::backends::cpu
