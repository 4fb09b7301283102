// The tensor cores: mma, ldmatrix and movmatrix in inline PTX, and nvcuda::wmma.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kWarps = 2;  // Each has matrices of its own.
const LaunchOptions kLaunch = {.grid = {1}, .block = {16, 2 * kWarps}};

constexpr const char* kStart = R"(
  #include <cuda_fp8.h>
  #include <mma.h>
  using namespace nvcuda::wmma;
  #define THREAD (threadIdx.y * 16 + threadIdx.x)
)";

// An element's type in PTX, and small whole numbers in it.
struct Format {
  std::string name;
  int bits;

  int Random(std::mt19937& random) const {
    const bool is_signed = name[0] != 'u' && bits != 1;
    const int range = name[0] == 's' || !is_signed ? 1 << std::min(bits, 8) : 8;
    return static_cast<int>(random() % range) - (is_signed ? range / 2 : 0);
  }

  std::uint64_t Encode(int number) const {
    const std::uint32_t single = std::bit_cast<std::uint32_t>(static_cast<float>(number));
    const auto narrow = [&](int fraction_bits) -> std::uint64_t {
      const std::uint32_t rebias = (128 - (1 << (bits - fraction_bits - 2))) << 23;
      return number == 0 ? 0 : single >> 31 << (bits - 1) | ((single & INT_MAX) - rebias) >> (23 - fraction_bits);
    };
    if (name == "f64") return std::bit_cast<std::uint64_t>(static_cast<double>(number));
    if (name == "f32") return single;
    if (name == "tf32") return single | (number != 0 ? 0x7ff : 0);  // Those bits do not count.
    if (name == "bf16") return single >> 16;
    if (name == "f16") return narrow(10);
    if (name[0] == 'e') return narrow(name[3] - '0');
    return number & ((1ULL << bits) - 1);
  }
};

// A lane's element, by its row and column.
using Layout = std::function<std::pair<int, int>(int lane, int element)>;
using Matrix = std::vector<std::vector<int>>;

// The lanes' registers, end to end.
void Append(std::vector<unsigned>& words, const Format& format, int elements, const Layout& layout,
            const std::function<int(int lane, int row, int column)>& value) {
  for (int bit = 0; bit < 32 * elements * format.bits; bit += format.bits) {
    const int lane = bit / format.bits / elements;
    const auto [row, column] = layout(lane, bit / format.bits % elements);
    const std::uint64_t code = format.Encode(value(lane, row, column));
    if (bit % 32 == 0) words.push_back(0);
    words.back() |= static_cast<unsigned>(code << bit % 32);
    if (format.bits == 64) words.push_back(code >> 32);
  }
}

struct Product {
  std::string instruction;  // After mma.sync.aligned.
  int rows, depth;
  Format a, b, c;
  Layout a_layout, b_layout, c_layout;
  int products = 1;  // Those that a warp makes at once.
};

class Matrices : public DeviceTest {
 protected:
  void Check(const Product& it) {
    const int counts[] = {it.products * it.rows * it.depth / 32, it.products * it.depth / 4, it.products * it.rows / 4};
    std::mt19937 random(1);
    const auto matrix = [&](const Format& format, int rows, int columns) {
      std::vector<Matrix> all(it.products, Matrix(rows, std::vector<int>(columns)));
      for (Matrix& one : all) {
        for (auto& row : one) std::ranges::generate(row, [&] { return format.Random(random); });
      }
      return [all](int lane, int row, int column) { return all[lane / 4 % all.size()][row][column]; };
    };
    std::vector<unsigned> words[4];
    for (int warp = 0; warp < kWarps; ++warp) {
      const auto a = matrix(it.a, it.rows, it.depth), b = matrix(it.b, it.depth, 8), c = matrix(it.c, it.rows, 8);
      Append(words[0], it.a, counts[0], it.a_layout, a);
      Append(words[1], it.b, counts[1], it.b_layout, b);
      Append(words[2], it.c, counts[2], it.c_layout, c);
      Append(words[3], it.c, counts[2], it.c_layout, [&](int lane, int row, int column) {
        int sum = c(lane, row, column);
        for (int k = 0; k < it.depth; ++k) {
          const int x = a(lane, row, k), y = b(lane, k, column);
          sum += it.instruction.ends_with("xor.popc") ? x ^ y : x * y;
        }
        return sum;
      });
    }
    const Buffer<unsigned> sums = context().Upload(words[2]);
    Cuda(SourceOf(it, words))(kLaunch, context().Upload(words[0]), context().Upload(words[1]), sums);
    EXPECT_EQ(sums.Download(), words[3]) << it.instruction;
  }

