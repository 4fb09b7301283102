// Memory as C++ allows it: casts, unions, memcpy, private arrays, and pointers whose space only the data decides.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "tests/device/threads.h"

namespace hyb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

class Memory : public BlockTest {};

// Element `index` of `values` seen as an array of `T`.
template <typename T>
T ViewAs(const std::vector<int>& values, int index) {
  T element;
  std::memcpy(&element, reinterpret_cast<const char*>(values.data()) + index * sizeof(T), sizeof(T));
  return element;
}

TEST_P(Memory, VectorTypesHaveCudasLayout) {
  const Buffer<int> out = context().Zeros<int>(12);
  Cuda(R"(
    template <typename T> __device__ int layout() { return 100 * sizeof(T) + alignof(T); }
    __global__ void f(int* out) {
      const int all[] = {layout<char2>(), layout<uchar3>(), layout<char4>(), layout<short3>(), layout<ushort4>(),
                         layout<int2>(), layout<float3>(), layout<uint4>(), layout<longlong2>(), layout<double3>(),
                         layout<double4>(), layout<dim3>()};
      out[threadIdx.x] = all[threadIdx.x];
    })")({.grid = {1}, .block = {12}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(202, 301, 404, 602, 808, 808, 1204, 1616, 1616, 2408, 3216, 1204));
}

TEST_P(Memory, BuffersHaveCudasAlignmentAndAllTheirBytes) {
  const Kernel f = Cuda("__global__ void f(int last, int* out) { out[last] = 1 + (size_t)out % 256; }");
  for (const int count : {1, 4096, 1 << 19}) {
    std::vector<int> want(count);
    want.back() = 1;
    for (int round = 0; round < 16; ++round) {
      const Buffer<int> out = context().Zeros<int>(count);
      f({.grid = {1}, .block = {1}}, count - 1, out);
      ASSERT_TRUE(out.Download() == want) << count << " elements, round " << round;
    }
  }
}

TEST_P(Memory, EverySpaceIsReadUnderAnyCast) {
  const std::vector<int> v = Scattered(64, 0x7f000000);
  std::vector<Expression<int>> table;
  for (const std::string space : {"fixed", "dynamic", "global", "own"}) {
    table.insert(
        table.end(),
        {
            HYB_EXPRESSION("((const signed char*)" + space + ")[b]", ViewAs<std::int8_t>(v, b)),
            HYB_EXPRESSION("((const unsigned short*)" + space + ")[b / 2]", ViewAs<std::uint16_t>(v, b / 2)),
            HYB_EXPRESSION("((const long long*)" + space + ")[b / 8]", ViewAs<std::int64_t>(v, b / 8)),
            HYB_EXPRESSION("((const double*)" + space + ")[c]", ViewAs<double>(v, c)),
            HYB_EXPRESSION("whole(((const float4*)" + space + ")[c]).z", ViewAs<float>(v, 4 * c + 2)),
            HYB_EXPRESSION("whole(((const uchar3*)" + space + ")[b / 4]).y", ViewAs<std::uint8_t>(v, b / 4 * 3 + 1)),
        });
  }
  Check<int>({.type = "int",
              .file_scope = R"(
      __device__ __align__(16) int global[64];
      template <typename T> __device__ __noinline__ T whole(T v) { return v; })",
              .locals = R"(
      __shared__ __align__(16) int fixed[64];
      extern __shared__ __align__(16) int dynamic[];
      __align__(16) int own[16];
      fixed[i] = dynamic[i] = global[i] = a;
      __syncthreads();
      for (int k = 0; k < 16; ++k) own[k] = fixed[k];)",
              .shared_bytes = 256},
             RowsOf(v), table);
}

TEST_P(Memory, NeighbouringThreadsWritePartsOfOneWord) {
  const std::vector<int> in = Scattered(96, 256);
  const auto want = Tabulate(96, [&](int i) {
    const auto at = [&](int k) { return static_cast<unsigned>(in[k % 96]); };
    const unsigned bytes = at(4 * i) | at(4 * i + 1) << 8 | at(4 * i + 2) << 16 | at(4 * i + 3) << 24;
    return static_cast<int>(bytes + (at(2 * i) | at(2 * i + 1) << 16) + (in[95 - i] > 99 ? 1 : 0));
  });
  EXPECT_THAT(RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      __shared__ unsigned words[24];
      __shared__ bool flags[96];
      const int t = threadIdx.x;
      ((unsigned char*)words)[t] = in[t];
      ((short*)out)[t] = in[t];
      flags[t] = in[t] > 99;
      __syncthreads();
      const unsigned sum = words[t % 24] + out[t % 48] + flags[95 - t];
      __syncthreads();
      out[t] = sum;
    })",
                       in),
              ElementsAreArray(want));
}

