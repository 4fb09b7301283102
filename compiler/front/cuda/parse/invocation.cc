#include "compiler/front/cuda/parse/invocation.h"

#include <clang/Basic/LangStandard.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/TargetParser/Host.h>

#include <vector>

#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::cuda {
namespace {

constexpr const char* kDefaultStandard = "-std=c++17";

constexpr const char* kDialect[] = {
    "-fcuda-allow-variadic-functions",
    "-fgnu-keywords",
    "-D__CUDACC__",
    "-D__NVCC__",
    "-D__CUDACC_VER_MAJOR__=13",
    "-D__CUDACC_VER_MINOR__=0",
    "-D__CUDACC_VER_BUILD__=0",

    // What clang refuses and nvcc lets pass.
    "-Wno-c++11-narrowing",
    "-Wno-dynamic-exception-spec",
    "-Wno-enum-constexpr-conversion",
    "-Wno-invalid-constexpr",
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",

    // A header is often the file that a client names, and nvcc takes `#pragma unroll(4)`.
    "-Wno-pragma-once-outside-header",
    "-Wno-cuda-compat",
    "-Wno-duplicate-decl-specifier",
    "-Wno-empty-body",
    "-Wno-format-security",
    "-Wno-vla-cxx-extension",

    // Code in the wild spins, and leaves out a `return` whose value nobody reads.
    "-no-enable-noundef-analysis",
    "-fno-finite-loops",
    "-fno-strict-return",
};

constexpr const char* kDeviceOptions[] = {
    "-xcuda",
    "-fcuda-is-device",
    "-target-cpu",
    "sm_80",
    "-target-feature",
    "+ptx83",
    "-fgnuc-version=4.2.1",
    "-fcxx-exceptions",
    "-fexceptions",
    "-nostdsysteminc",
    "-nobuiltininc",
    "-D_GNU_SOURCE",
    "-D_GLIBCXX_BITS_SPECFUN_H",  // Half of <cmath> is special functions for the host, such as std::riemann_zeta.
    "-fgpu-rdc",                  // For `extern __shared__` of any type. It is taken back before code is generated.

    "-fcheck-new",              // A full heap gives null.
    "-complex-range=improved",  // Else products and quotients of complex numbers call the host's library.

    // A guessed name could make code with an error look sound.
    "-fno-spell-checking",
    "-disable-pragma-debug-crash",

    // IR for an optimiser. Kernels pun types.
    "-O2",
    "-relaxed-aliasing",
    "-fno-threadsafe-statics",
    "-ffp-contract=fast-honor-pragmas",
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
};

absl::StatusOr<std::string> StandardOption(const Source& source) {
  const std::string& name = source.standard;
  if (name.empty()) return kDefaultStandard;
  const clang::LangStandard* standard = clang::LangStandard::getLangStandardForName(name);
  if (standard == nullptr || standard->getLanguage() != clang::Language::CXX || !standard->isCPlusPlus11()) {
    return InvalidArgument("unknown C++ standard '{}': give one such as c++17 or c++20", name);
  }
  // hyb's headers need C++17, which nearly every older source also is.
  return standard->isCPlusPlus17() ? "-std=" + name : kDefaultStandard;
}

bool MentionsStd(const SourceFile& file) {
  const llvm::StringRef text = file.content;
  return text.contains("std::") || text.contains("namespace std");
}

}  // namespace

absl::StatusOr<std::shared_ptr<clang::CompilerInvocation>> MakeInvocation(const Source& source) {
  HYB_ASSIGN_OR_RETURN(const std::string standard, StandardOption(source));
  const std::string host = llvm::sys::getProcessTriple();
  std::vector<const char*> options = {"-triple", hub::kTriple.data(), "-aux-triple", host.c_str(), standard.c_str()};
  llvm::append_range(options, kDialect);
  llvm::append_range(options, kDeviceOptions);

  auto invocation = std::make_shared<clang::CompilerInvocation>();
  const auto diagnostics = clang::CompilerInstance::createDiagnostics(new clang::DiagnosticOptions);
  if (!clang::CompilerInvocation::CreateFromArgs(*invocation, options, *diagnostics)) {
    return Internal("clang refuses hyb's options");
  }
  // A client's text is set directly, so that none of it can be taken for an option.
  invocation->getFrontendOpts().Inputs = {clang::FrontendInputFile(source.main.path, clang::Language::CUDA)};
  invocation->getCodeGenOpts().MainFileName = source.main.path;
  clang::HeaderSearchOptions& search = invocation->getHeaderSearchOpts();
  for (const std::string& directory : source.include_directories) {
    search.AddPath(directory.empty() ? "." : directory, clang::frontend::Angled, false, true);
  }
  for (const std::string& directory : SystemIncludeDirectories(source)) {
    search.AddPath(llvm::StringRef(directory).rtrim('/'), clang::frontend::System, false, true);
  }
  return invocation;
}

std::span<const char* const> DialectOptions() { return kDialect; }

bool HasDefaultStandard(const Source& source) { return StandardOption(source).value_or("") == kDefaultStandard; }

SourceFile JobHeader(const Source& source, DeviceKind kind, bool with_cccl) {
  std::string text = "#line 1 \"<command line>\"\n";
  for (const Define& define : source.defines) text += fmt::format("#define {} {}\n", define.name, define.value);
  const int architecture = kind == DeviceKind::kCuda && !source.unit ? 900 : kUnitArchitecture;
  text +=
      fmt::format("#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ {0}\n#define __CUDA_ARCH_LIST__ {0}\n", architecture);
  if (source.unit || with_cccl) {
    text += fmt::format("#include <{}>\n", kUnitPrelude);
  } else if (MentionsStd(source.main) || llvm::any_of(source.headers, MentionsStd)) {
    text += "#include <hyb/cuda/standard_library.h>\n";
  }
  return {BuiltInPath("job"), text};
}

}  // namespace hyb::front::cuda
