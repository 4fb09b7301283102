// The checker names each planted bug by line, object, block and thread, and lets sound kernels be.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr int kElements = 64;

struct Verdict {
  std::string errors;
  std::string warnings;
  std::vector<int> out;
};

// The source has one kernel, which takes the buffers `in` and `out`, of kElements ints each.
Verdict Check(std::string source, SourceLanguage language, const LaunchOptions& options) {
  const Context context = Connect(TestServer("cpu"));
  const Kernel kernel = context.Compile({.text = std::move(source), .language = language, .check = true})[""];
  std::vector<int> numbers(kElements);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer<int> out = context.Zeros<int>(kElements);
  Verdict verdict;
  ::testing::internal::CaptureStderr();
  const std::optional<Error> error = Thrown([&] {
    kernel(options, context.Upload(numbers), out);
    verdict.out = out.Download();
  });
  verdict.warnings = ::testing::internal::GetCapturedStderr();
  if (error) verdict.errors = error->what();
  return verdict;
}

// The first line of `body` is line 1. `t` is the thread.
Verdict CheckCuda(std::string_view body, const LaunchOptions& options = {.grid = {1}, .block = {kElements}},
                  std::string_view before = "") {
  return Check(
      fmt::format("{}\n__global__ void f(const int* in, int* out) {{ const int t = threadIdx.x;\n#line 1\n{}\n}}",
                  before, body),
      SourceLanguage::kCuda, options);
}

Verdict CheckGlsl(std::string_view body) {
  return Check(fmt::format(R"(#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer In {{ int numbers[]; }};
    layout(binding = 1) buffer Out {{ int results[]; }};
    shared int tile[64];
    void main() {{ const int t = int(gl_LocalInvocationID.x);
    #line 1
    {}
    }})",
                           body),
               SourceLanguage::kGlsl, {.grid = {1}});
}

auto At(int line, std::string_view severity = "error") {
  return ContainsRegex(fmt::format("kernel\\.[a-z]+:{}(:[0-9]+)?: {}: ", line, severity));
}

auto OneError(int line, const auto&... matchers) { return AllOf(HasSubstr("found 1 error:"), At(line), matchers...); }

void ExpectSound(const Verdict& verdict) {
  EXPECT_THAT(verdict.errors, IsEmpty());
  EXPECT_THAT(verdict.warnings, IsEmpty());
}

TEST(CheckerAndCalls, FollowsRecursionAndTheHeap) {
  constexpr std::string_view kSum = R"(#line 9
    __device__ int sum(const int* in, int n, int* depth) {
      int below = 0, *own = new int(in[n]);
      const int total = *own + (n == 0 ? 0 : sum(in, n - 1, &below));
      delete own;
      *depth = below + 1;
      return total;
    })";
  const LaunchOptions options = {.grid = {1}, .block = {kElements}};
  const Verdict sound = CheckCuda("int depth; out[t] = sum(in, t, &depth); out[t] += depth;", options, kSum);
  EXPECT_THAT(sound.errors, IsEmpty());
  EXPECT_THAT(sound.out, ::testing::Contains(63 * 32 + 64));
  EXPECT_THAT(CheckCuda("int depth; out[t] = sum(in, t + 1, &depth);", options, kSum).errors,
              OneError(10, HasSubstr("buffer 'in'")));
}

TEST(CheckerAndCalls, EachBlockOfTheHeapIsAnObject) {
  const auto check = [](std::string_view use) {
    return CheckCuda(
        fmt::format("volatile int* p = (int*) malloc(12); for (int i = 0; i < 3; ++i) p[i] = i;\n{}", use));
  };
  ExpectSound(check("out[t] = p[2]; free((void*) p); p = new int[9]; p[8] = 1; delete[] p;"));
  EXPECT_THAT(
      check("p[3] = 1;").errors,
      OneError(2, HasSubstr("out-of-bounds write of 4 bytes at offset 12 of a block of the heap, which has 12")));
  EXPECT_THAT(check("out[t] = p[-1];").errors, OneError(2, HasSubstr("offset -4 of a block of the heap")));
  EXPECT_THAT(check("free((void*) p); out[t] = p[1];").errors, OneError(2, HasSubstr("use after free: read")));
}

