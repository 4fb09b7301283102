#include "daemon/worker/variants/variant_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace hyb::worker {
namespace {

constexpr double kLong = 2 * VariantTable::kFirstRequestSeconds;

// As a session whose every request is granted at once. Gives whether the launch made one.
bool Launch(VariantTable& table, const FactWords& words, double seconds = kLong) {
  if (table.Find(words)) return false;
  const std::optional<VariantTable::Request> request = table.Count(words, seconds, /*forced=*/false);
  if (request) table.Add(*request, std::make_shared<Specialized>(nullptr, /*on_trial=*/false));
  return request.has_value();
}

TEST(VariantTable, AsksOnlyForFactsThatHaveHeldForAWhile) {
  VariantTable table(2);
  EXPECT_FALSE(Launch(table, {1, 2}));
  EXPECT_FALSE(Launch(table, {1, 3}, kLong / 8));
  EXPECT_FALSE(Launch(table, {1, 3}, kLong / 8));
  EXPECT_TRUE(Launch(table, {1, 2}));
  EXPECT_NE(table.Find({1, 2}), nullptr);
  EXPECT_EQ(table.Find({1, 3}), nullptr);
}

TEST(VariantTable, KeepsAVariantForEachOfAFewShapesBesideACounter) {
  VariantTable table(2);
  int requests = 0;
  for (std::uint64_t step = 0; step < 1000; ++step) requests += Launch(table, {step, step % 3}) ? 1 : 0;
  EXPECT_EQ(requests, 3);
  EXPECT_NE(table.Find({5000, 1}), table.Find({5000, 2}));
  EXPECT_EQ(table.Find({5000, 3}), nullptr);
}

TEST(VariantTable, PrefersTheVariantThatKnowsMost) {
  VariantTable table(2);
  while (!Launch(table, {0, 7})) continue;
  const SpecializedPointer exact = table.Find({0, 7});
  for (std::uint64_t step = 1; !Launch(table, {step, 7}); ++step) continue;
  EXPECT_EQ(table.Find({0, 7}), exact);
  EXPECT_THAT(table.Find({99, 7}), testing::AllOf(testing::NotNull(), testing::Ne(exact)));
}

TEST(VariantTable, AsksABoundedNumberOfTimesWhateverTheLaunches) {
  constexpr std::size_t kFacts = 5;
  for (std::uint32_t seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    VariantTable table(kFacts);
    const std::uint32_t values = 2 + seed % 12, run = 1 + seed % 5;
    std::size_t requests = 0;
    FactWords words(kFacts);
    for (std::uint32_t launch = 0; launch < 3000; ++launch) {
      if (launch % run == 0) words[random() % kFacts] = random() % values;
      requests += Launch(table, words) ? 1 : 0;
    }
    // Each past a full table costs a fact, and the last knows none.
    EXPECT_LE(requests, VariantTable::kMaxVariants + kFacts + 1) << seed;
    EXPECT_NE(table.Find(words), nullptr) << seed;
  }
}

TEST(VariantTable, AsksAgainLaterOrNever) {
  VariantTable table(1);
  int requests = 0;
  for (int launch = 0; launch < 1000; ++launch) {
    const auto request = table.Count({1}, kLong, /*forced=*/false);
    if (request) table.Postpone(*request);
    requests += request ? 1 : 0;
  }
  EXPECT_THAT(requests, testing::AllOf(testing::Gt(5), testing::Lt(20)));
  table.Fail(*table.Count({1}, kLong, /*forced=*/true));
  EXPECT_FALSE(table.Count({1}, 1000, /*forced=*/false));
  EXPECT_FALSE(table.Count({1}, 1000, /*forced=*/true));
}

// Gives how many of 100 launches ran it. Its first takes long, as a driver's may.
int LaunchesOf(double seconds) {
  Specialized variant(nullptr, /*on_trial=*/true);
  int launches = 0;
  for (int launch = 0; launch < 100; ++launch) {
    const bool runs = variant.TakesTurn();
    variant.NoteTime(runs, !runs ? 1 : launches++ == 0 ? 50 : seconds);
  }
  return launches;
}

TEST(Specialized, IsKeptOnlyIfItKeepsUp) {
  EXPECT_EQ(LaunchesOf(0.5), 99);
  EXPECT_EQ(LaunchesOf(1.05), 99);
  EXPECT_EQ(LaunchesOf(1.5), Specialized::kRounds);
}

TEST(LocatedBuffers, AnAddressBetweenTwoBuffersBelongsToBoth) {
  LocatedBuffers located;
  located.Add(100, 50);
  located.Add(150, 50);
  const auto around = [&](std::uint64_t address) {
    const AddressRange range = located.Around(address).value_or(AddressRange());
    return std::pair<int, int>(range.begin, range.end);
  };
  constexpr int kReach = LocatedBuffers::kReach;
  EXPECT_EQ(around(99), std::pair(0, 0));
  EXPECT_EQ(around(100), std::pair(100, 150));
  EXPECT_EQ(around(149), std::pair(100, 149 + kReach));
  EXPECT_EQ(around(150), std::pair(100, 200));
  EXPECT_EQ(around(200), std::pair(150, 200 + kReach));
  EXPECT_EQ(around(201), std::pair(0, 0));
}

}  // namespace
}  // namespace hyb::worker
