// Threads that keep a tile of accumulators, which the CPU's vectoriser runs one at a time with the tile in vectors.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/device/threads.h"

namespace hyb::test {
namespace {

constexpr int kSide = 4, kDepth = 8, kRounds = 3;

// A block of 4 x 4 threads. LEFT and RIGHT read the shared panels, which are flat copies of the inputs.
constexpr std::string_view kProduct = R"(
  __global__ void f(int rounds, const T* a, const T* b, T* out) {
    constexpr int M = 4 * ROWS, N = 4 * COLUMNS;
    __shared__ T left[M * 8], right[N * 8];
    const unsigned t = threadIdx.x, row = t / 4 * ROWS, column = t % 4 * COLUMNS;
    T sums[ROWS][COLUMNS];
    for (int y = 0; y < ROWS; ++y) for (int x = 0; x < COLUMNS; ++x) sums[y][x] = a[y] + b[x];
    for (int round = 0; round < rounds; ++round) {
      for (int i = t; i < M * 8; i += 16) left[i] = a[round * M * 8 + i];
      for (int i = t; i < N * 8; i += 16) right[i] = b[round * N * 8 + i];
      __syncthreads();
      UNROLL for (int step = 0; step < 8; step += 4) {
        _Pragma("unroll") for (int k = step; k < step + 4; ++k) {
          for (int y = 0; y < ROWS; ++y) for (int x = 0; x < COLUMNS; ++x) UPDATE(sums[y][x], LEFT, RIGHT);
        }
      }
      __syncthreads();
    }
    for (int y = 0; y < ROWS; ++y) for (int x = 0; x < COLUMNS; ++x) out[(row + y) * N + column + x] = sums[y][x];
  })";

struct Tile {
  int rows = 8;
  int columns = 8;
  bool left_by_rows = false;  // Then an element's neighbours along the tile lie far apart.
  bool right_by_rows = false;
  bool unrolled = false;
};

class TileVectoriser : public BlockTest {
 protected:
  template <typename T, typename Update>
  void Check(std::string_view type, std::string_view formula, const Tile& tile, const Update& update) {
    const int m = kSide * tile.rows, n = kSide * tile.columns;
    const auto numbers = [](int count, unsigned seed) {
      const std::vector<int> whole = Scattered(count, 1000, seed);
      return Tabulate<T>(count, [&](int i) { return static_cast<T>(whole[i] - 500) / static_cast<T>(7); });
    };
    const std::vector<T> a = numbers(kRounds * m * kDepth, 1), b = numbers(kRounds * n * kDepth, 2);
    const std::string source = fmt::format(
        "#define T {}\n#define ROWS {}\n#define COLUMNS {}\n#define UPDATE(s, l, r) s = {}\n#define LEFT left[{}]\n"
        "#define RIGHT right[{}]\n#define UNROLL _Pragma(\"unroll{}\")\n{}",
        type, tile.rows, tile.columns, formula, tile.left_by_rows ? "(row + y) * 8 + k" : "k * M + row + y",
        tile.right_by_rows ? "(column + x) * 8 + k" : "k * N + column + x", tile.unrolled ? "" : " 1", kProduct);
    const Buffer<T> out = context().template Zeros<T>(m * n);
    Cuda(source)({.grid = {1}, .block = {kSide * kSide}}, kRounds, context().Upload(a), context().Upload(b), out);
    EXPECT_EQ(out.Download(), Tabulate<T>(m * n, [&](int i) {
                const int y = i / n, x = i % n;
                T sum = a[y % tile.rows] + b[x % tile.columns];
                for (int step = 0; step < kRounds * kDepth; ++step) {
                  const int round = step / kDepth, k = step % kDepth;
                  sum = update(sum, a[round * m * kDepth + (tile.left_by_rows ? y * kDepth + k : k * m + y)],
                               b[round * n * kDepth + (tile.right_by_rows ? x * kDepth + k : k * n + x)]);
                }
                return sum;
              }));
  }

  // Exactly: no sum may change its order.
  template <typename T>
  void CheckProduct(std::string_view type, const Tile& tile) {
    Check<T>(type, "fma(l, r, s)", tile, [](T sum, T l, T r) { return std::fma(l, r, sum); });
  }
};

TEST_P(TileVectoriser, RowsAreVectors) { CheckProduct<float>("float", {.left_by_rows = true}); }
TEST_P(TileVectoriser, ColumnsAreVectors) { CheckProduct<float>("float", {.right_by_rows = true, .unrolled = true}); }

TEST_P(TileVectoriser, OperandsAreTransposed) {
  CheckProduct<float>("float", {.left_by_rows = true, .right_by_rows = true});
  CheckProduct<double>("double", {.rows = 4, .left_by_rows = true, .right_by_rows = true});
}

TEST_P(TileVectoriser, ATileOutgrowsTheRegisters) {
  Check<int>("int", "s + l * r", {.columns = 16}, [](int sum, int l, int r) { return sum + l * r; });
}

TEST_P(TileVectoriser, OddSidesLeaveScalars) {
  Check<int>("int", "min(s, l - r)", {.rows = 5, .columns = 13},
             [](int sum, int l, int r) { return std::min(sum, l - r); });
}

TEST_P(TileVectoriser, UpdatesChoose) {
  Check<int>("int", "l < r ? s ^ l : s + r", {}, [](int sum, int l, int r) { return l < r ? sum ^ l : sum + r; });
}

HYB_ON_EVERY_DEVICE(TileVectoriser);

}  // namespace
}  // namespace hyb::test
