// Times hyb and a peer in turns, so that both meet the same noise.
#pragma once

#include <chrono>
#include <functional>
#include <string_view>

namespace hyb::test {

using Work = std::function<void()>;

inline constexpr std::size_t kTransferBytes = std::size_t{256} << 20;

// Medians, in seconds.
struct Times {
  double own = 0;
  double peer = 0;
};

double SecondsOf(const Work& work);
// After one round that is not counted.
double MedianOf(int rounds, const Work& work);
Times InTurns(int rounds, const Work& own, const Work& peer);
Work Repeated(int times, Work work);

// Each prints a row, and returns whether it meets the target. `count` is how often one round did the thing.
bool ReportTime(std::string_view what, std::string_view peer, Times times, double at_most, int count = 1);
bool ReportRate(std::string_view what, std::string_view peer, Times times, double at_least, int count = 1);
bool ReportAmount(std::string_view what, double amount, std::string_view unit, double at_most);

// Throws.
void Require(bool condition, std::string_view what);

}  // namespace hyb::test
