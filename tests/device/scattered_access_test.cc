// Accesses whose addresses are only known at run time, or that the CPU's vectoriser moves or merges.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tests/device/threads.h"

namespace hyb::test {
namespace {

class ScatterVectoriser : public BlockTest {
 protected:
  // Thread t is active if its choice is not 0. It reads at t + shifts[t], and writes at t + jumps[t].
  template <typename T>
  void CheckMoves(std::string_view type) {
    constexpr int kThreads = 512;
    const Kernel move = Cuda(fmt::format(R"(
      __global__ void f(const int* choices, const int* shifts, const int* jumps, const {0}* in, {0}* out) {{
        const int t = blockIdx.x * blockDim.x + threadIdx.x;
        if (choices[t] != 0) out[t + jumps[t]] = in[t + shifts[t]];
      }})",
                                         type));
    const std::vector<int> random = Scattered(kThreads, kThreads);
    const auto in = Tabulate<T>(kThreads, [&](int t) { return static_cast<T>(random[t] | 1); });
    // All lanes, then some, then few. Each with addresses in order, in order but for one, and in none.
    const auto choices = Tabulate(kThreads, [&](int t) { return t < 192 || random[t] % (t < 384 ? 2 : 19) == 0; });
    const auto far = [&](int t, int near) { return choices[t] != 0 ? near : 1 << 30; };
    const auto shifts = Tabulate(kThreads, [&](int t) {
      return far(t, t / 64 % 3 == 0 ? 3 : t / 64 % 3 == 1 ? -static_cast<int>(t % 29 == 0) : random[t] - t);
    });
    const auto jumps = Tabulate(kThreads, [&](int t) { return far(t, (t / 64 % 2 == 0 ? t ^ 32 : t ^ 21) - t); });
    const Buffer<T> out = context().template Zeros<T>(kThreads);
    move({.grid = {2}, .block = {256}}, context().Upload(choices), context().Upload(shifts), context().Upload(jumps),
         context().Upload(in), out);
    std::vector<T> want(kThreads);
    for (int t = 0; t < kThreads; ++t) {
      if (choices[t] != 0) want[t + jumps[t]] = in[t + shifts[t]];
    }
    EXPECT_EQ(out.Download(), want) << type;
  }
};

TEST_P(ScatterVectoriser, OnlyActiveLanesMoveElementsOfEachSize) {
  CheckMoves<std::uint8_t>("unsigned char");
  CheckMoves<std::int16_t>("short");
  CheckMoves<int>("int");
  CheckMoves<std::int64_t>("long long");
}

TEST_P(ScatterVectoriser, NeighboursWrapRoundARing) {
  const std::vector<int> in = Scattered(256, 1000);
  EXPECT_EQ(RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      __shared__ int ring[256];
      const int t = threadIdx.x;
      ring[(t + 5) % 256] = in[t];
      __syncthreads();
      out[t] = ring[(t + 255) % 256] - ring[max(t - 70, 0)] + in[t == 0 ? t : t - 1];
    })",
                     in),
            Tabulate(256, [&](int t) {
              return in[(t + 250) % 256] - in[(std::max(t - 70, 0) + 251) % 256] + in[std::max(t - 1, 0)];
            }));
}

TEST_P(ScatterVectoriser, ThreadsFillADiagonalAtATime) {
  constexpr int kSide = 40;
  const std::vector<int> in = Scattered(kSide, 100);
  std::vector<int> row(kSide + 1), want;
  for (int y = 0; y < kSide; ++y) {
    row[0] = in[y];
    for (int x = 1; x <= kSide; ++x) row[x] = (3 * row[x - 1] + row[x]) % 1001;
    want.push_back(row[kSide]);
  }
  EXPECT_EQ(RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      __shared__ int table[41][42];
      const int t = threadIdx.x, y = t + 1;
      table[0][y] = 0;
      table[y][0] = in[t];
      for (int diagonal = 0; diagonal < 79; ++diagonal) {
        __syncthreads();
        const int x = diagonal - t + 1;
        if (x >= 1 && x <= 40) table[y][x] = (3 * table[y][x - 1] + table[y - 1][x]) % 1001;
      }
      out[t] = table[y][40];
    })",
                     in),
            want);
}

