// Barriers for part of a block.
#include <string>
#include <vector>

#include "tests/device/threads.h"

namespace hyb::test {
namespace {

class NamedBarrier : public BlockTest {
 protected:
  std::vector<int> Run(const std::string& body, const std::vector<int>& in) {
    return RunBlock(R"(
      __device__ void meet(int id, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory"); }
      __device__ void arrive(int id, int threads) {
        asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
      }
      __global__ void f(const int* in, int* out) {
        __shared__ int cells[256];
        const int t = threadIdx.x;)" +
                        body + "}",
                    in);
  }
};

TEST_P(NamedBarrier, GroupsOfWarpsGoAtTheirOwnPace) {
  const std::vector<int> in = Scattered(192, 1000);
  const std::vector<int> got = Run(R"(
    int value = in[t];
    for (int round = 0; round <= t / 64; ++round) {
      cells[t] = value;
      __barrier_sync_count(1 + t / 64, 64);
      value = cells[t ^ 63] + 1;
      meet(1 + t / 64, 64);
    }
    cells[t] = value;
    __syncthreads();
    out[t] = cells[191 - t];)",
                                   in);
  EXPECT_EQ(got, Tabulate(192, [&](int t) {
              const int from = 191 - t, rounds = 1 + from / 64;
              return in[rounds % 2 != 0 ? from ^ 63 : from] + rounds;
            }));
}

TEST_P(NamedBarrier, AProducerArrivesAndGoesOn) {
  const std::vector<int> in = Scattered(128, 1000);
  const std::vector<int> got = Run(R"(
    int sum = 0;
    if (t >= 64) {
      for (int round = 0; round < in[0] % 2 + 20; ++round) {
        if (round >= 2) meet(3 + round % 2, 128);
        cells[round % 2 * 64 + t - 64] = in[t] + round;
        arrive(1 + round % 2, 128);
      }
    } else {
      for (int round = 0; round < in[0] % 2 + 20; ++round) {
        meet(1 + round % 2, 128);
        sum += cells[round % 2 * 64 + 63 - t];
        if (round < in[0] % 2 + 18) arrive(3 + round % 2, 128);
      }
    }
    out[t] = sum;)",
                                   in);
  const int rounds = in[0] % 2 + 20;
  EXPECT_EQ(got, Tabulate(128, [&](int t) { return t < 64 ? rounds * in[127 - t] + rounds * (rounds - 1) / 2 : 0; }));
}

TEST_P(NamedBarrier, AShortWarpCountsAsAWholeOne) {
  const std::vector<int> in = Scattered(70, 1000);
  const std::vector<int> got = Run(R"(
    if (t < 32) return;
    cells[t] = in[t];
    meet(5, 64);
    out[t] = cells[101 - t];)",
                                   in);
  EXPECT_EQ(got, Tabulate(70, [&](int t) { return t < 32 ? 0 : in[101 - t]; }));
}

TEST_P(NamedBarrier, AnArrivalMeetsABarrierThatHasNoCount) {
  if (device().kind == "cuda") GTEST_SKIP() << "NVIDIA's hardware takes the mixture for an illegal instruction";
  const std::vector<int> in = Scattered(64, 1000);
  const std::vector<int> got = Run(R"(
    if (t >= 32) {
      cells[t] = in[t];
      arrive(0, 64);
      __barrier_sync(1);
      out[t] = cells[t - 32];
    } else {
      __syncthreads();
      cells[t] = cells[t + 32] + 1;
      arrive(1, 64);
    })",
                                   in);
  EXPECT_EQ(got, Tabulate(64, [&](int t) { return t < 32 ? 0 : in[t] + 1; }));
}

TEST_P(NamedBarrier, CountsTheVotesOfItsOwnThreads) {
  const std::vector<int> in = Scattered(128, 2);
  const std::vector<int> got = Run(R"(
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; bar.red.popc.u32 %0, %2, 64, p; }"
                 : "=r"(out[t]) : "r"(in[t]), "r"(1 + t / 64));)",
                                   in);
  EXPECT_EQ(got, Tabulate(128, [&](int t) { return Combine(RunOf(t, 64, 128), in); }));
}

TEST_P(NamedBarrier, ACountOfZeroIsTheWholeBlockAtRunTimeToo) {
  if (device().kind == "cuda") GTEST_SKIP() << "NVIDIA's hardware may take this for an illegal instruction";
  const std::vector<int> in = Scattered(128, 1000);
  const std::vector<int> got = Run("cells[t] = in[t]; meet(1, in[0] / 1000); out[t] = cells[127 - t];", in);
  EXPECT_EQ(got, Tabulate(128, [&](int t) { return in[127 - t]; }));
}

class WrongCount : public NamedBarrier {
 protected:
  void ExpectFailure(const std::string& body, int count) {
    if (device().kind == "cuda") GTEST_SKIP() << "NVIDIA's hardware takes this for an illegal instruction, or hangs";
    EXPECT_THAT(ErrorOf([&] { Run(body, std::vector(64, count)); }),
                IsFailure(::testing::ContainsRegex("kernel.cu:[0-9]+:.*named barrier's count")));
  }
};

TEST_P(WrongCount, OfPartOfAWarpFails) { ExpectFailure("meet(1, in[0]);", 50); }
TEST_P(WrongCount, OfMoreThanTheBlockFails) { ExpectFailure("__barrier_sync_count(1, 96);", 0); }
TEST_P(WrongCount, OfNobodyFailsAnArrival) { ExpectFailure("arrive(1, in[0]);", 0); }

HYB_ON_EVERY_DEVICE(WrongCount);
HYB_ON_EVERY_DEVICE(NamedBarrier);

}  // namespace
}  // namespace hyb::test
