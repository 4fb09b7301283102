// What hybctl has been asked to do.
#pragma once

#include <hyb/hyb.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/data/table.h"
#include "client/cli/data/texels.h"
#include "client/cli/data/value.h"

namespace hyb::cli {

struct Assignment {
  std::string name;
  Value value;
};

struct Save {
  std::string name;
  std::filesystem::path file;
};

struct JobOptions {
  std::filesystem::path file;
  SourceCode settings;  // All but the text and the headers.
  std::string entry;
  LaunchOptions launch;
  std::vector<Assignment> assignments;
  std::map<std::string, ImageOptions> images;
  std::map<std::string, Sampler> samplers;
  std::vector<Save> saves;
  std::vector<std::string> prints;
  TableOptions table;
};

struct CommandLine {
  enum class Command : std::uint8_t { kDevices, kRun, kBench, kCompare, kCompile, kStatus, kTop, kCancel, kVersion };

  Command command = Command::kVersion;
  ConnectOptions connect;
  bool json = false;

  JobOptions job;
  std::filesystem::path trace;

  int repeat = 20;  // Of `bench`.
  bool tune = false;

  std::vector<std::string> devices;  // To compare.
  std::optional<double> tolerance;

  std::optional<CodeFormat> emit;  // Of `compile`.
  std::filesystem::path output;

  std::chrono::milliseconds interval{1000};  // Of `top`.
  std::optional<int> count;

  std::string context;  // To cancel.
};

// Empty if it has printed help, or a script for completion. Throws a UsageError.
std::optional<CommandLine> ParseCommandLine(int argc, const char* const* argv);

}  // namespace hyb::cli
