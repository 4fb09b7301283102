#include "client/cli/options/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <string_view>
#include <utility>

#include "base/installation.h"
#include "base/source.h"
#include "client/cli/data/array_file.h"
#include "client/cli/options/completion.h"
#include "client/cli/options/help.h"
#include "client/cli/options/image_options.h"
#include "client/cli/terminal/console.h"
#include "client/cli/terminal/errors.h"

namespace hyb::cli {
namespace {

constexpr const char* kDeviceForm = "auto|cpu|vulkan|cuda";
constexpr int kMostTimes = 100'000'000;

using Parser = std::function<void(const std::string&)>;

// `what` is the form to name in an error: "NAME=FILE".
std::pair<std::string, std::string> SplitAtEquals(const std::string& word, std::string_view what) {
  const std::size_t equals = word.find('=');
  if (equals == 0 || equals == std::string::npos) throw UsageError("'{}' is not of the form {}", word, what);
  return {word.substr(0, equals), word.substr(equals + 1)};
}

Extent ParseExtent(std::string_view option, const std::string& text) {
  std::optional<Dimensions> sides = ParseDimensions(text, ",x");
  if (!sides || sides->size() > 3 || std::ranges::min(*sides) == 0 ||
      std::ranges::max(*sides) > std::numeric_limits<std::int64_t>::max()) {
    throw UsageError("{} takes one to three positive numbers, such as 128 or 16,16, not '{}'", option, text);
  }
  sides->resize(3, 1);
  return {(*sides)[0], (*sides)[1], (*sides)[2]};
}

std::uint64_t ParseCount(std::string_view option, const std::string& text, std::uint64_t least = 0,
                         std::uint64_t most = std::numeric_limits<std::uint32_t>::max()) {
  const std::optional<Dimensions> count = ParseDimensions(text, "");
  if (count && count->front() >= least && count->front() <= most) return count->front();
  throw UsageError("{} takes a whole number from {} to {}, not '{}'", option, least, most, text);
}

double ParseTolerance(const std::string& text) {
  const std::optional<Number> number = ParseNumber(text);
  const double tolerance = number ? std::visit([](auto value) { return static_cast<double>(value); }, *number) : -1;
  if (tolerance >= 0) return tolerance;
  throw UsageError("--tolerance takes a number that is not negative, not '{}'", text);
}

std::chrono::milliseconds ParseDuration(std::string_view option, std::string_view text) {
  const std::map<std::string_view, double> units = {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 6e4}, {"h", 3.6e6}};
  double count = 0;
  const auto unit = units.find({std::from_chars(text.begin(), text.end(), count).ptr, text.end()});
  if (unit == units.end() || !(count > 0 && count * unit->second < 0x1p53)) {
    throw UsageError("{} takes a time such as 500ms, 30s or 2m, not '{}'", option, text);
  }
  return std::chrono::milliseconds(static_cast<std::int64_t>(std::ceil(count * unit->second)));
}

CLI::Option* AddOnce(CLI::App& app, const std::string& name, const std::string& form, const char* help,
                     const Parser& parse) {
  return app.add_option_function<std::string>(name, parse, help)->type_name(form);
}

CLI::Option* AddRepeated(CLI::App& app, const std::string& name, const char* form, const char* help,
                         const Parser& parse) {
  const auto parse_all = [parse](const std::vector<std::string>& words) { std::ranges::for_each(words, parse); };
  // Each use takes one word. Otherwise it would swallow the assignments that follow it.
  return app.add_option_function<std::vector<std::string>>(name, parse_all, help)
      ->type_name(form)
      ->allow_extra_args(!name.starts_with('-'));
}

// The form lists the choices with bars between them, which is also where completion finds them.
template <typename Choice, typename Target>
CLI::Option* AddChoice(CLI::App& app, const std::string& name, const char* help,
                       const std::vector<std::pair<std::string, Choice>>& choices, Target& target) {
  std::string form;
  for (const auto& [word, choice] : choices) form += (form.empty() ? "" : "|") + word;
  return AddOnce(app, name, form, help, [=, &target](const std::string& text) {
    const auto found = std::ranges::find(choices, text, &std::pair<std::string, Choice>::first);
    if (found == choices.end()) throw UsageError("{} takes {}, not '{}'", name, form, text);
    target = found->second;
  });
}

void AddCommonOptions(CLI::App& app, CommandLine& line) {
  AddOnce(app, "--server", "ADDRESS",
          "unix:PATH, [tls://]HOST:PORT, a list or private (default: HYB_SERVER, else the user's daemon, else private)",
          [&](const std::string& text) { line.connect.server = text; });
  AddOnce(app, "--token", "TOKEN", "Names the tenant (default: HYB_TOKEN)",
          [&](const std::string& text) { line.connect.token = text; });
  AddOnce(app, "--tls-ca", "FILE", "Check the server by this certificate (default: HYB_TLS_CA)",
          [&](const std::string& text) { line.connect.tls_ca = text; });
  AddOnce(app, "--tls-cert", "FILE", "The client's certificate (default: HYB_TLS_CERT)",
          [&](const std::string& text) { line.connect.tls_certificate = text; });
  AddOnce(app, "--tls-key", "FILE", "The client's key (default: HYB_TLS_KEY)",
          [&](const std::string& text) { line.connect.tls_key = text; });
  app.add_flag_callback("--json", [&] { line.json = true; }, "Print one JSON object");
}

void AddSourceOptions(CLI::App& app, JobOptions& job) {
  SourceCode& settings = job.settings;
  AddOnce(app, "file", "FILE", "The source: .cu, .cuh, .comp, .glsl, .hlsl, .slang or .spv",
          [&](const std::string& text) { job.file = text; })
      ->required();
  AddOnce(app, "--entry", "NAME", "The kernel, as the source spells it, if there are several",
          [&](const std::string& text) { job.entry = text; });
  using enum SourceLanguage;
  AddChoice<SourceLanguage>(app, "--language", "By default, the extension says",
                            {{"cuda", kCuda}, {"glsl", kGlsl}, {"hlsl", kHlsl}, {"slang", kSlang}, {"spirv", kSpirv}},
                            settings.language);
  AddRepeated(app, "-D", "NAME[=VALUE]", "Define a macro",
              [&](const std::string& text) { settings.defines.push_back(text); });
  AddRepeated(app, "-I", "DIR", "Look for headers here",
              [&](const std::string& text) { settings.include_directories.push_back(text); });
  AddOnce(app, "--std", "c++17|c++20", "The default is c++17",
          [&](const std::string& text) { settings.standard = text; });
  app.add_flag_callback("--fast-math", [&] { settings.fast_math = true; }, "Allow looser, faster math");
}

CLI::Option* AddExtent(CLI::App& app, const char* name, Extent& extent, const char* help) {
  return AddOnce(app, name, "X[,Y[,Z]]", help,
                 [name, &extent](const std::string& text) { extent = ParseExtent(name, text); });
}

void AddDeviceOption(CLI::App& app, const char* help, ConnectOptions& connect) {
  AddOnce(app, "--device", kDeviceForm, help, [&](const std::string& text) { connect.device = text; });
}

// Those that a kernel's code depends on.
void AddBlockOptions(CLI::App& app, LaunchOptions& launch) {
  AddExtent(app, "--block", launch.block, "Threads in a block (default: the shader's own, else 256)");
  AddOnce(app, "--shared", "BYTES", "Dynamic shared memory",
          [&](const std::string& text) { launch.shared_bytes = ParseCount("--shared", text); });
  AddRepeated(app, "--spec", "ID_OR_NAME=VALUE", "Set a specialisation constant", [&](const std::string& word) {
    const auto [name, text] = SplitAtEquals(word, "ID_OR_NAME=VALUE");
    const std::optional<Number> number = ParseNumber(text);
    if (!number) throw UsageError("--spec {}: '{}' is not a number", name, text);
    launch.constants.insert_or_assign(name, std::visit([](auto value) { return Numeric(value); }, *number));
  });
}

void AddLaunchOptions(CLI::App& app, LaunchOptions& launch) {
  CLI::Option* const grid = AddExtent(app, "--grid", launch.grid, "Blocks in the grid");
  AddExtent(app, "--threads", launch.threads,
            "Threads, rounded up to whole blocks (default: the longest buffer's elements)")
      ->excludes(grid);
  AddBlockOptions(app, launch);
  AddExtent(app, "--cluster", launch.cluster, "Blocks in a cluster");
  AddOnce(app, "--timeout", "TIME", "Stop a launch after this long: 500ms, 30s, 2m",
          [&](const std::string& text) { launch.time_limit = ParseDuration("--timeout", text); });
}

void AddJobOptions(CLI::App& app, JobOptions& job) {
  AddSourceOptions(app, job);
  AddRepeated(app, "arguments", "NAME=VALUE", "The kernel's arguments", [&](const std::string& word) {
    const auto [name, text] = SplitAtEquals(word, "NAME=VALUE");
    job.assignments.push_back({name, ParseValue(name, text)});
  });
  AddRepeated(app, "--image", "NAME=FORMAT[,levels=N]", "Set an image's format, its levels, or both",
              [&](const std::string& word) {
                const auto [name, text] = SplitAtEquals(word, "NAME=FORMAT[,levels=N]");
                job.images[name] = ParseImageOptions(text);
              });
  AddRepeated(app, "--sampler", "NAME=MODES", "Give a sampler, or an image's: nearest,repeat",
              [&](const std::string& word) {
                const auto [name, text] = SplitAtEquals(word, "NAME=MODES");
                job.samplers[name] = ParseSampler(text);
              });
  AddLaunchOptions(app, job.launch);
  AddRepeated(app, "--save", "NAME=FILE", "Write a buffer or variable to a .npy, .csv, .tsv, .txt, .png or .bin file",
              [&](const std::string& word) {
                const auto [name, file] = SplitAtEquals(word, "NAME=FILE");
                FormatOf(file);
                job.saves.push_back({name, file});
              });
  AddRepeated(app, "--print", "NAME", "Print a buffer or variable",
              [&](const std::string& name) { job.prints.push_back(name); });
  AddChoice<char>(app, "--decimal", "The decimal mark of tables that leave it open", {{".", '.'}, {",", ','}},
                  job.table.decimal_mark);
  AddOnce(app, "--skip-lines", "N", "The lines before the numbers of tables that leave it open",
          [&](const std::string& text) { job.table.skipped_lines = ParseCount("--skip-lines", text); });
}

void AddRunOptions(CLI::App& app, CommandLine& line) {
  AddDeviceOption(app, "Also with an index: vulkan:1 (default: HYB_DEVICE, else auto: a hardware GPU or cpu)",
                  line.connect);
  AddJobOptions(app, line.job);
  app.add_flag_callback(
      "--check", [&] { line.job.settings.check = true; },
      "Find bad accesses, races and divergent barriers, on the CPU");
  AddOnce(app, "--trace", "FILE", "Write the compiles, copies and launches as JSON for Perfetto",
          [&](const std::string& text) { line.trace = text; });
}

void AddBenchOptions(CLI::App& app, CommandLine& line) {
  AddRunOptions(app, line);
  AddOnce(app, "--repeat", "N", "Timed launches (default: 20)",
          [&](const std::string& text) { line.repeat = ParseCount("--repeat", text, 1, kMostTimes); });
  app.add_flag_callback("--tune", [&] { line.tune = true; }, "Also try other blocks, with as many threads in all");
}

void AddCompareOptions(CLI::App& app, CommandLine& line) {
  AddRepeated(app, "--device", kDeviceForm, "Only these devices, of which the first is the reference",
              [&](const std::string& text) { line.devices.push_back(text); });
  AddJobOptions(app, line.job);
  AddOnce(app, "--tolerance", "X", "Fail if a difference is larger",
          [&](const std::string& text) { line.tolerance = ParseTolerance(text); });
}

void AddCompileOptions(CLI::App& app, CommandLine& line) {
  AddDeviceOption(app, "Also with an index (default: what --emit calls for, else HYB_DEVICE, else auto)", line.connect);
  AddSourceOptions(app, line.job);
  AddBlockOptions(app, line.job.launch);
  using enum CodeFormat;
  AddChoice<CodeFormat>(
      app, "--emit", "Print the generated code instead of the signatures",
      {{"spirv", kSpirv}, {"spvasm", kSpirvAssembly}, {"glsl", kGlsl}, {"ptx", kPtx}, {"asm", kAssembly}}, line.emit);
  AddOnce(app, "-o,--output", "FILE", "Write it to this file", [&](const std::string& text) { line.output = text; });
}

void AddTopOptions(CLI::App& app, CommandLine& line) {
  AddOnce(app, "--interval", "TIME", "Between two looks (default: 1s)",
          [&](const std::string& text) { line.interval = ParseDuration("--interval", text); });
  AddOnce(app, "--count", "N", "Stop after this many (default: never at a terminal, else 1)",
          [&](const std::string& text) { line.count = ParseCount("--count", text, 1, kMostTimes); });
}

void AddCommands(CLI::App& app, CommandLine& line) {
  using enum CommandLine::Command;
  const auto add = [&](const char* name, CommandLine::Command command, const char* help,
                       const std::string& footer) -> CLI::App& {
    CLI::App& subcommand = *app.add_subcommand(name, help)->footer(footer);
    subcommand.callback([&line, command] { line.command = command; });
    AddCommonOptions(subcommand, line);
    return subcommand;
  };
  const std::string values = help::kValues;
  add("devices", kDevices, "List the server's devices", help::kDevices);
  AddRunOptions(add("run", kRun, "Launch a kernel once", values + help::kRun), line);
  AddBenchOptions(add("bench", kBench, "Time a kernel's launches, after a warm-up", values + help::kBench), line);
  AddCompareOptions(add("compare", kCompare, "Launch a kernel on every device, and compare", values + help::kCompare),
                    line);
  AddCompileOptions(add("compile", kCompile, "Show a source's signatures, or its code", help::kCompile), line);
  add("status", kStatus, "List the tenants and their contexts", help::kStatus);
  AddTopOptions(add("top", kTop, "Watch the status", help::kTop), line);
  AddOnce(add("cancel", kCancel, "End a context and its work", help::kCancel), "context", "ID", "As status shows it",
          [&](const std::string& text) { line.context = text; })
      ->required();
  add("version", kVersion, "Print hybctl's version and the server's", help::kVersion);
}

std::vector<CommandGrammar> GrammarOf(const CLI::App& app) {
  std::vector<CommandGrammar> commands;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      std::string choices = option->get_type_name();
      if (choices.find('|') == std::string::npos) choices.clear();
      std::ranges::replace(choices, '|', ' ');
      commands.back().options.push_back({option->get_positional() ? "" : option->get_name(), option->get_description(),
                                         option->get_expected_min() > 0, choices});
    }
  }
  return commands;
}

}  // namespace

