#include "compiler/driver/plan.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/installation.h"
#include "compiler/driver/processes.h"

namespace hyb::driver {
namespace {

namespace fs = std::filesystem;

bool Has(const Words& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A project's own folder may hold a cuda_runtime.h too, but not these.
bool IsToolkitFolder(const fs::path& folder) {
  return Exists(folder / "crt/host_defines.h") || Exists(folder / "hyb/runtime") ||
         (Exists(folder / "cub/cub.cuh") && Exists(folder / "../crt/host_defines.h"));
}

// An installed toolkit's folders are searched last, as they may hold other libraries too. hyb's own has a header by
// each of their names.
Words WithToolkitsLast(const Words& options) {
  Words result;
  for (std::size_t at = 0; at < options.size(); ++at) {
    const bool apart = (options[at] == "-isystem" || options[at] == "-I") && at + 1 < options.size();
    const std::string folder = apart ? options[at + 1] : options[at].starts_with("-I") ? options[at].substr(2) : "";
    if (folder.empty() || !IsToolkitFolder(folder)) {
      result.push_back(options[at]);
      continue;
    }
    if (!Exists(fs::path(folder) / "hyb/runtime")) Append(result, {"-idirafter", folder});
    at += apart ? 1 : 0;
  }
  return result;
}

// The same for the compilers' own variables, from which this takes them.
Words TakeIncludePaths() {
  Words options;
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    const char* const list = std::getenv(variable);
    if (list == nullptr) continue;
    std::string kept;
    for (const std::string& folder : Words(absl::StrSplit(list, ':', absl::SkipEmpty()))) {
      if (IsToolkitFolder(folder)) {
        Append(options, {"-idirafter", folder});
      } else {
        kept += fmt::format("{}{}", kept.empty() ? "" : ":", folder);
      }
    }
    setenv(variable, kept.c_str(), /*replace=*/1);
  }
  return options;
}

class Planner {
 public:
  Planner(const Request& request, fs::path scratch) : request_(request), scratch_(std::move(scratch)) {}

  absl::StatusOr<Plan> Make() && {
    if (request_.inputs.empty()) return InvalidArgument("no input files; see --help");
    const auto sources =
        std::ranges::count_if(request_.inputs, [&](const auto& it) { return !LanguageOf(it).empty(); });
    if (StopsAtCompiling() && sources > 1 && !request_.output.empty())
      return InvalidArgument("-o names one file, and {} are compiled", sources);
    Words objects;
    for (const std::string& input : request_.inputs) {
      if (!Exists(input)) return NotFound("there is no file {}", input);
      const std::string language = LanguageOf(input);
      if (!language.empty()) {
        HYB_RETURN_IF_ERROR(AddCompile(input, language, objects.emplace_back()));
      } else if (!StopsAtCompiling()) {
        objects.push_back(input);
      }
    }
    if (request_.goal == Goal::kProgram) AddLink(objects);
    if (request_.goal == Goal::kArchive) {
      const std::string archive = Output("a.a");
      objects.insert(objects.begin(), {"ar", "crs", archive});
      plan_.then = {{"rm", "-f", "--", archive}, objects};
    }
    // The runtime links device code, so this step has nothing to add.
    if (request_.goal == Goal::kDeviceLink)
      plan_.then.push_back({host_compiler_, "-c", "-x", "c", "/dev/null", "-o", Output("a_dlink.o")});
    return std::move(plan_);
  }

 private:
  bool StopsAtCompiling() const {
    return request_.goal == Goal::kObjects || request_.goal == Goal::kPreprocess ||
           request_.goal == Goal::kDependencies;
  }

  std::string Output(const fs::path& usual) const {
    return request_.output.empty() ? (request_.output_directory / usual).string() : request_.output;
  }

  // Empty for what goes to the linker.
  std::string LanguageOf(const fs::path& input) const {
    static const std::map<std::string, std::string> languages = {
        {".cu", "cu"}, {".c", "c"}, {".cc", "c++"}, {".cpp", "c++"}, {".cxx", "c++"}, {".C", "c++"}, {".c++", "c++"}};
    const std::string extension = input.extension();
    const bool is_built =
        extension == ".o" || extension == ".a" || input.filename().string().find(".so") != std::string::npos;
    const auto known = languages.find(extension);
    if (known == languages.end() && is_built) return "";
    return !request_.language.empty() ? request_.language : known != languages.end() ? known->second : "";
  }

  static std::string FindHostCompiler(const Request& request) {
    const char* const named = std::getenv("NVCC_CCBIN");
    const std::string given = request.host_compiler.empty() && named != nullptr ? named : request.host_compiler;
    std::error_code ignored;
    if (fs::is_directory(given, ignored)) return fs::path(given) / "g++";
    return given.empty() ? "g++" : given;
  }

