// Kernels from the SPIR-V writer: everything arrives by push constant or by address.
#include <algorithm>

#include "backends/vulkan/kernels/kernel.h"
#include "base/abi/vulkan.h"

namespace hyb::backends::vulkan {
namespace {

using abi::vulkan::LaunchHeader;

class HubKernel final : public VulkanKernel {
 public:
  HubKernel(const LogicalDevice& logical, const DeviceInfo& device, std::uint32_t argument_bytes,
            std::unique_ptr<Buffer> constant_data)
      : VulkanKernel(logical, device), argument_bytes_(argument_bytes), constant_data_(std::move(constant_data)) {}

  using VulkanKernel::Load;

  Needs needs() const override { return {.parameter_bytes = pushed() ? 0 : argument_bytes_}; }

  absl::Status BindArguments(const Dispatch& dispatch, Batch& batch) const override {
    LaunchHeader header{.report = dispatch.report ? dispatch.report->address() + dispatch.report_offset : 0,
                        .constant_data = constant_data_ ? constant_data_->address() : 0};
    std::ranges::copy(dispatch.first_block, header.first_block);
    std::ranges::copy(dispatch.grid, header.grid);
    std::span<const std::byte> arguments = dispatch.arguments.first(argument_bytes_);
    if (!pushed()) {
      header.arguments = batch.parameters().address;
      std::ranges::copy(std::exchange(arguments, {}), batch.parameters().mapping);
    }
    Push(batch, std::as_bytes(std::span(&header, 1)), arguments);
    return absl::OkStatus();
  }

 private:
  bool pushed() const { return sizeof(LaunchHeader) + argument_bytes_ <= push_constant_limit(); }

  std::uint32_t argument_bytes_;
  std::unique_ptr<Buffer> constant_data_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> LoadHubKernel(const LogicalDevice& logical, const DeviceInfo& device,
                                                      const Signature& signature, const DeviceCode& code,
                                                      std::unique_ptr<Buffer> constant_data) {
  auto kernel = std::make_unique<HubKernel>(logical, device, signature.argument_bytes, std::move(constant_data));
  HYB_RETURN_IF_ERROR(kernel->Load(code, {}));
  return kernel;
}

}  // namespace hyb::backends::vulkan