std::optional<CommandLine> ParseCommandLine(int argc, const char* const* argv) {
  CommandLine line;
  CLI::App app("Runs CUDA C++, GLSL, HLSL and SPIR-V kernels on any GPU or on the CPU.", "hybctl");
  app.footer(help::kMain);
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", fmt::format("hybctl {}", Version()));
  AddCommonOptions(app, line);
  AddCommands(app, line);
  std::optional<Shell> shell;
  AddChoice<Shell>(*app.add_subcommand("completion", "Print a script for a shell")->footer(help::kCompletion), "shell",
                   "The shell", {{"bash", Shell::kBash}, {"zsh", Shell::kZsh}, {"fish", Shell::kFish}}, shell)
      ->required();

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  if (app.get_subcommands().empty()) throw UsageError("give a command, such as devices or run");
  if (shell) {
    Print(CompletionScript(*shell, GrammarOf(app)));
    return std::nullopt;
  }
  const JobOptions& job = line.job;
  if (job.settings.check && (line.connect.device.empty() || line.connect.device == "auto")) line.connect.device = "cpu";
  if (!job.file.empty() && job.settings.language == SourceLanguage::kByPath && !LanguageOfPath(job.file.string())) {
    throw UsageError("the name '{}' does not tell its language; give --language", job.file.string());
  }
  return line;
}

}  // namespace hyb::cli