TEST(CheckerAndCalls, ABlockOfTheHeapOutlastsItsLaunch) {
  const Context context = Connect(TestServer("cpu"));
  const Module module = context.Compile({.text = R"(__device__ int* kept;
                                                    __global__ void make() { kept = new int[5]; }
                                                    __global__ void use(int i) { kept[i] = 1; })",
                                         .check = true});
  const auto use = [&](int index) {
    module["use"]({.grid = 1, .block = 1}, index);
    context.Synchronize();
  };
  module["make"]({.grid = 1, .block = 1});
  use(4);
  EXPECT_THAT(Thrown([&] { use(5); }).value().what(), OneError(3, HasSubstr("offset 20 of a block of the heap")));
}

TEST(CheckerAndCalls, EachVariableOfARecursionIsAnObject) {
  constexpr std::string_view kWalk = R"(#line 9
    __device__ int walk(int n, int* parent, int own, int before, int after) {
      int cells[3] = {}, rest[3] = {};
      cells[own] = rest[n % 3] = n;
      parent[before] = n;
      const int below = n == 0 ? 0 : walk(n - 1, cells, own, before, after) + walk(0, rest, 0, 0, 0);
      parent[after] += below;
      return cells[1] + rest[2];
    })";
  const auto check = [&](std::string_view indices) {
    return CheckCuda(fmt::format("out[t] = walk(t % 5, out + t % 8, {});", indices), {.grid = 1, .block = 8}, kWalk);
  };
  ExpectSound(check("in[2], in[2], in[2]"));
  const auto overrun = HasSubstr("offset 12 of private memory 'cells', which has 12 bytes");
  EXPECT_THAT(check("in[3], in[2], in[2]").errors, OneError(11, overrun));
  EXPECT_THAT(check("in[2], in[3], in[2]").errors, OneError(12, overrun));
  EXPECT_THAT(check("in[2], in[2], in[3]").errors, AllOf(At(14), overrun));
}

TEST(Checker, FollowsAnAddressThatCameAsBytes) {
  const Context context = Connect(TestServer("cpu"));
  const Kernel kernel =
      context.Compile({.text = "struct View { int* data; }; __global__ void f(View v) { v.data[threadIdx.x] = 7; }",
                       .check = true})[""];
  const Buffer<int> data = context.Zeros<int>(3);
  const struct {
    int* data;
  } view = {data.Slice(1).pointer()};
  kernel({.grid = {1}, .block = {2}}, view);
  EXPECT_THAT(data.Download(), ElementsAre(0, 7, 7));
  kernel({.grid = {1}, .block = {3}}, view);
  EXPECT_THAT(Thrown([&] { data.Download(); }), IsFailure(HasSubstr("out-of-bounds")));
}

TEST(Checker, NamesAnOverrunOfABuffer) {
  EXPECT_THAT(
      CheckCuda("int i = blockIdx.y * 60 + threadIdx.y * 4 + t;\n out[i] = 1;", {.grid = {1, 2}, .block = {4, 2}})
          .errors,
      OneError(2, HasSubstr("out-of-bounds write of 4 bytes at offset 256 of buffer 'out', which has 256 bytes, "
                            "in block (0,1,0), thread (0,1,0)")));
  EXPECT_THAT(CheckCuda("out[t] = in[t - 1];").errors,
              OneError(1, HasSubstr("read of 4 bytes at offset -4 of buffer 'in'")));
  EXPECT_THAT(CheckCuda("atomicAdd(out + 1000000000 * size_t(t), 1);").errors,
              OneError(1, HasSubstr("atomic update"), HasSubstr("thread (1,0,0)")));
  EXPECT_THAT(CheckCuda("if (t == 0) memcpy(out, in, in[63] + 200);").errors,
              AllOf(HasSubstr("read of 263"), HasSubstr("write of 263")));
}

