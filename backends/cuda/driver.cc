#include "backends/cuda/driver.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cuda/kernel.h"
#include "backends/cuda/queue.h"
#include "base/abi/cuda.h"

namespace hyb::backends::cuda {
namespace {

// Before Volta, threads of a warp cannot wait for each other, and the hidden parameter has no address.
constexpr int kMinComputeCapability = 70;

template <typename Memory>
class CudaBuffer final : public Buffer {
 public:
  CudaBuffer(Owned<Memory> memory, Address address, std::uint64_t size)
      : memory_(std::move(memory)), address_(address), size_(size) {}

  std::uint64_t address() const override { return address_; }
  std::uint64_t size() const override { return size_; }

 private:
  Owned<Memory> memory_;
  Address address_;
  std::uint64_t size_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(DeviceInfo info, std::unique_ptr<DriverContext> context, Owned<RawStream> clearing)
      : info_(std::move(info)), context_(std::move(context)), clearing_(std::move(clearing)) {}

  const DeviceInfo& info() const override { return info_; }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(std::uint64_t bytes) override {
    if (bytes > info_.limits.buffer_bytes) {
      return ResourceExhausted("a buffer of {} bytes is past the memory of device {}, {} bytes", bytes, info_.id(),
                               info_.limits.buffer_bytes);
    }
    // An empty buffer has an address of its own too.
    const std::uint64_t padded = RoundUp(std::max<std::uint64_t>(bytes, 1), kBufferAlignment);
    const std::string action = fmt::format("allocate {} bytes", bytes);
    const Api& api = context_->Enter();
    Address address = 0;
    HYB_RETURN_IF_ERROR(context_->Check(api.cuMemAlloc(&address, padded), action));
    Owned<Address> memory(*context_, address, api.cuMemFree);
    HYB_RETURN_IF_ERROR(context_->Check(api.cuMemsetD8Async(address, 0, padded, clearing_.get()), action));
    HYB_RETURN_IF_ERROR(context_->Check(api.cuStreamSynchronize(clearing_.get()), action));
    return std::make_unique<CudaBuffer<Address>>(std::move(memory), address, bytes);
  }

  absl::StatusOr<MappedBuffer> AllocateMapped(std::uint64_t bytes) override {
    HYB_ASSIGN_OR_RETURN(Owned<void*> memory, context_->Pin(bytes));
    auto* const data = static_cast<std::byte*>(std::memset(memory.get(), 0, bytes));
    return MappedBuffer{std::make_unique<CudaBuffer<void*>>(std::move(memory), reinterpret_cast<Address>(data), bytes),
                        data};
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Import(std::span<std::byte> memory) override {
    const std::string action = fmt::format("pin {} bytes", memory.size());
    const Api& api = context_->Enter();
    const std::uint64_t padded = RoundUp(memory.size(), kBufferAlignment);
    HYB_RETURN_IF_ERROR(context_->Check(api.cuMemHostRegister(memory.data(), padded, kHostRegisterDeviceMap), action));
    Owned<void*> pinned(*context_, memory.data(), api.cuMemHostUnregister);
    Address address = 0;
    HYB_RETURN_IF_ERROR(context_->Check(api.cuMemHostGetDevicePointer(&address, memory.data(), 0), action));
    return std::make_unique<CudaBuffer<void*>>(std::move(pinned), address, memory.size());
  }

  absl::StatusOr<std::unique_ptr<Kernel>> Load(const Signature& signature, const DeviceCode& code) override {
    return CudaKernel::Load(*context_, info_, signature, code);
  }

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() override { return MakeQueue(*context_, clock_); }

 private:
  DeviceInfo info_;
  std::unique_ptr<DriverContext> context_;
  Owned<RawStream> clearing_;
  EventClock clock_{*context_};
};

struct Found {
  int handle = 0;
  DeviceInfo info;
};

absl::StatusOr<Found> Describe(const Api& api, int ordinal) {
  int device = 0;
  int driver = 0;
  std::size_t memory = 0;
  std::array<char, 256> name{};
  HYB_RETURN_IF_ERROR(api.Check(api.cuDeviceGet(&device, ordinal), "find a device"));
  for (const Result result : {api.cuDriverGetVersion(&driver), api.cuDeviceTotalMem(&memory, device),
                              api.cuDeviceGetName(name.data(), name.size() - 1, device)}) {
    HYB_RETURN_IF_ERROR(api.Check(result, "describe a device"));
  }
  // 0 for an attribute that is newer than the driver.
  const auto get = [&](DeviceAttribute attribute) -> std::uint32_t {
    int value = 0;
    return api.cuDeviceGetAttribute(&value, attribute, device) == kSuccess ? value : 0;
  };
  const std::uint32_t major = get(DeviceAttribute::kMajor);
  const std::uint32_t capability = 10 * major + get(DeviceAttribute::kMinor);
  // Clusters of 8 blocks run wherever there are any; the data-centre chips take 16.
  const std::uint32_t cluster_blocks = major == 9 || major == 10 ? 16 : 8;
  return Found{
      device,
      {.kind = DeviceKind::kCuda,
       .name = name.data(),
       .driver = fmt::format("CUDA {}.{}", driver / 1000, driver % 1000 / 10),
       .memory_bytes = memory,
       .compute_units = get(DeviceAttribute::kMultiprocessors),
       .limits = {.shared_bytes = get(DeviceAttribute::kSharedBytesOptIn),
                  .buffer_bytes = memory,
                  .cluster_blocks = get(DeviceAttribute::kClusterLaunch) ? cluster_blocks : 0},
       .architecture = fmt::format("sm_{}", capability),
       .features = {{std::string(abi::cuda::kComputeCapability), capability},
                    {std::string(abi::cuda::kDriverVersion), driver},
                    {std::string(abi::cuda::kMultiprocessorThreads), get(DeviceAttribute::kMultiprocessorThreads)}}}};
}

absl::StatusOr<std::vector<Found>> FindDevices(const Api& api) {
  int count = 0;
  HYB_RETURN_IF_ERROR(api.Check(api.cuDeviceGetCount(&count), "count the devices"));
  std::vector<Found> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    HYB_ASSIGN_OR_RETURN(Found found, Describe(api, ordinal));
    found.info.index = devices.size();
    if (found.info.feature(abi::cuda::kComputeCapability) >= kMinComputeCapability) devices.push_back(std::move(found));
  }
  if (devices.empty()) return Unavailable("no CUDA device has compute capability 7.0 or later");
  return devices;
}

}  // namespace

absl::StatusOr<std::vector<DeviceInfo>> ListDevices() {
  HYB_ASSIGN_OR_RETURN(const Api api, Api::Load());
  HYB_ASSIGN_OR_RETURN(std::vector<Found> devices, FindDevices(api));
  std::vector<DeviceInfo> infos;
  std::ranges::transform(devices, std::back_inserter(infos), &Found::info);
  return infos;
}

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(std::uint32_t index) {
  HYB_ASSIGN_OR_RETURN(const Api api, Api::Load());
  HYB_ASSIGN_OR_RETURN(std::vector<Found> devices, FindDevices(api));
  if (index >= devices.size()) return NotFound("there is no device cuda:{}", index);
  HYB_ASSIGN_OR_RETURN(auto context, DriverContext::Open(api, devices[index].handle));
  HYB_ASSIGN_OR_RETURN(auto clearing, context->CreateStream());
  return std::make_unique<CudaDevice>(std::move(devices[index].info), std::move(context), std::move(clearing));
}

}  // namespace hyb::backends::cuda
