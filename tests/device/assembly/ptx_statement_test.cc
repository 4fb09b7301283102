// Inline PTX that reaches memory and other threads, how statements are spelled, and what is refused.
#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "tests/harness/device_test.h"

namespace hyb::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PtxStatement : public DeviceTest {
 protected:
  // `body` has its thread `t` of 64, `in`, which counts from 0 to 255, and `out`, which is 256 zeros.
  std::vector<unsigned> Run(const std::string& body, const std::string& file_scope = "") {
    std::vector<unsigned> in(256);
    std::iota(in.begin(), in.end(), 0);
    const Buffer<unsigned> out = context().Zeros<unsigned>(256);
    Cuda(file_scope + "__global__ void f(const unsigned* in, unsigned* out) { const unsigned t = threadIdx.x;" + body +
         "}")({.grid = {1}, .block = {64}, .time_limit = std::chrono::seconds(20)}, context().Upload(in), out);
    return out.Download();
  }

  static std::vector<unsigned> Table(const std::function<unsigned(unsigned)>& entry) {
    std::vector<unsigned> table(256);
    for (unsigned i = 0; i < table.size(); ++i) table[i] = entry(i);
    return table;
  }
};

TEST_P(PtxStatement, VectorsMoveWithAnyHintOrOrder) {
  for (const auto& [load, store] : {std::pair("global.nc.L1::no_allocate.L2::128B", "global.cs"),
                                    {"cg", "cg"},
                                    {"volatile.global", "volatile"},
                                    {"acquire.gpu", "release.gpu"}}) {
    EXPECT_EQ(Run(fmt::format(R"(
      unsigned a, b, c, d;
      unsigned short h[4];
      asm volatile("ld.{0}.v4.u32 {{%0, %1, %2, %3}}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(in + 4 * t) : "memory");
      asm volatile("ld.{0}.v4.u16 {{%0, _, %1, _}}, [%2+-8];" : "=h"(h[0]), "=h"(h[2]) : "l"(in + 4 * t + 4) : "memory");
      asm volatile("st.{1}.v4.u32 [%0], {{%1, %2, %3, %4}};" :: "l"(out + 4 * t), "r"(d), "r"(c), "r"(b), "r"(a + h[2] - h[0] - 1) : "memory");
      )",
                              load, store)),
              Table([](unsigned i) { return i ^ 3; }))
        << load;
  }
}

TEST_P(PtxStatement, NarrowLoadsExtendAndPredicatedOnesStayAway) {
  EXPECT_EQ(Run(R"(
    for (unsigned i = t; i < 256; i += 64) {
      int x = 7;
      asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.s8 %0, [%1]; }" : "+r"(x) : "l"(i % 3 ? in + i : nullptr), "r"(i % 3));
      out[i] = x;
    })"),
            Table([](unsigned i) { return i % 3 != 0 ? static_cast<std::int8_t>(i) : 7; }));
}

TEST_P(PtxStatement, SharedAddressesHave32Bits) {
  EXPECT_EQ(Run(R"(
    __shared__ uint4 staged[64];
    __shared__ unsigned count;
    const unsigned slot = __cvta_generic_to_shared(&staged[t]), counter = __cvta_generic_to_shared(&count);
    if (t == 0) asm volatile("st.shared.u32 [%0], 0;" :: "r"(counter) : "memory");
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.commit_group; cp.async.wait_group 0; bar.sync 0;"
                 :: "r"(slot), "l"(__cvta_generic_to_global(in + 4 * t)), "r"(t % 5 * 4) : "memory");
    asm volatile("red.shared.add.u32 [%0], 1; bar.sync 1, 64;" :: "r"(counter) : "memory");
    uint4 v = staged[63 - t];
    asm volatile("ld.shared.u32 %0, [%1+%2];" : "=r"(v.y) : "r"(slot + (63 - 2 * t) * 16), "n"(4) : "memory");
    v.x += *static_cast<unsigned*>(__cvta_shared_to_generic(counter)) - 64;
    reinterpret_cast<uint4*>(out)[63 - t] = v;)"),
            Table([](unsigned i) { return i % 4 < i / 4 % 5 ? i : 0; }));
}

TEST_P(PtxStatement, APointersSpaceIsKnown) {
  const std::vector<unsigned> out =
      Run(R"(
    __shared__ unsigned ours;
    unsigned mine = t;
    out[0] = spaces(in + t), out[1] = spaces(&ours), out[2] = spaces(&mine);)",
          "__device__ unsigned spaces(const void* p) { return __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p); }");
  EXPECT_THAT(std::vector(out.begin(), out.begin() + 3), ElementsAre(1, 2, 4));
}

TEST_P(PtxStatement, ConstantsAreASpaceOfTheirOwn) {
  const std::vector<unsigned> out = Run(R"(
    __shared__ unsigned ours;
    unsigned mine = t;
    if (t == 1) {
      out[0] = spaces(set + in[3]), out[1] = spaces(fixed + t), out[2] = spaces(plain + t), out[3] = spaces(in + t);
      out[4] = spaces(&ours), out[5] = spaces(&mine), out[6] = spaces(in[t] ? set : plain);
      asm("ld.const.u32 %0, [%1];" : "=r"(out[7]) : "l"(__cvta_generic_to_constant(fixed + t)));
    })",
                                        R"(
    __constant__ unsigned set[4];
    __constant__ const unsigned fixed[] = {1, 2};
    __device__ unsigned plain[4];
    __device__ unsigned spaces(const void* p) { return __isGlobal(p) + 2 * __isConstant(p); })");
  EXPECT_THAT(std::vector(out.begin(), out.begin() + 8), ElementsAre(2, 2, 1, 1, 0, 0, 2, 2));
}