TEST(Checker, FollowsABlockAcrossBarriersOfTheGridAndTheCluster) {
  const auto check = [](std::string_view last) {
    return CheckCuda(fmt::format(R"(__shared__ int a[16]; const int i = blockIdx.x * 16 + t; a[t] = in[i];
                                    this_cluster().sync(); const int x = this_cluster().map_shared_rank(a, 1)[15 - t];
                                    this_grid().sync(); out[i] = x + a[15 - t]; __syncthreads();
                                    {})",
                                 last),
                     {.grid = 4, .block = 16, .cluster = 2},
                     "#include <cooperative_groups.h>\nusing namespace cooperative_groups;");
  };
  const Verdict sound = check("");
  ExpectSound(sound);
  EXPECT_EQ(sound.out.at(33), 62 + 46);
  EXPECT_THAT(check("a[t + 1] = 1;").errors, OneError(4, HasSubstr("offset 64 of shared memory 'a'")));
  EXPECT_THAT(check("a[t / 2] = t;").errors, OneError(4, HasSubstr("race on shared memory 'a'")));
}

TEST(Checker, KnowsTheDynamicSharedMemoryOfBlocksThatMeet) {
  const auto check = [](std::string_view read) {
    return CheckCuda(
        fmt::format(R"(extern __shared__ int d[]; auto c = this_cluster(); const int i = blockIdx.x * 16 + t;
                                    d[t] = in[i]; this_grid().sync(); out[i] = {};)",
                    read),
        {.grid = 4, .block = 16, .cluster = 2, .shared_bytes = 64},
        "#include <cooperative_groups.h>\nusing namespace cooperative_groups;");
  };
  const Verdict sound = check("d[15 - t] + c.map_shared_rank(d, c.block_rank() ^ 1)[t]");
  ExpectSound(sound);
  EXPECT_EQ(sound.out.at(33), 46 + 49);
  const auto overrun = OneError(2, HasSubstr("offset 64 of dynamic shared memory 'd', which has 64 bytes"));
  EXPECT_THAT(check("d[t + 1]").errors, overrun);
  EXPECT_THAT(check("c.map_shared_rank(d, 1)[t + 1]").errors, overrun);
}

TEST(Checker, ANamedBarrierOrdersOnlyItsOwnWarps) {
  const auto check = [](int threads, int mirror) {
    return CheckCuda(
        fmt::format("__shared__ int a[64]; a[t] = t; __barrier_sync_count(1 + t / {0}, {0});\n"
                    "out[t] = a[t ^ {1}];",
                    threads, mirror));
  };
  ExpectSound(check(32, 31));
  ExpectSound(check(64, 63));
  EXPECT_THAT(check(32, 64).errors, OneError(2, HasSubstr("out-of-bounds")));
  EXPECT_THAT(check(32, 32).errors, HasSubstr("race on shared memory 'a'"));
}

TEST(Checker, FollowsAProducerAndAConsumer) {
  const auto check = [](std::string_view produce, std::string_view consume) {
    return CheckCuda(fmt::format(R"(__shared__ int a[32]; if (t >= 64) return;
                                    for (int i = 0; i < 3; ++i) if (t < 32) {{ {} }}
                                    else {{ {} }})",
                                 produce, consume),
                     {.grid = 2, .block = 96},
                     R"(#define BAR(what, number) asm volatile("bar." #what " " #number ", 64;" ::: "memory");)");
  };
  const Verdict sound =
      check("a[t] = i + t; BAR(arrive, 1) BAR(sync, 2)", "BAR(sync, 1) out[t] = a[63 - t]; BAR(arrive, 2)");
  ExpectSound(sound);
  EXPECT_EQ(sound.out.at(32), 2 + 31);
  const auto race = HasSubstr("race on shared memory 'a'");
  EXPECT_THAT(check("BAR(arrive, 1) a[t] = i; BAR(sync, 2)", "BAR(sync, 1) out[t] = a[63 - t]; BAR(arrive, 2)").errors,
              race);
  EXPECT_THAT(check("a[t] = i; BAR(arrive, 1) BAR(sync, 2)", "BAR(sync, 1) BAR(arrive, 2) out[t] = a[63 - t];").errors,
              race);
}