 private:
  static std::string SourceOf(const Product& it, const std::vector<unsigned> (&words)[4]) {
    const bool wide = it.c.bits == 64;
    std::vector<std::string> names[3], operands[3];
    int next = 0;
    for (const int which : {2, 0, 1}) {
      const std::size_t count = words[which].size() / (32 * kWarps * (wide ? 2 : 1));
      for (std::size_t i = 0; i < count; ++i) {
        names[which].push_back(fmt::format("%{}", next++));
        operands[which].push_back(fmt::format(R"("{}{}"({}[THREAD * {} + {}]))", which == 2 ? "+" : "",
                                              wide ? 'd' : 'r', "abc"[which], count, i));
      }
    }
    const auto list = [](const auto& items) { return fmt::format("{}", fmt::join(items, ", ")); };
    return fmt::format(R"({0} __global__ void f(const unsigned* left, const unsigned* right, unsigned* sums) {{
      {1} *a = ({1}*)left, *b = ({1}*)right, *c = ({1}*)sums;
      asm("mma.sync.aligned.{2} {{{3}}}, {{{4}}}, {{{5}}}, {{{3}}};" : {6} : {7}, {8}); }})",
                       kStart, wide ? "double" : "unsigned", it.instruction, list(names[2]), list(names[0]),
                       list(names[1]), list(operands[2]), list(operands[0]), list(operands[1]));
  }
};

// The usual layouts, for `run` elements in a register.
Product Usual(int rows, int depth, const Format& a, const Format& b, const Format& c, const std::string& end = "") {
  const int run = std::max(32 / a.bits, 1);
  return {fmt::format("m{}n8k{}.row.col.{}.{}.{}.{}{}", rows, depth, c.name, a.name, b.name, c.name, end),
          rows,
          depth,
          a,
          b,
          c,
          [=](int lane, int i) {
            return std::pair(lane / 4 + i / run % 2 * 8, lane % 4 * run + i % run + i / run / 2 * 4 * run);
          },
          [=](int lane, int i) { return std::pair(lane % 4 * run + i % run + i / run * 4 * run, lane / 4); },
          [](int lane, int i) { return std::pair(lane / 4 + i / 2 * 8, lane % 4 * 2 + i % 2); }};
}

const Format kF16 = {"f16", 16}, kBf16 = {"bf16", 16}, kTf32 = {"tf32", 32}, kF32 = {"f32", 32}, kF64 = {"f64", 64},
             kS32 = {"s32", 32}, kS8 = {"s8", 8}, kU8 = {"u8", 8}, kS4 = {"s4", 4}, kU4 = {"u4", 4}, kB1 = {"b1", 1};

TEST_P(Matrices, FloatsMultiplyInEachShape) {
  for (const Product& product :
       {Usual(16, 8, kF16, kF16, kF16), Usual(16, 16, kF16, kF16, kF16), Usual(16, 16, kF16, kF16, kF32),
        Usual(16, 8, kBf16, kBf16, kF32), Usual(16, 16, kBf16, kBf16, kF32), Usual(16, 4, kTf32, kTf32, kF32),
        Usual(16, 8, kTf32, kTf32, kF32), Usual(8, 4, kF64, kF64, kF64)}) {
    Check(product);
  }
}

