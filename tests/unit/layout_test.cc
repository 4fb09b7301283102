// Holds every #include to the table of who may use whom, in docs/architecture.md.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace hyb::test {
namespace {

namespace fs = std::filesystem;

struct Rule {
  std::string folder;
  std::vector<std::string> may_use;  // Besides itself and base.
};

// Includes are matched by how they start. Libraries that only some folders may see are in the table too.
const std::vector<Rule>& Rules() {
  static const std::vector<Rule> rules = {
      {"base/", {}},
      {"proto/", {"hyb/v1/", "hyb/worker/", "google/"}},
      {"shaders/", {}},
      {"compiler/hub/", {"llvm/"}},
      {"compiler/ptx/", {"llvm/ADT/"}},
      {"compiler/spirv/", {"llvm/ADT/"}},
      {"compiler/front/text/", {"llvm/", "clang/"}},
      {"compiler/front/cil/", {"hyb/v1/cil.pb.h", "google/"}},
      {"compiler/front/cuda/",
       {"compiler/front/text/", "compiler/hub/", "compiler/ptx/", "shaders/", "llvm/", "clang/"}},
      {"compiler/front/spirv/", {"compiler/front/text/", "compiler/hub/", "compiler/spirv/", "shaders/", "llvm/"}},
      {"compiler/back/ptx/", {"compiler/hub/", "compiler/ptx/", "shaders/", "llvm/"}},
      {"compiler/back/shader/", {"compiler/spirv/"}},
      {"compiler/back/simd/", {"compiler/hub/", "shaders/", "llvm/"}},
      {"compiler/back/spirv/", {"compiler/hub/", "compiler/spirv/", "shaders/", "llvm/"}},
      {"compiler/opt/", {"compiler/hub/", "compiler/back/", "llvm/"}},
      {"compiler/host/", {"compiler/front/cuda/", "compiler/hub/", "proto/convert.h", "llvm/", "clang/"}},
      {"compiler/driver/", {}},
      {"compiler/", {"llvm/"}},
      {"backends/cpu/", {"backends/backend.h", "llvm/"}},
      {"backends/cuda/", {"backends/backend.h"}},
      {"backends/vulkan/", {"backends/backend.h", "vulkan/"}},
      {"backends/", {}},
      {"daemon/sandbox/", {}},
      {"daemon/worker/",
       {"compiler/compile.h", "compiler/host/unit.h", "backends/backend.h", "backends/registry.h", "backends/slicing.h",
        "daemon/sandbox/", "proto/", "hyb/v1/", "hyb/worker/"}},
      {"daemon/server/", {"proto/", "hyb/v1/", "hyb/worker/", "google/", "grpcpp/"}},
      {"client/cuda/", {"client/cpp/", "shaders/", "hyb/v1/"}},
      {"client/", {"proto/convert.h", "hyb/v1/", "google/", "grpcpp/"}},
  };
  return rules;
}

struct House {
  std::string folder;
  std::vector<std::string> rooms;   // The lowest first. A room may use those before it.
  std::vector<std::string> shared;  // The folder's own headers that its rooms may use.
};

const std::vector<House>& Houses() {
  static const std::vector<House> houses = {
      {"daemon/server/", {"settings", "tenants", "workers", "compiles", "commands", "sessions", "contexts", "api"}, {}},
      {"compiler/back/spirv/",
       {"ir", "model", "memory", "numbers", "control", "quirks", "print"},
       {"lowering.h", "passes.h"}},
      {"compiler/front/cuda/", {"parse", "judge", "assembly", "lower", "nvrtc", "program"}, {}},
      {"compiler/front/spirv/",
       {"source", "model", "images", "slang", "reader", "extended", "interface"},
       {"binary.h"}},
      {"backends/vulkan/", {"device", "memory", "commands", "kernels"}, {}},
      {"daemon/worker/", {"variants", "queues", "sessions"}, {}},
      {"client/cpp/", {"connect", "transport"}, {"raise.h", "read_file.h"}},
      {"client/cli/", {"terminal", "data", "options", "commands"}, {}},
  };
  return houses;
}

bool KeepsOrderOfRooms(const std::string& file, const std::string& header) {
  const auto house = std::ranges::find_if(Houses(), [&](const House& row) { return file.starts_with(row.folder); });
  if (house == Houses().end() || !header.starts_with(house->folder)) return true;
  const std::string user = file.substr(house->folder.size());
  const std::string used = header.substr(house->folder.size());
  if (user.find('/') == std::string::npos) return true;
  const auto room_of = [&](const std::string& path) {
    return std::ranges::find(house->rooms, path.substr(0, path.find('/')));
  };
  if (room_of(user) == house->rooms.end()) return false;
  return room_of(used) <= room_of(user) || std::ranges::count(house->shared, used) != 0;
}

bool StartsWithAny(const std::string& text, const std::vector<std::string>& starts) {
  return std::ranges::any_of(starts, [&](const std::string& start) { return text.starts_with(start); });
}

bool MayInclude(const std::string& file, const std::string& header) {
  static const std::vector<std::string> ruled = {"base/",   "proto/",  "shaders/", "compiler/", "backends/",
                                                 "daemon/", "client/", "tests/",   "hyb/v1/",   "hyb/worker/",
                                                 "llvm/",   "clang/",  "google/",  "grpcpp/",   "vulkan/"};
  if (file.starts_with("client/cpp/include/")) return !StartsWithAny(header, ruled) && !header.starts_with("absl/");
  if (!StartsWithAny(header, ruled) || header.starts_with("base/")) return true;
  if (!KeepsOrderOfRooms(file, header)) return false;
  const auto rule = std::ranges::find_if(Rules(), [&](const Rule& row) { return file.starts_with(row.folder); });
  return rule != Rules().end() && (header.starts_with(rule->folder) || StartsWithAny(header, rule->may_use));
}

TEST(Layout, TheTableForbidsWhatItShould) {
  EXPECT_TRUE(MayInclude("compiler/front/cuda/front.cc", "compiler/hub/intrinsics.h"));
  EXPECT_FALSE(MayInclude("compiler/front/cuda/front.cc", "compiler/back/ptx/back.h"));
  EXPECT_FALSE(MayInclude("daemon/server/contexts/served_context.cc", "llvm/IR/Module.h"));
  EXPECT_FALSE(MayInclude("backends/cpu/driver.cc", "compiler/compile.h"));
  EXPECT_FALSE(MayInclude("client/cli/main.cc", "hyb/worker/executor.pb.h"));
  EXPECT_FALSE(MayInclude("client/cpp/include/hyb/hyb.h", "base/status.h"));
}

TEST(Layout, ARoomUsesOnlyThoseBelowIt) {
  EXPECT_TRUE(MayInclude("daemon/server/api/metrics.cc", "daemon/server/tenants/usage.h"));
  EXPECT_TRUE(MayInclude("daemon/server/server.cc", "daemon/server/api/metrics.h"));
  EXPECT_TRUE(MayInclude("compiler/back/spirv/ir/native.cc", "compiler/back/spirv/lowering.h"));
  EXPECT_FALSE(MayInclude("daemon/server/tenants/usage.cc", "daemon/server/api/metrics.h"));
  EXPECT_FALSE(MayInclude("daemon/server/api/metrics.cc", "daemon/server/server.h"));
  EXPECT_FALSE(MayInclude("client/cli/unlisted/new.cc", "client/cli/terminal/console.h"));
}

TEST(Layout, NoFolderIsAHeap) {
  constexpr int kMostFiles = 35;
  std::map<std::string, int> files;
  for (const char* top : {"base", "proto", "shaders", "compiler", "backends", "daemon", "client", "tests"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(HYB_SOURCE_DIR) / top)) {
      if (entry.is_regular_file() && entry.path().extension() != ".pyc") ++files[entry.path().parent_path()];
    }
  }
  files.erase(fs::path(HYB_SOURCE_DIR) / "shaders/include");  // CUDA dictates its names.
  EXPECT_THAT(files, ::testing::Each(::testing::Pair(::testing::_, ::testing::Le(kMostFiles))));
}

TEST(Layout, EveryIncludeKeepsToTheTable) {
  std::vector<std::string> violations;
  int includes = 0;
  for (const char* top : {"base", "proto", "shaders", "compiler", "backends", "daemon", "client"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(HYB_SOURCE_DIR) / top)) {
      if (entry.path().extension() != ".h" && entry.path().extension() != ".cc") continue;
      const std::string file = entry.path().lexically_relative(HYB_SOURCE_DIR);
      std::ifstream stream(entry.path());
      for (std::string line; std::getline(stream, line);) {
        if (!line.starts_with("#include ")) continue;
        ++includes;
        const std::size_t start = line.find_first_of("\"<") + 1;
        const std::string header = line.substr(start, line.find_first_of("\">", start) - start);
        if (header.starts_with("..") || !MayInclude(file, header)) violations.push_back((file + ": ").append(header));
      }
    }
  }
  EXPECT_GT(includes, 1000);
  EXPECT_THAT(violations, ::testing::IsEmpty());
}

}  // namespace
}  // namespace hyb::test