TEST(Checker, NamedBarriersOrderThroughOtherWarpsAndWithTheBlocks) {
  constexpr std::string_view kBar =
      R"(#define BAR(what, number) asm volatile("bar." #what " " #number ", 64;" ::: "memory");)";
  ExpectSound(CheckCuda(R"(__shared__ int a[32];
                           if (t < 32) { a[t] = t; BAR(arrive, 1) }
                           else if (t < 64) { BAR(sync, 1) BAR(arrive, 2) }
                           else { BAR(sync, 2) out[t - 64] = a[t - 64]; })",
                        {.grid = 1, .block = 96}, kBar));
  const auto paired = [&](std::string_view first) {
    return CheckCuda(
        fmt::format("__shared__ int a[32]; if (t < 32) {{ {} }} else {{ __syncthreads(); out[t] = a[t - 32]; }}",
                    first),
        {.grid = 1, .block = 64}, kBar);
  };
  ExpectSound(paired("a[t] = t; BAR(arrive, 0)"));
  EXPECT_THAT(paired("BAR(arrive, 0) a[t] = t;").errors, HasSubstr("race on shared memory 'a'"));
}

TEST(Checker, NamesRacesAndOverrunsBetweenTheBlocksOfACluster) {
  const auto check = [](std::string_view between) {
    return CheckCuda(fmt::format(R"(__shared__ int a[16]; auto c = this_cluster(); a[t] = t; c.sync();
                                    int* other = c.map_shared_rank(a, c.block_rank() ^ 1); {}
                                    c.sync(); out[blockIdx.x * 16 + t] = a[t];)",
                                 between),
                     {.grid = 4, .block = 16, .cluster = 2},
                     "#include <cooperative_groups.h>\nusing namespace cooperative_groups;");
  };
  const Verdict sound = check("atomicAdd(other, 1); atomicAdd(a, 1); c.sync(); other[t] += 100;");
  ExpectSound(sound);
  EXPECT_EQ(sound.out.at(48), 132);
  const auto race = AllOf(At(2), HasSubstr("race on shared memory 'a': no barrier of the cluster"));
  EXPECT_THAT(check("a[t] = other[t] + 1;").errors, race);
  EXPECT_THAT(check("a[t] = 0; __syncthreads(); atomicAdd(&other[t], 1);").errors, race);
  EXPECT_THAT(check("c.map_shared_rank(a, 0)[t] = blockIdx.x;").errors, race);
  EXPECT_THAT(check("other[t / 2] = t;").errors, OneError(2, HasSubstr("race on shared memory 'a'")));
  EXPECT_THAT(check("other[t + 1] = t;").errors, OneError(2, HasSubstr("offset 64 of shared memory 'a'")));
  EXPECT_THAT(check("c.map_shared_rank(a, 2)[t] = t;").errors, OneError(2, HasSubstr("rank 2, but the cluster has 2")));
}

TEST(Checker, APointerStaysWithItsOwnObject) {
  EXPECT_THAT(CheckCuda("out[t] = in[out - in];").errors, OneError(1, HasSubstr("buffer 'in'")));
  EXPECT_THAT(
      CheckCuda("const int* p = t % 2 ? in : out;\n for (int i = 0; i < t; ++i) p += 2;\n atomicAdd(out, *p);").errors,
      OneError(3, HasSubstr("offset 256 of buffer 'out'"), HasSubstr("thread (32,0,0)")));
  EXPECT_THAT(CheckCuda("__shared__ int a[64], b[64];\n b[t] = 0;\n a[t + 1] = 1;").errors,
              OneError(3, HasSubstr("offset 256 of shared memory 'a'")));
}

TEST(Checker, NamesAnOverrunOfSharedPrivateAndConstantMemory) {
  EXPECT_THAT(
      CheckCuda("extern __shared__ int cells[];\n cells[t] = 1;", {.grid = {1}, .block = {64}, .shared_bytes = 128})
          .errors,
      OneError(2, HasSubstr("dynamic shared memory 'cells', which has 128 bytes"), HasSubstr("thread (32,0,0)")));
  EXPECT_THAT(CheckCuda("int a[4] = {};\n for (int i = 0; i <= 4; ++i) a[i] = t;\n out[t] = a[0];").errors,
              OneError(2, HasSubstr("offset 16 of private memory 'a', which has 16 bytes")));
  EXPECT_THAT(CheckCuda("int a[4] = {};\n set(a, 4);\n out[t] = a[0];", {.grid = {1}, .block = {1}},
                        "#line 9\n__device__ void set(int* p, int i) { p[i] = 1; }")
                  .errors,
              OneError(9, HasSubstr("private memory 'a'")));
  EXPECT_THAT(CheckCuda("out[t] = taps[t];", {.grid = {1}, .block = {64}}, "__constant__ int taps[8];").errors,
              OneError(1, HasSubstr("variable 'taps', which has 32 bytes")));
}