TEST_P(Matrices, SmallFloatsMultiply) {
  if (device().kind == "cuda") GTEST_SKIP() << "not every CUDA device has this instruction";
  Check(Usual(16, 32, {"e5m2", 8}, {"e4m3", 8}, kF32));
}

TEST_P(Matrices, IntegersMultiplyInEachShape) {
  for (const Product& product :
       {Usual(8, 16, kS8, kU8, kS32), Usual(16, 16, kU8, kS8, kS32), Usual(16, 32, kS8, kS8, kS32),
        Usual(16, 32, kU8, kU8, kS32), Usual(8, 32, kU4, kS4, kS32), Usual(16, 64, kS4, kU4, kS32),
        Usual(8, 128, kB1, kB1, kS32, ".xor.popc"), Usual(16, 256, kB1, kB1, kS32, ".and.popc")}) {
    Check(product);
  }
}

TEST_P(Matrices, PairsOfQuadsMultiplyHalves) {
  const Layout by_rows = [](int lane, int i) { return std::pair(lane % 4 + lane / 16 * 4, i); };
  const Layout by_columns = [](int lane, int i) { return std::pair(i + lane / 16 * 4, lane % 4); };
  const Layout of_floats = [](int lane, int i) {
    return std::pair((lane & 1) + (i & 2) + lane / 16 * 4, (lane & 2) + (i & 5));
  };
  const auto turned = [](const Layout& layout) {
    return [=](int lane, int i) { return std::pair(layout(lane, i).second, layout(lane, i).first); };
  };
  Check({"m8n8k4.row.col.f16.f16.f16.f16", 8, 4, kF16, kF16, kF16, by_rows, turned(by_rows), by_rows, 4});
  Check({"m8n8k4.col.row.f32.f16.f16.f32", 8, 4, kF16, kF16, kF32, by_columns, turned(by_columns), of_floats, 4});
}

TEST_P(Matrices, IntegersSaturateIfAsked) {
  const Buffer<int> out = context().Zeros<int>(4);
  Cuda(R"(__global__ void f(int* out) {
    int d[4] = {2147483640, 5, 2147483640, 5};
    const int ones = out[0] + 0x01010101;
    asm("mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.s8.s32 {%0, %1}, {%4}, {%4}, {%0, %1};"
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%2, %3}, {%4}, {%4}, {%2, %3};"
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "r"(ones));
    if (threadIdx.x == 9) for (int i = 0; i < 4; ++i) out[i] = d[i];
  })")({.grid = {1}, .block = {32}}, out);
  EXPECT_THAT(out.Download(), ElementsAre(INT_MAX, 21, INT_MIN + 8, 21));
}

TEST_P(Matrices, TilesLoadFromTheRowsThatLanesName) {
  constexpr int kRegisters = 8;
  const Buffer<unsigned> out = context().Zeros<unsigned>(32UL * kWarps * kRegisters);
  Cuda(std::string(kStart) + R"(__global__ void f(unsigned* out) {
    __shared__ alignas(16) unsigned short rows[64][8];
    for (int i = 0; i < 8; ++i) rows[THREAD][i] = THREAD * 8 + i;
    __syncthreads();
    const unsigned short* row = rows[THREAD * 5 % 64];
    const unsigned at = __cvta_generic_to_shared(row);
    unsigned* r = out + THREAD * 8;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(at));
    asm volatile("ldmatrix.sync.aligned.x2.trans.m8n8.b16 {%0, %1}, [%2];" : "=r"(r[4]), "=r"(r[5]) : "l"(row));
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1+16];"
                 : "=r"(r[6]) : "r"(THREAD % 32 < 8 ? at - 16 : 0xfffff0));
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[7]) : "r"(r[1]));
  })")(kLaunch, out);
  std::vector<unsigned> want;
  for (int thread = 0; thread < 32 * kWarps; ++thread) {
    const int line = thread % 32 / 4, place = thread % 4 * 2;
    const auto at = [&](int tile, int row, int column) {
      return (thread / 32 * 32 + tile * 8 + row) * 5 % 64 * 8 + column;
    };
    const auto plain = [&](int tile) -> unsigned { return at(tile, line, place) | at(tile, line, place + 1) << 16; };
    const auto turned = [&](int tile) -> unsigned { return at(tile, place, line) | at(tile, place + 1, line) << 16; };
    want.insert(want.end(), {plain(0), plain(1), plain(2), plain(3), turned(0), turned(1), plain(0), turned(1)});
  }
  EXPECT_EQ(out.Download(), want);
}

