// Blocks that wait for earlier blocks: a scan in one pass, whose tiles look back for the sum before them.
#include <cstdint>
#include <numeric>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

class LookBack : public DeviceTest {};

// A tile's state and its sum are one access, of 8 or 16 bytes.
constexpr const char* kSource = R"(
using Wide = unsigned long long;
enum { kEmpty, kOwnSum, kWholeSum };
__device__ void publish(unsigned* tile, unsigned state, unsigned sum) {
  asm volatile("st.relaxed.gpu.v2.u32 [%0], {%1, %2};" :: "l"(tile), "r"(state), "r"(sum) : "memory");
}
__device__ void publish(Wide* tile, Wide state, Wide sum) {
  asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" :: "l"(tile), "l"(state), "l"(sum) : "memory");
}
__device__ void look(const unsigned* tile, unsigned& state, unsigned& sum) {
  asm volatile("ld.relaxed.gpu.v2.u32 {%0, %1}, [%2];" : "=r"(state), "=r"(sum) : "l"(tile) : "memory");
}
__device__ void look(const Wide* tile, Wide& state, Wide& sum) {
  asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(state), "=l"(sum) : "l"(tile) : "memory");
}

template <typename Word>
__device__ Word scan_warp(Word x) {
  for (unsigned step = 1; step < 32; step *= 2) {
    const Word below = __shfl_up_sync(~0u, x, step);
    if (threadIdx.x % 32 >= step) x += below;
  }
  return x;
}

template <typename Word>
__device__ void scan(Word* data, Word* tiles) {
  __shared__ Word sums[2], before;
  const int t = threadIdx.x, tile = blockIdx.x;
  const Word mine = scan_warp(data[64 * tile + t]);
  if (t % 32 == 31) sums[t / 32] = mine;
  __syncthreads();
  if (t < 32) {
    if (t == 0) publish(tiles + 2 * tile, kOwnSum, sums[0] + sums[1]);
    Word total = 0;
    unsigned whole = 0;
    for (int other = tile - 1 - t; whole == 0; other -= 32) {
      Word state = kWholeSum, sum = 0;
      do {
        if (other >= 0) look(tiles + 2 * other, state, sum);
      } while (__any_sync(~0u, state == kEmpty));
      whole = __ballot_sync(~0u, state == kWholeSum);
      total += __shfl_sync(~0u, scan_warp(sum), whole != 0 ? __ffs(whole) - 1 : 31);
    }
    if (t == 0) publish(tiles + 2 * tile, kWholeSum, (before = total) + sums[0] + sums[1]);
  }
  __syncthreads();
  data[64 * tile + t] = before + (t < 32 ? 0 : sums[0]) + mine;
}

__global__ void narrow(unsigned* data, unsigned* tiles) { scan(data, tiles); }
__global__ void wide(Wide* data, Wide* tiles) { scan(data, tiles); }
)";

template <typename Word>
void CheckScan(const Context& context, const Kernel& kernel) {
  constexpr std::size_t kTiles = 4000;
  std::vector<Word> want(64 * kTiles);
  for (std::size_t i = 0; i < want.size(); ++i) want[i] = static_cast<Word>(i * 0x9e3779b97f4a7c15);
  const Buffer<Word> data = context.Upload(want);
  kernel({.grid = {kTiles}, .block = {64}, .time_limit = std::chrono::seconds(20)}, data,
         context.Zeros<Word>(2 * kTiles));
  std::partial_sum(want.begin(), want.end(), want.begin());
  EXPECT_TRUE(data.Download() == want);
}

TEST_P(LookBack, ThousandsOfTilesAreScannedInOnePass) {
  const Module module = context().Compile(kSource);
  CheckScan<std::uint32_t>(context(), module["narrow"]);
  CheckScan<std::uint64_t>(context(), module["wide"]);
}

TEST_P(LookBack, ABlockWaitsForTheOneBeforeItInAnyShapeOfGrid) {
  constexpr int kBlocks = 7 * 11 * 13;
  const Buffer<int> counts = context().Zeros<int>(kBlocks);
  Cuda(R"(__global__ void f(int* counts) {
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int before = 0;
    while (block > 0 && before == 0) before = atomicAdd(counts + block - 1, 0);
    atomicExch(counts + block, before + 1);
  })")({.grid = {7, 11, 13}, .block = {1}, .time_limit = std::chrono::seconds(20)}, counts);
  std::vector<int> want(kBlocks);
  std::iota(want.begin(), want.end(), 1);
  EXPECT_EQ(counts.Download(), want);
}

HYB_ON_EVERY_DEVICE(LookBack);

}  // namespace
}  // namespace hyb::test