TEST_P(ScatterVectoriser, MembersAreNotGroupedPastAnAccessToTheSameCell) {
  const std::vector<int> in = Scattered(256, 1000);
  const Kernel kernel = Cuda(R"(
    __global__ void f(int* a, int* b, int* out) {
      const int i = 4 * threadIdx.x;
      a[i] = b[i + 1];
      a[i + 1] = b[i] + 1;
      a[i + 2] = b[i + 1] + b[i + 3];
      a[i + 3] = b[i + 2] * 2;
      out[threadIdx.x] = b[i + 3];
    })");
  const Buffer<int> cells = context().Upload(in), out = context().Zeros<int>(64);
  kernel({.grid = {1}, .block = {64}}, cells, cells, out);
  const auto want = Tabulate(256, [&](int i) {
    const int first = in[i / 4 * 4 + 1], third = first + 1 + in[i / 4 * 4 + 3];
    return std::array{first, first + 1, third, 2 * third}[i % 4];
  });
  EXPECT_EQ(cells.Download(), want);
  EXPECT_EQ(out.Download(), Tabulate(64, [&](int t) { return want[4 * t + 3]; }));
}

TEST_P(ScatterVectoriser, MembersAreGroupedPastOtherMemory) {
  const std::vector<int> in = Scattered(64, 1000);
  EXPECT_EQ(RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      __shared__ int cells[64];
      const int t = threadIdx.x;
      if (t < 16) for (int k = 0; k < 2; ++k) cells[2 * t + k] = in[4 * t + k], cells[32 + 2 * t + k] = in[4 * t + 2 + k];
      __syncthreads();
      out[t] = cells[t];
    })",
                     in),
            Tabulate(64, [&](int t) { return in[t % 32 / 2 * 4 + t / 32 * 2 + t % 2]; }));
}

TEST_P(ScatterVectoriser, LongDivisionsAreRightForSmallAndLargeOperands) {
  const Kernel kernel = Cuda(R"(
    __global__ void f(long long first, long long divisor, long long* out) {
      const long long i = first + threadIdx.x;
      out[threadIdx.x] = i / divisor + 3 * (i % divisor) + 5 * (i / 7) + (unsigned long long)i % 1000;
    })");
  const Buffer<std::int64_t> out = context().Zeros<std::int64_t>(128);
  for (const std::int64_t first : {0LL, -70LL, (1LL << 31) - 70, (1LL << 32) - 70, 1LL << 50}) {
    for (const std::int64_t divisor : {9LL, -9LL, 100000LL, (1LL << 31) - 1, (1LL << 32) + 3}) {
      kernel({.grid = {1}, .block = {128}}, first, divisor, out);
      EXPECT_EQ(out.Download(),
                Tabulate<std::int64_t>(128,
                                       [&](int t) {
                                         const std::int64_t i = first + t;
                                         return i / divisor + 3 * (i % divisor) + 5 * (i / 7) +
                                                static_cast<std::int64_t>(static_cast<std::uint64_t>(i) % 1000);
                                       }))
          << first << " / " << divisor;
    }
  }
}

TEST_P(ScatterVectoriser, ThreadsReadWordsOfTheirOwnText) {
  constexpr int kThreads = 70;
  const std::vector<int> lengths = Scattered(kThreads, 9), letters = Scattered(kThreads * 33, 256, 2);
  const Buffer<unsigned> out = context().Zeros<unsigned>(kThreads);
  Cuda(R"(
    __global__ void f(const int* lengths, const unsigned char* text, unsigned* out) {
      text += threadIdx.x * 33;
      unsigned hash = 0;
      for (unsigned i = 0; i < lengths[threadIdx.x]; ++i) {
        hash = hash * 31 + (text[4 * i] | text[4 * i + 1] << 8 | text[4 * i + 2] << 16 | (unsigned)text[4 * i + 3] << 24);
      }
      out[threadIdx.x] = hash;
    })")({.grid = {1}, .block = {kThreads}}, context().Upload(lengths),
         context().Upload(std::vector<std::uint8_t>(letters.begin(), letters.end())), out);
  EXPECT_EQ(out.Download(), Tabulate<unsigned>(kThreads, [&](int t) {
              unsigned hash = 0;
              for (int i = 0; i < 4 * lengths[t]; ++i) {
                hash = hash * (i % 4 == 0 ? 31 : 1) + (static_cast<unsigned>(letters[t * 33 + i]) << i % 4 * 8);
              }
              return hash;
            }));
}

