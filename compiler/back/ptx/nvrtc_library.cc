#include "compiler/back/ptx/nvrtc_library.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <limits>

#include "base/abi/cuda.h"
#include "base/fusing.h"
#include "compiler/back/ptx/assembler.h"
#include "compiler/back/ptx/includes.h"
#include "compiler/back/ptx/toolkit.h"

namespace hyb::back::ptx {
namespace {

using Program = struct OpaqueProgram*;

struct Nvrtc {
  int major;
  int minor;
  int (*version)(int*, int*);
  int (*architecture_count)(int*);
  int (*architectures)(int*);
  int (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy)(Program*);
  int (*add_name)(Program, const char*);
  int (*lowered_name)(Program, const char*, const char**);
  int (*compile)(Program, int, const char* const*);
  int (*ptx_size)(Program, std::size_t*);
  int (*ptx)(Program, char*);
  int (*cubin_size)(Program, std::size_t*);
  int (*cubin)(Program, char*);
  int (*log_size)(Program, std::size_t*);
  int (*log)(Program, char*);

  bool Load() {
    const ToolkitLibrary library("nvrtc");
    return library.Bind("nvrtcVersion", version) && version(&major, &minor) == 0 &&
           library.Bind("nvrtcGetNumSupportedArchs", architecture_count) &&
           library.Bind("nvrtcGetSupportedArchs", architectures) && library.Bind("nvrtcCreateProgram", create) &&
           library.Bind("nvrtcDestroyProgram", destroy) && library.Bind("nvrtcAddNameExpression", add_name) &&
           library.Bind("nvrtcGetLoweredName", lowered_name) && library.Bind("nvrtcCompileProgram", compile) &&
           library.Bind("nvrtcGetPTXSize", ptx_size) && library.Bind("nvrtcGetPTX", ptx) &&
           library.Bind("nvrtcGetCUBINSize", cubin_size) && library.Bind("nvrtcGetCUBIN", cubin) &&
           library.Bind("nvrtcGetProgramLogSize", log_size) && library.Bind("nvrtcGetProgramLog", log);
  }
};

// The device's own target, or else the newest before it, whose PTX the driver carries forward.
absl::StatusOr<std::string> ChooseTarget(const Nvrtc& nvrtc, const DeviceInfo& device, int most) {
  // A driver runs the machine code of any toolkit of its major version.
  if (nvrtc.major > device.feature(abi::cuda::kDriverVersion) / 1000) {
    return Unavailable("NVRTC {}.{} is too new for the driver, {}", nvrtc.major, nvrtc.minor, device.driver);
  }
  int count = 0;
  nvrtc.architecture_count(&count);
  std::vector<int> known(count);
  nvrtc.architectures(known.data());
  const std::int64_t wanted = device.feature(abi::cuda::kComputeCapability);
  std::erase_if(known, [&](int capability) { return capability > wanted || capability > most; });
  if (known.empty()) return Unavailable("NVRTC {}.{} does not know {}", nvrtc.major, nvrtc.minor, device.architecture);
  const int best = std::ranges::max(known);
  return best == wanted ? TargetOf(best) : std::to_string(best);
}

// For its cache on disk it would start the driver, which a compiler has no business with.
void ForgoCache(const Nvrtc& nvrtc, std::vector<std::string>& options) {
  if (std::pair(nvrtc.major, nvrtc.minor) >= std::pair(12, 9)) options.emplace_back("--no-cache");
}

std::vector<std::string> OptionsFor(const Nvrtc& nvrtc, const Source& source, const std::string& target) {
  std::vector<std::string> options = {"--gpu-architecture=compute_" + target,
                                      "--std=" + (source.standard.empty() ? "c++17" : source.standard),
                                      "--device-as-default-execution-space", "--device-int128", "--disable-warnings"};
  ForgoCache(nvrtc, options);
  if (source.fast_math) options.emplace_back("--use_fast_math");
  if (ForbidsFusing(source)) options.emplace_back("--fmad=false");
  for (const auto& [name, value] : source.defines) options.push_back(fmt::format("-D{}={}", name, value));
  if (const auto header = FindInToolkit("include/cuda_fp16.h")) {
    const std::filesystem::path include = header->parent_path();
    for (const std::filesystem::path& folder : {include, include / "cccl"}) options.push_back("-I" + folder.string());
  }
  return options;
}

// "blur.cu(14): error:" becomes "blur.cu:14: error:", as every other compiler has it.
std::string WithUsualLocations(const std::string& log) {
  const llvm::Regex location(R"(^([^ ].*)\(([0-9]+)\): )");
  std::vector<std::string> lines;
  for (const llvm::StringRef line : llvm::split(log, '\n')) lines.push_back(location.sub(R"(\1:\2: )", line));
  return llvm::join(lines, "\n");
}

template <typename Items, typename Text = std::identity>
std::vector<const char*> Pointers(const Items& items, Text text = {}) {
  std::vector<const char*> pointers;
  pointers.reserve(items.size());
  for (const auto& item : items) pointers.push_back(std::invoke(text, item).c_str());
  return pointers;
}

absl::StatusOr<NvrtcOutput> RunUpTo(int capability, const Source& source, const std::string& kernel,
                                    const DeviceInfo& device) {
  Nvrtc nvrtc{};
  if (!nvrtc.Load()) return Unavailable("NVRTC is not installed");
  HYB_ASSIGN_OR_RETURN(const std::string target, ChooseTarget(nvrtc, device, capability));

  const FlatSource flat = FlattenIncludes(source);
  Program program = nullptr;
  if (nvrtc.create(&program, flat.main.c_str(), source.main.path.c_str(), flat.headers.size(),
                   Pointers(flat.headers, &SourceFile::content).data(),
                   Pointers(flat.headers, &SourceFile::path).data()) != 0) {
    return Internal("NVRTC does not take the files of {}", source.main.path);
  }
  const auto destroy = llvm::make_scope_exit([&] { nvrtc.destroy(&program); });
  const std::vector<std::string> options = OptionsFor(nvrtc, source, target);
  const char* symbol = nullptr;
  if (nvrtc.add_name(program, kernel.c_str()) != 0 ||
      nvrtc.compile(program, options.size(), Pointers(options).data()) != 0 ||
      nvrtc.lowered_name(program, kernel.c_str(), &symbol) != 0) {
    return InvalidArgument("{}", WithUsualLocations(ReadText(program, nvrtc.log_size, nvrtc.log)));
  }
  return NvrtcOutput{ReadText(program, nvrtc.ptx_size, nvrtc.ptx), symbol};
}

}  // namespace

absl::StatusOr<NvrtcOutput> RunNvrtc(const Source& source, const std::string& kernel, const DeviceInfo& device) {
  // A program's host code picks its launches for the architecture that it is told of, which has no clusters.
  constexpr int kOfPrograms = 80;
  if (source.unit) {
    absl::StatusOr<NvrtcOutput> output = RunUpTo(kOfPrograms, source, kernel, device);
    if (output.ok() || !llvm::StringRef(Message(output.status())).contains("cluster")) return output;
  }
  return RunUpTo(std::numeric_limits<int>::max(), source, kernel, device);
}

// NVRTC takes only C++, and hands inline assembly on unread. So the text stands in an empty kernel, which it closes.
absl::StatusOr<std::string> AssembleWithNvrtc(std::string_view ptx, const DeviceInfo& device) {
  Nvrtc nvrtc{};
  if (!nvrtc.Load()) return Unavailable("NVRTC is not installed");
  HYB_ASSIGN_OR_RETURN(const std::string target, ChooseTarget(nvrtc, device, std::numeric_limits<int>::max()));
  if (target != TargetOf(device.feature(abi::cuda::kComputeCapability)))
    return Unavailable("NVRTC does not know {}", device.architecture);

  const llvm::StringRef declarations = llvm::StringRef(ptx).split(".address_size 64").second;
  const std::string source = fmt::format(
      R"(extern "C" __global__ void hyb_before() {{ asm volatile(R"hyb(}} {} .func hyb_after() {{)hyb"); }})",
      declarations.str());
  Program program = nullptr;
  if (declarations.empty() || nvrtc.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0)
    return Unavailable("NVRTC does not take the PTX");
  const auto destroy = llvm::make_scope_exit([&] { nvrtc.destroy(&program); });
  std::vector<std::string> options = {"--gpu-architecture=sm_" + target};
  ForgoCache(nvrtc, options);
  const int compiled = nvrtc.compile(program, options.size(), Pointers(options).data());
  if (!llvm::StringRef(ReadText(program, nvrtc.ptx_size, nvrtc.ptx)).contains(declarations))
    return Unavailable("NVRTC does not hand the PTX on as it is");
  if (compiled != 0)
    return InvalidArgument("NVIDIA's assembler refuses it: {}", ReadText(program, nvrtc.log_size, nvrtc.log));
  return ReadBytes(program, nvrtc.cubin_size, nvrtc.cubin);
}

}  // namespace hyb::back::ptx