TEST(Checker, FollowsPointersThroughMemoryByTheirAddress) {
  constexpr std::string_view kStart =
      "__shared__ int tile[64]; __shared__ const int* table[64]; int own[2] = {t, t};"
      "tile[t] = t; table[t] = t % 3 == 0 ? in + t : t % 3 == 1 ? tile + t : own; __syncthreads();\n";
  const Verdict sound = CheckCuda(fmt::format("{}out[t] = *table[t];", kStart));
  ExpectSound(sound);
  EXPECT_EQ(std::accumulate(sound.out.begin(), sound.out.end(), 0), 63 * 32);
  EXPECT_THAT(CheckCuda(fmt::format("{}out[t] = table[t][t == 63];", kStart)).errors,
              OneError(2, HasSubstr("offset 256 of buffer 'in'")));
  EXPECT_THAT(CheckCuda("*reinterpret_cast<int*>(in[8]) = 1;").errors,
              OneError(1, HasSubstr("address 0x8, which is in no buffer")));
}

TEST(Checker, KnowsBuffersInStructsSlicesAndEarlierLaunches) {
  const Context context = Connect(TestServer("cpu"));
  const Module module = context.Compile({.text = R"(struct View { int n; int* data; };
    __device__ int* kept;
    __global__ void keep(int* p) { kept = p; p[-1] = 7; }
    __global__ void use() { kept[0] = 8; }
    __global__ void poke(View view) { view.data[view.n] = 1; })",
                                         .check = true});
  const Buffer<int> buffer = context.Zeros<int>(2);
  module["keep"]({.grid = {1}, .block = {1}}, buffer.Slice(1));
  module["use"]({.grid = {1}, .block = {1}});
  EXPECT_THAT(buffer.Download(), ElementsAre(7, 8));
  EXPECT_THAT(Thrown([&] {
                module["poke"]({.grid = {1}, .block = {1}}, Named("view.n", 0), Named("view.data", nullptr));
                context.Synchronize();
              }),
              IsFailure(OneError(5, HasSubstr("buffer 'view.data', which is null"))));
}

TEST(Checker, NamesAMisalignedAccess) {
  EXPECT_THAT(CheckCuda("*(int*)((char*)out + 2) = 1;").errors,
              OneError(1, HasSubstr("misaligned write of 4 bytes at offset 2 of buffer 'out'")));
  EXPECT_THAT(CheckCuda("int4 v = *(const int4*)(in + 1);\n out[t] = v.x;").errors,
              OneError(1, HasSubstr("misaligned read"), HasSubstr("multiple of 16")));
  EXPECT_THAT(CheckCuda("__shared__ int tile[64];\n if (t == 0) *(int4*)&tile[2] = *(const int4*)in;").errors,
              OneError(2, HasSubstr("misaligned write of 16 bytes at offset 8 of shared memory 'tile'")));
  EXPECT_THAT(CheckCuda("char bytes[16] = {};\n out[t] = *(int*)(bytes + t % 4);").errors,
              OneError(2, HasSubstr("misaligned"), HasSubstr("private memory 'bytes'"), HasSubstr("thread (1,0,0)")));
}

TEST(Checker, NamesBothSidesOfARace) {
  const auto race = [](int line, int other) {
    return OneError(line, HasSubstr("race on shared memory 's'"), HasSubstr(fmt::format("at kernel.cu:{}:", other)));
  };
  EXPECT_THAT(CheckCuda("__shared__ int s[64];\n s[t] = t;\n out[t] = s[t ^ 1];").errors, race(3, 2));
  EXPECT_THAT(CheckCuda("__shared__ int s[64];\n s[t] = t;\n out[t] = s[63 - t];").errors,
              AllOf(At(3), HasSubstr("race on"), Not(HasSubstr("unwritten"))));
  EXPECT_THAT(
      CheckCuda("__shared__ int s[64]; s[t] = t; __syncthreads();\n out[t] = s[0];\n if (t == 63) s[0] = 1;").errors,
      race(3, 2));
  EXPECT_THAT(CheckCuda("__shared__ int s;\n s = t;").errors, race(2, 2));
  EXPECT_THAT(
      CheckCuda("__shared__ int s; if (t == 0) s = 0; __syncthreads();\n atomicAdd(&s, 1);\n if (t == 63) *out = s;")
          .errors,
      race(3, 2));
  // __syncwarp orders neither other warps nor other lanes.
  EXPECT_THAT(CheckCuda("__shared__ int s[64];\n s[t] = t; __syncwarp();\n if (t >= 32) out[t] = s[t - 32];").errors,
              race(3, 2));
  EXPECT_THAT(
      CheckCuda("__shared__ int s[64];\n s[t] = t; __syncwarp(0xffff << (t & 16));\n out[t] = s[t ^ 16];").errors,
      race(3, 2));
}

