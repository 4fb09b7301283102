// RADV can stand in for any AMD chip with no hardware. It then runs nothing, but has that chip's features and compiler.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "backends/vulkan/device/describe.h"
#include "backends/vulkan/kernels/kernel.h"
#include "base/abi/vulkan.h"
#include "compiler/compile.h"
#include "tests/rig/machine.h"

namespace hyb::backends::vulkan {
namespace {

class Chip {
 public:
  explicit Chip(const char* family) {
    setenv("VK_ICD_FILENAMES", test::VulkanManifest("radeon").c_str(), 1);
    setenv("RADV_FORCE_FAMILY", family, 1);
    auto instance = Instance::Create().value();
    auto adapters = FindAdapters(*instance).value();
    info_ = Describe(*adapters.at(0), 0);
    info_.features.emplace(abi::vulkan::kFusedFma, 16 + 32 + 64);  // As the probe would find.
    logical_ = LogicalDevice::Open(std::move(instance), std::move(adapters[0])).value();
  }

  absl::StatusOr<DeviceCode> Generate(const Analysis& analysis, const Entry& entry) const {
    const std::uint32_t bound = entry.signature.max_block_threads;
    const Shape block = entry.signature.block.value_or(Shape{bound == 0 ? 96 : bound, 1, 1});
    return compiler::Generate(analysis, entry, {.block = block}, info_);
  }

  absl::Status Load(const Signature& signature, const DeviceCode& code) const {
    if (code.route == Route::kNative) return LoadShader(*logical_, info_, signature, code).status();
    return LoadHubKernel(*logical_, info_, signature, code, nullptr).status();
  }

 private:
  DeviceInfo info_;
  std::unique_ptr<LogicalDevice> logical_;
};

class Radv : public ::testing::Test {
 protected:
  void SetUp() override {
    if (test::VulkanManifest("radeon").empty()) GTEST_SKIP() << "Mesa's RADV is not installed";
  }
};

TEST_F(Radv, CompilesTheKernelsOfTheOtherSuites) {
  const char* const folder = std::getenv("HYB_TEST_SOURCES");
  if (folder == nullptr) GTEST_SKIP() << "HYB_TEST_SOURCES names no folder that the device tests have filled";
  const Chip chip("navi21");
  int compiled = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::ostringstream text;
    text << std::ifstream(file.path()).rdbuf();
    const Source source{.language = LanguageOfPath(file.path().string()).value(),
                        .main = {file.path().filename(), text.str()}};
    // The suites have sources that are wrong on purpose.
    const Analysis analysis = compiler::Analyze(source, "", DeviceKind::kVulkan).value_or(Analysis());
    for (const Entry& entry : analysis.entries) {
      if (!entry.problem.ok()) continue;
      SCOPED_TRACE(file.path().string() + ": " + entry.signature.name);
      const absl::StatusOr<DeviceCode> code = chip.Generate(analysis, entry);
      EXPECT_FALSE(absl::IsInternal(code.status())) << code.status();
      if (!code.ok()) continue;
      const absl::Status loaded = chip.Load(entry.signature, *code);
      EXPECT_FALSE(absl::IsInternal(loaded)) << loaded;
      compiled += loaded.ok() ? 1 : 0;
    }
  }
  EXPECT_GT(compiled, 200);
  std::cout << compiled << " kernels\n";
}

// Its float controls for halves are those for doubles too.
TEST_F(Radv, HalvesAreTheChipsOwn) {
  const Chip chip("navi21");
  const auto size_of = [&](const std::string& type, const std::string& fma) {
    const Source source{.main = {"kernel.cu", fmt::format(R"(#include <cuda_fp16.h>
      __global__ void f({}* x) {{ for (int i = 0; i < 8; ++i) x[0] = {}(x[0], x[1], x[2]); }})",
                                                          type, fma)}};
    const Analysis analysis = compiler::Analyze(source, "f", DeviceKind::kVulkan).value();
    const DeviceCode code = chip.Generate(analysis, analysis.entries.front()).value();
    EXPECT_EQ(chip.Load(analysis.entries.front().signature, code), absl::OkStatus());
    return code.image.size();
  };
  EXPECT_LT(size_of("half", "__hfma"), 2 * size_of("float", "fmaf"));
}

}  // namespace
}  // namespace hyb::backends::vulkan