  Words CudaCompiler() {
    Words command = {ProgramFolder() / "hyb-worker", "unit"};
    if (request_.relocatable) command.emplace_back("--relocatable");
    if (request_.fast_math) command.emplace_back("--fast-math");
    if (request_.relocatable) command.emplace_back("-D__CUDACC_RDC__");
    // The host code must use the same C++ library as the rest of the program.
    if (!gcc_folder_) gcc_folder_ = fs::path(FirstLineOf({host_compiler_, "-print-libgcc-file-name"})).parent_path();
    if (Exists(*gcc_folder_ / "crtbegin.o")) command.push_back("--gcc-install-dir=" + gcc_folder_->string());
    Append(command, {"-resource-dir", toolkit_ / "clang"});
    return command;
  }

  // hyb's headers need C++17, which nearly every older source also is.
  std::string CudaStandard() const {
    std::string standard = request_.standard;
    for (const std::string& option : request_.host_options) {
      if (standard.empty() && option.starts_with("-std=")) standard = option.substr(5);
    }
    return standard.find("++2") != std::string::npos ? standard : "c++17";
  }

  absl::Status AddCompile(const std::string& input, const std::string& language, std::string& object) {
    if (language != "cu" && language != "c" && language != "c++")
      return InvalidArgument("-x takes cu, c++ or c, and not {}", language);
    const bool is_cuda = language == "cu";
    Words command = is_cuda ? CudaCompiler() : Words{host_compiler_, "-x", language};
    if (!is_cuda) Append(command, {"-D__NVCC__", "-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0"});
    if (language == "c++" && !request_.standard.empty()) command.push_back("-std=" + request_.standard);
    Words options = request_.compile_options;
    // gcc's warnings are not clang's, and its objects for link-time optimisation are its own.
    std::ranges::copy_if(request_.host_options, std::back_inserter(options), [&](const std::string& option) {
      return !is_cuda || !(option.starts_with("-W") || option.starts_with("-flto") || option.starts_with("-pedantic"));
    });
    Append(command, {"-isystem", toolkit_ / "include"});
    Append(command, WithToolkitsLast(options));
    Append(command, include_paths_);
    if (is_cuda) command.push_back("-std=" + CudaStandard());

    const fs::path name = fs::path(input).filename().replace_extension(".o");
    object = StopsAtCompiling() ? Output(name)
                                : (scratch_ / fmt::format("{}-{}", plan_.compiles.size(), name.string())).string();
    Append(command, request_.dependency_options);
    const bool depends = Has(request_.dependency_options, "-MD") || Has(request_.dependency_options, "-MMD");
    if (depends && !StopsAtCompiling()) {
      if (!Has(command, "-MF")) Append(command, {"-MF", fs::path(Output(name)).replace_extension(".d")});
      if (!Has(command, "-MT")) Append(command, {"-MQ", Output(name)});
    }
    if (request_.goal == Goal::kDependencies && !request_.output_directory.empty() && !Has(command, "-MT"))
      Append(command, {"-MQ", request_.output_directory / name});
    if (request_.goal == Goal::kPreprocess || request_.goal == Goal::kDependencies) {
      Append(command, {"-E", input});
      if (!request_.output.empty()) Append(command, {"-o", request_.output});
      plan_.then.push_back(std::move(command));
    } else {
      Append(command, {"-c", input, "-o", object});
      plan_.compiles.push_back(std::move(command));
    }
    return absl::OkStatus();
  }

  void AddLink(const Words& objects) {
    const std::string program = Output("a.out");
    const std::string libraries = toolkit_ / "lib64";
    Words command = {host_compiler_, "-o", program, "-L" + libraries};
    Append(command, request_.host_options);
    Append(command, {"-Xlinker", "-rpath=" + libraries, "-Wl,--push-state,--no-as-needed,-lhyb_cuda,--pop-state",
                     "-Wl,--start-group"});
    Append(command, objects);
    Append(command, request_.link_options);
    Append(command, {"-Wl,--end-group", "-lcudadevrt", "-lcudart_static", "-lstdc++", "-lm", "-lpthread"});
    plan_.then.push_back(std::move(command));
    if (!request_.runs) return;
    Append(plan_.then.emplace_back(Words{fs::absolute(program)}), request_.run_arguments);
  }

  const Request& request_;
  const fs::path scratch_;
  const fs::path toolkit_ = ToolkitFolder();
  const std::string host_compiler_ = FindHostCompiler(request_);
  const Words include_paths_ = TakeIncludePaths();
  std::optional<fs::path> gcc_folder_;
  Plan plan_;
};

}  // namespace

fs::path ToolkitFolder() { return ProgramFolder().parent_path() / "lib/hyb/toolkit"; }

absl::StatusOr<Plan> MakePlan(const Request& request, const fs::path& scratch) {
  return Planner(request, scratch).Make();
}

}  // namespace hyb::driver
