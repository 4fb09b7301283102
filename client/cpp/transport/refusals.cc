#include "client/cpp/transport/refusals.h"

#include <algorithm>

#include "base/per_thread.h"

namespace hyb::inline client::detail {
namespace {

// A refusal comes long before this many more changes of thread.
constexpr std::size_t kMostRuns = 1 << 16;

// It lives as long as its thread.
const std::shared_ptr<const void>& ThisThread() {
  struct Token {
    std::shared_ptr<const void> held = std::make_shared<char>();
  };
  return PerThread<Token>().held;
}

bool AreSame(const auto& a, const auto& b) { return !a.owner_before(b) && !b.owner_before(a); }

}  // namespace

void Refusals::NoteCaller(std::uint64_t command) {
  if (!runs_.empty() && AreSame(runs_.back().second, ThisThread())) return;
  runs_.emplace_back(command, ThisThread());
  if (runs_.size() > kMostRuns) runs_.pop_front();
}

void Refusals::NoteRingCaller(std::uint32_t name) {
  Thread& known = by_name_[name];
  if (AreSame(known, ThisThread())) return;
  known = ThisThread();
  std::erase_if(by_name_, [](const auto& entry) { return entry.second.expired(); });
}

void Refusals::Add(std::uint64_t command, std::uint32_t name, Error error) {
  const auto after = std::ranges::upper_bound(runs_, command, {}, [](const auto& run) { return run.first; });
  const Thread thread = name != 0 ? by_name_[name] : after == runs_.begin() ? Thread() : after[-1].second;
  // Later refusals tend to follow from the first, as a write does from an allocation.
  const auto kept = std::ranges::find_if(unreported_, [&](const auto& one) { return AreSame(one.thread, thread); });
  if (kept == unreported_.end()) {
    unreported_.push_back({thread, std::move(error), command});
  } else if (command != 0 && command < kept->command) {  // One that had to wait for the compiler.
    *kept = {thread, std::move(error), command};
  }
}

std::optional<Error> Refusals::Show() {
  const auto found = std::ranges::find(unreported_, false, &Kept::shown);
  if (found == unreported_.end()) return std::nullopt;
  found->shown = true;
  return found->error;
}

std::optional<Error> Refusals::Take() {
  std::erase_if(unreported_, [](const Kept& one) { return one.shown && one.thread.expired(); });
  const auto found = std::ranges::find_if(
      unreported_, [](const auto& one) { return one.thread.expired() || AreSame(one.thread, ThisThread()); });
  if (found == unreported_.end()) return std::nullopt;
  Error error = std::move(found->error);
  unreported_.erase(found);
  return error;
}

}  // namespace hyb::inline client::detail
