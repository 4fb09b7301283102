#include "client/cli/commands/results.h"

#include <set>

#include "client/cli/data/array_file.h"
#include "client/cli/terminal/console.h"
#include "client/cli/terminal/errors.h"

namespace hyb::cli {

Results::Results(const CommandLine& line) : line_(line) {
  for (const Save& save : line.job.saves) files_.emplace_back(save.file);
  if (!line.trace.empty()) files_.emplace_back(line.trace);
  std::set<std::filesystem::path> targets;
  for (const OutputFile& file : files_) {
    if (!targets.insert(file.target()).second) throw UsageError("two outputs go to {}", file.name().string());
  }
}

ConnectOptions Results::connect() {
  ConnectOptions options = line_.connect;
  options.trace = !line_.trace.empty();
  options.specialize_at_once = line_.command == CommandLine::Command::kBench;
  options.print = [this](std::string_view text) {
    if (muted_) return;
    if (line_.json) {
      report_.printed += text;
    } else {
      TryToPrint(text);
    }
  };
  return options;
}

void Results::Deliver(const Arrays& outputs, const Context* traced) {
  const JobOptions& job = line_.job;
  for (std::size_t i = 0; i < job.saves.size(); ++i) WriteArray(outputs.at(job.saves[i].name), files_[i]);
  if (!line_.trace.empty()) files_.back().Write({traced->Trace(), "\n"});
  for (OutputFile& file : files_) file.Commit();
  for (const std::string& name : job.prints) report_.outputs.emplace_back(name, &outputs.at(name));
  Print(Report(report_, line_.json));
}

}  // namespace hyb::cli
