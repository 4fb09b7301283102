#include "compiler/driver/processes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>

namespace hyb::driver {

std::string Quoted(const std::string& word) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || absl::StrContains("+,-./:=@_", letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return '"' + absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}, {"`", "\\`"}}) + '"';
}

std::string CommandLine(const Words& command) {
  return absl::StrJoin(command, " ", [](std::string* line, const std::string& word) { *line += Quoted(word); });
}

absl::StatusOr<int> Run(std::span<const Words> commands, unsigned at_once) {
  absl::StatusOr<int> outcome = 0;
  const auto goes_well = [&] { return outcome.ok() && *outcome == 0; };
  std::map<pid_t, std::string> running;
  while (!running.empty() || (!commands.empty() && goes_well())) {
    if (!commands.empty() && goes_well() && running.size() < at_once) {
      std::vector<char*> words;
      for (const std::string& word : commands.front()) words.push_back(const_cast<char*>(word.c_str()));
      words.push_back(nullptr);
      pid_t child = 0;
      if (const int error = posix_spawnp(&child, words.front(), nullptr, nullptr, words.data(), environ); error != 0) {
        outcome = Unavailable("cannot run {}: {}", words.front(), std::strerror(error));
      } else {
        running[child] = words.front();
      }
      commands = commands.subspan(1);
      continue;
    }
    int status = 0;
    const pid_t ended = TEMP_FAILURE_RETRY(wait(&status));
    if (ended < 0) return SystemError("waiting for a compiler");
    const auto child = running.extract(ended);
    if (child.empty() || !goes_well()) continue;
    outcome = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) outcome = Aborted("{} died: {}", child.mapped(), strsignal(WTERMSIG(status)));
  }
  return outcome;
}

std::string FirstLineOf(const Words& command) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(
      popen((CommandLine(command) + " 2>/dev/null").c_str(), "r"), pclose);
  std::array<char, PATH_MAX> line{};
  if (!pipe || std::fgets(line.data(), line.size(), pipe.get()) == nullptr) return "";
  return std::string(absl::StripTrailingAsciiWhitespace(line.data()));
}

}  // namespace hyb::driver
