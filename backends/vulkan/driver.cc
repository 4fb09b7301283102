#include "backends/vulkan/driver.h"

#include <array>
#include <cstring>
#include <mutex>

#include "backends/vulkan/device/describe.h"
#include "backends/vulkan/kernels/kernel.h"
#include "backends/vulkan/memory/heap.h"
#include "backends/vulkan/probe.h"
#include "backends/vulkan/queue.h"
#include "base/abi/vulkan.h"
#include "base/abi/vulkan_matrices.h"

namespace hyb::backends::vulkan {
namespace {

class VulkanDevice final : public Device {
 public:
  VulkanDevice(DeviceInfo info, std::unique_ptr<LogicalDevice> logical)
      : info_(std::move(info)), logical_(std::move(logical)), heap_(*logical_), clock_(logical_->adapter()) {}

  absl::Status Start() {
    HYB_ASSIGN_OR_RETURN(housekeeping_, MakeQueue(*logical_, logical_->housekeeping_queue(), clock_));
    return MeasureFeatures();
  }

  const DeviceInfo& info() const override { return info_; }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(std::uint64_t bytes) override {
    if (bytes > info_.limits.buffer_bytes) {
      return ResourceExhausted("a buffer of {} bytes is past the allocation limit of device {}, {} bytes", bytes,
                               info_.id(), info_.limits.buffer_bytes);
    }
    HYB_ASSIGN_OR_RETURN(std::unique_ptr<VulkanBuffer> buffer, heap_.Allocate(bytes));
    if (buffer->mapping()) {
      std::memset(buffer->mapping(), 0, buffer->capacity());
      return buffer;
    }
    const std::lock_guard lock(housekeeping_mutex_);
    HYB_RETURN_IF_ERROR(housekeeping_->Fill(*buffer, 0, buffer->capacity(), std::array<std::byte, 1>{}));
    HYB_RETURN_IF_ERROR(housekeeping_->Finish().failure);
    return buffer;
  }

  absl::StatusOr<MappedBuffer> AllocateMapped(std::uint64_t bytes) override {
    HYB_ASSIGN_OR_RETURN(auto slab, Slab::Create(*logical_, bytes, MemoryUse::kStaging));
    auto* const data = static_cast<std::byte*>(std::memset(slab->mapping(), 0, bytes));
    return MappedBuffer{heap_.Adopt(std::move(slab), bytes), data};
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Import(std::span<std::byte> memory) override { return heap_.Import(memory); }

  absl::StatusOr<std::unique_ptr<Kernel>> Load(const Signature& signature, const DeviceCode& code) override {
    if (code.route == Route::kNative) {
      return LoadShader(*logical_, info_, signature, code);
    }
    // The layout goes by the driver's name. Only a process that relies on it pays for making sure.
    if (code.image.find(abi::vulkan::kTilesName) != std::string::npos) {
      std::call_once(layout_checked_, [&] { layout_ = CheckMatrixLayout(*this); });
      HYB_RETURN_IF_ERROR(layout_);
    }
    std::unique_ptr<Buffer> constant_data;
    if (!code.constant_data.empty()) {
      HYB_ASSIGN_OR_RETURN(constant_data, Allocate(code.constant_data.size()));
      const std::lock_guard lock(housekeeping_mutex_);
      absl::Status written = housekeeping_->Write(*constant_data, 0, std::as_bytes(std::span(code.constant_data)));
      written.Update(housekeeping_->Finish().failure);
      HYB_RETURN_IF_ERROR(written);
    }
    return LoadHubKernel(*logical_, info_, signature, code, std::move(constant_data));
  }

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() override {
    return MakeQueue(*logical_, logical_->NextQueue(), clock_);
  }

 private:
  absl::Status MeasureFeatures() {
    Measured measured{.fused_fma = FloatWidths(info_), .exact_divide_and_sqrt = 64};
    // NVIDIA's answer is known, and the first pipeline of a process is slow to make there.
    if (logical_->adapter().properties12.driverID != VK_DRIVER_ID_NVIDIA_PROPRIETARY) {
      HYB_ASSIGN_OR_RETURN(measured, Probe(*this));
    }
    info_.features.emplace(abi::vulkan::kFusedFma, measured.fused_fma);
    info_.features.emplace(abi::vulkan::kExactDivideAndSqrt, measured.exact_divide_and_sqrt);
    // The probe's samples would not find a GPU's faults at the ends of the range. A processor has none.
    if (info_.software && measured.exact_divide_and_sqrt != 0) {
      info_.features[std::string(abi::vulkan::kExactDivideAndSqrt)] = 32 + 64;
    }
    if (measured.loop_round_limit != 0) {
      // The lavapipe that limits loops has these faults too.
      using namespace abi::vulkan::fault;  // NOLINT(google-build-using-namespace)
      info_.features.emplace(kLoopRoundLimit, measured.loop_round_limit);
      for (const std::string_view name :
           {kOverwritesLoopResults, kPaddingSteersLoops, kFencesAreBarriers, kMiscomparesWidenings}) {
        info_.features.emplace(name, 1);
      }
    }
    OverrideFeatures(info_);
    return absl::OkStatus();
  }

  DeviceInfo info_;
  std::unique_ptr<LogicalDevice> logical_;
  Heap heap_;
  EventClock clock_;
  std::mutex housekeeping_mutex_;
  std::unique_ptr<Queue> housekeeping_;
  std::once_flag layout_checked_;
  absl::Status layout_;
};

}  // namespace

absl::StatusOr<std::vector<DeviceInfo>> ListDevices() {
  HYB_ASSIGN_OR_RETURN(const auto instance, Instance::Create());
  HYB_ASSIGN_OR_RETURN(const auto adapters, FindAdapters(*instance));
  std::vector<DeviceInfo> devices;
  devices.reserve(adapters.size());
  for (const auto& adapter : adapters) devices.push_back(Describe(*adapter, devices.size()));
  return devices;
}

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(std::uint32_t index) {
  HYB_ASSIGN_OR_RETURN(auto instance, Instance::Create());
  HYB_ASSIGN_OR_RETURN(auto adapters, FindAdapters(*instance));
  if (index >= adapters.size()) return NotFound("there is no device vulkan:{}", index);
  DeviceInfo info = Describe(*adapters[index], index);
  HYB_ASSIGN_OR_RETURN(auto logical, LogicalDevice::Open(std::move(instance), std::move(adapters[index])));
  auto device = std::make_unique<VulkanDevice>(std::move(info), std::move(logical));
  HYB_RETURN_IF_ERROR(device->Start());
  return device;
}

}  // namespace hyb::backends::vulkan