TEST_P(Memory, DynamicSharedMemoryIsCarvedUpBesideStatic) {
  const std::vector<int> in = Scattered(50, 100);
  EXPECT_THAT(RunBlock(R"(
    template <typename T> __device__ T* arena() {
      extern __shared__ __align__(16) unsigned char bytes[];
      return reinterpret_cast<T*>(bytes);
    }
    __global__ void f(const int* in, int* out) {
      extern __shared__ double reals[];
      __shared__ char fixed[51];
      const int t = threadIdx.x, n = blockDim.x;
      char* letters = reinterpret_cast<char*>(reals + n);
      int* ints = reinterpret_cast<int*>((reinterpret_cast<size_t>(letters + n) + 15) / 16 * 16);
      reals[t] = in[t] * 1e6, letters[t] = in[t], ints[t] = in[t] * 1000, fixed[t] = 1;
      __syncthreads();
      out[t] = int(arena<double>()[n - 1 - t]) + arena<char>()[8 * n + (t + 1) % n] + ints[(t + 2) % n] + fixed[n - 1 - t];
    })",
                       in, 13 * 50 + 16),
              ElementsAreArray(Tabulate(
                  50, [&](int i) { return in[49 - i] * 1'000'000 + in[(i + 1) % 50] + in[(i + 2) % 50] * 1000 + 1; })));
}

TEST_P(Memory, UnionsAndBitFieldsShareTheirBytes) {
  Check<int>(
      {.type = "int",
       .file_scope = R"(
      union Cell { double real; unsigned words[2]; unsigned char bytes[8]; float single; };
      struct Fields { unsigned low : 3; int middle : 9; unsigned long long high : 40; };)",
       .locals = R"(
      __shared__ Cell cells[64];
      Cell own;
      own.real = a;
      own.bytes[c] = b;
      cells[threadIdx.x].words[0] = 0x3f800000 + a;
      Fields fields = {};
      fields.low = b, fields.middle = a, fields.high = a * 0x1000001ull;
      fields.middle += 1;)"},
      RowsOf(Scattered(128, 1000)),
      {
          HYB_EXPRESSION("own.real",
                         std::bit_cast<double>(std::bit_cast<std::uint64_t>(a * 1.0) | std::uint64_t(b) << 8 * c)),
          HYB_EXPRESSION("own.words[c % 2]", c % 2 == 0 ? b << 8 * c : std::bit_cast<std::uint64_t>(a * 1.0) >> 32),
          HYB_EXPRESSION("cells[threadIdx.x].single", std::bit_cast<float>(0x3f800000 + a)),
          HYB_EXPRESSION("fields.low + 0", b % 8),
          HYB_EXPRESSION("fields.middle + 0", (a + 1 + 256) % 512 - 256),
          HYB_EXPRESSION("fields.high + 0ull", a * 0x1000001ULL),
      });
}

TEST_P(Memory, MemcpyAndMemsetTakeAnySizeAndAlignment) {
  constexpr int kThreads = 40, kRow = 37;
  const std::vector<int> sizes = Scattered(kThreads, 30);
  const auto in = Tabulate<std::uint8_t>(kThreads * kRow, [](int i) { return i * 7 + i / 256; });
  std::vector<std::uint8_t> want(in.size());
  for (int t = 0; t < kThreads; ++t) {
    std::uint8_t* row = &want[(kThreads - 1 - t) * kRow];
    std::fill_n(row, kRow, t);
    std::copy_n(&in[t * kRow + t % 5], sizes[t], row + t % 7);
    std::fill_n(row + 1, t % 4, 0xee);
  }
  const Buffer<std::uint8_t> out = context().Zeros<std::uint8_t>(in.size());
  Cuda(R"(
    __global__ void f(const unsigned char* in, const int* sizes, unsigned char* out) {
      __shared__ unsigned char rows[40][37];
      unsigned char own[37];
      const int t = threadIdx.x;
      memset(own, t, sizeof own);
      memcpy(own + t % 7, in + t * 37 + t % 5, sizes[t]);
      memcpy(rows[t], own, sizeof own);
      memset(rows[t] + 1, 0xee, t % 4);
      __syncthreads();
      memcpy(out + t * 37, rows[39 - t], 37);
    })")({.grid = {1}, .block = {kThreads}}, context().Upload(in), context().Upload(sizes), out);
  EXPECT_THAT(out.Download(), ElementsAreArray(want));
}

TEST_P(Memory, PaddedStructsAreCopiedThroughEverySpace) {
  struct Record {
    char tag;
    double weight;
    std::array<std::int16_t, 3> steps;
    bool flag;
  };
  const auto in = Tabulate<Record>(33, [](int i) {
    return Record{static_cast<char>(i), i * 0.5, {1, static_cast<std::int16_t>(-i), 3}, i % 2 == 0};
  });
  const Buffer<Record> records = context().Upload(in);
  Cuda(R"(
    struct Record { char tag; double weight; short steps[3]; bool flag; };
    __device__ __noinline__ Record advance(Record record, int which) {
      record.steps[which] += 100;
      record.flag = !record.flag;
      return record;
    }
    __global__ void f(Record* records) {
      __shared__ Record staged[33];
      staged[threadIdx.x] = advance(records[threadIdx.x], threadIdx.x % 3);
      __syncthreads();
      records[threadIdx.x] = staged[32 - threadIdx.x];
    })")({.grid = {1}, .block = {33}}, records);
  const std::vector<Record> got = records.Download();
  for (int i = 0; i < 33; ++i) {
    auto steps = in[i].steps;
    steps[i % 3] += 100;
    EXPECT_THAT(got[32 - i], ::testing::FieldsAre(in[i].tag, in[i].weight, steps, !in[i].flag)) << i;
  }
}