TEST_P(ScatterVectoriser, EveryAtomicArrivesWhetherBinsAreFewOrMany) {
  constexpr int kCount = 1 << 17;
  const std::vector<int> values = Scattered(kCount, 1000, 2);
  const std::pair<std::string_view, int (*)(int, int)> operations[] = {
      {"atomicAdd", [](int a, int b) { return a + b; }},
      {"atomicSub", [](int a, int b) { return a - b; }},
      {"atomicMax", [](int a, int b) { return std::max(a, b); }}};
  for (const auto& [name, apply] : operations) {
    const Kernel kernel = Cuda(fmt::format(R"(
      __global__ void f(const int* bins, const int* values, int* out) {{
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        {}(&out[bins[i]], values[i]);
      }})",
                                           name));
    for (const int limit : {7, 50000}) {
      const std::vector<int> bins = Scattered(kCount, limit);
      std::vector<int> want(limit);
      for (int i = 0; i < kCount; ++i) want[bins[i]] = apply(want[bins[i]], values[i]);
      const Buffer<int> out = context().Zeros<int>(limit);
      kernel({.grid = {kCount / 256}, .block = {256}}, context().Upload(bins), context().Upload(values), out);
      EXPECT_TRUE(out.Download() == want) << name << " " << limit;
    }
  }
}

TEST_P(ScatterVectoriser, FloatsAreAddedOnceWhetherOrNotNeighboursAreAligned) {
  constexpr int kBlocks = 512, kThreads = 100;
  const std::vector<int> skips = Scattered(kBlocks, 6), terms = Scattered(kThreads, 12, 2);
  const Buffer<float> out = context().Zeros<float>(kThreads + 6);
  Cuda(R"(
    __global__ void f(const int* skips, const int* terms, float* out) {
      const int t = threadIdx.x;
      if (terms[t] != 0) atomicAdd(&out[skips[blockIdx.x] + (t < 80 ? t : t ^ 1)], terms[t] + 0.5f);
    })")({.grid = {kBlocks}, .block = {kThreads}}, context().Upload(skips), context().Upload(terms), out);
  std::vector<float> want(kThreads + 6);
  for (const int skip : skips) {
    for (int t = 0; t < kThreads; ++t) {
      if (terms[t] != 0) want[skip + (t < 80 ? t : t ^ 1)] += static_cast<float>(terms[t]) + 0.5f;
    }
  }
  EXPECT_EQ(out.Download(), want);
}

TEST_P(ScatterVectoriser, ABlockSeesItsOwnAtomics) {
  const std::vector<int> in = Scattered(64, 8);
  const auto count = [&](int bin) { return static_cast<int>(std::ranges::count(in, bin)); };
  EXPECT_EQ(RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      const int t = threadIdx.x;
      atomicAdd(&out[in[t]], 1);
      __syncthreads();
      if (t >= 8) out[t] = out[t % 8];
    })",
                     in),
            Tabulate(64, [&](int t) { return count(t % 8); }));
  EXPECT_EQ(RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      int* const cell = &out[threadIdx.x];
      const int step = in[threadIdx.x];
      atomicAdd(cell, step);
      atomicMax(cell, 4);
      atomicAdd(cell, step);
    })",
                     in),
            Tabulate(64, [&](int t) { return std::max(in[t], 4) + in[t]; }));
}

HYB_ON_EVERY_DEVICE(ScatterVectoriser);

}  // namespace
}  // namespace hyb::test