TEST_P(Matrices, OtherFormsAreRefusedByName) {
  if (device().kind == "cuda") GTEST_SKIP() << "a CUDA device has all of PTX";
  for (const std::string name :
       {"mma.sp.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32", "mma.sync.aligned.m8n8k16.col.row.s32.s8.s8.s32",
        "mma.sync.aligned.m8n8k32.row.col.s32.s8.s8.s32", "mma.sync.aligned.m8n8k16.row.col.f32.s8.s8.f32"}) {
    const auto launch = [&] {
      Cuda("__global__ void f(int* d) {\nasm(\"" + name +
           R"( {%0, %1}, {%0}, {%0}, {%0, %1};" : "+r"(d[0]), "+r"(d[1]));})")(kLaunch, context().Zeros<int>(2));
    };
    EXPECT_THAT(ErrorOf(launch), IsRefusal(AllOf(HasSubstr(name), HasSubstr(":2:"))));
  }
}

// The kernel takes A, B and C by rows, with 32 floats from row to row, and leaves 2 * A * B + C in place of C.
constexpr const char* kFragments = R"(
  template <int M, int N, int K, class Element, class Stored, class Sum, class OrderOfA, class OrderOfB>
  __global__ void multiply(const float* a, const float* b, float* c, bool by_rows) {
    __shared__ alignas(32) Stored factors[2][32 * 32];
    __shared__ alignas(32) Sum sums[32 * 32];
    const int lane = threadIdx.x;
    for (int i = 0; i < 32; ++i) {
      const int along = i * 32 + lane, across = lane * 32 + i;
      factors[0][__is_same(OrderOfA, row_major) ? along : across] = Stored(a[along]);
      factors[1][__is_same(OrderOfB, row_major) ? along : across] = Stored(b[along]);
      sums[by_rows ? along : across] = Sum(c[along]);
    }
    __syncwarp();
    fragment<matrix_a, M, N, K, Element, OrderOfA> left;
    fragment<matrix_b, M, N, K, Element, OrderOfB> right;
    fragment<accumulator, M, N, K, Sum> start, product;
    load_matrix_sync(left, factors[0], 32);
    load_matrix_sync(right, factors[1], 32);
    load_matrix_sync(start, sums, 32, by_rows ? mem_row_major : mem_col_major);
    fill_fragment(product, 0);
    mma_sync(product, left, right, product);
    for (int i = 0; i < start.num_elements; ++i) start.x[i] += product.x[i];
    mma_sync(product, left, right, start);
    store_matrix_sync(sums, product, 32, by_rows ? mem_col_major : mem_row_major);
    __syncwarp();
    for (int i = 0; i < M && lane < N; ++i) c[i * 32 + lane] = float(sums[by_rows ? lane * 32 + i : i * 32 + lane]);
  })";

