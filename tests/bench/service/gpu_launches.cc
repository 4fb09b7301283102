// What launches cost on a GPU, against the same loops on CUDA's driver.
#include <fmt/format.h>

#include "tests/bench/service/cuda_driver.h"
#include "tests/bench/service/rows.h"
#include "tests/rig/daemon.h"

namespace hyb::test {
namespace {

constexpr int kSteps = 20'000;
constexpr int kWaits = 2'000;
constexpr int kGraphSteps = 100;

constexpr const char* kSource = R"(#include <cassert>
  extern "C" __global__ void add(unsigned* out, unsigned by) { out[threadIdx.x] += by; }
  extern "C" __global__ void take(unsigned* out, unsigned by) { out[threadIdx.x] -= by; }
  extern "C" __global__ void guarded(unsigned* out, unsigned by) { assert(by < 9); out[threadIdx.x] += by; })";

// The same three, as nvcc would have them.
std::string PeerPtx() {
  std::string ptx = R"(.version 7.0
    .target sm_70
    .address_size 64
    .extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line, .param .b64 name, .param .b64 size);)";
  constexpr const char* kGuard = R"(
      setp.lt.u32 fine, step, 9;
      @fine bra go;
      { .param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e;
        st.param.b64 [a], start; st.param.b64 [b], start; st.param.b32 [c], 4; st.param.b64 [d], start; st.param.b64 [e], 1;
        call.uni __assertfail, (a, b, c, d, e); }
    go:)";
  for (const auto& [name, guard, operation] :
       {std::tuple("add", "", "add"), {"take", "", "sub"}, {"guarded", kGuard, "add"}}) {
    ptx += fmt::format(R"(
      .entry {}(.param .u64 out, .param .u32 by) {{
        .reg .pred fine;
        .reg .b32 thread, value, step;
        .reg .b64 start, address;
        ld.param.u64 start, [out];
        ld.param.u32 step, [by]; {}
        mov.u32 thread, %tid.x;
        mad.wide.u32 address, thread, 4, start;
        ld.global.u32 value, [address];
        {}.u32 value, value, step;
        st.global.u32 [address], value;
        ret;
      }})",
                       name, guard, operation);
  }
  return ptx;
}

enum Which : std::uint8_t { kAdd, kTake, kGuarded };

// What a loop can do. Both sides run the same loops.
class Side {
 public:
  virtual ~Side() = default;
  virtual void Launch(Which kernel, unsigned by) = 0;
  virtual void Replay() = 0;  // Adds 2 and takes 1, in turn.
  virtual void Wait() = 0;
  virtual unsigned Read() = 0;
};

class Peer final : public Side {
 public:
  Peer() {
    cuda::RawModule module = nullptr;
    driver_.Check(api_.cuModuleLoadDataEx(&module, PeerPtx().c_str(), 0, nullptr, nullptr));
    for (const char* name : {"add", "take", "guarded"})
      driver_.Check(api_.cuModuleGetFunction(&functions_.emplace_back(), module, name));
    cuda::RawGraph graph = nullptr;
    driver_.Check(api_.cuStreamBeginCapture(driver_.stream, cuda::kCaptureRelaxed));
    for (int step = 0; step < kGraphSteps; ++step) step % 2 == 0 ? Launch(kAdd, 2) : Launch(kTake, 1);
    driver_.Check(api_.cuStreamEndCapture(driver_.stream, &graph));
    driver_.Check(api_.cuGraphInstantiateWithFlags(&graph_, graph, 0));
  }

  void Launch(Which kernel, unsigned by) override {
    const cuda::LaunchConfig config{.blocks = {1, 1, 1}, .block = {32, 1, 1}, .stream = driver_.stream};
    const std::array<const void*, 2> arguments = {&out_, &by};
    driver_.Check(api_.cuLaunchKernelEx(&config, functions_[kernel], arguments.data(), nullptr));
  }
  void Replay() override { driver_.Check(api_.cuGraphLaunch(graph_, driver_.stream)); }
  void Wait() override { driver_.Check(api_.cuStreamSynchronize(driver_.stream)); }
  unsigned Read() override {
    unsigned value = 0;
    driver_.Check(api_.cuMemcpyDtoHAsync(&value, out_, sizeof(value), driver_.stream));
    Wait();
    return value;
  }

 private:
  const Driver driver_;
  const cuda::Api& api_ = driver_.api;
  const cuda::Address out_ = driver_.Allocate(32 * sizeof(unsigned));
  std::vector<cuda::RawFunction> functions_;
  cuda::RawGraphCode graph_ = nullptr;
};

class Own final : public Side {
 public:
  explicit Own(const std::string& device) : context_(daemon_.Connect(device)) {}

  void Launch(Which kernel, unsigned by) override { kernels_[kernel](shape_, out_, by); }
  void Replay() override { graph_(); }
  void Wait() override { queue_.Synchronize(); }
  unsigned Read() override {
    unsigned value = 0;
    out_.Read({&value, 1});
    return value;
  }

 private:
  Graph Record() const {
    Steps steps;
    for (int step = 0; step < kGraphSteps; ++step) steps.Launch(kernels_[step % 2], shape_, out_, 2 - step % 2);
    return context_.Record(steps);
  }

  const Daemon daemon_;
  const Context context_;
  const Queue queue_ = context_.queue();
  const Module module_ = context_.Compile(kSource);
  const std::array<Kernel, 3> kernels_ = {module_["add"], module_["take"], module_["guarded"]};
  const LaunchOptions shape_ = {.grid = 1, .block = 32};
  const Buffer<unsigned> out_ = context_.Zeros<unsigned>(32);
  const Graph graph_ = Record();
};

struct Row {
  const char* what;
  int rounds;
  int steps_in_round;
  unsigned gain_in_round;
  void (*round)(Side& side);
  double on_cuda;  // The targets.
  double on_vulkan;
};

constexpr std::array<Row, 5> kRows = {{
    {"Two kernels in turn", kSteps / 2, 2, 1, [](Side& side) { side.Launch(kAdd, 2), side.Launch(kTake, 1); }, 1.05,
     1.2},
    {"A kernel that holds an assert", kSteps, 1, 1, [](Side& side) { side.Launch(kGuarded, 1); }, 1.1, 1.3},
    {"Launch and wait", kWaits, 1, 1, [](Side& side) { side.Launch(kAdd, 1), side.Wait(); }, 1.4, 3},
    {"Launch and read four bytes", kWaits, 1, 1, [](Side& side) { side.Launch(kAdd, 1), side.Read(); }, 1.4, 3},
    {"A graph of 100, of two kernels", 2 * kSteps / kGraphSteps, kGraphSteps, kGraphSteps / 2,
     [](Side& side) { side.Replay(); }, 1.1, 3},
}};

}  // namespace

bool GpuLaunches(const std::string& device) {
  Own own(device);
  Peer peer;
  bool met = true;
  for (const Row& row : kRows) {
    const auto loop = [&](Side& side) -> Work {
      return [&, count = side.Read()]() mutable {
        for (int round = 0; round < row.rounds; ++round) row.round(side);
        count += row.rounds * row.gain_in_round;
        Require(side.Read() == count, row.what);
      };
    };
    met &= ReportTime(fmt::format("{}, on {}", row.what, device), "CUDA", InTurns(9, loop(own), loop(peer)),
                      device.starts_with("cuda") ? row.on_cuda : row.on_vulkan, row.rounds * row.steps_in_round);
  }
  return met;
}

}  // namespace hyb::test
