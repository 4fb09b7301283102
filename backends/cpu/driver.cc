#include "backends/cpu/driver.h"

#include <atomic>
#include <utility>

#include "backends/cpu/check/live_buffers.h"
#include "backends/cpu/host.h"
#include "backends/cpu/kernel.h"
#include "backends/cpu/mapping.h"
#include "backends/cpu/queue.h"

namespace hyb::backends::cpu {
namespace {

class CpuBuffer final : public Buffer {
 public:
  explicit CpuBuffer(Mapping memory) : memory_(std::move(memory)) {}
  std::uint64_t address() const override { return reinterpret_cast<std::uintptr_t>(memory_.data()); }
  std::uint64_t size() const override { return memory_.size(); }

 private:
  Mapping memory_;
  check::LiveBuffer live_{memory_.data(), memory_.size()};
};

class ImportedBuffer final : public Buffer {
 public:
  explicit ImportedBuffer(std::span<std::byte> memory) : memory_(memory) {}
  std::uint64_t address() const override { return reinterpret_cast<std::uintptr_t>(memory_.data()); }
  std::uint64_t size() const override { return memory_.size(); }

 private:
  std::span<std::byte> memory_;
  check::LiveBuffer live_{memory_.data(), memory_.size()};
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(DeviceInfo info) : info_(std::move(info)), pool_(info_.compute_units, AllowedCores()) {}

  const DeviceInfo& info() const override { return info_; }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(std::uint64_t bytes) override {
    HYB_ASSIGN_OR_RETURN(Mapping memory, Mapping::Create(bytes, NextOffset(bytes)));
    return std::make_unique<CpuBuffer>(std::move(memory));
  }

  absl::StatusOr<MappedBuffer> AllocateMapped(std::uint64_t bytes) override {
    HYB_ASSIGN_OR_RETURN(std::unique_ptr<Buffer> buffer, Allocate(bytes));
    auto* const data = reinterpret_cast<std::byte*>(buffer->address());
    return MappedBuffer{std::move(buffer), data};
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Import(std::span<std::byte> memory) override {
    return std::make_unique<ImportedBuffer>(memory);
  }

  absl::StatusOr<std::unique_ptr<Kernel>> Load(const Signature&, const DeviceCode& code) override {
    return CpuKernel::Link(code);
  }

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() override { return MakeQueue(pool_); }

 private:
  // Kernels mostly use one index for all their buffers. If those began at the same place in a page, their elements
  // would crowd one set of the cache, and loads would wait for stores that only look the same. On Zen 3 that makes a
  // stencil four times slower.
  std::size_t NextOffset(std::uint64_t bytes) {
    constexpr std::size_t kPageBytes = 4096;
    constexpr std::size_t kStepBytes = 5 * 256;  // Odd in units of CUDA's alignment, so that all 16 places are used.
    return bytes < 4 * kPageBytes ? 0 : buffers_placed_++ * kStepBytes % kPageBytes;
  }

  DeviceInfo info_;
  std::atomic<std::size_t> buffers_placed_ = 0;
  Pool pool_;  // Started now: the sandbox will not let its threads choose their cores.
};

}  // namespace

absl::StatusOr<std::vector<DeviceInfo>> ListDevices() {
  HYB_ASSIGN_OR_RETURN(DeviceInfo info, DescribeHost());
  return std::vector{std::move(info)};
}

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(std::uint32_t index) {
  if (index != 0) return NotFound("there is no device cpu:{}; all cores together are cpu:0", index);
  HYB_ASSIGN_OR_RETURN(DeviceInfo info, DescribeHost());
  return std::make_unique<CpuDevice>(std::move(info));
}

}  // namespace hyb::backends::cpu
