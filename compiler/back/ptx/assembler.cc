#include "compiler/back/ptx/assembler.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Endian.h>

#include "base/abi/cuda.h"
#include "compiler/back/ptx/nvrtc_library.h"
#include "compiler/back/ptx/toolkit.h"

namespace hyb::back::ptx {
namespace {

using Handle = struct OpaqueLink*;

constexpr int kInputPtx = 2;

struct Linker {
  int (*version)(unsigned*, unsigned*);
  int (*create)(Handle*, std::uint32_t, const char* const*);
  int (*destroy)(Handle*);
  int (*add_data)(Handle, int, const void*, std::size_t, const char*);
  int (*complete)(Handle);
  int (*cubin_size)(Handle, std::size_t*);
  int (*cubin)(Handle, char*);
  int (*log_size)(Handle, std::size_t*);
  int (*log)(Handle, char*);

  bool Load() {
    const ToolkitLibrary library("nvJitLink");
    // Before 12.3 the names end in a version, and none tells it.
    const auto bind = [&](std::string_view name, auto*& function) {
      return library.Bind(std::string(name).c_str(), function) ||
             library.Bind(fmt::format("__{}_12_0", name).c_str(), function) ||
             library.Bind(fmt::format("__{}_12_1", name).c_str(), function) ||
             library.Bind(fmt::format("__{}_12_2", name).c_str(), function);
    };
    library.Bind("nvJitLinkVersion", version);
    return bind("nvJitLinkCreate", create) && bind("nvJitLinkDestroy", destroy) && bind("nvJitLinkAddData", add_data) &&
           bind("nvJitLinkComplete", complete) && bind("nvJitLinkGetLinkedCubinSize", cubin_size) &&
           bind("nvJitLinkGetLinkedCubin", cubin) && bind("nvJitLinkGetErrorLogSize", log_size) &&
           bind("nvJitLinkGetErrorLog", log);
  }
};

// This makes relocatable code, in which atomics wait for results that nothing uses, and a division is a full call.
absl::StatusOr<std::string> AssembleWithLinker(const std::string& ptx, const DeviceInfo& device) {
  Linker linker{};
  unsigned major = 12;
  unsigned minor = 0;
  if (!linker.Load() || (linker.version != nullptr && linker.version(&major, &minor) != 0))
    return Unavailable("nvJitLink is not installed");
  if (major > device.feature(abi::cuda::kDriverVersion) / 1000)
    return Unavailable("nvJitLink is newer than the driver");

  const std::string target = "-arch=sm_" + TargetOf(device.feature(abi::cuda::kComputeCapability));
  const char* const options[] = {target.c_str(), "-no-cache"};
  Handle link = nullptr;
  const int created = linker.create(&link, linker.version != nullptr ? std::size(options) : 1, options);
  const auto destroy = llvm::make_scope_exit([&] { linker.destroy(&link); });
  if (created != 0) return Unavailable("nvJitLink does not know {}", device.architecture);
  if (linker.add_data(link, kInputPtx, ptx.c_str(), ptx.size() + 1, "kernel.ptx") != 0 || linker.complete(link) != 0) {
    return InvalidArgument("NVIDIA's assembler refuses it: {}", ReadText(link, linker.log_size, linker.log));
  }
  return ReadBytes(link, linker.cubin_size, linker.cubin);
}

}  // namespace

std::string TargetOf(int compute_capability) {
  return fmt::format("{}{}", compute_capability, compute_capability >= 90 ? "a" : "");
}

absl::StatusOr<std::string> Assemble(const std::string& ptx, const DeviceInfo& device) {
  absl::StatusOr<std::string> cubin = AssembleWithNvrtc(ptx, device);
  return absl::IsUnavailable(cubin.status()) ? AssembleWithLinker(ptx, device) : cubin;
}

// Each attribute starts with its form, its kind and two more bytes, which in the long form are the size of the rest.
std::optional<std::uint32_t> RegistersOf(std::string_view cubin) {
  constexpr char kLongForm = 4;
  constexpr char kRegisterCount = 0x2f;
  const auto file = llvm::expectedToOptional(
      llvm::object::ObjectFile::createELFObjectFile(llvm::MemoryBufferRef(cubin, ""), /*InitContent=*/true));
  if (!file) return std::nullopt;
  std::optional<std::uint32_t> most;
  for (const llvm::object::SectionRef& section : (*file)->sections()) {
    if (llvm::expectedToOptional(section.getName()) != ".nv.info") continue;
    llvm::StringRef rest = llvm::expectedToOptional(section.getContents()).value_or("");
    while (rest.size() >= 4) {
      const llvm::StringRef attribute =
          rest.take_front(4 + (rest[0] == kLongForm ? llvm::support::endian::read16le(rest.data() + 2) : 0));
      if (attribute[1] == kRegisterCount && attribute.size() == 12)
        most = std::max(most.value_or(0), llvm::support::endian::read32le(attribute.data() + 8));
      rest = rest.drop_front(attribute.size());
    }
  }
  return most;
}

}  // namespace hyb::back::ptx
