#include "compiler/host/unit.h"

#include <clang/Basic/MakeSupport.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Driver/Options.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include "compiler/front/cuda/front.h"
#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/front/cuda/parse/invocation.h"
#include "compiler/host/capture.h"
#include "compiler/host/pass.h"
#include "compiler/host/registration.h"
#include "proto/convert.h"

namespace hyb::host {
namespace {

namespace cuda = front::cuda;

// It picks the runtime's symbols, so the prelude must see it.
constexpr std::string_view kPerThreadMacro = "CUDA_API_PER_THREAD_DEFAULT_STREAM";

constexpr const char* kHostOptions[] = {
    "-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_80", "--cuda-path-ignore-env", "-nocudainc", "-nocudalib",
    "--no-cuda-version-check", "-Wno-unknown-cuda-version", "-Wno-unused-command-line-argument",
    // Launches through __cudaPushCallConfiguration, and registration with no image of NVIDIA's.
    "-Xclang", "-target-sdk-version=12.3", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/null",
    // What programs that were only ever built by gcc count on.
    "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-addrsig", "-Wno-pass-failed"};

struct Step : llvm::PassInfoMixin<Step> {
  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) const {
    change(module);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  std::function<void(llvm::Module&)> change;
};

absl::StatusOr<std::shared_ptr<clang::CompilerInvocation>> ReadOptions(llvm::ArrayRef<std::string> words) {
  std::vector<const char*> options = {"clang++"};
  llvm::append_range(options, kHostOptions);
  for (const char* option : cuda::DialectOptions()) options.insert(options.end(), {"-Xclang", option});
  for (const std::string& word : words) options.push_back(word.c_str());
  const auto diagnostics = clang::CompilerInstance::createDiagnostics(new clang::DiagnosticOptions);
  diagnostics->setIgnoreAllWarnings(true);
  clang::driver::Driver driver(options.front(), llvm::sys::getProcessTriple(), *diagnostics);
  // An option that only gcc has, such as -fopt-info, tunes its own ways.
  unsigned missing = 0;
  const llvm::opt::InputArgList parsed =
      driver.getOpts().ParseArgs(options, missing, missing, llvm::opt::Visibility(clang::driver::options::ClangOption));
  for (const llvm::opt::Arg* unknown : parsed.filtered(clang::driver::options::OPT_UNKNOWN)) {
    if (!unknown->getSpelling().starts_with("-f")) continue;
    llvm::errs() << "hybcc: warning: " << unknown->getSpelling() << " is ignored for CUDA files\n";
    options[unknown->getIndex()] = "";
  }
  const std::unique_ptr<clang::driver::Compilation> steps(driver.BuildCompilation(options));
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  if (diagnostics->hasErrorOccurred() || steps->getJobs().size() != 1 ||
      !clang::CompilerInvocation::CreateFromArgs(*invocation, steps->getJobs().begin()->getArguments(), *diagnostics)) {
    return InvalidArgument("hybcc: error: these options cannot be used for a CUDA file");
  }
  return invocation;
}

// Moves the command line's macros behind the prelude, which they must not disturb.
SourceFile TakeJobHeader(const Source& source, clang::CompilerInvocation& host) {
  std::string text = "#line 1 \"<command line>\"\n";
  for (const Define& define : source.defines) {
    if (define.name == kPerThreadMacro || define.name == "_OPENMP") continue;
    text += fmt::format("#define {} {}\n", define.name, define.value);
    std::erase_if(host.getPreprocessorOpts().Macros,
                  [&](const auto& macro) { return llvm::StringRef(macro.first).split('=').first == define.name; });
  }
  text += fmt::format("#define __CUDA_ARCH_LIST__ {}\n#include <{}>\n", cuda::kUnitArchitecture, cuda::kUnitPrelude);
  auto& folders = host.getHeaderSearchOpts().UserEntries;
  folders.insert(folders.begin(), {cuda::BuiltInPath(""), clang::frontend::System, false, true});
  return {cuda::BuiltInPath("job"), text};
}

std::string PayloadOf(const Source& source) {
  llvm::SmallVector<std::uint8_t, 0> packed;
  llvm::compression::zstd::compress(llvm::arrayRefFromStringRef(proto::ToProto(source).SerializeAsString()), packed,
                                    /*Level=*/3);
  return llvm::toStringRef(packed).str();
}

// A rule for make, with the files of both passes.
absl::Status WriteDependencies(const clang::DependencyOutputOptions& options, const Source& source, Files& files) {
  if (options.OutputFile.empty()) return absl::OkStatus();
  std::string rule = llvm::join(options.Targets, " ") + ':';
  std::string phony;
  const auto add = [&](const std::string& path) {
    llvm::SmallString<128> quoted;
    clang::quoteMakeTarget(path, quoted);
    rule += fmt::format(" \\\n  {}", quoted.c_str());
    if (options.UsePhonyTargets) phony += fmt::format("\n{}:\n", quoted.c_str());
  };
  add(files.read().at(source.main.path).path);
  phony.clear();
  for (const auto& [path, read] : files.read()) {
    llvm::SmallString<128> real;
    std::ignore = llvm::sys::fs::real_path(read.path, real);
    const auto holds_it = [&](const std::string& directory) { return real.starts_with(directory + '/'); };
    if (path != source.main.path &&
        (options.IncludeSystemHeaders || llvm::none_of(source.unit->system_directories, holds_it)))
      add(read.path);
  }
  llvm::Error error = llvm::writeToOutput(options.OutputFile, [&](llvm::raw_ostream& stream) {
    stream << rule << '\n' << phony;
    return llvm::Error::success();
  });
  return error ? InvalidArgument("hybcc: error: {}", llvm::toString(std::move(error))) : absl::OkStatus();
}

// Checks the device code, and has the host pass tie it in. `outcome` tells afterwards how that went.
absl::Status PlanRegistration(Source& source, Files& files, clang::CodeGenOptions& options, absl::Status& outcome) {
  const Source captured = source;
  HYB_ASSIGN_OR_RETURN(cuda::UnitSymbols symbols, cuda::CheckUnit(source));
  files.read().at(source.main.path).content = source.main.content;
  for (const auto& [before, after] : llvm::zip(captured.headers, source.headers)) {
    if (before.content != after.content) files.read().at(after.path).content = after.content;
  }
  Step step;
  step.change = [&outcome, payload = PayloadOf(source), symbols = std::move(symbols), &source](llvm::Module& module) {
    outcome = Register(module, payload, symbols, source.unit->relocatable);
  };
  options.PassBuilderCallbacks.emplace_back([step](llvm::PassBuilder& builder) {
    builder.registerPipelineStartEPCallback(
        [step](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) { passes.addPass(Step(step)); });
  });
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<clang::FrontendAction>> ActionFor(const clang::FrontendOptions& options) {
  switch (options.ProgramAction) {
    case clang::frontend::EmitObj: return std::make_unique<clang::EmitObjAction>();
    case clang::frontend::PrintPreprocessedInput: return std::make_unique<clang::PrintPreprocessedAction>();
    case clang::frontend::RunPreprocessorOnly: return std::make_unique<clang::PreprocessOnlyAction>();
    default: return InvalidArgument("hybcc: error: a CUDA file can only be compiled to an object, or preprocessed");
  }
}

absl::Status Compile(llvm::ArrayRef<std::string> words) {
  const auto take = [&](std::string_view flag) {
    const bool found = !words.empty() && words.front() == flag;
    words = words.drop_front(found ? 1 : 0);
    return found;
  };
  const bool relocatable = take("--relocatable");
  const bool fast_math = take("--fast-math");
  HYB_ASSIGN_OR_RETURN(const auto host, ReadOptions(words));
  HYB_ASSIGN_OR_RETURN(auto action, ActionFor(host->getFrontendOpts()));
  const clang::DependencyOutputOptions dependencies = std::exchange(host->getDependencyOutputOpts(), {});
  const bool quiet = host->getDiagnosticOpts().IgnoreWarnings;
  host->getDiagnosticOpts().IgnoreWarnings = false;
  const std::string output = host->getFrontendOpts().OutputFile;

  Source source = SettingsOf(*host);
  source.unit->relocatable = relocatable;
  source.fast_math = fast_math;
  const auto files = llvm::makeIntrusiveRefCnt<Files>();
  HYB_RETURN_IF_ERROR(Capture(files, source));
  absl::Status registered;
  const bool makes_object = host->getFrontendOpts().ProgramAction == clang::frontend::EmitObj;
  if (makes_object) HYB_RETURN_IF_ERROR(PlanRegistration(source, *files, host->getCodeGenOpts(), registered));
  const absl::StatusOr<std::string> warnings = RunPass(host, TakeJobHeader(source, *host), files, std::move(action));
  if (!warnings.ok() || !registered.ok()) {
    if (makes_object && llvm::sys::fs::is_regular_file(output)) std::ignore = llvm::sys::fs::remove(output);
    return warnings.ok() ? registered : warnings.status();
  }
  if (!quiet) llvm::errs() << *warnings;
  return WriteDependencies(dependencies, source, *files);
}

}  // namespace

int CompileUnit(const std::vector<std::string>& words) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  const absl::Status status = Compile(words);
  if (!status.ok()) llvm::errs() << Message(status) << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace hyb::host