TEST_P(Matrices, FragmentsMultiplyInEachShapeAndOrder) {
  struct Case {
    int rows, columns, depth;
    const char* types;
  };
  std::mt19937 random(1);
  std::vector<float> a(1024), b(1024), c(1024);
  for (auto* matrix : {&a, &b, &c}) std::ranges::generate(*matrix, [&] { return static_cast<float>(random() % 8); });
  bool by_rows = false;
  for (const auto& [rows, columns, depth, types] :
       {Case{16, 16, 16, "half, half, float, row_major, col_major"},
        {32, 8, 16, "half, half, half, col_major, row_major"},
        {8, 32, 16, "half, half, float, row_major, row_major"},
        {32, 8, 16, "half, half, float, row_major, col_major"},
        {8, 32, 16, "nv_bfloat16, nv_bfloat16, float, col_major, col_major"},
        {16, 16, 16, "nv_bfloat16, nv_bfloat16, float, col_major, col_major"},
        {16, 16, 8, "precision::tf32, float, float, row_major, row_major"},
        {16, 16, 16, "signed char, signed char, int, col_major, row_major"},
        {32, 8, 16, "unsigned char, unsigned char, int, row_major, col_major"},
        {8, 32, 16, "signed char, signed char, int, col_major, col_major"},
        {8, 8, 4, "double, double, double, row_major, row_major"}}) {
    std::vector<float> want = c;
    for (int i = 0; i < 32 * rows; ++i) {
      for (int k = 0; k < depth && i % 32 < columns; ++k) want[i] += 2 * a[i / 32 * 32 + k] * b[k * 32 + i % 32];
    }
    const std::string entry = fmt::format("multiply<{}, {}, {}, {}>", rows, columns, depth, types);
    const Buffer<float> sums = context().Upload(c);
    by_rows = !by_rows;
    Cuda(std::string(kStart) + kFragments, entry)({.grid = {1}, .block = {32}}, context().Upload(a),
                                                  context().Upload(b), sums, by_rows);
    EXPECT_EQ(sums.Download(), want) << entry;
  }
}

// Lane 0 of the second warp waits for the first warp's factors, so the threads take turns.
TEST_P(Matrices, FragmentsMultiplyAfterOneLaneHasWaited) {
  const Buffer<float> out = context().Zeros<float>(256);
  Cuda(std::string(kStart) + R"(__global__ void f(float* out) {
    __shared__ alignas(32) half factors[256];
    __shared__ volatile int ready;
    ready = 0;
    __syncthreads();
    if (THREAD < 32) {
      for (int i = THREAD; i < 256; i += 32) factors[i] = i / 16 + 1;
      __threadfence_block(), __syncwarp();
      ready = 1;
      return;
    }
    for (int i = 0; THREAD == 32 && !ready && i < 30000; ++i) {}
    __syncwarp(), __threadfence_block();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    load_matrix_sync(a, factors, 16), load_matrix_sync(b, factors, 16), fill_fragment(c, 0);
    mma_sync(c, a, b, c);
    store_matrix_sync(out, c, 16, mem_row_major);
  })")(kLaunch, out);
  std::vector<float> want(256);
  for (int i = 0; i < 256; ++i) {
    const int product = (i / 16 + 1) * (i % 16 + 1);
    want[i] = 16.0F * static_cast<float>(product);
  }
  EXPECT_EQ(out.Download(), want);
}

// Those of denormals and of NaNs among them.
TEST_P(Matrices, FragmentsKeepEveryPatternOfBits) {
  const Buffer<int> wrong = context().Zeros<int>(1);
  Cuda(std::string(kStart) + R"(__global__ void f(int* wrong) {
    __shared__ alignas(32) unsigned short bits[256];
    const int lane = threadIdx.x, start = blockIdx.x * 256;
    for (int i = lane; i < 256; i += 32) bits[i] = start + i;
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, nv_bfloat16, col_major> a;
    load_matrix_sync(a, reinterpret_cast<const nv_bfloat16*>(bits), 16);
    for (int i = 0; i < 8; ++i) {
      const int row = lane / 4 + i / 2 % 2 * 8, column = lane % 4 * 2 + i % 2 + i / 4 * 8;
      if (__bfloat16_as_ushort(a.x[i]) != start + column * 16 + row) atomicAdd(wrong, 1);
    }
  })")({.grid = {256}, .block = {32}}, wrong);
  EXPECT_THAT(wrong.Download(), ElementsAre(0));
}