TEST_P(Memory, EachThreadHasItsOwnArrays) {
  const std::vector<int> in = Scattered(130, 1000);
  const auto want = Tabulate(130, [&](int i) {
    const auto count = std::count_if(in.begin(), in.begin() + i, [&](int v) { return v % 200 == in[i] % 200; });
    return static_cast<int>(count) * 1000 + (in[i] % 3 == 1 && in[i] % 4 == 2 ? i : in[i] % 3 * 4 + in[i] % 4);
  });
  EXPECT_THAT(RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      const int v = in[threadIdx.x];
      short counts[200] = {};
      for (int k = 0; k < threadIdx.x; ++k) ++counts[in[k] % 200];
      int grid[3][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}};
      int* walker = &grid[1][0];
      walker[2] = threadIdx.x;
      out[threadIdx.x] = counts[v % 200] * 1000 + grid[v % 3][v % 4];
    })",
                       in),
              ElementsAreArray(want));
}

TEST_P(Memory, APointersSpaceCanDependOnData) {
  const std::vector<int> in = Scattered(64, 1000);
  const auto want = Tabulate(64, [&](int i) {
    std::array<int, 3> cells = {1, 20, 300};
    for (int k = 0; k < in[i] % 5; ++k) cells[(in[i] + k) % 3] += 1000 * (k + 1);
    return cells[0] + 2 * cells[1] + 3 * cells[2] + (in[i] % 4 == 3 ? 7 + i % 2 : cells[in[i] % 4]) +
           (in[i] % 4 == 1 ? 1 : 0);
  });
  EXPECT_THAT(RunBlock(R"(
    __device__ const int kTable[] = {7, 8};
    struct Node { int* cell; Node* next; };
    __global__ void f(const int* in, int* out) {
      __shared__ int staged[64];
      __shared__ const int* published[64];
      const int t = threadIdx.x, v = in[t];
      int own = 300;
      out[t] = 1, staged[t] = 20;
      Node ring[3] = {{out + t, ring + 1}, {staged + t, ring + 2}, {&own, ring}};
      const Node* node = ring + v % 3;
      for (int k = 0; k < v % 5; ++k, node = node->next) *node->cell += 1000 * (k + 1);
      published[t] = v % 4 == 3 ? kTable + t % 2 : ring[v % 4].cell;
      __syncthreads();
      out[t] += 2 * staged[t] + 3 * own + *published[t] + (published[t] == staged + t);
    })",
                       in),
              ElementsAreArray(want));
}

TEST_P(Memory, PointersAreComparedSubtractedAndSwapped) {
  std::vector<int> want = Scattered(64, 100);
  const std::vector<int> got = RunBlock(R"(
    __global__ void f(const int* in, int* out) {
      __shared__ int first[64], second[64];
      int *from = first, *to = second;
      from[threadIdx.x] = in[threadIdx.x];
      for (int round = 0; round < in[0] % 2 + 3; ++round) {
        __syncthreads();
        const int* at = from + threadIdx.x;
        while (at < from + 63 && *at % 4 != 0) ++at;
        to[threadIdx.x] = *at + int(at - from);
        int* const old = from;
        from = to, to = old;
      }
      out[threadIdx.x] = from[threadIdx.x];
    })",
                                        want);
  for (int rounds = want[0] % 2 + 3; rounds > 0; --rounds) {
    want = Tabulate(64, [&](int at) {
      while (at < 63 && want[at] % 4 != 0) ++at;
      return want[at] + at;
    });
  }
  EXPECT_THAT(got, ElementsAreArray(want));
}

TEST_P(Memory, CacheHintsLoadAndStore) {
  const std::vector<int> in = Scattered(64, 1000);
  EXPECT_THAT(RunBlock(R"(
    __global__ void f(const int* __restrict__ in, int* __restrict__ out) {
      const int t = threadIdx.x;
      if (t >= 8) return;
      const int4 quad = __ldcs((const int4*)in + t);
      const int2 pair = __ldcg((const int2*)in + t);
      __stcs((int4*)out + 2 * t, quad);
      __stwt((int2*)out + 4 * t + 2, pair);
      __stwb(out + 8 * t + 6, __ldg(in + t) + __ldca(in + t) + __ldlu(in + t));
      __stcg(out + 8 * t + 7, int(__ldcv((const short*)in + 2 * t)));
    })",
                       in),
              ElementsAreArray(Tabulate(64, [&](int i) {
                const int t = i / 8, k = i % 8;
                return k < 4 ? in[4 * t + k] : k < 6 ? in[2 * t + k - 4] : k == 6 ? 3 * in[t] : in[t];
              })));
}

HYB_ON_EVERY_DEVICE(Memory);

}  // namespace
}  // namespace hyb::test