TEST_P(PtxStatement, ClocksRiseAndWaitsForThemEnd) {
  EXPECT_EQ(Run(R"(
    const long long start = clock64();
    const unsigned low = clock();
    unsigned long long before, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(before));
    if (t % 2) while (clock64() - start < 50000000) __nanosleep(100);
    while (unsigned(clock()) - low < 1000000) {}
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - before < 1000000);
    __syncthreads();
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(now));
    unsigned place, places;
    asm("mov.u32 %0, %%smid; mov.u32 %1, %%nsmid;" : "=r"(place), "=r"(places));
    out[t] = (now - start >= (t % 2 ? 50000000 : 1000000)) + 2 * (place < places);)"),
            Table([](unsigned i) { return i < 64 ? 3 : 0; }));
}

TEST_P(PtxStatement, AtomicsAndVotingBarriers) {
  const std::vector<unsigned> out = Run(R"(
    unsigned old;
    asm volatile("atom.add.acq_rel.gpu.u32 %0, [%1], %2; fence.sc.gpu; membar.cta;" : "=r"(old) : "l"(out), "r"(t) : "memory");
    asm volatile("red.global.max.s32 [%0+4], %1; red.inc.u32 [%0+8], 9; red.add.f32 [%0+12], 0.5;"
                 "red.add.noftz.f16x2 [%0+16], %2;" :: "l"(out), "r"(t - 9), "r"(0x3c004000) : "memory");
    asm volatile("atom.cas.relaxed.cta.b32 %0, [%1], 0, 5;" : "=r"(old) : "l"(out + 5) : "memory");
    asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, 5; bar.red.popc.u32 %0, 0, p; }" : "+r"(old) :: "memory");
    out[6] = old;)");
  EXPECT_THAT(std::vector(out.begin(), out.begin() + 7), ElementsAre(2016, 54, 4, 0x42000000, 0x54005800, 5, 63));
}

TEST_P(PtxStatement, ThreadsMeetAtABarrierInMemory) {
  EXPECT_EQ(Run(R"(
    __shared__ unsigned long long barrier;
    __shared__ unsigned cells[256];
    const unsigned at = __cvta_generic_to_shared(&barrier);
    if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" :: "r"(at) : "memory");
    __syncthreads();
    for (unsigned i = t; i < 256; i += 64) {
      cells[i] = i;
      asm volatile("{ .reg .b64 state; .reg .pred p; mbarrier.arrive.shared.b64 state, [%0];"
                   "wait: mbarrier.test_wait.shared.b64 p, [%0], state; @!p bra wait; }" :: "r"(at) : "memory");
      out[i] = cells[i ^ 63];
    })"),
            Table([](unsigned i) { return i ^ 63; }));
}

TEST_P(PtxStatement, TheCarryAndAnExitReachAcrossFunctions) {
  EXPECT_EQ(Run(R"(
    add(~0u - 9, t);
    out[t] = carry();
    leave(t % 2);
    out[t] += 2;)",
                R"(
    __device__ void add(unsigned a, unsigned b) { asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); }
    __device__ unsigned carry() { unsigned c; asm volatile("addc.u32 %0, 0, 0;" : "=r"(c)); return c; }
    __device__ void leave(bool now) { if (now) asm volatile("exit;"); })"),
            Table([](unsigned i) { return i < 64 ? (i > 9) + (i % 2 == 0 ? 2 : 0) : 0; }));
}

TEST_P(PtxStatement, ConstantsComeFromTemplates) {
  EXPECT_THAT(Run("for (unsigned i = t; i < 256; i += 64) out[i] = apply<Less, -3>(4) * apply<More, 2>(5);", R"(
    struct Less { static constexpr char name[] = "sub"; };
    struct More { static constexpr char name[] = "add"; };
    template <typename Operation, int kOperand> __device__ int apply(int x) {
      asm("%1.s32 %0, %0, %2;" : "+r"(x) : "C"(Operation::name), "n"(kOperand));
      return x;
    })"),
              Each(49));
}

TEST_P(PtxStatement, WhatIsNotLoweredIsRefusedIfItCanBeReached) {
  if (device().kind == "cuda") GTEST_SKIP() << "a CUDA device has all of PTX";
  for (const auto& [text, name] : {std::pair("vadd4.u32.u32.u32 %0, %0.b8000, %0, %0;", "vadd4"),
                                   {"add.s32 %0, %0, -%0;", "operand"},
                                   {"add.odd.u32 %0, %0, %0;", "add.odd.u32"},
                                   {"add.u32 %0, %0, %0, %0;", "add.u32"},
                                   {"add.u32 %0, (;", "add.u32"},
                                   {"mov.u32 %0, %%pm0;", "%pm0"},
                                   {"bra away;", "away"},
                                   {"{ .reg .pred p;", "scope"}}) {
    const auto run = [&](const char* condition) {
      return Run(fmt::format("\n\nif ({}) asm volatile(\"{}\" : \"+r\"(*out));", condition, text));
    };
    EXPECT_THAT(ErrorOf([&] { run("t == 3"); }), IsRefusal(AllOf(HasSubstr(name), HasSubstr(":3:")))) << text;
    EXPECT_THAT(run("blockDim.x == 3"), Each(0)) << text;
  }
}

HYB_ON_EVERY_DEVICE(PtxStatement);

}  // namespace
}  // namespace hyb::test