TEST(Checker, OnlyWarnsOfRacesThatHardwareForgives) {
  const Verdict in_step = CheckCuda("__shared__ int s[64]; volatile int* v = s;\n v[t] = t;\n out[t] = v[t ^ 1];");
  EXPECT_THAT(in_step.errors, IsEmpty());
  EXPECT_THAT(in_step.warnings, AllOf(At(3, "warning"), HasSubstr("race on shared memory 's'"), HasSubstr("in step")));
  EXPECT_EQ(in_step.out.at(0), 1);
  const Verdict same = CheckCuda("__shared__ int flag;\n flag = 1;");
  EXPECT_THAT(same.errors, IsEmpty());
  EXPECT_THAT(same.warnings, AllOf(At(2, "warning"), HasSubstr("same value")));
  EXPECT_THAT(CheckCuda("__shared__ volatile int s[64];\n s[t] = t;\n if (t >= 32) out[t] = s[t - 32];").errors,
              OneError(3));
}

TEST(Checker, NamesAReadOfUnwrittenSharedMemory) {
  EXPECT_THAT(
      CheckCuda("__shared__ int s[64]; if (t < 60) s[t] = t; __syncthreads();\n out[t] = s[t];").errors,
      OneError(2, HasSubstr("read of unwritten shared memory 's', at offset 240"), HasSubstr("thread (60,0,0)")));
  EXPECT_THAT(CheckCuda("__shared__ int count;\n atomicAdd(&count, 1);").errors, OneError(2, HasSubstr("unwritten")));
  EXPECT_THAT(CheckCuda("__shared__ int s[64]; if (blockIdx.x < 9) s[t] = t;\n atomicAdd(out, s[t]);",
                        {.grid = {12}, .block = {64}})
                  .errors,
              OneError(2, HasSubstr("block (9,0,0)")));
}

TEST(Checker, ReadsThatCannotRaceAreStillChecked) {
  const LaunchOptions options = {.grid = {40}, .block = {64}, .shared_bytes = 256};
  const auto read = [&](std::string_view value) {
    return CheckCuda(fmt::format("extern __shared__ int d[]; __shared__ char c[70];"
                                 "if (blockIdx.x < 39 || t < 63) d[t] = t;"
                                 "c[t] = 1; __syncthreads();\n atomicAdd(out, {});",
                                 value),
                     options);
  };
  ExpectSound(read("d[t % 63] + c[63 - t] + ((int4*)d)[t % 15].x"));
  EXPECT_THAT(read("d[t]").errors, OneError(2, HasSubstr("unwritten dynamic"), HasSubstr("block (39,0,0)")));
  EXPECT_THAT(read("c[t + 1]").errors, OneError(2, HasSubstr("unwritten shared memory 'c', at offset 64")));
  EXPECT_THAT(read("d[t == 9 ? 64 : 0]").errors, OneError(2, HasSubstr("out-of-bounds read")));
  // The write of the next round shares an epoch with the read.
  EXPECT_THAT(CheckCuda("__shared__ int s[64]; for (int i = 0; i < in[2]; ++i) {\n s[t] = t + i; __syncthreads();\n"
                        "out[t] += s[63 - t]; }")
                  .errors,
              HasSubstr("race on shared memory 's'"));
}

