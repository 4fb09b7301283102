#include "backends/vulkan/probe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "base/abi/vulkan.h"
#include "base/abi/vulkan_matrices.h"

namespace hyb::backends::vulkan {
namespace {

// Twice what Mesa's CPU driver has been known to allow.
constexpr std::uint32_t kRounds = 1 << 17;

// An approximate division or root is off in about one case in four.
constexpr std::uint32_t kSamples = 256;
using Samples = std::array<std::array<float, 2>, kSamples>;

// These two mirror probe.comp.
struct Findings {
  std::uint32_t fused_widths;
  std::uint32_t rounds_run;
  std::uint32_t checksum;
  Samples samples;
};

struct Arguments {
  std::uint64_t findings;
  float one;
  std::uint32_t rounds;
};

Samples MakeOperands() {
  std::minstd_rand random;
  Samples operands;
  for (auto& pair : operands) {
    for (float& operand : pair)
      operand = std::ldexp(static_cast<float>(random()), static_cast<int>(random() % 80) - 70);
  }
  return operands;
}

bool AreExact(const Samples& operands, const Samples& results) {
  return std::ranges::equal(operands, results, [](const auto& given, const auto& result) {
    return result[0] == given[0] / given[1] && result[1] == std::sqrt(given[0]);
  });
}

// The shader gets `arguments`, whose first member is set to the address of a copy of `findings`.
template <typename Found>
absl::Status RunShader(Device& device, const std::string& name, std::uint32_t blocks, Arguments arguments,
                       Found& findings) {
  const EmbeddedFile& shader = *std::ranges::find(ProbeShaders(), name, &EmbeddedFile::name);
  HYB_ASSIGN_OR_RETURN(const auto kernel,
                       device.Load({.name = name, .argument_bytes = sizeof(Arguments)},
                                   {.image = std::string(shader.content), .properties = VulkanProperties()}));
  HYB_ASSIGN_OR_RETURN(const auto buffer, device.Allocate(sizeof(Found)));
  HYB_ASSIGN_OR_RETURN(const auto queue, device.CreateQueue());
  arguments.findings = buffer->address();
  HYB_RETURN_IF_ERROR(queue->Write(*buffer, 0, std::as_bytes(std::span(&findings, 1))));
  HYB_RETURN_IF_ERROR(queue->Run(
      {.kernel = kernel.get(), .blocks = {blocks, 1, 1}, .arguments = std::as_bytes(std::span(&arguments, 1))}));
  return queue->Read(*buffer, 0, std::as_writable_bytes(std::span(&findings, 1)));
}

}  // namespace

std::uint32_t FloatWidths(const DeviceInfo& device) {
  return 32 + (device.feature(abi::vulkan::kFloat16) ? 16 : 0) + (device.feature(abi::vulkan::kFloat64) ? 64 : 0);
}

absl::StatusOr<Measured> Probe(Device& device) {
  // A GPU's hardware loops have no counter, and one of its threads would take milliseconds over these rounds.
  const Arguments arguments{.one = 1, .rounds = device.info().software ? kRounds : 0};
  const Samples operands = MakeOperands();
  Findings findings{.samples = operands};
  HYB_RETURN_IF_ERROR(
      RunShader(device, fmt::format("probe{}.spv", FloatWidths(device.info())), kSamples, arguments, findings));
  return Measured{.fused_fma = findings.fused_widths,
                  .exact_divide_and_sqrt = AreExact(operands, findings.samples) ? 32U : 0U,
                  .loop_round_limit = findings.rounds_run < arguments.rounds ? findings.rounds_run : 0};
}

absl::Status CheckMatrixLayout(Device& device) {
  std::uint32_t misplaced = 0;
  HYB_RETURN_IF_ERROR(RunShader(device, "matrix_probe.spv", 1, {}, misplaced));
  if (misplaced == 0) return absl::OkStatus();
  return Unimplemented(
      "the driver of device {} lays cooperative matrices out in an unknown way; start hybd with "
      "HYB_VULKAN_FEATURES={}=0",
      device.info().id(), abi::vulkan::kMatricesInQuads);
}

}  // namespace hyb::backends::vulkan