// The tables are where nvcc's code for compute capability 8.0 loads each pair of lane 0 from.
TEST_P(Matrices, FragmentsHoldTheirElementsInNvidiasOrder) {
  const Buffer<int> out = context().Zeros<int>(32);
  Cuda(std::string(kStart) + R"(
    template <int kCount, class Fragment> __device__ int misplaced(const Fragment& f, const int (&starts)[kCount], int mine, int next) {
      static_assert(Fragment::num_elements == 2 * kCount);
      int wrong = 0;
      for (int i = 0; i < 2 * kCount; ++i) wrong += int(f.x[i]) != starts[i / 2] + mine + i % 2 * next;
      return wrong;
    }
    __global__ void f(int* out) {
      __shared__ alignas(32) half numbers[1024];
      const int lane = threadIdx.x, mine = lane / 4 * 32 + lane % 4 * 2;
      for (int i = lane; i < 1024; i += 32) numbers[i] = i;
      __syncwarp();
      fragment<matrix_a, 16, 16, 16, half, row_major> a;
      fragment<matrix_b, 16, 16, 16, half, col_major> b;
      fragment<matrix_b, 8, 32, 16, half, col_major> wide_b;
      fragment<accumulator, 16, 16, 16, half> c;
      fragment<accumulator, 8, 32, 16, half> wide_c;
      load_matrix_sync(a, numbers, 32);
      load_matrix_sync(b, numbers, 32);
      load_matrix_sync(wide_b, numbers, 32);
      load_matrix_sync(c, numbers, 32, mem_row_major);
      load_matrix_sync(wide_c, numbers, 32, mem_row_major);
      out[lane] = 1 + misplaced(a, {0, 256, 8, 264, 0, 256, 8, 264}, mine, 1) +
                  misplaced(b, {0, 8, 256, 264, 0, 8, 256, 264}, mine, 1) +
                  misplaced(wide_b, {0, 256, 8, 264, 512, 768, 520, 776}, mine, 1) + misplaced(c, {0, 256, 8, 264}, mine, 1) +
                  misplaced(wide_c, {0, 8, 16, 24}, lane % 4 * 64 + lane / 4, 32);
    })")({.grid = {1}, .block = {32}}, out);
  EXPECT_THAT(out.Download(), Each(1));
}

TEST_P(Matrices, FragmentsOfNibblesAndBitsMultiply) {
  std::mt19937 random(1);
  std::vector<unsigned> lines(32);
  std::ranges::generate(lines, std::ref(random));
  const Buffer<int> out = context().Zeros<int>(128);
  Cuda(std::string(kStart) + R"(__global__ void f(const unsigned* lines, int* out) {
    fragment<matrix_a, 8, 8, 32, experimental::precision::s4, row_major> a;
    fragment<matrix_b, 8, 8, 32, experimental::precision::s4, col_major> b;
    fragment<accumulator, 8, 8, 32, int> c;
    load_matrix_sync(a, lines, 32), fill_fragment(b, -3), fill_fragment(c, 0);
    mma_sync(c, a, b, c);
    store_matrix_sync(out, c, 8, mem_row_major);
    fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major> x;
    fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major> y;
    fragment<accumulator, 8, 8, 128, int> z;
    load_matrix_sync(x, lines, 128), load_matrix_sync(y, lines, 128), fill_fragment(z, 0);
    bmma_sync(z, x, y, z);
    store_matrix_sync(out + 64, z, 8, mem_row_major);
  })")({.grid = {1}, .block = {32}}, context().Upload(lines), out);
  std::vector<int> want(128);
  for (int i = 0; i < 64; ++i) {
    for (int k = 0; k < 32; ++k) want[i] -= 3 * (static_cast<int>(lines[i / 8 * 4 + k / 8] << k % 8 * 4) >> 28);
    for (int k = 0; k < 4; ++k) want[64 + i] += std::popcount(lines[i / 8 * 4 + k] ^ lines[i % 8 * 4 + k]);
  }
  EXPECT_EQ(out.Download(), want);
}

HYB_ON_EVERY_DEVICE(Matrices);

}  // namespace
}  // namespace hyb::test