TEST(Checker, ABugInTheLastBlockAloneIsFound) {
  const auto errors = [](std::string_view statement) {
    return CheckCuda(
               fmt::format("__shared__ int s[64]; s[t] = t; __syncthreads(); int last = blockIdx.x == 49, i = 0;\n"
                           "{}\n atomicAdd(out, s[t]);",
                           statement),
               {.grid = {50}, .block = {64}})
        .errors;
  };
  const auto last = [](std::string_view problem) { return AllOf(HasSubstr(problem), HasSubstr("block (49,0,0)")); };
  EXPECT_THAT(errors(""), IsEmpty());
  EXPECT_THAT(errors("s[t] = in[t + last];"), last("buffer 'in'"));
  EXPECT_THAT(errors("s[t ^ last] = t;"), last("race"));
  EXPECT_THAT(errors("if (last) s[t ^ 1] = t;"), last("race"));
  EXPECT_THAT(errors("if (last) { atomicAdd(out, 1); i = 1; } s[t ^ i] = t;"), last("race"));
  EXPECT_THAT(errors("while (i < last) atomicAdd(out, ++i); s[t + i] = t;"), last("out-of-bounds"));
  EXPECT_THAT(errors("s[t ^ in[last]] = t;"), last("race"));
  EXPECT_THAT(errors("s[t ^ __shfl_sync(~0u, last, 0)] = t;"), last("race"));
  EXPECT_THAT(errors("s[t ^ 16] = t; __syncwarp(last ? 0xffff << (t & 16) : ~0u);"), last("race"));
  EXPECT_THAT(errors("if (last && t < 9) __syncthreads();"), last("divergent barrier"));
}

TEST(Checker, NamesADivergentBarrier) {
  const auto divergent = [](int line) { return OneError(line, HasSubstr("divergent barrier")); };
  EXPECT_THAT(CheckCuda("if (t < 16) {\n __syncthreads();\n}\n out[t] = 1;").errors,
              AllOf(divergent(2), HasSubstr("thread (16,0,0)")));
  EXPECT_THAT(CheckCuda("if (t < 32) __syncthreads();\n out[t] = 1;\n __syncthreads();").errors,
              AllOf(divergent(3), HasSubstr("kernel.cu:1:")));
  EXPECT_THAT(CheckCuda("for (int i = t; i < 100; i += 64) {\n __syncthreads();\n}\n out[t] = 1;").errors,
              divergent(2));
  EXPECT_THAT(
      CheckCuda("if (t % 2) {\n __syncthreads(); out[t] = 1;\n} else {\n __syncthreads(); out[t] = 2;\n}").errors,
      AllOf(HasSubstr("divergent barrier"), HasSubstr("kernel.cu:2:"), HasSubstr("kernel.cu:4:")));
  EXPECT_THAT(
      CheckCuda("if (t % 2) {\n out[t] = __shfl_sync(~0u, t, 0);\n} else {\n out[t] = __ballot_sync(~0u, 1);\n}")
          .errors,
      AllOf(HasSubstr("divergent warp operation"), HasSubstr("kernel.cu:2:"), HasSubstr("kernel.cu:4:")));
}

TEST(Checker, ThreadsThatHaveReturnedDoNotCount) {
  ExpectSound(
      CheckCuda("if (t >= 40) return; __syncthreads(); out[t] = __syncthreads_count(t) + __ballot_sync(~0u, 1);"));
  ExpectSound(CheckCuda("if (t >= 40) { out[t] = 1; return; } __syncthreads(); out[t] = 2;"));
  ExpectSound(CheckCuda("if (t < 40) { __syncthreads(); out[t] = 2; }"));
  ExpectSound(CheckCuda("for (int i = 0;; ++i) {\n if (i == in[t]) { out[t] = i; return; }\n __syncthreads();\n}"));
  ExpectSound(CheckCuda(
      "for (int i = 0; i < 64; ++i) {\n if (i % 2) __syncthreads();\n out[t] += 1;\n if (i == t) return;\n}"));
}

TEST(Checker, SoundKernelsPassAndGiveTheirResult) {
  const Verdict sum = CheckCuda(R"(
    __shared__ int s[64];
    s[t] = in[t];
    __syncthreads();
    for (int step = 32; step > 0; step /= 2) {
      if (t < step) s[t] += s[t + step];
      if (t < step) __syncwarp(~0u >> (32 - step));
    }
    if (t == 0) atomicAdd(out, s[0]);)",
                                {.grid = {5}, .block = {64}});
  ExpectSound(sum);
  EXPECT_EQ(sum.out.at(0), 5 * 63 * 32);
  // Neighbouring bytes, a struct's padding, a load that only one thread makes, and a loop of compare-and-swap.
  ExpectSound(CheckCuda(R"(
    struct Padded { char c; int i; };
    __shared__ char bytes[64]; __shared__ Padded padded[64]; __shared__ int own, most;
    bytes[t] = t, padded[t].c = t, padded[t].i = t;
    int x = 0;
    if (t == 0) own = most = 1;
    if (t == 0) x = own;
    __syncthreads();
    for (int seen = most, assumed = -1; seen != assumed;) seen = atomicCAS(&most, assumed = seen, max(seen, t));
    const Padded copy = padded[63 - t];
    out[t] = x + bytes[63 - t] + copy.i;)"));
}

TEST(Checker, AKernelThatItsErrorsKeepFromEndingIsStopped) {
  EXPECT_THAT(CheckCuda("while (atomicAdd(out + 64, 1) == 0) {}").errors, OneError(1, HasSubstr("buffer 'out'")));
}

TEST(Checker, FollowsTheTensorCoresLoadsAndStores) {
  const auto product = [](int stride) {
    return CheckCuda(fmt::format(R"(__shared__ alignas(32) half tile[256]; __shared__ alignas(32) float sums[256];
      fragment<matrix_a, 16, 16, 16, half, row_major> a; fragment<matrix_b, 16, 16, 16, half, row_major> b;
      fragment<accumulator, 16, 16, 16, float> c;
      for (int i = t; i < 256; i += 32) tile[i] = clock64() > 0;
      load_matrix_sync(a, tile, 16), load_matrix_sync(b, tile, 16), fill_fragment(c, 0), mma_sync(c, a, b, c);
      store_matrix_sync(sums, c, {}, mem_row_major);
      out[t] = sums[t];)",
                                 stride),
                     {.grid = {1}, .block = {32}}, "#include <mma.h>\nusing namespace nvcuda::wmma;");
  };
  const Verdict sound = product(16);
  ExpectSound(sound);
  EXPECT_EQ(sound.out.at(31), 16);
  EXPECT_THAT(product(24).errors, AllOf(At(6), HasSubstr("out-of-bounds"), HasSubstr("'sums'")));
  EXPECT_THAT(CheckCuda(R"(__shared__ uint4 rows[8]; if (t < 8) rows[t] = {}; __syncthreads();
    asm("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(out[t]) : "l"(__cvta_generic_to_shared(rows + t % 8 + 1)));)")
                  .errors,
              AllOf(At(2), HasSubstr("out-of-bounds")));
}

TEST(Checker, ChecksShaders) {
  EXPECT_THAT(CheckGlsl("results[t + 1] = numbers[t];").errors,
              OneError(1, HasSubstr("offset 256 of buffer 'results'"), HasSubstr("thread (63,0,0)")));
  EXPECT_THAT(CheckGlsl("int own[3] = int[](t, t, t);\n results[t] = own[t % 4];").errors,
              OneError(2, HasSubstr("private memory 'own'")));
  EXPECT_THAT(CheckGlsl("tile[t] = t;\n results[t] = tile[t ^ 1];").errors,
              OneError(2, HasSubstr("race on shared memory 'tile'")));
  EXPECT_THAT(CheckGlsl("results[t] = tile[t];").errors, OneError(1, HasSubstr("unwritten")));
  EXPECT_THAT(CheckGlsl("if (t < 9) barrier();\n results[t] = t;").errors, OneError(1, HasSubstr("divergent barrier")));
  const Verdict sound = CheckGlsl("tile[t] = t; subgroupBarrier(); results[t] = subgroupAdd(tile[t ^ 1]);");
  ExpectSound(sound);
  EXPECT_EQ(sound.out.at(0), 31 * 16);
}

class Unchecked : public DeviceTest {};

TEST_P(Unchecked, OtherDevicesRefuseTheChecker) {
  if (device().kind == "cpu") GTEST_SKIP() << "the CPU has the checker";
  EXPECT_THAT(ErrorOf([&] { Compile({.text = "__global__ void f() {}", .check = true})["f"]({.grid = {1}}); }),
              IsRefusal(AllOf(HasSubstr("only on the CPU"), HasSubstr(device().id))));
}

HYB_ON_EVERY_DEVICE(Unchecked);

}  // namespace
}  // namespace hyb::test
